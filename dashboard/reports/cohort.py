"""The cohort report: Table 1, a study's exclusions, and missing values."""

from dashboard.reports import render
from warehouse.read.describing.cohort_report import cohort_report
from warehouse.read.disclosure import Disclosure
from warehouse.read.population import Population, Scope
from warehouse.read.studies.description import source_files


def write_cohort_report(population: Population, disclosure: Disclosure) -> str:
    return render(
        "cohort",
        population,
        disclosure,
        report=cohort_report(population, disclosure),
        study=population.records if isinstance(population, Scope) else None,
        files=source_files(population).to_dicts(),
        chosen=list(map(str, population.conditions)),
    )
