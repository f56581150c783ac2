"""Table 1: each characteristic on each side of a comparison, and overall."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count

import polars as pl

from warehouse.read.describing.characteristics import (
    Characteristic,
    SideSummary,
    Subject,
    Summary,
    summarise,
)
from warehouse.read.describing.comparison import GroupComparison, together
from warehouse.read.disclosure import EXACT, Disclosure
from warehouse.read.registry.indicators import Share

OVERALL = "Overall"
DIFFERENCE = "Standardised difference"
# A row shows means only if it has more distinct values than EDSS and most counts do, and little
# skew. The limits are ours.
MOST_ORDINAL_VALUES = 21
MOST_SKEWNESS = 0.5
MOST_COLUMNS = 8
"""How many columns of figures fit across a small screen or a printed page."""
ONE_PATIENT_IN_SDS = 4
"""The range of values, in standard deviations, that the rounding of a mean has to hide."""


def table_one(
    comparison: GroupComparison, subject: Subject, disclosure: Disclosure = EXACT
) -> pl.DataFrame:
    """The table that both the Cohort page and its report show.

    Every count goes through `disclosure`, and shares are made from the counts that it returns. In
    a rounded table, standardised differences are made only from figures that the table prints.
    """
    sides = summarise(comparison, subject)
    columns = [*sides, *(_overall_column(comparison, subject) if len(sides) > 1 else [])]
    tested = [position for position, column in enumerate(sides) if column.side in comparison.tested]
    table = []
    for characteristic, level in _rows(subject.without(comparison.field), columns):
        name, title = characteristic.name, characteristic.title
        summaries = [_disclosable(column.summaries[name], disclosure) for column in columns]
        printable = [summary for summary in summaries if disclosure.count(summary.known)]
        row: dict[str, str | float | None] = {
            "Characteristic": title if level is None else f"{title}: {level}"
        }
        for column, summary in zip(columns, summaries, strict=True):
            heading = f"{column.side} (n = {disclosure.text(column.patients)})"
            row[heading] = _cell(summary, level, printable, disclosure)
        unknown = sum(column.patients - column.summaries[name].known for column in sides)
        row["Unknown"] = disclosure.text(unknown)
        if len(tested) > 1:
            # Beside medians, a difference in means would tell how many patients have a rare value.
            is_withheld = disclosure != EXACT and level is None and not _means_fit(printable)
            compared = [] if is_withheld else [summaries[position] for position in tested]
            row[DIFFERENCE] = _largest_difference(compared, level, disclosure)
        table.append(row)
    return pl.DataFrame(table, infer_schema_length=None)


def in_parts(table: pl.DataFrame) -> list[pl.DataFrame]:
    """A wide table as several narrow tables of similar width, each with the rows' titles."""
    titles, *figures = table.columns
    width = math.ceil(len(figures) / math.ceil(len(figures) / MOST_COLUMNS))
    return [
        table[:, [titles, *figures[start : start + width]]]
        for start in range(0, len(figures), width)
    ]


def how_to_read(table: pl.DataFrame, subject: Subject) -> str:
    """The note under a table that `table_one` made."""
    words = (
        "Cells give the median (quartiles), the mean ± standard deviation, or the number of "
        "patients (their share of those with a known value)."
    )
    if DIFFERENCE in table.columns:
        words += (
            " The standardised difference is between the two columns that differ most: 0.2 is "
            "small and 0.8 is large."
        )
    return f"{words} {subject.when}"


def _disclosable(summary: Summary, disclosure: Disclosure) -> Summary:
    """The summary with its mean and standard deviation rounded by more than one patient moves them.

    Otherwise the overall mean, less the printed columns, would give a redacted column's mean.
    Quartiles are not interpolated, since the fraction between two values gives the exact count.
    """
    if disclosure == EXACT:
        return summary
    summary = replace(summary, quartiles=summary.observed_quartiles)
    known = disclosure.count(summary.known)
    if not (known and summary.sd):
        return summary
    least = max(ONE_PATIENT_IN_SDS * summary.sd / known, 10 ** -_digits(summary.mean))
    steps = (m * 10.0**power for power in count(math.floor(math.log10(least))) for m in (1, 2, 5))
    step = next(step for step in steps if step >= least)
    return replace(
        summary, mean=step * round(summary.mean / step), sd=step * round(summary.sd / step)
    )


