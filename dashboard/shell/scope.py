"""The cohort, group and study that a page is about, kept in the URL and between pages."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn
from urllib.parse import quote, urlencode

import streamlit as st

from dashboard.shell.pickers import begin_pickers, last_choice, picker
from dashboard.shell.viewer import viewer
from dashboard.wording import escaped, record_title
from warehouse.read.cohorts import populations, size, studies_of, values_of
from warehouse.read.groups import EVERYONE, groups_of
from warehouse.read.population import Population, Scope
from warehouse.read.releases import all_releases, provenance
from warehouse.read.results.basis import prediction_caveats
from warehouse.read.results.runs import Run
from warehouse.read.results.status import ChampionStatus, champion_of, next_step
from warehouse.store.recovery.damage import DamagedDurableStoreError
from warehouse.studies import record_sets
from warehouse.wording import command

HEADING_NOTICES = "_heading_has_notices"


def address_of(population: Population) -> dict[str, str]:
    """The URL parameters that open a page on the same cohort, group and study."""
    group = {"group": population.group.name} if population.group else {}
    study = {"study": population.study} if isinstance(population, Scope) else {}
    return {"cohort": population.cohort} | group | study


def patient_link(
    population: Population, patient_id: str, record_id: str | None = None, page: str = "patient"
) -> str:
    """The URL of a patient, opened at a record. The id comes last, where tables read it."""
    title = record_id and record_title(patient_id, record_id)
    chosen = {"record": title, "confidence": st.query_params.get("confidence")}
    params = address_of(population) | {name: value for name, value in chosen.items() if value}
    query = {**(_page_filters() if page != "patient" else {}), **params, "patient": patient_id}
    return f"{page}?{urlencode(query, doseq=True, quote_via=quote)}"


def _page_filters() -> dict[str, list[str]]:
    """The open page's URL parameters, which a link to another patient on that page must keep."""
    names = (name for name in st.query_params if name not in ("patient", "record", "flagged"))
    return {name: st.query_params.get_all(name) for name in names}


def open_cohort_page(title: str, question: str) -> Population:
    """Draw the heading of a page that needs no study. Stops the page if there is no cohort."""
    return choose_population(*page_heading(title, question), populations(viewer()))


def open_study_page(
    title: str, question: str, *, study: str | None = None, whole_cohort: bool = False
) -> Scope:
    """Draw a page's heading with its pickers. Stops the page if no cohort has data for it.

    `whole_cohort` is for a page of stored results, which no group can narrow.
    """
    heading, pickers = page_heading(title, question)
    with_records = {
        name: population
        for name, population in populations(viewer()).items()
        if any(study in (None, each) for each in studies_of(population))
    }
    if not with_records:
        stop_without_data(study)
    population = choose_population(heading, pickers, with_records, whole_cohort=whole_cohort)
    with pickers:
        study = study or remembered_choice(
            "Study", "study", studies_of(population), lambda s: record_sets()[s].title
        )
    scope = population.in_study(study)
    show_notices(scope)
    st.session_state[HEADING_NOTICES] = True
    return scope


def choose_population(
    heading: Any, pickers: Any, cohorts: dict[str, Population], *, whole_cohort: bool = False
) -> Population:
    """Draw the pickers for a cohort and one of its groups, and return the chosen patients."""
    if not cohorts:
        stop_without_data()
    # A URL that names a cohort but no group means every patient, whichever group was chosen before.
    is_complete = "cohort" in st.query_params
    with pickers:
        name = remembered_choice("Cohort", "cohort", list(cohorts), resets=("group", "study"))
    population = cohorts[name]
    with heading:
        mark_simulated(population.simulated)
        if name in all_releases():
            st.badge(
                "Release",
                icon=":material/lock:",
                color="gray",
                help=escaped(provenance(population)),
            )
    _check_own_sites(population, stops=not whole_cohort)
    memory = f"_group_in_{population.cohort}"
    wanted = st.query_params.get("group", None if is_complete else st.session_state.get(memory))
    if whole_cohort:
        if wanted:
            st.caption(f"This page is about the whole cohort, not the group “{escaped(wanted)}”.")
        return population
    st.session_state[memory] = None
    with pickers:
        population = _choose_group(population, wanted)
    st.session_state[memory] = population.group and population.group.name
    return population


