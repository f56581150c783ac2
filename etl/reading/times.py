"""Takes the time of day off a column of dates, minding that a time in UTC may be another day."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl

from warehouse.errors import InputError, Setting

TIME_OF_DAY = r"(?i)[T ,:]*\b\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-][\d:]+)?$"
ISO_MOMENT = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d"
STATED_OFFSET = r":\d\d(\.\d+)?\s*(Z|UTC|[+-]\d\d(:?\d\d)?)$"
# Midnight from Auckland to London. Without a mark of UTC, only hours at which no clinic is open.
MIDNIGHT_IN_UTC = (
    r"[T ]((?:1[1-9]|2\d):[03]0)(?::00(?:\.0+)?)?\s*(?:Z|UTC|\+00(?::?00)?)$"
    r"|[T ](2[1-3]:00)(?::00(?:\.0+)?)?$"
)


def without_times(cells: pl.Series, time_zone: str | None) -> pl.Series:
    """Each cell's day, as text.

    >>> late = pl.Series(["2018-02-13T23:00:00Z", "2018-05-15T22:00:00Z"])
    >>> without_times(late, "Europe/Stockholm").to_list()
    ['2018-02-14', '2018-05-16']
    >>> without_times(late, None)
    Traceback (most recent call last):
    warehouse.errors.InputError: Times such as '2018-02-13T23:00:00Z' look like local midnight ...
    """
    shifted = _shifted_midnights(cells)
    if time_zone:
        is_absolute = cells.str.contains(STATED_OFFSET) | cells.is_in(shifted.implode())
        moments = cells.filter(is_absolute & cells.str.contains(ISO_MOMENT)).unique()
        cells = cells.replace({text: _local_day(text, ZoneInfo(time_zone)) for text in moments})
    elif len(shifted):
        raise InputError(
            f"Times such as '{shifted[0]}' look like local midnight written in UTC, which would "
            "make each date a day early.",
            'Put the clinics\' zone in a column map, such as time_zone = "Europe/Stockholm", '
            'or "UTC" if the dates are right.',
            setting=Setting.TIME_ZONE,
        )
    return cells.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(rf"(\w)\.?{TIME_OF_DAY}", "$1")


def _shifted_midnights(cells: pl.Series) -> pl.Series:
    """Most times are one of two, for summer and winter."""
    moments = cells.filter(cells.str.contains(ISO_MOMENT))
    times = moments.str.extract(MIDNIGHT_IN_UTC, 1).fill_null(
        moments.str.extract(MIDNIGHT_IN_UTC, 2)
    )
    counts = times.drop_nulls().rename("time").value_counts(sort=True).head(2)
    # A British winter's midnight is midnight in UTC too.
    others = moments.filter(~moments.str.contains(r"[T ]00:00"))
    is_noon_by_convention = counts["time"].to_list() == ["12:00"]
    is_shifted = counts["count"].sum() > len(others) / 2 and not is_noon_by_convention
    return moments.filter(times.is_not_null() & is_shifted)


def _local_day(text: str, zone: ZoneInfo) -> str:
    try:
        moment = datetime.fromisoformat(text.replace("UTC", "Z").replace(" Z", "Z"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(zone).date().isoformat()
    except (ValueError, OverflowError):
        return text