def _overall_column(comparison: GroupComparison, subject: Subject) -> list[SideSummary]:
    """The column of all sides together. Groups may overlap and cohorts do not add up, so a
    comparison of either has none."""
    whole = summarise(together(comparison.population), subject) if comparison.divides else []
    return [SideSummary(OVERALL, column.patients, column.summaries) for column in whole]


def _rows(
    subject: Subject, columns: Sequence[SideSummary]
) -> Iterator[tuple[Characteristic, str | None]]:
    """The table's rows: each recorded number, and each level of a category that any patient has."""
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


def _median_cell(summary: Summary, beside: Sequence[Summary]) -> str:
    """The median and quartiles, with as many decimals as the other cells of the row."""
    are_whole = all(quartile % 1 == 0 for other in beside for quartile in other.quartiles)
    digits = 0 if are_whole else _digits(max(map(abs, _largest(beside).quartiles)))
    low, median, high = (f"{quartile:,.{digits}f}" for quartile in summary.quartiles)
    return f"{median} ({low} to {high})" if low.startswith("-") else f"{median} ({low}–{high})"


def _is_recorded(characteristic: Characteristic, columns: Sequence[SideSummary]) -> bool:
    """Whether a number deserves a row. A number that is known only where it is zero does not."""
    summaries = [(column.patients, column.summaries[characteristic.name]) for column in columns]
    is_complete = all(summary.known == patients for patients, summary in summaries)
    return bool(columns) and (is_complete or any(s.mean or s.sd for _, s in summaries))


def _means_fit(row: Sequence[Summary]) -> bool:
    """Whether a row shows means and not medians. One skewed column is enough to choose medians."""
    is_continuous = bool(row) and _largest(row).distinct > MOST_ORDINAL_VALUES
    return is_continuous and all(abs(summary.skewness or 0) <= MOST_SKEWNESS for summary in row)


def _cell(
    summary: Summary, level: str | None, beside: Sequence[Summary], disclosure: Disclosure
) -> str:
    if not disclosure.count(summary.known):
        return "–"
    if level is not None:
        met = summary.counts.get(level, 0)
        share = disclosure.share(Share(met, summary.known))
        return f"{share.met:,} ({share.value:.0%})" if share else disclosure.text(met)
    if not _means_fit(beside):
        return _median_cell(summary, beside)
    digits = _digits(_largest(beside).mean)
    spread = "" if summary.sd is None else f" ± {summary.sd:,.{digits}f}"
    return f"{summary.mean:,.{digits}f}{spread}"


def _largest(summaries: Sequence[Summary]) -> Summary:
    return max(summaries, key=lambda summary: summary.known)


def _digits(value: float) -> int:
    return 1 if abs(value) >= 2 else 4 if 0 < abs(value) < 0.1 else 2


def _largest_difference(
    summaries: list[Summary], level: str | None, disclosure: Disclosure
) -> float | None:
    """The largest difference in means between two sides, over the root of their mean variance.

    A side whose cell is redacted takes no part.
    """
    moments = []
    for summary in (each for each in summaries if (disclosure.count(each.known) or 0) > 1):
        if level is None:
            moments.append((summary.mean, (summary.sd or 0) ** 2))
        elif share := disclosure.share(Share(summary.counts.get(level, 0), summary.known)):
            moments.append((share.value, share.value * (1 - share.value)))
    differences = [
        abs(mean - other_mean) / math.sqrt((variance + other_variance) / 2)
        for (mean, variance), (other_mean, other_variance) in combinations(moments, 2)
        if variance + other_variance
    ]
    return round(max(differences), 2) if differences else None
