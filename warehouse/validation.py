"""Checks the settings that people write, and puts their mistakes into words."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

MISTAKES = {
    "missing": "is missing",
    **dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "is not a setting"),
    "value_error": "{error}",
    "literal_error": "must be {expected}",
    "string_type": "must be a quoted text",
    "bool_type": "must be true or false",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "string_too_short": "is empty",
    **dict.fromkeys(("list_type", "tuple_type"), "must be a list, in square brackets"),
    **dict.fromkeys(("dict_type", "model_type"), "must be a table"),
}
"""The wording for each of pydantic's error types. It follows the setting's name in a sentence."""


class SettingsTable(BaseModel):
    """A strictly typed TOML table. An unknown key raises an error that lists the known keys."""

    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(table, dict) and (unknown := [key for key in table if key not in known]):
            raise ValueError(f"has no setting '{unknown[0]}'. It takes {', '.join(known)}")
        return table


def in_words(error: ValidationError) -> str:
    """A sentence for each mistake. No value is quoted, since a value may be a secret.

    A validator's own ValueError is worded to follow the setting's name, as in "is empty".
    """
    sentences = []
    for mistake in error.errors():
        wording = MISTAKES.get(mistake["type"])
        fault = (
            wording.format(**mistake.get("ctx", {})) if wording else f"is wrong: {mistake['msg']}"
        )
        sentences.append(f"{_name_of(mistake['loc'])} {fault}.")
    return " ".join(dict.fromkeys(sentences))


def _name_of(location: tuple[int | str, ...]) -> str:
    """The setting's dotted name, as TOML writes it."""
    keys = (key for key in location if isinstance(key, str))
    name = ".".join(key if re.fullmatch(r"[\w-]+", key) else f'"{key}"' for key in keys)
    if location and isinstance(location[-1], int):
        return f"Item {location[-1] + 1} of {name}"
    return name or "The top level"
