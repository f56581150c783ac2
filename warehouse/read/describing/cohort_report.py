"""The cohort report's contents, under disclosure control."""

from dataclasses import dataclass, replace

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.describing.characteristics import PATIENTS, Subject, summarise
from warehouse.read.describing.comparison import GroupComparison, together
from warehouse.read.describing.table_one import how_to_read, in_parts, table_one
from warehouse.read.disclosure import Disclosure
from warehouse.read.population import Population, Scope
from warehouse.read.studies.description import STEP, study_subject
from warehouse.tables import input_tables


@dataclass(frozen=True)
class CohortReport:
    patients: str
    tables: list[pl.DataFrame]
    """Table 1, in parts that each fit across a page."""
    note: str
    steps: dict[str, str]
    """The number of patients that a study includes, and that it excludes for each reason."""
    files: pl.DataFrame
    """The source files, as `cohort`, `file` and `loaded_on`."""


def subject_of(population: Population) -> Subject:
    """What Table 1 describes: a study's features, or else the registry's own characteristics."""
    return study_subject(population) if isinstance(population, Scope) else PATIENTS


def cohort_report(comparison: GroupComparison, disclosure: Disclosure) -> CohortReport:
    population = comparison.population
    subject = subject_of(population)
    [whole] = summarise(together(population), subject)
    step_counts = []
    if isinstance(population, Scope):
        [steps] = summarise(together(population), replace(subject, characteristics=(STEP,)))
        step_counts = sorted(steps.summaries[STEP.name].counts.items(), reverse=True)
    table = table_one(comparison, subject, disclosure)
    files = pl.concat(_source_files(side.population) for side in comparison.sides)
    return CohortReport(
        disclosure.text(whole.patients),
        in_parts(table) if table.height else [],
        how_to_read(table, subject),
        {step: disclosure.text(count) for step, count in step_counts},
        files.unique().sort("cohort", "loaded_on", "file"),
    )


def _source_files(population: Population) -> pl.DataFrame:
    """The files from which any stored row of these patients came."""
    load_ids = " UNION ".join(f"SELECT load_id FROM {table}" for table in input_tables())
    return ask(
        population,
        f"""SELECT cohort, file, loaded_at::DATE AS loaded_on FROM loads
            WHERE load_id IN ({load_ids})""",
    )
