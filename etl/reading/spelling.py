"""How headers, codes and units are compared."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

import polars as pl

UNKNOWN_MARKS = (
    *("unknown", "unk", "not known", "missing", "?"),
    *("okänd", "okänt", "vet ej", "ukendt", "ukjent", "tuntematon", "unbekannt", "onbekend"),
    *("inconnu", "inconnue", "desconocido", "desconocida", "desconhecido", "desconhecida"),
    *("sconosciuto", "sconosciuta", "nieznany", "nieznana", "neznámé", "nežinoma"),
)
"""Marks which say that a value exists but is not known."""
MISSING_MARKS = (
    *UNKNOWN_MARKS,
    *("na", "n/a", "n.a.", "nan", "null", "not done"),
    *("-", "--", "–", "—", "."),
)
SPREADSHEET_ERROR = r"^#([A-Z/0]+[!?]|N/A|#+)$"


@lru_cache(maxsize=50_000)
def plain(text: str) -> str:
    """The text without letter case, spaces or punctuation, so that `Patient ID` matches
    `patient_id`."""
    folded = (
        unicodedata.normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    )
    return "".join(filter(str.isalnum, folded))


def plain_code(text: str) -> str:
    """Normalise a code as `plain` does, but read `1.0` as `1`, and keep a number's minus, a
    trailing sign and `%`."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return (plain(text) + "".join(re.findall(r"[+-]$|%", text))) or text


def without_missing_marks(cells: pl.Series) -> pl.Series:
    return blanked(cells, cells.str.to_lowercase().is_in(MISSING_MARKS))


def blanked(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.set(where.fill_null(False), None)


def quoted_examples(cells: pl.Series) -> str:
    return ", ".join(f"'{text[:40]}'" for text in cells.unique(maintain_order=True).head(3))
