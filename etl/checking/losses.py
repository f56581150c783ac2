"""Stops a load that would lose many cells for one reason.

A typo here and there is reported, and the load goes on. Loss with a pattern biases every figure.
Each rule looks at one column, and raises an error that names the cause.
"""

from dataclasses import replace

import polars as pl

from etl.mapping.column_map import DATE_ORDERS
from etl.mapping.headers import Match
from etl.reading.dates import MONTH_AND_TWO_DIGITS, read_dates
from etl.reading.spelling import SPREADSHEET_ERROR, quoted_examples
from etl.reading.values import Values, expectation, meanings_of
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Date, Number

MISSING_CODE = r"^(-9+|-1|99+[89]?|88+|77+)([.,]0+)?$"
LOOKS_LIKE_A_DATE = (
    r"^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{2,4}|^\d\d?\W{1,2}\p{L}{3,4}\.?$|^\p{L}{3,4}\W{1,2}\d\d$"
    r"|^4\d{4}$"
)
AS_TEXT = "Export the file again, and open it only with this column formatted as text."
ACCEPT = "To load without them, give the column accept_loss = true in a column map."


def refuse_loss(match: Match, values: Values) -> None:
    """Raise an error if the column's lost cells follow a pattern, unless the map accepts the
    loss."""
    if values.read.has_nulls() and not match.source.accept_loss:
        for rule in RULES:
            rule(match, values)


def is_a_pattern(lost: int, among: int) -> bool:
    """Whether so many cells are lost that they probably share a cause.

    That takes three cells and 2% of the column, or two cells and over a third of it. The 2% is low
    enough to catch one unknown month name, which loses a twelfth of the dates.
    """
    return (lost >= 3 and lost >= among / 50) or (lost >= 2 and lost > among / 3)


def _turned_into_dates(match: Match, values: Values) -> None:
    lost = _unreadable(match, values)
    dates = lost.filter(lost.str.contains(LOOKS_LIKE_A_DATE))
    if match.holds_numbers and len(dates) > min(1, values.given.sum() / 20):
        raise InputError(
            f"{len(dates):,} of its numbers have become dates, such as {quoted_examples(dates)}. "
            "A spreadsheet does that to 1.5 and 1-9, so the loss would not be random.",
            AS_TEXT,
        )


def _in_the_other_order(match: Match, values: Values) -> None:
    kind, stated, lost = match.column.kind, match.source.date_order, _unreadable(match, values)
    if match.source.counted_as:
        return
    if not (isinstance(kind, Date) and stated and is_a_pattern(len(lost), len(values.cells))):
        return
    cells = values.cells.filter(values.given)
    for order in (order for order in DATE_ORDERS if order != stated):
        source = replace(match.source, date_order=order)
        if (
            read_dates(cells, kind, source)[0].null_count()
            < read_dates(cells, kind, match.source)[0].null_count() / 2
        ):
            raise InputError(
                f"{len(lost):,} dates, such as {quoted_examples(lost)}, cannot be {stated}.",
                f'Put date_order = "{order}" in the column map.',
                setting=Setting.DATE_ORDER,
                choices=(order,),
            )


def _months_with_short_years(match: Match, values: Values) -> None:
    if not isinstance(match.column.kind, Date) or match.source.counted_as:
        return
    lost = _unreadable(match, values)
    short = lost.filter(lost.str.contains(f"^(?:{MONTH_AND_TWO_DIGITS.pattern})$"))
    if match.source.precision != "month" and is_a_pattern(len(short), int(values.given.sum())):
        raise InputError(
            f"In dates such as {quoted_examples(short)}, the number could be a day or a year.",
            'Give the column precision = "month" in a column map if it is the year.',
            setting=Setting.PRECISION,
            choices=("month",),
        )


def _ages_or_study_days(match: Match, values: Values) -> None:
    if not isinstance(match.column.kind, Date) or match.source.counted_as:
        return
    lost = _unreadable(match, values)
    numbers = lost.filter(lost.str.contains(r"^-?\d{1,3}([.,]\d+)?$"))
    if len(numbers) > max(values.given.sum() / 2, 1):
        raise InputError(
            f"It holds numbers, such as {quoted_examples(numbers)}, and not dates.",
            'If they are ages or study days, give the column as = "age" or "study day" in a column '
            "map.",
            setting=Setting.COUNTED_AS,
        )


