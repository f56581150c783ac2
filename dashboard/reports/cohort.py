"""The cohort report: the Cohort page's Table 1, a study's exclusions, and the source files."""

from dashboard.reports import render
from dashboard.widgets.rating_shifts import shifts_in_words
from warehouse.read.describing.cohort_report import cohort_report
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.disclosure import Disclosure
from warehouse.read.population import Scope
from warehouse.read.quality.rating_shifts import shifts_behind


def write_cohort_report(comparison: GroupComparison, disclosure: Disclosure) -> str:
    population = comparison.population
    groups = dict.fromkeys(side.population.group for side in comparison.sides)
    return render(
        "cohort",
        population,
        disclosure,
        report=cohort_report(comparison, disclosure),
        compared_by=comparison.title if len(comparison.sides) > 1 else None,
        has_simulated_side=comparison.simulated and not population.simulated,
        study=population.records if isinstance(population, Scope) else None,
        rating_shifts=shifts_in_words(shifts_behind(comparison)),
        chosen=list(map(str, population.conditions)),
        other_groups=[str(group) for group in groups if group and group != population.group],
    )
