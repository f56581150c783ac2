"""How headers, codes and units are compared."""

import re
import unicodedata
from decimal import Decimal

import polars as pl

MISSING_MARKS = (
    *("na", "n/a", "n.a.", "#n/a", "nan", "null", "missing", "unknown", "not done"),
    *("-", "--", "–", "—", ".", "?"),
)


def plain(text: str) -> str:
    """Without letter case, spaces or punctuation, so that `Patient ID` is `patient_id`."""
    folded = (
        unicodedata.normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    )
    return "".join(filter(str.isalnum, folded))


def plain_code(text: str) -> str:
    """Like `plain`, but `1.0` is `1`, and a sign at either end keeps its meaning."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return (plain(text) + "".join(re.findall(r"[+-]$", text))) or text


def without_missing_marks(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.to_lowercase().is_in(MISSING_MARKS).fill_null(False), None)
