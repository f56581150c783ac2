"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum


class UserError(Exception):
    """A mistake that the user can mend. Its message names the cause and the way out."""


class Setting(StrEnum):
    """The settings that can resolve an `InputError`. A column map's settings have these names."""

    TABLE = "table"
    HEADER = "from"
    POSITION = "position"
    WHERE = "where"
    CODES = "codes"
    MISSING = "missing"
    UNIT = "unit"
    PRECISION = "precision"
    COMBINE = "combine"
    SIMILAR_IDS = "similar_ids"
    DECIMAL = "decimal"
    DATE_ORDER = "date_order"
    ORIGIN = "origin"
    TIME_ZONE = "time_zone"
    SWAPPED = "swapped"
    COUNTED_AS = "as"
    FILL_DOWN = "fill_down"
    ACCEPT_LOSS = "accept_loss"
    NOT_WITHDRAWN = "not withdrawn"
    ALLOW_REMOVALS = "allow removals"
    REPLACE_OR_MERGE = "replace or merge"


SHARED_ANSWERS = {
    *(Setting.CODES, Setting.MISSING, Setting.DECIMAL, Setting.DATE_ORDER, Setting.ORIGIN),
    *(Setting.TIME_ZONE, Setting.SWAPPED, Setting.COUNTED_AS, Setting.PRECISION),
}
"""The settings for which columns that raise the same question take the same answer."""


@dataclass(eq=False)
class InputError(UserError):
    """Why some input was not loaded. The parts are separate, so that a page can word its own
    remedy.

    >>> print(InputError("It is odd.", "Mend it.", file="visits.csv", header="EDSS", line=4))
    visits.csv, column 'EDSS', line 4: It is odd. Mend it.
    """

    cause: str
    """What is wrong, in whole sentences that name no place, option or setting."""
    remedy: str = ""
    """What the user should do. If there is a `setting`, this is worded for the command line."""
    _: KW_ONLY
    file: str | None = None
    """The file's name, and its sheet if it is a workbook."""
    table: str | None = None
    column: str | None = None
    header: str | None = None
    """What the file calls `column`."""
    line: int | None = None
    setting: Setting | None = None
    """The setting that can resolve the error, or None if the input itself must change."""
    choices: tuple[str, ...] = ()
    """The values of `setting` that would fit, or the cell values that the setting must cover."""

    others: tuple["InputError", ...] = ()
    """The further questions about the same delivery."""

    def __str__(self) -> str:
        groups = self.by_answer()
        if len(groups) == 1:
            return worded_together(groups[0], self.remedy)
        lines = (
            f"{n}. {worded_together(each, each[0].remedy)}" for n, each in enumerate(groups, 1)
        )
        return "\n".join([f"There are {len(groups)} questions about these files.", *lines])

    def by_answer(self) -> list[list["InputError"]]:
        """This question and the others, grouped so that one answer serves each group."""
        groups: dict[object, list[InputError]] = {}
        for each in (self, *self.others):
            is_shared = each.setting in SHARED_ANSWERS
            answer = (each.setting, each.remedy, frozenset(each.choices)) if is_shared else id(each)
            groups.setdefault(answer, []).append(each)
        return list(groups.values())

    def worded(self, remedy: str) -> str:
        """The error's place and cause, followed by the given remedy."""
        header = self.header and f"column '{self.header}'"
        line = f"line {self.line}" if self.line else None
        place = ", ".join(filter(None, (self.file, header, line)))
        sentences = f"{self.cause} {remedy}".strip()
        return f"{place}: {sentences}" if place else sentences


def worded_together(questions: list[InputError], remedy: str) -> str:
    """The first question with the given remedy, and a list of the other columns that raise it."""
    first, *others = questions
    places = (
        f"'{each.header}' in {each.file}" if each.header else str(each.file) for each in others
    )
    also = f" The same goes for {', '.join(places)}." if others else ""
    return first.worded(remedy) + also


class Questions:
    """Collects the `InputError`s of a delivery, so that they are all asked at once."""

    def __init__(self) -> None:
        self.found: list[InputError] = []

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += [error, *error.others]

    def raise_any(self) -> None:
        distinct = {(each.file, each.header, each.cause): each for each in self.found}
        if distinct:
            first, *others = (replace(each, others=()) for each in distinct.values())
            raise replace(first, others=tuple(others))


@contextmanager
def located(
    file: str, table: str | None = None, column: str | None = None, header: str | None = None
) -> Iterator[None]:
    """Fills in the place of any `InputError` raised in the block, where the error lacks one."""
    try:
        yield
    except InputError as error:
        for each in (error, *error.others):
            each.file, each.table = each.file or file, each.table or table
            each.column, each.header = each.column or column, each.header or header
        raise
