"""The cohort report, in which no count under five can be read or worked out."""

from dashboard.reports import render
from warehouse.read.describing.cohort_report import cohort_report
from warehouse.read.population import Population, Scope
from warehouse.read.studies.description import source_files


def write_cohort_report(population: Population) -> str:
    return render(
        "cohort",
        population,
        report=cohort_report(population),
        study=population.records if isinstance(population, Scope) else None,
        files=source_files(population).to_dicts(),
        chosen=list(map(str, population.conditions)),
    )
