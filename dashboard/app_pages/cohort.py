"""Who is in a cohort, and how its sites and groups differ."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dashboard.cohort import tabs as shared
from dashboard.cohort.comparing import NOTHING, OUTCOME, choose_comparison
from dashboard.registry.tabs import REGISTRY_TABS, TABS_WITH_EDSS
from dashboard.reports.buttons import rounded_report_buttons
from dashboard.reports.cohort import write_cohort_report
from dashboard.shell.pickers import picker
from dashboard.shell.scope import address_of, choose_population, page_heading
from dashboard.shell.viewer import viewer
from dashboard.study_views.views import views_of
from dashboard.widgets.filters import demographic_filters
from dashboard.widgets.layout import tabs
from dashboard.widgets.rating_shifts import warn_of_shifts
from dashboard.wording import counted, escaped, percent
from warehouse.read.cohorts import has_visits, populations, size, studies_of
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.population import Population, Scope
from warehouse.read.quality.rating_shifts import shifts_behind
from warehouse.read.results.status import study_status
from warehouse.read.studies.description import label_counts
from warehouse.studies import record_sets

NO_STUDY = "none"
Tab = Callable[[GroupComparison], None]


def choose_study(population: Population) -> Population:
    """Draw the study picker. A cohort without visits opens on its first study."""
    everyone = population.unfiltered()
    titles = {NO_STUDY: "None: all patients"}
    titles |= {study: record_sets()[study].title for study in studies_of(everyone)}
    usual = NO_STUDY if has_visits(everyone) else next(iter(studies_of(everyone)), NO_STUDY)
    wanted = st.query_params.get("study") or usual
    default = NO_STUDY if usual == NO_STUDY else None
    study = picker("Study", "study", list(titles), wanted, titles.__getitem__, default=default)
    return population if study == NO_STUDY else population.in_study(study)


def patients_in_words(population: Population) -> str | None:
    """A sentence that counts the patients, or None if there are none."""
    patients, everyone = size(population), size(population.unfiltered())
    if isinstance(population, Scope):
        status, record = study_status(population), population.records.record
        if not (labels := label_counts(population)):
            return None
        shares = ", ".join(
            f"{records:,} {label or 'unlabelled'} ({percent(records / status.records)})"
            for label, records in labels.items()
        )
        words = f"**{counted(status.patients, 'patient')}** with "
        words += f"{counted(status.records, record)}: {shares}."
        if status.patients < patients:
            others = counted(patients - status.patients, "patient")
            words += f" The study leaves out {others} with no {record}."
    else:
        words = f"**{counted(patients, 'patient')}**"
        words += f" of the cohort's {everyone:,}." if patients < everyone else "."
    if population.group:
        words += f" {escaped(population.group)}."
    return words if patients else None


def tabs_of(population: Population) -> dict[str, tuple[Tab, str]]:
    """Each tab's function and its default for "Compare by", by the tab's title."""
    others: dict[str, Tab] = dict(REGISTRY_TABS) if has_visits(population.unfiltered()) else {}
    gaps: dict[str, Tab] = {}
    usual = "Course"
    if isinstance(population, Scope):
        own = views_of(population.study).cohort_tabs
        others |= {title: partial(shared.show_one_side, draw) for title, draw in own.items()}
        gaps["Missing values"] = partial(shared.show_missingness, population)
        gaps["Exclusions"] = partial(shared.show_exclusions, population)
        usual = OUTCOME
    return {
        "Table 1": (shared.show_table_one, usual),
        **{title: (draw, NOTHING) for title, draw in others.items()},
        "Distributions": (shared.show_distributions, usual),
        **{title: (draw, NOTHING) for title, draw in gaps.items()},
    }


def show_tab(draw: Tab, usual: str, population: Population, controls: Any, actions: Any) -> None:
    with controls:
        comparison = choose_comparison(population, usual)
    with actions:
        write = partial(write_cohort_report, comparison)
        rounded_report_buttons("Report", "cohort_report", population, write)
    if comparison.simulated and not population.simulated:
        st.badge("Compared with simulated data", icon=":material/science:", color="orange")
    if draw in (shared.show_table_one, shared.show_distributions, *TABS_WITH_EDSS):
        warn_of_shifts(shifts_behind(comparison))
    draw(comparison)


heading, pickers = page_heading("Cohort", "Who are these patients, and how do they differ?")
population = choose_population(heading, pickers, populations(viewer()))
with pickers:
    population = choose_study(population)
controls = st.container(horizontal=True, gap="medium")
with controls:
    population = demographic_filters(population)

summary = patients_in_words(population)
if summary is None:
    st.info("No patient matches these filters.")
    st.stop()
words, right = st.columns([2, 1], vertical_alignment="center")
words.markdown(summary)
actions = right.container(
    horizontal=True, horizontal_alignment="right", vertical_alignment="center"
)
with actions:
    st.page_link(
        "app_pages/groups.py",
        label=":primary[Change the group]" if population.group else ":primary[Define a group]",
        query_params=address_of(population),
    )
contents = {title: partial(show_tab, *tab) for title, tab in tabs_of(population).items()}
tabs(contents, population, controls, actions)
