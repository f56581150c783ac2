"""Table 1: each characteristic on each side of a comparison, and overall."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import polars as pl

from warehouse.read.describing.characteristics import (
    Characteristic,
    Column,
    Subject,
    Summary,
    summarise,
)
from warehouse.read.describing.comparison import Comparison, together

OVERALL = "Overall"
DIFFERENCE = "Standardised difference"
# Our rule for when a mean says enough. EDSS and most counts have no more values than this.
MOST_ORDINAL_VALUES = 21
MOST_SKEWNESS = 0.5


def table_one(comparison: Comparison, subject: Subject) -> pl.DataFrame:
    sides = summarise(comparison, subject)
    overall = overall_column(comparison, subject) if len(sides) > 1 else []
    columns = [*sides, *overall]
    tested = [column for column in sides if column.side in comparison.tested]
    table = []
    for characteristic, level in table_rows(subject.without(comparison.field), columns):
        name = characteristic.name
        beside = [column.summaries[name] for column in columns]
        row: dict[str, str | float | None] = {"Characteristic": row_title(characteristic, level)}
        for column in columns:
            cell = _cell(column.summaries[name], level, beside)
            row[f"{column.side} (n = {column.patients:,})"] = cell
        row["Unknown"] = sum(column.patients - column.summaries[name].known for column in sides)
        if len(tested) > 1:
            row[DIFFERENCE] = _largest_difference([c.summaries[name] for c in tested], level)
        table.append(row)
    return pl.DataFrame(table, infer_schema_length=None)


def overall_column(comparison: Comparison, subject: Subject) -> list[Column]:
    """Groups may overlap and cohorts do not add up, so they have none."""
    whole = summarise(together(comparison.population), subject) if comparison.divides else []
    return [Column(OVERALL, column.patients, column.summaries) for column in whole]


def table_rows(
    subject: Subject, columns: Sequence[Column]
) -> Iterator[tuple[Characteristic, str | None]]:
    """Each recorded number, and each level that someone has."""
    for characteristic in subject.characteristics:
        summaries = [column.summaries[characteristic.name] for column in columns]
        found = {level for summary in summaries for level in summary.counts}
        levels = characteristic.levels
        if found:
            shown = levels[1:] if len(levels) == 2 else [each for each in levels if each in found]
            for level in (*shown, *sorted(found.difference(levels))):
                yield characteristic, level
        elif not levels and _is_recorded(characteristic, columns):
            yield characteristic, None


def row_title(characteristic: Characteristic, level: str | None) -> str:
    return characteristic.title if level is None else f"{characteristic.title}: {level}"


def median_cell(summary: Summary, beside: Sequence[Summary]) -> str:
    """With as many decimals as the others of its row."""
    are_whole = all(quartile % 1 == 0 for other in beside for quartile in other.quartiles)
    digits = 0 if are_whole else _digits(max(map(abs, _largest(beside).quartiles)))
    low, median, high = (f"{quartile:,.{digits}f}" for quartile in summary.quartiles)
    return f"{median} ({low} to {high})" if low.startswith("-") else f"{median} ({low}–{high})"


def _is_recorded(characteristic: Characteristic, columns: Sequence[Column]) -> bool:
    """Not if it is known only where it is zero, like a kind of relapse that nobody records."""
    summaries = [(column.patients, column.summaries[characteristic.name]) for column in columns]
    is_complete = all(summary.known == patients for patients, summary in summaries)
    return bool(columns) and (is_complete or any(s.mean or s.sd for _, s in summaries))


def _means_fit(row: Sequence[Summary]) -> bool:
    """A row has one kind of summary. A median is never wrong, so one skewed column decides."""
    is_continuous = _largest(row).distinct > MOST_ORDINAL_VALUES
    return is_continuous and all(abs(summary.skewness or 0) <= MOST_SKEWNESS for summary in row)


def _cell(summary: Summary, level: str | None, beside: Sequence[Summary]) -> str:
    if not summary.known:
        return "–"
    if level is not None:
        count = summary.counts.get(level, 0)
        return f"{count:,} ({count / summary.known:.0%})"
    if not _means_fit(beside):
        return median_cell(summary, beside)
    digits = _digits(_largest(beside).mean)
    spread = "" if summary.sd is None else f" ± {summary.sd:,.{digits}f}"
    return f"{summary.mean:,.{digits}f}{spread}"


def _largest(summaries: Sequence[Summary]) -> Summary:
    return max(summaries, key=lambda summary: summary.known)


def _digits(value: float) -> int:
    return 1 if abs(value) >= 2 else 4 if 0 < abs(value) < 0.1 else 2


def _largest_difference(summaries: list[Summary], level: str | None) -> float | None:
    """Between any two sides: the difference in means over the root of their mean variance."""
    moments = []
    for summary in (summary for summary in summaries if summary.known > 1):
        if level is None:
            moments.append((summary.mean, (summary.sd or 0) ** 2))
        else:
            share = summary.counts.get(level, 0) / summary.known
            moments.append((share, share * (1 - share)))
    differences = [
        abs(mean - other_mean) / math.sqrt((variance + other_variance) / 2)
        for (mean, variance), (other_mean, other_variance) in combinations(moments, 2)
        if variance + other_variance
    ]
    return round(max(differences), 2) if differences else None
