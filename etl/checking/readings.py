"""How each column was read: the file's values beside the stored ones, for a person to check."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from etl.mapping.headers import Match
from etl.mapping.layout import Layout
from etl.reading.values import Values
from warehouse.schema.inputs import Choice, Date, Number, YesNo

MOST_CODES, TEXT_EXAMPLES = 12, 3


@dataclass(frozen=True)
class ColumnReading:
    layout: Layout
    match: Match
    inferred: Mapping[str, Any]
    """The settings that the map left open, and that were inferred from the cells."""
    examples: list[tuple[str, str]]
    """Cells with their stored values: each code, the two extremes, or the first few texts."""
    units: tuple[str, ...]

    @property
    def in_words(self) -> str:
        """The examples as text, such as `1 → male, 2 → female`."""
        kind = self.match.column.kind
        pairs = [cell if cell == stored else f"{cell} → {stored}" for cell, stored in self.examples]
        if not pairs:
            return "No value"
        if not isinstance(kind, Date | Number):
            return ", ".join(pairs)
        if not pairs[1:]:
            text = pairs[0]
        elif isinstance(kind, Date):
            text = f"Earliest: {pairs[0]}. Latest: {pairs[1]}"
        else:
            text = f"Lowest: {pairs[0]}. Highest: {pairs[1]}"
        if isinstance(kind, Number) and self.units and kind.other_units:
            return f"{text}. Read in {' and '.join(self.units)} and stored in {kind.unit}"
        return f"{text} {kind.unit}".strip() if isinstance(kind, Number) else text


def reading_of(layout: Layout, match: Match, values: Values, in_file: pl.Series) -> ColumnReading:
    """Choose examples of how a column was read. `in_file` has its cells before any value labels
    were applied."""
    column, kind = match.column, match.column.kind
    rows = values.stored.with_columns(_in_file=in_file, _cell=values.cells)
    if isinstance(kind, Date | Number):
        extremes = (values.read.arg_min(), values.read.arg_max())
        rows = rows[[position for position in dict.fromkeys(extremes) if position is not None]]
    elif isinstance(kind, Choice | YesNo):
        rows = rows.drop_nulls("_in_file").unique("_in_file").sort("_in_file").head(MOST_CODES)
    else:
        rows = rows.drop_nulls(column.name).head(100).unique("_in_file", maintain_order=True)
        rows = rows.head(TEXT_EXAMPLES)
    stored = column.as_text
    if isinstance(kind, YesNo):
        stored = pl.col(column.name).replace_strict([False, True], kind.words, default=None)
    elif isinstance(kind, Number):
        stored = stored.str.strip_suffix(".0")
    pairs = rows.select("_in_file", "_cell", _stored=stored.fill_null("unknown")).rows()
    examples = [(raw if raw == seen else f"{raw} ({seen})", value) for raw, seen, value in pairs]
    return ColumnReading(layout, match, values.inferred, examples, values.units)
