"""Opens Excel and OpenDocument workbooks, as a person sees their cells."""

import io
import re
import zipfile
from contextlib import suppress

import polars as pl
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from etl.reading.grids import Grid, limit_bytes, limit_shape

MAX_WORKBOOK_CELLS = 20_000_000
FREE_CELLS, CELLS_PER_FILLED_CELL = 5_000_000, 100
"""So that a small file, however its cells are strewn, cannot ask for much memory."""
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')


def read_workbook(content: bytes) -> list[Grid]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        _limit_size(zipfile.ZipFile(io.BytesIO(content)))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [
        Grid(_cells(workbook.get_sheet_by_name(sheet.name, load_merged_cells=True)), sheet.name)
        if sheet.visible == SheetVisibleEnum.Visible
        else Grid(pl.DataFrame(), sheet.name, is_hidden=True)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _limit_size(archive: zipfile.ZipFile) -> None:
    """Before the library opens a sheet, for it takes memory for every cell up to the farthest."""
    limit_bytes(sum(member.file_size for member in archive.infolist()), "Unpacked, it")
    allowance = FREE_CELLS
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        letters, last_row = {b"A"}, b"1"
        for cell in FILLED_CELL.finditer(archive.read(name)):
            letters.add(cell[1])
            last_row = cell[2]
            allowance += CELLS_PER_FILLED_CELL
        columns = 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters)
        limit_shape(int(last_row), columns, min(allowance, MAX_WORKBOOK_CELLS))
        allowance -= int(last_row) * columns


def _cells(sheet: CalamineSheet) -> pl.DataFrame:
    last_row, last_column = sheet.end or (0, 0)
    limit_shape(last_row + 1, last_column + 1, MAX_WORKBOOK_CELLS)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    # A merged cell holds its value in its first row only. OpenDocument's are not told to us.
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if left <= last_column:
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    columns = [
        pl.Series(str(position), list(map(_text, cells)), pl.String)
        for position, cells in enumerate(zip(*rows, strict=True))
    ]
    return pl.DataFrame(columns).with_row_index("line", offset=1)


def _text(cell: object) -> str | None:
    match cell:
        case None | str():
            return cell
        case float():
            return f"{cell:.15g}"  # As many digits as Excel itself keeps.
        case CellError():
            return cell.value
    return str(cell)
