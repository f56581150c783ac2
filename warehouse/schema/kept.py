"""Further columns of `patients` that an analyst chose to keep, such as region or smoking.

While a load reads and compares them they are columns like any other. They are stored together, as
JSON in `patients.kept`, so that they come and go with the patient's row.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from warehouse.errors import InputError
from warehouse.schema.inputs import Column, InputTable, Kind, Number, Text

KEPT = "kept"
PREFIX = f"{KEPT}."
CATEGORY, NUMBER = "category", "number"
KINDS: dict[str, Kind] = {CATEGORY: Text(), NUMBER: Number()}
NAME = re.compile(r"\w([\w -]{0,38}\w)?")


def kept_column(name: str, kind: str) -> Column:
    return Column(
        PREFIX + name, name, KINDS[kind], "A further column that an analyst chose to keep."
    )


def kept_name(header: str) -> str:
    """The name under which a column with this header is kept.

    >>> kept_name("Weight (kg)"), kept_name("?")
    ('kept.Weight kg', 'kept.column')
    """
    name = NAME.search(" ".join(re.findall(r"[\w-]+", header)))
    return PREFIX + (name[0] if name else "column")


def kept_in(table: InputTable) -> list[Column]:
    return [column for column in table.columns if column.name.startswith(PREFIX)]


def with_kept(table: InputTable, columns: Iterable[Column]) -> InputTable:
    if not (columns := list(columns)):
        return table
    known = {column.name: column for column in table.columns}
    for column in columns:
        if known.setdefault(column.name, column) != column:
            raise InputError(
                f"'{column.label}' cannot be kept both as a category and as a number.",
                "Keep it as it was kept before, or under another name.",
            )
    more = {column.name: column for column in list(known.values())[len(table.columns) :]}
    if not more:
        return table
    return replace(
        table, columns=(*table.columns, *more.values()), needs_one_of=(*table.needs_one_of, *more)
    )


def packed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, with their kept columns packed into one JSON column for storage.

    >>> rows = pl.DataFrame({"kept.region": ["North", None], "kept.bmi": [None, None]})
    >>> packed(rows).to_dicts()
    [{'kept': '{"region": "North"}'}, {'kept': None}]
    >>> unpacked(packed(rows))[0].to_dicts()
    [{'kept.region': 'North'}, {'kept.region': None}]
    """
    names = sorted(name for name in rows.columns if name.startswith(PREFIX))
    if not names:
        return rows
    known = (
        {name.removeprefix(PREFIX): value for name, value in row.items() if value is not None}
        for row in rows.select(names).to_dicts()
    )
    texts = [json.dumps(own, ensure_ascii=False) if own else None for own in known]
    return rows.with_columns(pl.Series(KEPT, texts, pl.String)).drop(names)


def unpacked(stored: pl.DataFrame) -> tuple[pl.DataFrame, list[Column]]:
    """The rows with their JSON unpacked into one column for each kept name, and those columns'
    declarations."""
    if KEPT not in stored.columns:
        return stored, []
    known: list[dict[str, str | float]] = [
        json.loads(text) if text else {} for text in stored[KEPT].to_list()
    ]
    examples = {name: value for own in known for name, value in own.items()}
    columns = [
        kept_column(name, CATEGORY if isinstance(value, str) else NUMBER)
        for name, value in sorted(examples.items())
    ]
    values = (pl.Series(c.name, [own.get(c.label) for own in known]) for c in columns)
    return stored.with_columns(values).drop(KEPT), columns
