"""Stops a load that would lose or misread many cells for one reason.

A typo here and there is reported, and the load goes on. Loss with a pattern biases every figure.
Each rule looks at one column, and raises an error that names the cause.
"""

from dataclasses import replace
from datetime import date

import polars as pl
import polars.selectors as cs

from etl.mapping.column_map import DATE_ORDERS
from etl.mapping.headers import Match
from etl.reading.dates import DAYS_FOR_A_YEAR, MONTH_AND_TWO_DIGITS, read_dates
from etl.reading.spelling import SPREADSHEET_ERROR, plain, plain_code, quoted_examples
from etl.reading.values import WHOLE_AS_DECIMAL, Values, expectation, meanings_of
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Date, Number

MISSING_CODE = r"^(-9+|-1|99+[89]?|88+|77+)([.,]0+)?$"
LIKELY_CODES = (-9999, -999, -99, -9, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999)
LOOKS_LIKE_A_DATE = (
    r"^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{2,4}|^\d\d?\W{1,2}\p{L}{3,4}\.?$|^\p{L}{3,4}\W{1,2}\d\d$"
    r"|^4\d{4}$"
)
YEARS_AS_EXCEL_DAYS = date(1905, 4, 1), date(1905, 7, 31)
AS_TEXT = "Export the file again, and open it only with this column formatted as text."
ACCEPT = "To load without them, give the column accept_loss = true in a column map."


def refuse_loss(match: Match, values: Values) -> None:
    _m_may_be_mujer(match, values)
    _years_turned_into_days(match, values)
    _ids_rounded(match, values)
    _ids_told_apart_by_decimals(match, values)
    if values.read.has_nulls() and not match.source.accept_loss:
        for rule in RULES:
            rule(match, values)


def refuse_codes_read_as_numbers(columns: list[tuple[Match, Values]]) -> None:
    """Asked once for the whole sheet, since a registry uses the same few codes everywhere."""
    found = [(match, code) for match, values in columns for code in _likely_codes(match, values)]
    if found:
        codes = [str(code) for code in sorted({code for _, code in found})]
        match = found[0][0]
        raise InputError(
            f"{' and '.join(codes)} may mean missing, being far from the other values in "
            f"{', '.join(dict.fromkeys(repr(each.header) for each, _ in found))}.",
            f"In a column map, list {' and '.join(codes)} under missing, or else under real.",
            column=match.column.name,
            setting=Setting.MISSING,
            choices=tuple(codes),
        )


def refuse_years_written_as_days(match: Match, rows: pl.DataFrame, patients: pl.Series) -> None:
    """A database that needs a whole date holds 1 January, or the like, for a bare year.

    It shows as many patients on that day of many years. Onset and diagnosis are often only
    remembered, so for them one such day is enough beside exact dates in the same sheet.
    """
    name, source = match.column.name, match.source
    if not isinstance(match.column.kind, Date) or source.precision or source.counted_as:
        return
    days = rows[name].filter(rows[f"{name}_precision"] == "day")
    distinct = days.unique()
    usual = distinct.filter(distinct.dt.strftime("%m-%d").is_in(DAYS_FOR_A_YEAR))
    is_usual = (rows[name].is_in(usual.implode()) & (rows[f"{name}_precision"] == "day")).fill_null(
        False
    )
    if is_usual.sum() < len(days) / 5 or patients.filter(is_usual).n_unique() < 10:
        return
    in_sheet = pl.concat(rows.select(cs.date()).get_columns()).drop_nulls().n_unique()
    is_remembered = name in ("onset_date", "diagnosis_date") and in_sheet >= 15
    if (len(usual) >= 5 and len(distinct) >= 30) or (
        is_remembered and is_usual.sum() > len(days) / 2
    ):
        raise InputError(
            f"{is_usual.sum():,} of its {len(days):,} dates are on a day such as "
            f"{rows[name].filter(is_usual).mode().sort()[0]}, which may stand for the whole year.",
            'Give the column precision = "year" in a column map if so, or "day" if they are exact.',
            setting=Setting.PRECISION,
            choices=("year", "day"),
        )


def is_a_pattern(lost: int, among: int) -> bool:
    """Three cells in a large column, or two in a small one. A month is a twelfth."""
    return (lost >= 3 and lost >= among / 50) or (lost >= 2 and lost > among / 3)


def doubtful_codes(cells: pl.Series) -> list[str]:
    """`M` is a man in English, but a woman (mujer, mulher) beside an `H` or a `V`."""
    spelt = {plain(cell): cell for cell in cells.drop_nulls().unique()}
    is_doubtful = "m" in spelt and spelt.keys() & {"h", "v", "hombre", "homem", "varón"}
    return [spelt["m"]] if is_doubtful else []


