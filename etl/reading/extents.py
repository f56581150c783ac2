"""How far a workbook's cells reach, found from its XML.

The library takes memory for every cell up to the farthest, so this is asked before it opens one.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

from xlsxwriter.utility import xl_cell_to_rowcol

EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)>")
REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,18})"')


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    written: int = 0
    """The filled cells that the file spells out."""


def extents(archive: zipfile.ZipFile) -> Iterator[Extent]:
    """One for each sheet."""
    for name in archive.namelist():
        if "worksheets/" in name:
            yield _of_excel_sheet(archive.read(name))
        elif name == "content.xml":
            yield from _of_open_document(archive.read(name))


def _of_excel_sheet(xml: bytes) -> Extent:
    letters, last_row, written = {b"A"}, b"0", 0
    for cell in EXCEL_CELL.finditer(xml):
        letters.add(cell[1])
        last_row = cell[2]
        written += 1
    columns = 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters)
    return Extent(int(last_row), columns, written)


def _of_open_document(xml: bytes) -> list[Extent]:
    sheets, row, column = [Extent()], 0, 0
    for tag in DOCUMENT_TAG.finditer(xml):
        repeats = int(found[1]) if (found := REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            sheets.append(Extent())
            row = 0
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"office:value-type" in tag[2]:
                sheets[-1] = Extent(row, max(column, sheets[-1].columns), sheets[-1].written + 1)
    return sheets
