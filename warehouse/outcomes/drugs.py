"""Recognises drugs by name, from a file that users may edit."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from warehouse.errors import UserError
from warehouse.store.home import editable

DRUG_CLASSES = ("first-line", "second-line", "relapse treatment", "stem cell", "other")
SHIPPED_CLASSES = Path(__file__).with_name("drug_classes.toml")
CLASSIFIED = {
    "drug": pl.String,
    "generic_name": pl.String,
    "drug_class": pl.String,
    "recognised": pl.Boolean,
}


def classify(drugs: Iterable[str]) -> pl.DataFrame:
    """Each drug as it was written, with its generic name and class."""
    known = _known_names(editable(SHIPPED_CLASSES))

    def identify(drug: str) -> tuple[str, str, bool]:
        text = _words(drug)
        named = [name for name in known if name in text]
        if not named:
            return drug, "other", False
        return *known[min(named, key=lambda name: (text.index(name), -len(name)))], True

    return pl.DataFrame([(drug, *identify(drug)) for drug in drugs], CLASSIFIED, orient="row")


def _known_names(path: Path) -> dict[str, tuple[str, str]]:
    try:
        classes = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} cannot be read: {error}. Correct it, or remove it.") from error
    known: dict[str, tuple[str, str]] = {}
    for drug_class, drugs in classes.items():
        if drug_class not in DRUG_CLASSES or not isinstance(drugs, dict):
            raise UserError(
                f"{path}: '{drug_class}' is not one of the classes: {', '.join(DRUG_CLASSES)}."
            )
        for generic, others in drugs.items():
            if not isinstance(others, list) or not all(isinstance(name, str) for name in others):
                raise UserError(f'{path}: write the names of {generic} as ["one", "another"].')
            for name in (generic, *others):
                if known.setdefault(_words(name), (generic, drug_class))[1] != drug_class:
                    raise UserError(f"{path}: '{name}' is in two classes. Keep it in one.")
    return known


def _words(text: str) -> str:
    """Words and numbers between single spaces, so that `in` matches only whole ones."""
    return " ".join(["", *re.findall(r"[^\W\d_]+|\d+", text.casefold()), ""])
