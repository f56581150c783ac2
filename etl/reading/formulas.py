"""Refuses an Excel workbook whose formulas were never calculated.

A program that writes a formula cannot calculate it. It stores no result, or else it stores 0 and
marks the workbook to be calculated on opening. A spreadsheet clears that mark when it saves.
"""

import re
import zipfile

from warehouse.errors import InputError

CALCULATE_ON_OPENING = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c\b(?P<attributes>[^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)"
    rb"\s*(?:<(?:\w+:)?v\b[^<>]*>(?P<result>[^<]*))?"
)


def refuse_uncalculated_formulas(archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    is_marked = any(
        CALCULATE_ON_OPENING.search(archive.read(name))
        for name in names
        if name.endswith("workbook.xml")
    )
    sheets = (archive.read(name) for name in names if "worksheets/" in name)
    cells = (cell for xml in sheets for cell in FORMULA_CELL.finditer(xml))
    if any(_lacks_result(cell, is_marked=is_marked) for cell in cells):
        raise InputError(
            "It has formulas that no spreadsheet has calculated, so their results are not in it.",
            "Open it in Excel and save it. In LibreOffice, choose Recalculate Hard before saving.",
        )


def _lacks_result(cell: re.Match[bytes], *, is_marked: bool) -> bool:
    if cell["result"]:
        return is_marked and cell["result"] == b"0"
    is_empty_text = cell["result"] is not None and b't="str"' in cell["attributes"]
    return is_marked or not is_empty_text
