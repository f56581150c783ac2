"""Stops a load whose cells can be read, but may not mean what they would be stored as."""

from datetime import date

import polars as pl
import polars.selectors as cs

from etl.checking.losses import AS_TEXT, is_a_pattern
from etl.mapping.headers import Match
from etl.reading.dates import DAYS_FOR_A_YEAR
from etl.reading.spelling import plain, plain_code, quoted_examples
from etl.reading.values import WHOLE_AS_DECIMAL, Values
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Date, Number

LIKELY_CODES = (-9999, -999, -99, -9, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999)
YEARS_AS_EXCEL_DAYS = date(1905, 4, 1), date(1905, 7, 31)


def refuse_misreading(match: Match, values: Values) -> None:
    _m_may_be_mujer(match, values)
    _years_turned_into_days(match, values)
    _ids_rounded(match, values)
    _ids_told_apart_by_decimals(match, values)


def refuse_codes_read_as_numbers(columns: list[tuple[Match, Values]]) -> None:
    """Ask whether numbers such as 999 mean missing. The question covers the whole sheet, since a
    registry uses the same few codes everywhere."""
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
    """Ask whether dates such as 1 January stand for a whole year.

    A database that needs a full date stores such a day when only the year is known. The sign is
    that many patients have that day, in many different years. Onset and diagnosis are often only
    remembered, so for them it is enough that most dates are such days while the sheet's other dates
    vary.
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


def doubtful_codes(cells: pl.Series) -> list[str]:
    """The codes for sex that are ambiguous. `M` is a man in English, but a woman (mujer, mulher)
    beside an `H` or a `V`."""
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
    """Refuse the ids `3` and `3.0` together if other ids have decimals. `3.0` is usually read as
    `3`, but beside `3.1` it may be a member of the family `3`."""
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
            "If they are one patient, spell the id the same way in every file. If they are two, "
            "replace the decimal mark with a dash in every file.",
        )


def _likely_codes(match: Match, values: Values) -> list[int]:
    """The usual codes for missing that are within the column's range, but are far from its other
    values or much commoner than their neighbours."""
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
