"""The filters and columns that the Patients page has for a cohort with visits."""

import streamlit as st

from dashboard.widgets.filters import between, some_of
from warehouse.read.cohorts import has_calendar, values_of
from warehouse.read.population import Population
from warehouse.selection.conditions import AnyOf, Condition, OneOf

EDSS_LIMITS = (0.0, 10.0)
RECENT_EVENTS = {
    "Relapse": "recent_relapse",
    "Confirmed worsening": "recent_worsening",
    "Worsening awaiting confirmation": "awaits_confirmation",
}
REGISTRY_COLUMNS = {
    "course": "Course",
    "edss": "EDSS",
    "treatment": "Treatment",
    "last_visit": "Latest visit",
    "last_relapse": "Last relapse",
    "last_worsening": "Last worsening",
}


def registry_filters(population: Population) -> list[Condition]:
    conditions = between("EDSS", "edss", EDSS_LIMITS, step=0.5)

    fields = ("treatment_class", "treatment")
    options = list(dict.fromkeys(value for f in fields for value in values_of(population, f)))
    if chosen := some_of("Current treatment", "treatment", options):
        conditions.append(AnyOf(tuple(OneOf(field, tuple(chosen)) for field in fields)))

    if not has_calendar(population):
        return conditions
    if recent := st.multiselect(
        "In the last 24 months",
        list(RECENT_EVENTS),
        key="recent",
        bind="query-params",
        placeholder="All",
        help="Lists patients who had any of the chosen events in the 24 months before the extract "
        "date. A worsening is dated by the visit that confirmed it.",
    ):
        conditions.append(AnyOf(tuple(OneOf(RECENT_EVENTS[event], (True,)) for event in recent)))
    return conditions