def _coded_otherwise(match: Match, values: Values) -> None:
    """Refuse a two-valued column in which only one value is understood. If it is coded 1 and 2,
    reading 1 as "yes" and dropping every 2 would lose every "no"."""
    lost = values.cells.filter(values.rejected & ~values.cells.str.contains(SPREADSHEET_ERROR))
    has_two_values = len(set(meanings_of(match.column).values())) == 2
    if has_two_values and values.read.drop_nulls().n_unique() == 1 and lost.is_duplicated().any():
        raise _unreadable_error(match, values, lost)


def _mostly_unreadable(match: Match, values: Values) -> None:
    lost = _unreadable(match, values)
    if len(lost) > max(values.given.sum() / 2, 1):
        raise _unreadable_error(match, values, lost)


def _unreadable_alike(match: Match, values: Values) -> None:
    """Refuse many unreadable cells of one form, such as half steps written like 2½."""
    lost = _unreadable(match, values)
    forms = lost.str.to_lowercase().str.replace_all(r"\d+", "0")
    alike = lost.filter(forms == forms.mode().min()) if len(lost) else lost
    if is_a_pattern(len(alike), int(values.given.sum())):
        raise _unreadable_error(match, values, alike)


def _often_blank(match: Match, values: Values) -> None:
    """Refuse a required column that is often blank, since those rows would be set aside.

    A required number is exempt, because a row without its score holds nothing to lose.
    """
    blank, rows = int((~values.given).sum()), len(values.cells)
    is_key = match.column.required and not isinstance(match.column.kind, Number)
    if not is_key or blank < max(3, rows / 5):
        return
    cause = f"It is empty in {blank:,} of {rows:,} rows, which would be set aside."
    if values.given[0] and match.column.name == "patient_id":
        remedy = (
            "If a blank repeats the cell above, give the column fill_down = true in a column map."
        )
        raise InputError(cause, f"{remedy} {ACCEPT}", setting=Setting.FILL_DOWN)
    raise _loss_error(cause, match, values)


RULES = (
    _turned_into_dates,
    _in_the_other_order,
    _months_with_short_years,
    _ages_or_study_days,
    _coded_otherwise,
    _mostly_unreadable,
    _unreadable_alike,
    _often_blank,
)


def _unreadable(match: Match, values: Values) -> pl.Series:
    """The rejected cells. Marks and codes for a missing value count only in a required column."""
    cells = values.cells
    held_nothing = values.unknown | cells.str.contains(SPREADSHEET_ERROR)
    if isinstance(match.column.kind, Number):
        held_nothing |= cells.str.contains(MISSING_CODE)
    return cells.filter(values.rejected & (~held_nothing | match.column.required))


def _unreadable_error(match: Match, values: Values, lost: pl.Series) -> InputError:
    cause = (
        f"{len(lost):,} of {values.given.sum():,} values are not {expectation(match)}, "
        f"such as {quoted_examples(lost)}."
    )
    codes = tuple(lost.unique(maintain_order=True))
    is_words = not lost.str.contains(r"\d").any()
    if meanings_of(match.column) or (is_words and len(codes) <= 10 and not match.column.required):
        meanings = " or ".join(dict.fromkeys(meanings_of(match.column).values()))
        remedy = (
            f"A column map can translate codes{f' to {meanings}' if meanings else ''}: give the "
            f'column codes = {{ "{min(codes)}" = "its meaning" }}, and so on for each code.'
        )
        return InputError(cause, remedy, setting=Setting.CODES, choices=codes)
    return _loss_error(cause, match, values)


def _loss_error(cause: str, match: Match, values: Values) -> InputError:
    if values.read.is_null().all():
        return InputError(cause, "Correct them, and see that this is the right column.")
    return InputError(cause, f"Correct them if you can. {ACCEPT}", setting=Setting.ACCEPT_LOSS)
