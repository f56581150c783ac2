"""Replaces a column's codes with the value labels that its file gives them."""

import re
from collections.abc import Mapping

import polars as pl

from etl.mapping.column_map import ColumnSource
from etl.reading.grids import MissingLabel
from etl.reading.numbers import BAND, read_bands
from etl.reading.redcap import CODES_LIKE_INITIALS
from etl.reading.spelling import MISSING_MARKS, plain_code
from etl.reading.values import NOT_YET
from warehouse.schema.inputs import Column, Date, Number
from warehouse.tables.common import PATIENT_ID, SITE

LEADING_NUMBER = r"-?\d+[.,]\d+(?=\s)|-?\d+(?:[.,]\d+)?(?=\s*$|\s*[-–—:=()]\s*[^\d\s])"
"""The score that begins the label "1.5 no disability" or "2 - minimal", but not "2 canes"."""


def labelled(
    cells: pl.Series, labels: Mapping[str, str], column: Column, source: ColumnSource
) -> pl.Series:
    """The cells, with the meaning of each labelled code that the column map does not name."""
    named = {plain_code(code) for code in (*source.codes, *(source.missing or ()))}
    if column.name in (PATIENT_ID.name, SITE.name):
        named.update(map(plain_code, CODES_LIKE_INITIALS))
    marks = {code: mark for code, label in labels.items() if (mark := _missing_mark(label, column))}
    meanings = {code: label for code, label in labels.items() if code not in marks}
    if meanings and isinstance(column.kind, Number | Date):
        meanings = _numbers_meant(cells.filter(~cells.is_in(list(marks))), meanings, column)
    applying = {c: text for c, text in (meanings | marks).items() if plain_code(c) not in named}
    return cells.replace(applying) if applying else cells


def _missing_mark(label: str, column: Column) -> str | None:
    """The mark for a label that stands for no value, or None for any other label."""
    says_none_exists = label.lower() == "not applicable" or re.search(NOT_YET, label)
    if says_none_exists and column.blank_is_a_value:
        return "n/a"
    if label.lower() in MISSING_MARKS:
        return label
    return "unknown" if isinstance(label, MissingLabel) else None


def _numbers_meant(cells: pl.Series, labels: dict[str, str], column: Column) -> dict[str, str]:
    """The text to read in place of each labelled code in a column of numbers.

    A code is normally its own value, even with a label such as "mild". If its label states a
    number, that number is the value. If labels state other numbers than their codes and most cells
    are labelled, the codes are only positions in a list. A code whose label states no number is
    then made unreadable, so that its position is not stored as a value.
    """
    stated = {code: text for code, label in labels.items() if (text := _number_in(label, column))}
    texts = pl.Series(list(stated.values()), dtype=pl.String)
    numbers = read_bands(texts).cast(pl.String).fill_null(texts)
    are_values = list(map(plain_code, stated)) == list(map(plain_code, numbers))
    if are_values or cells.is_in(list(labels)).sum() <= cells.count() / 2:
        return stated
    unlabelled = {code: f"{code} (no label)" for code in cells.drop_nulls().unique()}
    return unlabelled | labels | stated


def _number_in(label: str, column: Column) -> str | None:
    """The label if it is a band, or else the number that it begins with after any column name."""
    if re.search(BAND, label):
        return label
    found = re.match(rf"(?i)(?:{re.escape(column.label)}[\s:=]*)?({LEADING_NUMBER})", label)
    return found[1] if found else None
