"""The cohort and study that a page is about, kept in the URL and remembered between pages."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn
from urllib.parse import quote, urlencode

import streamlit as st

from dashboard.shell.data import viewer
from dashboard.widgets.wording import escaped, record_title
from warehouse.read.cohorts import populations, studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.results.status import Champion, champion_of, next_step
from warehouse.studies import record_sets
from warehouse.wording import command


def address_of(population: Population) -> dict[str, str]:
    """The URL parameters that open a page on the same cohort and study."""
    study = {"study": population.study} if isinstance(population, Scope) else {}
    return {"cohort": population.cohort} | study


def patient_link(
    population: Population, patient_id: str, record_id: str | None = None, page: str = "patient"
) -> str:
    """To a patient, opened at a record. It ends with the id, which tables show for it."""
    title = record_id and record_title(patient_id, record_id)
    params = address_of(population) | ({"record": title} if title else {}) | {"patient": patient_id}
    return f"{page}?{urlencode(params, quote_via=quote)}"


def open_cohort_page(title: str, question: str) -> Population:
    """Draw the heading of a page that needs no study. Stops the page if there is no cohort."""
    heading, pickers = page_heading(title, question)
    return _choose_cohort(heading, pickers, populations(viewer()))


def open_study_page(title: str, question: str, *, study: str | None = None) -> Scope:
    """Draw a page's heading with its pickers. Stops the page if no cohort has data for it."""
    heading, pickers = page_heading(title, question)
    with_records = {
        name: population
        for name, population in populations(viewer()).items()
        if any(study in (None, each) for each in studies_of(population))
    }
    population = _choose_cohort(heading, pickers, with_records, study)
    with pickers:
        study = study or remembered_choice(
            "Study", "study", studies_of(population), lambda s: record_sets()[s].title
        )
    scope = population.in_study(study)
    show_notices(scope)
    return scope


def _choose_cohort(
    heading: Any, pickers: Any, cohorts: dict[str, Population], study: str | None = None
) -> Population:
    if not cohorts:
        stop_without_data(study)
    with pickers:
        population = cohorts[remembered_choice("Cohort", "cohort", list(cohorts))]
    with heading:
        mark_simulated(population.simulated)
    return population


def page_heading(title: str, question: str) -> tuple[Any, Any]:
    """Returns a place for badges beside the title, and one for pickers on the right."""
    left, right = st.columns([3, 2], vertical_alignment="center")
    left = left.container(gap="xxsmall")
    heading = left.container(horizontal=True, vertical_alignment="center")
    heading.title(title, anchor=False, width="content")
    if question:
        left.caption(question)
    return heading, right.container(
        horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )


def remembered_choice(
    label: str, name: str, options: Sequence[str], title_of: Callable[[str], str] = str
) -> str:
    """A picker whose value is always in the URL, so that a shared link never changes meaning."""
    widget, memory = f"choose_{name}", f"_chosen_{name}"
    wanted = (st.query_params.get(name), st.session_state.get(memory), options[0])
    st.session_state[widget] = next(choice for choice in wanted if choice in options)

    def follow_widget() -> None:
        st.query_params[name] = st.session_state[widget]

    choice = st.selectbox(
        label, options, format_func=title_of, key=widget, on_change=follow_widget, width=200
    )
    st.session_state[memory] = choice
    if st.query_params.get(name) != choice:
        st.query_params[name] = choice
    return choice


def mark_simulated(simulated: bool) -> None:
    if simulated:
        st.badge("Simulated data", icon=":material/science:", color="orange")


def show_notices(scope: Scope) -> None:
    """The study's caveat, and warnings of a weak champion and of stale predictions."""
    if scope.records.caveat:
        st.caption(f":material/info: {scope.records.caveat}")
    champion = champion_of(scope)
    if champion is None:
        return
    against = champion.run.against_baseline()
    if against and against[1].judgement == "worse":
        st.caption(
            f":orange[:material/warning:] This cohort's model does worse than a plain rule "
            f"({against[0].title}). Read its predictions with care."
        )
    if champion.stale:
        update = escaped(next_step(scope))
        st.warning(
            "This cohort's data is newer than its predictions. [Update "
            f"them](import_files?tab=Train+and+score), or run: {update}"
        )


def require_champion(scope: Scope) -> Champion:
    return champion_of(scope) or stop_untrained(scope)


def stop_untrained(scope: Scope) -> NoReturn:
    st.info(f"No {scope.records.title} model has been trained on this cohort yet. To train one:")
    st.code(command("train", scope.study, scope.cohort), language="bash")
    link_to_jobs("Or train it from here")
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
        st.info(f"No cohort has a {table} table yet. Load one, or simulate one:")
        st.code(command("simulate", study, f"simulated_{study}"), language="bash")
    else:
        st.info("There is no data yet. Try simulated cohorts, or load your own files:")
        st.code("ranvier demo\nranvier load FILE --cohort NAME", language="bash")
    st.page_link("app_pages/import_files.py", label=":primary[Or upload your files here]")
    st.stop()
