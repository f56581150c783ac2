"""Measures how far a workbook's cells reach and how much text they repeat, before it is opened.

Calamine takes memory for every cell up to the farthest, and for each use of a shared text. So a
small file could otherwise exhaust the memory.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import xlrd
from xlsxwriter.utility import xl_cell_to_rowcol

from warehouse.errors import InputError

EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,18})"[^>]*(?<!/)>')
SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
SHARED_TEXT_CELL = re.compile(rb't="s"[^<>]*><(?:\w+:)?v>(\d{1,18})<')
DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)>")
REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,18})"')
ROWS_SPANNED = re.compile(rb'number-rows-spanned="(\d{1,18})"')

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first and last cells, counted from 0."""


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    written: int = 0
    """The number of filled cells that the file stores individually."""
    text_bytes: int = 0
    """The bytes that shared texts take once they are copied into every cell that uses them."""
    merges: list[Merge] = field(default_factory=list)
    """The first column of each merged range of an OpenDocument sheet."""


def extents(archive: zipfile.ZipFile) -> Iterator[Extent]:
    """The extent of each sheet in an `.xlsx` or `.ods` archive."""
    lengths = [
        len(text)
        for name in archive.namelist()
        if name.lower().endswith("sharedstrings.xml")
        for text in SHARED_TEXT.split(archive.read(name))[1:]
    ]
    for name in archive.namelist():
        if "worksheets/" in name:
            yield _xlsx_sheet_extent(archive.read(name), dict(enumerate(lengths)))
        elif name == "content.xml":
            yield from _ods_extents(archive.read(name))


def ods_merges(content: bytes) -> dict[int, list[Merge]]:
    """The merged ranges of an `.ods`, which Calamine cannot report, by the sheet's position."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    xml = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    sheets = _ods_extents(xml)[1:] if ROWS_SPANNED.search(xml) else []
    return {position: sheet.merges for position, sheet in enumerate(sheets)}


def xls_extents(content: bytes) -> Iterator[Extent]:
    """The extent of each sheet in an `.xls`. xlrd opens one sheet at a time and keeps each text
    once, so measuring takes little memory."""
    try:
        with xlrd.open_workbook(
            file_contents=content,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        ) as workbook:
            for position in range(workbook.nsheets):
                yield _xls_sheet_extent(workbook.sheet_by_index(position))
                workbook.unload_sheet(position)
    except Exception as error:  # xlrd raises many kinds of error for a damaged file.
        raise InputError(
            "It is not a readable workbook.", "If it has a password, save a copy without one."
        ) from error


def _xls_sheet_extent(sheet: xlrd.sheet.Sheet) -> Extent:
    cells = Counter(cell for row in range(sheet.nrows) for cell in sheet.row_values(row))
    del cells[""]
    text_bytes = sum(len(cell.encode()) * n for cell, n in cells.items() if isinstance(cell, str))
    return Extent(sheet.nrows, sheet.ncols, cells.total(), text_bytes)


def _xlsx_sheet_extent(xml: bytes, text_lengths: dict[int, int]) -> Extent:
    letters, last_row, written = {b"A"}, 0, 0
    for cell in EXCEL_CELL.finditer(xml):
        letters.add(cell[1])
        last_row = max(last_row, int(cell[2]))
        written += 1
    columns = 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters)
    copies = Counter(cell[1] for cell in SHARED_TEXT_CELL.finditer(xml))
    text_bytes = sum(text_lengths.get(int(text), 0) * count for text, count in copies.items())
    return Extent(last_row, columns, written, text_bytes)


def _ods_extents(xml: bytes) -> list[Extent]:
    sheets, row, column, rows_alike = [Extent()], 0, 0, 1
    for tag in DOCUMENT_TAG.finditer(xml):
        repeats = int(found[1]) if (found := REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            sheets.append(Extent())
            row = 0
        elif tag[1] == b"table-row":
            row, column, rows_alike = row + repeats, 0, repeats
        else:
            column += repeats
            if b"office:value-type" in tag[2]:
                sheet = sheets[-1]
                sheet.rows, sheet.columns = row, max(column, sheet.columns)
                sheet.written += 1
                length = xml.find(b"table-cell", tag.end()) - tag.start()
                sheet.text_bytes += max(length, len(tag[0])) * (repeats * rows_alike - 1)
                if spanned := ROWS_SPANNED.search(tag[2]):
                    top, left = row - rows_alike, column - repeats
                    sheet.merges.append(((top, left), (top + int(spanned[1]) - 1, left)))
    return sheets
