"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum


class UserError(Exception):
    """A mistake that the user can mend. Its message names the cause and the way out."""


class Setting(StrEnum):
    """What can settle an `InputError`. Those of a column map have their names there."""

    TABLE = "table"
    HEADER = "from"
    POSITION = "position"
    WHERE = "where"
    CODES = "codes"
    MISSING = "missing"
    UNIT = "unit"
    DECIMAL = "decimal"
    DATE_ORDER = "date_order"
    ORIGIN = "origin"
    TIME_ZONE = "time_zone"
    SWAPPED = "swapped"
    COUNTED_AS = "as"
    FILL_DOWN = "fill_down"
    ACCEPT_LOSS = "accept_loss"
    NOT_WITHDRAWN = "not withdrawn"
    REPLACE = "replace"
    REPLACE_OR_MERGE = "replace or merge"


@dataclass(eq=False)
class InputError(UserError):
    """Why some input was not loaded, in parts, so that each page can word the way out itself.

    >>> print(InputError("It is odd.", "Mend it.", file="visits.csv", header="EDSS", line=4))
    visits.csv, column 'EDSS', line 4: It is odd. Mend it.
    """

    cause: str
    """Whole sentences that name no place, option or setting."""
    remedy: str = ""
    """The way out. With a `setting`, it is worded for the command line."""
    _: KW_ONLY
    file: str | None = None
    """With its sheet, in a workbook."""
    table: str | None = None
    column: str | None = None
    header: str | None = None
    """What the file calls `column`."""
    line: int | None = None
    setting: Setting | None = None
    """None if only a change to the input can help."""
    choices: tuple[str, ...] = ()
    """The values of `setting` that would fit, or the cells that it would be about."""

    def __str__(self) -> str:
        return self.worded(self.remedy)

    def worded(self, remedy: str) -> str:
        """The place and the cause, followed by this way out."""
        header = self.header and f"column '{self.header}'"
        line = f"line {self.line}" if self.line else None
        place = ", ".join(filter(None, (self.file, header, line)))
        sentences = f"{self.cause} {remedy}".strip()
        return f"{place}: {sentences}" if place else sentences


@contextmanager
def located(
    file: str, table: str | None = None, column: str | None = None, header: str | None = None
) -> Iterator[None]:
    """Tells an `InputError` from within where it happened, as far as it does not know."""
    try:
        yield
    except InputError as error:
        error.file, error.table = error.file or file, error.table or table
        error.column, error.header = error.column or column, error.header or header
        raise
