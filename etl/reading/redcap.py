"""Recognises REDCap's exports, raw or with labels, and reads their forms and checkboxes."""

import re
from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from etl.reading.grids import HEADER_SEARCH_ROWS, MissingLabel
from etl.reading.spelling import plain

REDCAP_HEADERS = {
    *("redcapeventname", "redcaprepeatinstrument", "redcapdataaccessgroup"),
    *("repeatinstrument", "dataaccessgroup"),
}
FORM_STATUS = re.compile(r".+_complete|Complete\?")
BOX = re.compile(r"(?P<field>.+?)(___| ?\(choice=)(?P<choice>.+?)\)?")
CODES_LIKE_INITIALS = ("NI", "NAV", "MSK", "INV")
"""Missing-data codes that can also name a site or a patient: MSK is Memorial Sloan Kettering."""
MISSING_DATA_CODES = ("UNK", "NASK", "ASKU", *CODES_LIKE_INITIALS)
TICKED, FILLED_IN = ("1", "Checked"), ("1", "2", "Unverified", "Complete")


@dataclass(frozen=True)
class RedcapExport:
    header_line: int
    id_header: str
    """The header of the record id, which is a project's first field, whatever its name."""
    group_header: str | None
    """The header of the data access group, which is the site."""


@dataclass(frozen=True)
class RedcapForm:
    name: str
    fields: dict[str, str]
    """Each field's name, by position. A labelled checkbox is named after its choice."""


def recognise_redcap(cells: pl.DataFrame) -> RedcapExport | None:
    for line, *row in cells.head(HEADER_SEARCH_ROWS).iter_rows():
        headers = {plain(header): header for header in row if header}
        # A project may rename its record id, but not its boxes.
        has_fields = "recordid" in headers or any(map(BOX.fullmatch, headers.values()))
        has_forms = has_fields and any(map(FORM_STATUS.fullmatch, headers.values()))
        if has_forms or not REDCAP_HEADERS.isdisjoint(headers):
            first = next(iter(headers.values()))
            groups = (text for name, text in headers.items() if name.endswith("dataaccessgroup"))
            return RedcapExport(line, headers.get("recordid", first), next(groups, None))
    return None


def forms_of(cells: pl.DataFrame) -> list[RedcapForm]:
    """The export's forms. In an export with labels, only a repeating form has its real name."""
    headers = _headers(cells)
    instrument = next(
        (p for p, h in headers.items() if plain(h).endswith("repeatinstrument")), None
    )
    fields: dict[str | None, dict[str, str]] = defaultdict(dict)
    for position, header in headers.items():
        if not FORM_STATUS.fullmatch(header):
            fields[_status_of(position, headers)][position] = header
    forms = []
    for status, own in fields.items():
        name = headers[status].removesuffix("_complete") if status else ""
        if status and instrument:
            name = str(cells[1:].drop_nulls(status)[instrument].drop_nulls().mode().min() or name)
        labels = {
            p: box["choice"] for p, h in own.items() if (box := BOX.fullmatch(h)) and "=" in h
        }
        forms.append(RedcapForm(name, own | labels))
    return forms


def without_unanswered_boxes(cells: pl.DataFrame, export: RedcapExport) -> pl.DataFrame:
    """The rows from the header on, with the checkboxes that nobody answered made blank."""
    cells = cells.filter(pl.col("line") >= export.header_line)
    headers = _headers(cells)
    body = cells[1:].with_columns(
        pl.when(_is_answered(boxes, headers)).then(pl.col(boxes)).name.keep()
        for boxes in _boxes_by_field(headers)
    )
    return pl.concat([cells[:1], body])


def missing_data_labels(cells: pl.DataFrame) -> dict[str, dict[str, MissingLabel]]:
    """A label for each missing-data code in each column, by position.

    The cells keep their codes, because only the column that they are loaded as shows their meaning.
    """
    return {
        column.name: dict.fromkeys(codes, MissingLabel())
        for column in cells.drop("line")
        if len(codes := column.filter(column.is_in(MISSING_DATA_CODES)).unique())
    }


def _headers(cells: pl.DataFrame) -> dict[str, str]:
    return {
        position: text for position, text in cells.drop("line").row(0, named=True).items() if text
    }


def _boxes_by_field(headers: dict[str, str]) -> list[list[str]]:
    fields = defaultdict(list)
    for position, header in headers.items():
        if box := BOX.fullmatch(header):
            fields[box["field"], _status_of(position, headers)].append(position)
    return list(fields.values())


def _status_of(position: str, headers: dict[str, str]) -> str | None:
    """The position of the status column of the form that holds this column. It is the form's last
    column, and says whether the form was filled in."""
    later = map(str, range(int(position) + 1, int(next(reversed(headers))) + 1))
    return next((p for p in later if FORM_STATUS.fullmatch(headers.get(p, ""))), None)


def _is_answered(boxes: list[str], headers: dict[str, str]) -> pl.Expr:
    """Whether a field's checkboxes were answered in each row. REDCap exports a box as unticked even
    if its form was never opened."""
    status = _status_of(boxes[0], headers)
    is_filled_in = pl.col(status).is_in(FILLED_IN) if status else pl.lit(True)
    for_missing = [
        p for p in boxes if headers[p].rpartition("___")[2].upper() in MISSING_DATA_CODES
    ]
    return (_any_ticked(boxes) | is_filled_in) & ~_any_ticked(for_missing)


def _any_ticked(boxes: list[str]) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col(box).is_in(TICKED).fill_null(False) for box in boxes))
