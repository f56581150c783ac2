"""Removes the times of day from dates, allowing for a time in UTC that is another local day."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl

from warehouse.errors import InputError, Setting

TIME_OF_DAY = r"(?i)[T ,:]*\b\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-][\d:]+)?$"
CLOCK = r"(?:\dT|\s|\p{L}{3}\d+:)(\d\d?:\d\d.*)"
STATED_OFFSET = r":\d\d(\.\d+)?\s*(Z|UTC|[+-]\d\d(:?\d\d)?)$"
# Local midnights from Auckland to London, as written in UTC. A time that is not marked as UTC
# counts only at hours when no clinic is open.
MIDNIGHT_IN_UTC = (
    r"^(?:(?:1[1-9]|2\d):[03]0(?::00(?:\.0+)?)?\s*(?:Z|UTC|\+00(?::?00)?)"
    r"|2[1-3]:00(?::00(?:\.0+)?)?)$"
)


def without_times(cells: pl.Series) -> pl.Series:
    return cells.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(rf"(\w)\.?{TIME_OF_DAY}", "$1")


def local_days(days: pl.Series, cells: pl.Series, time_zone: str | None) -> pl.Series:
    """The days, converted to `time_zone` wherever a cell's time is in UTC or has an offset.

    >>> days, cells = pl.Series([date(2018, 2, 13)]), pl.Series(["13.02.2018 23:00"])
    >>> local_days(days, cells, "Europe/Stockholm").to_list()
    [datetime.date(2018, 2, 14)]
    >>> local_days(days, cells, None)
    Traceback (most recent call last):
    warehouse.errors.InputError: Times such as '13.02.2018 23:00' look like local midnight ...
    """
    clocks = cells.str.extract(CLOCK)
    is_shifted = _are_shifted_midnights(clocks)
    if time_zone:
        zone, is_absolute = ZoneInfo(time_zone), is_shifted | clocks.str.contains(STATED_OFFSET)
        moments = zip(days, clocks, is_absolute, strict=True)
        return pl.Series(
            [
                _local_day(day, clock, zone) if day and moves else day
                for day, clock, moves in moments
            ],
            dtype=pl.Date,
        )
    if is_shifted.any():
        raise InputError(
            f"Times such as '{cells.filter(is_shifted)[0]}' look like local midnight written in "
            "UTC, which would make each date a day early.",
            'Put the clinics\' zone in a column map, such as time_zone = "Europe/Stockholm", '
            'or "UTC" if the dates are right.',
            setting=Setting.TIME_ZONE,
        )
    return days


def _are_shifted_midnights(clocks: pl.Series) -> pl.Series:
    """Whether each time looks like a local midnight written in UTC. The sign is that most of the
    column has one of two such times, one for summer and one for winter."""
    may_be_midnight = clocks.str.contains(MIDNIGHT_IN_UTC)
    times = clocks.filter(may_be_midnight).str.head(5)
    counts = times.rename("time").value_counts(sort=True).head(2)
    # A British winter's midnight is midnight in UTC too.
    others = clocks.filter(~clocks.str.contains(r"^0?0:00"))
    is_noon_by_convention = counts["time"].to_list() == ["12:00"]
    return may_be_midnight & (counts["count"].sum() > len(others) / 2 and not is_noon_by_convention)


def _local_day(day: date, clock: str, zone: ZoneInfo) -> date:
    try:
        moment = datetime.fromisoformat(f"{day}T{clock.replace('UTC', 'Z').replace(' ', '')}")
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(zone).date()
    except (ValueError, OverflowError):
        return day
