"""The "Compare by" control, which every tab of the Cohort page follows."""

import streamlit as st

from dashboard.widgets.filters import some_of
from dashboard.wording import sentence
from warehouse.read.cohorts import fields_of, populations, studies_of
from warehouse.read.describing.comparison import (
    GroupComparison,
    by_cohort,
    by_field,
    by_group,
    by_outcome,
    together,
)
from warehouse.read.groups import EVERYONE_ELSE, groups_of
from warehouse.read.population import Population, Scope

NOTHING, OUTCOME, GROUP, COHORT = "Nothing", "Outcome", "Group", "Cohort"


def choose_comparison(population: Population, usual: str) -> GroupComparison:
    """Draw "Compare by", and return the comparison. `usual` is the open tab's default."""
    fields = {sentence(f.compared_as): f.name for f in fields_of(population) if f.compared_as}
    others = _other_cohorts(population)
    options = [NOTHING, *fields, GROUP]
    if isinstance(population, Scope):
        options.insert(1, OUTCOME)
    if others:
        options.append(COHORT)
    if len(population.chosen("site")) > 1:
        usual = "Site"
    usual = usual if usual in options else NOTHING
    by = st.selectbox(
        "Compare by", options, None, key="compare", bind="query-params", placeholder=usual
    )
    by = by or usual
    if by == GROUP:
        return _with_groups(population)
    if by == COHORT:
        chosen = some_of("With", "with_cohort", list(others), next(iter(others)))
        names = chosen or list(others)[:1]
        return by_cohort(population, [others[name] for name in names if name in others])
    if by == OUTCOME and isinstance(population, Scope):
        return by_outcome(population)
    return by_field(population, fields[by]) if by in fields else together(population)


def _with_groups(population: Population) -> GroupComparison:
    own = population.group
    groups = {name: group.condition for name, group in groups_of(population).items()}
    others = [name for name in groups if groups[name] != own]
    placeholder = EVERYONE_ELSE if own else "Every group" if others else "No saved groups"
    names = some_of("With", "with_group", others, placeholder) or ([] if own else others)
    return by_group(population, [groups[name] for name in names if name in groups])


def _other_cohorts(population: Population) -> dict[str, Population]:
    return {
        name: other
        for name, other in populations(population.viewer).items()
        if name != population.cohort
        and (not isinstance(population, Scope) or population.study in studies_of(other))
    }
