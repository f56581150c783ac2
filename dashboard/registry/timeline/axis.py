"""The time axis. Every mark of a timeline is placed through it."""

from datetime import date, timedelta
from typing import Any, NamedTuple

from dashboard.charts.palette import INK, PALE
from warehouse.axes import axis_of
from warehouse.read.registry.history import History

GRID = "#EBEFF2"
YEAR = timedelta(365)
RECENT_YEARS = 5
LETTERS_ACROSS = 140
"""About how many letters fit along the axis on a small screen."""


class TimeWindow(NamedTuple):
    start: date
    end: date

    def room_for(self, letters: int) -> timedelta:
        return (self.end - self.start) * letters / LETTERS_ACROSS

    @property
    def range(self) -> list[str | float]:
        return [position(self.start), position(self.end)]


def position(day: date) -> str | float:
    axis = axis_of(day)
    return axis.number(day) if axis else day.isoformat()


def length(first: date, last: date) -> float:
    if axis := axis_of(first):
        return axis.number(last) - axis.number(first)
    return (last - first) / timedelta(milliseconds=1)


def is_at(x: object, day: date) -> bool:
    """Whether a clicked position is this day."""
    if axis := axis_of(day):
        return isinstance(x, int | float) and axis.day(x) == day
    return str(x)[:10] == day.isoformat()


def time_axis(window: TimeWindow) -> dict[str, Any]:
    axis = axis_of(window.start)
    undated = {"type": "linear", "tickprefix": f"{axis.word} ", "tickformat": "~g"} if axis else {}
    return {
        "type": "date",
        "zeroline": False,
        "range": window.range,
        "gridcolor": GRID,
        "linecolor": PALE,
        "tickfont": {"size": 12, "color": INK},
    } | undated


def windows(history: History) -> dict[str, TimeWindow]:
    """The spans that a timeline offers, by name. It opens on the first."""
    days = [when.day for when in history.dates]
    first_seen = history.visits[0].date.day if history.visits else days[0]
    if onset := history.person.onset:
        days.append(onset.day)
    last = max(days)
    starts = {
        # What led up to the first visit belongs in view, but not an onset decades before it.
        "Follow-up": min(day for day in days if day >= first_seen - 2 * YEAR),
        "Whole history": min(days),
        f"Last {RECENT_YEARS} years": last - RECENT_YEARS * YEAR,
    }
    return {name: _with_margins(start, last) for name, start in starts.items()}


def _with_margins(first: date, last: date) -> TimeWindow:
    margin = max((last - first) / 24, timedelta(45))
    return TimeWindow(first - margin, last + margin)
