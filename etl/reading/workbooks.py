"""Opens Excel and OpenDocument workbooks, as a person sees their cells."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import polars as pl
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from etl.reading.extents import Extent, extents, ods_merges, xls_extents
from etl.reading.formulas import refuse_uncalculated_formulas
from etl.reading.grids import BYTES_PER_CELL, Grid, limit_bytes, limit_shape

MAX_WORKBOOK_CELLS = 20_000_000
FREE_CELLS, CELLS_PER_FILLED_CELL = 5_000_000, 100
"""Limits on empty cells, so that a small file with scattered cells cannot take much memory."""
XLS_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
"""The first bytes of an `.xls`, and of any workbook that has a password."""

Rows = list[list[Any]]


def read_workbook(content: bytes, *, is_ods: bool) -> list[Grid]:
    """A grid for each sheet."""
    unpacked = _checked_size(content)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    grids, merges = [], ods_merges(content) if is_ods else {}
    for position, listed in enumerate(workbook.sheets_metadata):
        if listed.visible != SheetVisibleEnum.Visible:
            grids.append(Grid(pl.DataFrame(), listed.name, is_hidden=True))
        elif listed.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=not is_ods)
            rows = _rows(sheet)
            for merged in merges.get(position, ()) if is_ods else sheet.merged_cell_ranges:
                unpacked += _copy_down(rows, *merged)
                limit_bytes(unpacked, "With its merged cells filled in, it")
            grids.append(Grid(_cells(rows), listed.name))
    return grids


def _checked_size(content: bytes) -> int:
    """Check the workbook against the size limits, and return its unpacked size in bytes. Like
    Calamine, this tells the format from the content and not from the file's name."""
    if content.startswith(XLS_SIGNATURE):
        return _limit_sheets(xls_extents(content), len(content))
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        size = _limit_sheets(extents(archive), sum(each.file_size for each in archive.infolist()))
        refuse_uncalculated_formulas(archive)
        return size
    return len(content)


def _limit_sheets(sheets: Iterator[Extent], unpacked: int) -> int:
    limit_bytes(unpacked, "Unpacked, it")
    allowance = FREE_CELLS
    for extent in sheets:
        allowance += CELLS_PER_FILLED_CELL * extent.written
        limit_shape(extent.rows, extent.columns, min(allowance, MAX_WORKBOOK_CELLS))
        allowance -= extent.rows * extent.columns
        unpacked += extent.text_bytes
        limit_bytes(unpacked, "Unpacked, it")
    return unpacked


def _rows(sheet: CalamineSheet) -> Rows:
    last_row, last_column = sheet.end or (0, 0)
    limit_shape(last_row + 1, last_column + 1, MAX_WORKBOOK_CELLS)
    return sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)


def _copy_down(rows: Rows, first: tuple[int, int], last: tuple[int, int]) -> int:
    """Copy a merged cell's value from its first row to its other rows, and return the bytes that
    the copies will take in a frame."""
    top, left = first
    below = rows[top + 1 : last[0] + 1]
    if not below or left >= len(rows[top]):
        return 0
    for row in below:
        row[left] = rows[top][left]
    return len(below) * (BYTES_PER_CELL + len((_text(rows[top][left]) or "").encode()))


def _cells(rows: Rows) -> pl.DataFrame:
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
