"""Reads a column of numbers: decimal marks, limits, bands and units."""

from collections.abc import Iterable

import polars as pl

from etl.reading.spelling import plain
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Number

FEW_VALUES = 10
"""The median of fewer values than this may be one unusual patient's. A stated unit is then
believed as long as the median is within the column's range."""
DIGIT_SPACING = r"[\s'’]"
SIGN = r"^([<>≤≥]=?)\s*"
BAND = r"^(\d+)\s*(?:[-–]|to)\s*\d+$|^(?:>=|≥)\s*(\d+)$|^(\d+)\s*\+$|^>\s*(\d+)$"


def evident_decimal_mark(columns: Iterable[pl.Series]) -> str | None:
    """The decimal mark that a sheet's numbers show, or None if they show neither mark or both."""
    cells = pl.concat([pl.Series(dtype=pl.String), *(column.unique() for column in columns)])
    marks = [
        mark
        for mark in ".,"
        if (cells.str.contains(rf"\d[{mark}]\d+$") & ~_may_be_grouped(cells, mark)).any()
    ]
    return marks[0] if len(marks) == 1 else None


def read_numbers(
    cells: pl.Series, kind: Number, *, stated_mark: str | None, evident_mark: str | None
) -> pl.Series:
    """Each cell's number; null where it is none.

    >>> def read(*cells, mark=None):
    ...     return read_numbers(pl.Series(cells), Number(), stated_mark=mark, evident_mark=None)
    >>> read("2,5", "1 234.5", "2½", "inf", "<3").to_list()
    [2.5, 1234.5, None, None, None]
    >>> read("1,234")
    Traceback (most recent call last):
    warehouse.errors.InputError: In '1,234' the ',' could mark decimals or thousands. ...
    >>> read("1,234", mark=".").to_list()
    [1234.0]
    """
    text = cells.str.replace("−", "-")
    text = text.str.replace_all(rf"(\d){DIGIT_SPACING}(\d{{3}})\b", "${1}${2}")
    if kind.detection_limit:
        text = text.str.replace(SIGN, "")
    mark = stated_mark or evident_mark
    # A workbook's numeric cells arrive with a point even where its text cells use a comma.
    doubtful = {None: ",", ",": "" if stated_mark else ".", ".": ""}[mark]
    if doubtful and len(unclear := text.filter(_may_be_grouped(text, doubtful))):
        raise InputError(
            f"In '{unclear[0]}' the '{doubtful}' could mark decimals or thousands.",
            'Put decimal = "," or "." in a column map.',
            setting=Setting.DECIMAL,
            choices=(",", "."),
        )
    thousands = "." if mark == "," else ","
    ungrouped = text.str.replace_all(thousands, "", literal=True)
    text = ungrouped.zip_with(_may_be_grouped(text, thousands), text).str.replace(",", ".")
    numbers = text.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def read_signs(cells: pl.Series) -> pl.Series:
    """The sign of each result that lay beyond what a laboratory can measure; null elsewhere.

    >>> read_signs(pl.Series(["< 0.5", ">=4", "0.5"])).to_list()
    ['<', '≥', None]
    """
    return cells.str.extract(SIGN).replace({"<=": "≤", ">=": "≥"})


def read_bands(cells: pl.Series) -> pl.Series:
    """The lowest count of each cell that is a band; null elsewhere."""
    groups = cells.str.extract_groups(BAND).struct.unnest().cast(pl.Float64)
    return groups.select(pl.coalesce("1", "2", "3", pl.col("4") + 1)).to_series()


def convert(numbers: pl.Series, kind: Number, stated_unit: str | None) -> tuple[pl.Series, str]:
    """The numbers in the column's own unit, and the unit that they were in. Numbers that cannot be
    in the unit claimed for them are refused.

    >>> igg = Number("g/L", other_units={"mg/dL": 0.01}, usual_median=(3, 28))
    >>> convert(pl.Series([1020.0]), igg, "mg/dl")[0].to_list()
    [10.2]
    >>> convert(pl.Series([1020.0]), igg, None)
    Traceback (most recent call last):
    warehouse.errors.InputError: A median of 1020 is impossible in g/L. It looks like mg/dL. ...
    """
    unit = _unit(numbers, kind, stated_unit)
    factor = _factors(kind)[unit]
    # Rounding makes one measurement the same number whichever unit it came in.
    return numbers if factor == 1 else (numbers * factor).round(9), unit


def _factors(kind: Number) -> dict[str, float]:
    return {kind.unit: 1.0, **kind.other_units}


def _unit(numbers: pl.Series, kind: Number, stated: str | None) -> str:
    factors, median = _factors(kind), numbers.median()
    wanted = plain(stated if stated and kind.other_units else kind.unit)
    claimed = next((name for name in factors if plain(name) == wanted), None)
    if claimed is None:
        raise _unit_error(f"The unit '{stated}' is not one of {', '.join(factors)}.", factors)
    if kind.needs_unit and not stated and median is not None:
        raise _unit_error("It states no unit, and its values cannot show which it is.", factors)
    if kind.usual_median is None or not isinstance(median, float):
        return claimed
    low, high = kind.usual_median
    fitting = [name for name, factor in factors.items() if low <= median * factor <= high]
    is_possible = kind.low <= median * factors[claimed] <= kind.high
    if claimed in fitting or (stated and is_possible and numbers.count() < FEW_VALUES):
        return claimed
    if kind.unit_from_median and not stated and len(fitting) == 1:
        return fitting[0]
    cause = f"A median of {median:g} is impossible in {claimed}."
    if not fitting:
        raise InputError(cause, "No known unit fits, so see that this is the right column.")
    raise _unit_error(f"{cause} It looks like {' or '.join(fitting)}.", fitting)


def _unit_error(cause: str, units: Iterable[str]) -> InputError:
    remedy = "Put the unit in the header, in brackets, or in a column map."
    return InputError(cause, remedy, setting=Setting.UNIT, choices=tuple(units))


def _may_be_grouped(cells: pl.Series, mark: str) -> pl.Series:
    other = "." if mark == "," else ","
    pattern = rf"^[^\d.,]*[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?$"
    return cells.str.contains(pattern).fill_null(False)