def _m_may_be_mujer(match: Match, values: Values) -> None:
    if match.column.name != "sex" or (values.read == "female").any():
        return
    if doubtful_codes(values.cells) and "m" not in map(plain_code, match.source.codes):
        cells = values.cells.filter(values.given)
        raise InputError(
            f"Among {quoted_examples(cells)}, 'M' could be male or mujer.",
            'A column map can translate codes: codes = { M = "female", H = "male" }.',
            setting=Setting.CODES,
            choices=tuple(cells.unique(maintain_order=True)),
        )


def _years_turned_into_days(match: Match, values: Values) -> None:
    if not isinstance(match.column.kind, Date):
        return
    turned = values.cells.filter(
        values.read.is_between(*YEARS_AS_EXCEL_DAYS) & (values.cells != "1905")
    )
    if is_a_pattern(len(turned), int(values.given.sum())):
        raise InputError(
            f"{len(turned):,} of its dates are in the middle of 1905, such as "
            f"{quoted_examples(turned)}. A spreadsheet does that to a year in a column of dates.",
            "Format those cells as numbers.",
        )


def _ids_rounded(match: Match, values: Values) -> None:
    if match.column.name != "patient_id":
        return
    if len(rounded := values.cells.filter(values.cells.str.contains(r"^\d([.,]\d+)?[Ee]\+\d+$"))):
        raise InputError(
            f"Ids such as {quoted_examples(rounded)} have lost their last digits, so several "
            "patients may share one. A spreadsheet does that to long numbers.",
            AS_TEXT,
        )


def _ids_told_apart_by_decimals(match: Match, values: Values) -> None:
    """`3.0` is read as `3`, but beside `3.1` it may be a member of the family `3`."""
    if match.column.name != "patient_id" or not values.cells.str.contains(r"^\d+[.,]0*[1-9]").any():
        return
    has_twin = values.cells.str.contains(WHOLE_AS_DECIMAL) & values.read.is_in(
        values.cells.implode()
    )
    if has_twin.any():
        twin = values.cells.filter(has_twin)[0]
        raise InputError(
            f"The ids '{twin}' and '{twin[:-2]}' could be one patient or two, since other ids "
            "have decimals.",
            "In every file, write them alike if they are one, and with a dash for the decimal "
            "mark if they are two.",
        )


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
    """In a column coded 1 and 2, to read 1 as "yes" and drop every 2 loses every "no"."""
    lost = values.cells.filter(values.rejected & ~values.cells.str.contains(SPREADSHEET_ERROR))
    has_two_values = len(set(meanings_of(match.column).values())) == 2
    if has_two_values and values.read.drop_nulls().n_unique() == 1 and lost.is_duplicated().any():
        raise _unreadable_error(match, values, lost)


def _mostly_unreadable(match: Match, values: Values) -> None:
    lost = _unreadable(match, values)
    if len(lost) > max(values.given.sum() / 2, 1):
        raise _unreadable_error(match, values, lost)


def _unreadable_alike(match: Match, values: Values) -> None:
    """Such as every half step written 2½, or every date in a month whose name is unknown."""
    lost = _unreadable(match, values)
    forms = lost.str.to_lowercase().str.replace_all(r"\d+", "0")
    alike = lost.filter(forms == forms.mode().min()) if len(lost) else lost
    if is_a_pattern(len(alike), int(values.given.sum())):
        raise _unreadable_error(match, values, alike)


def _often_blank(match: Match, values: Values) -> None:
    """A row without its key is set aside. One without its score had nothing to lose."""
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
    raise _lost(cause, match, values)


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
    """The rejected cells, but for those that held no value, unless a key is lost with them."""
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
    return _lost(cause, match, values)


def _lost(cause: str, match: Match, values: Values) -> InputError:
    if values.read.is_null().all():
        return InputError(cause, "Correct them, and see that this is the right column.")
    return InputError(cause, f"Correct them if you can. {ACCEPT}", setting=Setting.ACCEPT_LOSS)


def _likely_codes(match: Match, values: Values) -> list[int]:
    """Possible values all the same, but far from the others or heaped up among them."""
    kind = match.column.kind
    if not isinstance(kind, Number) or match.source.missing == ():
        return []
    if not values.cells.unique().str.contains("99|88|77|-9").any():
        return []
    numbers = (
        values.cells.filter(values.read.is_not_null())
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
        .drop_nulls()
    )
    others = numbers.filter(~numbers.is_in([float(code) for code in LIKELY_CODES]))
    usual = kind.usual_median[1] if kind.usual_median else 0

    def stands_out(code: int) -> bool:
        count = (numbers == code).sum()
        is_unusual, shares = not 0 < code <= usual, others / code
        is_far = len(others) > 0 and is_unusual and not (shares > 0.5).any()
        is_heaped = (
            count >= 3
            and count > shares.is_between(0.8, 1.2).sum()
            and (len(others) > 0 or is_unusual)
        )
        return count > 0 and (is_far or is_heaped)

    unexplained = (code for code in LIKELY_CODES if str(code) not in match.source.real)
    return list(filter(stands_out, unexplained))
