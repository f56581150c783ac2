"""The cohort report's tables, under disclosure control.

Numbers are given as medians, because a mean can be solved for the exact number of patients.
"""

from dataclasses import dataclass, replace

import polars as pl

from warehouse.read.describing.characteristics import (
    PATIENTS,
    Column,
    Subject,
    Summary,
    summarise,
)
from warehouse.read.describing.comparison import by_field, by_outcome, together
from warehouse.read.describing.table_one import OVERALL, median_cell, row_title, table_rows
from warehouse.read.disclosure import Disclosure
from warehouse.read.population import Population, Scope
from warehouse.read.registry.indicators import Share
from warehouse.read.studies.description import STEP, study_subject


@dataclass(frozen=True)
class CohortReport:
    patients: str
    when: str
    tables: dict[str, pl.DataFrame]
    """Table 1, by what divides it."""
    steps: dict[str, str]
    """For a study, how many patients it takes and why it leaves the others out."""
    missing: dict[str, str]


def cohort_report(population: Population, disclosure: Disclosure) -> CohortReport:
    if isinstance(population, Scope):
        subject, first = study_subject(population), by_outcome(population)
        [steps] = summarise(together(population), replace(subject, characteristics=(STEP,)))
        step_counts = sorted(steps.summaries[STEP.name].counts.items(), reverse=True)
    else:
        subject, first, step_counts = PATIENTS, by_field(population, "course"), []
    [whole] = summarise(together(population), subject)
    tables = {
        comparison.title: _table_one(subject.without(comparison.field), sides, whole, disclosure)
        for comparison in (first, by_field(population, "site"))
        if len(sides := summarise(comparison, subject)) > 1
    }
    return CohortReport(
        disclosure.text(whole.patients),
        subject.when,
        tables or {"": _table_one(subject, [], whole, disclosure)},
        {step: disclosure.text(count) for step, count in step_counts},
        {
            each.title: disclosure.text(whole.patients - whole.summaries[each.name].known)
            for each, _ in table_rows(subject, [whole])
        },
    )


def _table_one(
    subject: Subject, sides: list[Column], whole: Column, disclosure: Disclosure
) -> pl.DataFrame:
    columns = [*sides, replace(whole, side=OVERALL)]
    headings = [f"{column.side} (n = {disclosure.text(column.patients)})" for column in columns]
    rows = []
    for characteristic, level in table_rows(subject, [whole]):
        summaries = [column.summaries[characteristic.name] for column in columns]
        cells = dict(zip(headings, _cells(summaries, level, disclosure), strict=True))
        rows.append({"Characteristic": row_title(characteristic, level), **cells})
    return pl.DataFrame(rows)


def _cells(row: list[Summary], level: str | None, disclosure: Disclosure) -> list[str]:
    """A row's medians or, for a level, its counts. A dash stands where too few values are known."""
    printable = [summary for summary in row if disclosure.count(summary.known)]

    def cell(summary: Summary) -> str:
        if level is None:
            return median_cell(summary, printable)
        count = summary.counts.get(level, 0)
        share = disclosure.share(Share(count, summary.known))
        return f"{share.met:,} ({share.value:.0%})" if share else disclosure.text(count)

    return [cell(summary) if summary in printable else "–" for summary in row]
