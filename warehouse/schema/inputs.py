"""The language in which input tables are declared.

Storage, parsing, checks, templates and the data dictionary all come from these declarations.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from warehouse.axes import as_text, birth_as_text


@dataclass(frozen=True)
class Text:
    """Text that is stored as written, so that `007` does not become `7`."""


@dataclass(frozen=True)
class Date:
    """A day, a month or a year. Stored as its midpoint, with `<column>_precision` beside it."""

    earliest_year: int = 1930
    may_be_future: bool = False


@dataclass(frozen=True)
class YesNo:
    words: tuple[str, str] = ("no", "yes")


@dataclass(frozen=True)
class Choice:
    spellings: Mapping[str, tuple[str, ...]]
    """Each stored value, with the other ways in which people write it."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """How to show those stored values that are not words."""
    open: bool = False
    """Whether any other text is kept as it was written."""


@dataclass(frozen=True)
class Number:
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    allowed: tuple[float, ...] = ()
    """The only possible values, for a scale with steps."""
    other_units: Mapping[str, float] = field(default_factory=dict)
    """The factor that converts each other accepted unit to `unit`."""
    usual_median: tuple[float, float] | None = None
    """The usual range of the column's median. A column outside it is refused as being in the wrong
    unit."""
    unit_from_median: bool = False
    """Whether a column that states no unit is read in the only one that fits `usual_median`."""
    needs_unit: bool = False
    """Whether a column that states no unit is refused, since its values cannot show which it is."""
    detection_limit: bool = False
    """Whether `<0.5` is read as 0.5."""
    keeps_sign: bool = False
    """Whether the `<` of such a value is then stored beside it, in `<column>_sign`."""
    bands: bool = False
    """Whether `1-9` and `>20` are read as their lowest count, with `<column>_band` beside it."""


Kind = Text | Date | YesNo | Choice | Number
SQL_TYPES = {Text: "VARCHAR", Date: "DATE", YesNo: "BOOLEAN", Choice: "VARCHAR", Number: "DOUBLE"}


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    kind: Kind
    meaning: str
    required: bool = False
    aliases: tuple[str, ...] = ()
    """Other headers that mean this column. Letter case, spaces and punctuation are ignored."""
    blank_is_a_value: bool = False
    """Whether a blank cell has a meaning. If so, a mistyped cell cannot be blanked, and its row is
    set aside instead."""
    unknown_sets: str | None = None
    """The yes/no column that is set to yes where this column's cell says "unknown"."""
    if_absent: str | None = None
    """The value of every row when a file lacks this column, which lets an optional column be in the
    key."""

    @property
    def stored_as(self) -> dict[str, str]:
        """The names and types of the SQL columns that store this column."""
        stored = {self.name: SQL_TYPES[type(self.kind)]}
        if isinstance(self.kind, Date):
            stored[f"{self.name}_precision"] = "VARCHAR"
        if isinstance(self.kind, Number) and self.kind.bands:
            stored[f"{self.name}_band"] = "VARCHAR"
        if isinstance(self.kind, Number) and self.kind.keeps_sign:
            stored[f"{self.name}_sign"] = "VARCHAR"
        return stored

    @property
    def as_text(self) -> pl.Expr:
        """An expression for the stored values as they were recorded, such as a year or a band."""
        value, *beside = map(pl.col, self.stored_as)
        if isinstance(self.kind, Date):
            return (birth_as_text if self.name == "birth_date" else as_text)(value, beside[0])
        if isinstance(self.kind, Number) and self.kind.keeps_sign:
            return beside[0].cast(pl.String).fill_null("") + value.cast(pl.String)
        return pl.coalesce(*beside, value.cast(pl.String))


@dataclass(frozen=True)
class RowRule:
    """A fault that makes a row or one of its values unusable. It is checked as a file is read."""

    problem: str
    broken: pl.Expr
    blanks: str | None = None
    """The column that is blanked in a row that breaks the rule. If None, the row is set aside."""
    is_routine: bool = False
    """Whether correct files also break the rule in many rows, so that it should not stop a load."""


@dataclass(frozen=True)
class Check:
    """A data-quality check of stored rows. A failure is reported, and changes no data.

    Both conditions are SQL over a row of the table, `this`, its row in `patients`, `patient`, and
    the cohort's `extract_date`.
    """

    problem: str
    applies: str
    says: str
    """A sentence that quotes the suspect values, with columns in braces.

    The format `:date` writes a date at its precision, `:day` a date that has no precision column,
    `:g` a number without trailing zeros, and `:yes` a yes or no.
    """
    fails: str = "true"
    among: Path | None = None
    """A query that selects the keys of the cohort's suspect rows, if the check compares rows.
    `says` can read the query's other columns as `other`."""
    names_a_patient: bool = False
    """Whether the `among` query gives an `other_patient_id`. That id must stay out of `says`, which
    is shown to people who may not see the other patient, and is kept after that patient is
    erased."""


@dataclass(frozen=True)
class InputTable:
    name: str
    one_row_is: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    needs_one_of: tuple[str, ...] = ()
    """A file must have at least one of these columns to be read as this table."""
    rules: tuple[RowRule, ...] = ()
    checks: tuple[Check, ...] = ()
    needs_own_date: bool = False
    """Whether a row with only a date records that something happened. In a flat sheet, such a table
    cannot borrow the date of a visit."""
    has_common_headers: bool = False
    """Whether the table's name and headers, such as "event", are common in other tables' exports. A
    sheet is then read as this table only if no other table fits."""
    standardise: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    """Rewrites rows into one standard form as they are read, before the rules are applied."""
    comes_with_names: bool = False
    """Whether the table's files usually hold people's names. Its load problems then quote no cell,
    because in a misaligned row any cell may be a name or a birth date."""
    keeps_more: bool = False
    """Whether an analyst may choose further columns, which are stored in `kept`."""
    holds_known_code: pl.Expr = field(default_factory=lambda: pl.lit(False))
    """Selects the rows whose number is a code that the table defines, and not a code for
    "missing"."""

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def date_names(self) -> list[str]:
        return [column.name for column in self.columns if isinstance(column.kind, Date)]

    @property
    def one_row_per_patient(self) -> bool:
        return self.key == ("patient_id",)

    @property
    def stored_as(self) -> dict[str, str]:
        return {name: sql for column in self.columns for name, sql in column.stored_as.items()}