def _check_own_sites(population: Population, *, stops: bool) -> None:
    """Tell someone who is limited to some sites why they see fewer patients than they expect."""
    permitted = population.viewer.sites
    if permitted is None:
        return
    found = {site for each in populations(viewer()).values() for site in values_of(each, "site")}
    if unknown := [f"“{escaped(site)}”" for site in permitted if site not in found]:
        st.warning(
            "Your login is limited to certain sites, but no cohort has a site called "
            f"{' or '.join(unknown)}. Ask whoever runs Ranvier to check the spelling in "
            "secrets.toml. Capital letters matter."
        )
    if stops and not size(population):
        sites = escaped(" or ".join(permitted))
        st.info(f"This cohort has no patient at {sites}, so there is nothing that you may see.")
        st.stop()


def _choose_group(population: Population, wanted: str | None) -> Population:
    try:
        groups = groups_of(population)
    except DamagedDurableStoreError:
        # Everything but the groups can still be shown, and the pages that write will say so.
        if wanted:
            raise
        return population
    if not groups and not wanted:
        return population
    name = picker("Group", "group", [EVERYONE, *groups], wanted or EVERYONE, default=EVERYONE)
    return population if name == EVERYONE else population.where(groups[name].condition)


def page_heading(title: str, question: str) -> tuple[Any, Any]:
    """Draw the title. Return a container for badges beside it, and another for pickers."""
    st.session_state[HEADING_NOTICES] = False
    left, right = st.columns(2, vertical_alignment="center")
    begin_pickers(st.container())
    left = left.container(gap="xxsmall")
    heading = left.container(horizontal=True, vertical_alignment="center")
    heading.title(title, anchor=False, width="content")
    if question:
        left.caption(question)
    return heading, right.container(
        horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )


def remembered_choice(
    label: str,
    name: str,
    options: Sequence[str],
    title_of: Callable[[str], str] = str,
    *,
    resets: Sequence[str] = (),
) -> str:
    """Draw a picker that starts from the URL's value, or else from the last page's choice."""
    remembered = last_choice(name)
    wanted = st.query_params.get(name) or (remembered if remembered in options else options[0])
    return picker(label, name, options, wanted, title_of, resets=resets)


def mark_simulated(simulated: bool) -> None:
    if simulated:
        st.badge("Simulated data", icon=":material/science:", color="orange")


def show_notices(scope: Scope) -> None:
    """Show the study's caveat, the basis of its predictions, and a warning if they are stale.

    Nothing is shown if the page's heading has these notices already.
    """
    if st.session_state.get(HEADING_NOTICES):
        return
    if scope.records.caveat:
        st.caption(f":material/info: {scope.records.caveat}")
    champion = champion_of(scope)
    if champion is None:
        return
    show_basis(champion.run)
    if step := next_step(scope):
        why = "This cohort's data is newer than its predictions."
        mend = "Update the predictions"
        if champion.needs_training:
            why, mend = "These predictions are out of date.", "Train the model again"
        st.warning(f"{why} [{mend}](import_files?tab=Train+and+score), or run: {escaped(step)}")


def show_basis(run: Run) -> None:
    if line := prediction_caveats(run):
        st.caption(f":orange[:material/info:] {escaped(line)}")


def require_champion(scope: Scope) -> ChampionStatus:
    return champion_of(scope) or stop_untrained(scope)


def stop_untrained(scope: Scope) -> NoReturn:
    st.info(
        f"No {scope.records.title} model has been trained on this cohort yet. To train it, run:"
    )
    st.code(command("train", scope.study, scope.cohort), language="bash")
    link_to_jobs("Or train the model on the Import page")
    st.stop()


def link_to_jobs(label: str) -> None:
    st.page_link(
        "app_pages/import_files.py",
        label=f":primary[{label}]",
        query_params={"tab": "Train and score"},
    )


def stop_without_data(study: str | None = None) -> NoReturn:
    if study and populations(viewer()):
        table = record_sets()[study].needs[0]
        st.info(f"No cohort has a {table} table yet. Load that table, or simulate a cohort:")
        st.code(command("simulate", study, f"simulated_{study}"), language="bash")
    else:
        st.info("There is no data yet. Try simulated cohorts, or load your own files:")
        st.code("ranvier demo\nranvier load FILE --cohort NAME", language="bash")
    st.page_link(
        "app_pages/import_files.py", label=":primary[Or upload your files on the Import page]"
    )
    st.stop()
