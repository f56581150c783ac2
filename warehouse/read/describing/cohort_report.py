"""The cohort report's tables, in which no small count can be read or worked out.

Numbers are given as medians. A mean would give away a count, or a hidden side's own mean.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from warehouse.database import quoted
from warehouse.read.describing.characteristics import (
    PATIENTS,
    Characteristic,
    Column,
    Subject,
    summarise,
)
from warehouse.read.describing.comparison import Comparison, by_field, by_outcome, together
from warehouse.read.describing.suppression import (
    HIDDEN,
    SMALLEST_COUNT,
    Overlap,
    Suppressed,
    Table,
    is_small,
    suppress,
)
from warehouse.read.describing.table_one import OVERALL, median_cell, row_title, table_rows
from warehouse.read.fields import OUTCOME, UNKNOWN
from warehouse.read.population import Population, Scope
from warehouse.read.studies.description import STEP, study_subject

Conditions = dict[str, Hashable]


@dataclass(frozen=True)
class CohortReport:
    patients: str
    when: str
    tables: dict[str, pl.DataFrame]
    """Table 1, by what divides it."""
    steps: dict[str, str]
    """For a study, how many patients it takes and why it leaves the others out."""
    missing: dict[str, str]
    note: str


def cohort_report(population: Population) -> CohortReport:
    if isinstance(population, Scope):
        subject, first = study_subject(population), by_outcome(population)
        counted = replace(subject, characteristics=(*subject.characteristics, STEP))
    else:
        subject, first = PATIENTS, by_field(population, "course")
        counted = subject
    [whole] = summarise(together(population), counted)
    comparisons = (first, by_field(population, "site"))
    divided = {c: columns for c in comparisons if len(columns := summarise(c, counted)) > 1}
    recorded = list(dict.fromkeys(c for c, _ in table_rows(counted, [whole])))
    overlap = _overlap(population, counted, list(divided), recorded)
    shown = suppress(*_tables(whole, divided, recorded), overlap=overlap)

    tables = {}
    for comparison, columns in divided.items():
        listed = subject.without(comparison.field)
        tables[comparison.title] = _table_one(listed, whole, _sides(comparison, columns), shown)
    steps = whole.summaries[STEP.name].counts if STEP in recorded else {}
    return CohortReport(
        shown.text(),
        subject.when,
        tables or {"": _table_one(subject, whole, [], shown)},
        {step: shown.text(**{STEP.name: step}) for step in sorted(steps, reverse=True)},
        {
            each.title: shown.text(**{each.name: UNKNOWN})
            for each in recorded
            if whole.summaries[each.name].known < whole.patients
        },
        shown.note,
    )


def _dimension(comparison: Comparison) -> str:
    return comparison.field or OUTCOME.name


def _tables(
    whole: Column, divided: dict[Comparison, list[Column]], recorded: list[Characteristic]
) -> Iterator[Table]:
    def frame(rows: list[tuple[Any, ...]], *dimensions: str) -> pl.DataFrame:
        return pl.DataFrame(rows, [*dimensions, "count"], orient="row")

    yield Table(pl.DataFrame({"count": [whole.patients]}))
    for comparison, columns in divided.items():
        yield Table(frame([(c.side, c.patients) for c in columns], _dimension(comparison)))
    for each in recorded:
        # Its levels add up to the other's "yes", so the two are protected as one table.
        names = (*(other.name for other in recorded if other.name == each.known_if), each.name)
        implied = each.levels[:1] if len(each.levels) == 2 else ("known",)
        unprinted = frozenset((each.name, level) for level in implied)
        # Who lacks a value often follows from other rows, as when controls have no visits.
        guessable = frozenset({(each.name, UNKNOWN)})
        yield Table(frame(_counts(whole, *names), *names), {}, unprinted, guessable)
        for comparison, columns in divided.items():
            if each.levels and each.name != comparison.field:
                rows = [(c.side, *count) for c in columns for count in _counts(c, *names)]
                yield Table(frame(rows, _dimension(comparison), *names), {}, unprinted, guessable)
    # Whether a median is given tells on which side of the limit its number of patients lies.
    for column, side in [(whole, {}), *(s for pair in divided.items() for s in _sides(*pair))]:
        for each in recorded:
            if not each.levels and (known := column.summaries[each.name].known) <= SMALLEST_COUNT:
                yield Table(frame([(known,)]), {**side, _median_of(each): True})


def _sides(comparison: Comparison, columns: list[Column]) -> list[tuple[Column, Conditions]]:
    return [(column, {_dimension(comparison): column.side}) for column in columns]


def _median_of(characteristic: Characteristic) -> str:
    return f"median of {characteristic.name}"


def _overlap(
    population: Population,
    subject: Subject,
    comparisons: list[Comparison],
    recorded: list[Characteristic],
) -> Overlap:
    sides = {_dimension(comparison): comparison for comparison in comparisons}
    values: list[str] = []
    related: defaultdict[str, list[str]] = defaultdict(list)
    for each in (each for each in recorded if each.name not in sides):
        name = quoted(each.name)
        level = name if each.levels else f"if({name} IS NULL, NULL, 'known')"
        values.append(f"coalesce({level}, '{UNKNOWN}') AS {name}")
        related[each.group].append(each.name)
        if not each.levels:
            values.append(f"{name} IS NOT NULL AS {quoted(_median_of(each))}")
            related[each.group].append(_median_of(each))
    patients = together(population).query(
        f"""SELECT {", ".join(["grp", "patient_id", *values])}
            FROM ({subject.sql}) JOIN chosen USING (patient_id)"""
    )
    for name, comparison in sides.items():
        members = comparison.query("SELECT grp, patient_id FROM chosen")
        patients = patients.join(members.rename({"grp": name}), on="patient_id")
    return Overlap(patients, ("grp", *sides), list(related.values()))


def _counts(column: Column, name: str, inner: str | None = None) -> list[tuple[Any, ...]]:
    """The patients at each level. An `inner` characteristic divides those at "yes"."""
    summary = column.summaries[name]
    counts = dict(summary.counts or {"known": summary.known})
    counts[UNKNOWN] = column.patients - summary.known
    if inner is None:
        return list(counts.items())
    within = column.summaries[inner]
    counts["yes"] = counts.get("yes", 0) - within.known
    return [
        *(("yes", *level) for level in within.counts.items()),
        *((level, UNKNOWN, count) for level, count in counts.items()),
    ]


def _table_one(
    subject: Subject, whole: Column, sides: list[tuple[Column, Conditions]], shown: Suppressed
) -> pl.DataFrame:
    columns = [*sides, (replace(whole, side=OVERALL), {})]
    every_column = [column for column, _ in columns]
    return pl.DataFrame(
        [
            {"Characteristic": row_title(characteristic, level)}
            | {
                f"{column.side} (n = {shown.text(**side)})": _cell(
                    column, side, characteristic.name, level, shown, every_column
                )
                for column, side in columns
            }
            for characteristic, level in table_rows(subject, [whole])
        ]
    )


def _cell(
    column: Column,
    side: Conditions,
    name: str,
    level: str | None,
    shown: Suppressed,
    beside: list[Column],
) -> str:
    summary = column.summaries[name]
    if not summary.known:
        return "–"
    if level is None:
        return (
            HIDDEN
            if is_small(summary.known)
            else median_cell(summary, [c.summaries[name] for c in beside])
        )
    cell = side | {name: level}
    count = shown.count(**cell)
    # A share says how many are known, and so how many are not.
    if count is None or None in (shown.count(**side), shown.count(**side, **{name: UNKNOWN})):
        return shown.text(**cell)
    return f"{count:,} ({count / summary.known:.0%})"
