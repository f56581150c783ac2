"""Opens Excel and OpenDocument workbooks, as a person sees their cells."""

import io
import zipfile

import polars as pl
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from etl.reading.extents import extents
from etl.reading.grids import Grid, limit_bytes, limit_shape

MAX_WORKBOOK_CELLS = 20_000_000
FREE_CELLS, CELLS_PER_FILLED_CELL = 5_000_000, 100
"""So that a small file, however its cells are strewn, cannot ask for much memory."""


def read_workbook(content: bytes, *, has_merges: bool) -> list[Grid]:
    """The library can tell Excel's merged cells, but not OpenDocument's."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        _limit_size(zipfile.ZipFile(io.BytesIO(content)))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    grids = []
    for listed in workbook.sheets_metadata:
        if listed.visible != SheetVisibleEnum.Visible:
            grids.append(Grid(pl.DataFrame(), listed.name, is_hidden=True))
        elif listed.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=has_merges)
            grids.append(Grid(_cells(sheet, has_merges=has_merges), listed.name))
    return grids


def _limit_size(archive: zipfile.ZipFile) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    limit_bytes(unpacked, "Unpacked, it")
    allowance = FREE_CELLS
    for extent in extents(archive):
        allowance += CELLS_PER_FILLED_CELL * extent.written
        limit_shape(extent.rows, extent.columns, min(allowance, MAX_WORKBOOK_CELLS))
        allowance -= extent.rows * extent.columns
        unpacked += extent.text_bytes
        limit_bytes(unpacked, "Unpacked, it")


def _cells(sheet: CalamineSheet, *, has_merges: bool) -> pl.DataFrame:
    last_row, last_column = sheet.end or (0, 0)
    limit_shape(last_row + 1, last_column + 1, MAX_WORKBOOK_CELLS)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    # A merged cell holds its value in its first row only.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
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
