"""The Overview's status cards: data queries, flagged patients, the last load and the models."""

import streamlit as st

from dashboard.charts.svg.plot import element
from dashboard.importing import jobs
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from dashboard.shell.scope import address_of
from dashboard.widgets.cards import card, draw, link_to, note, row_of_cards, word
from dashboard.wording import counted, escaped
from warehouse.dates import When
from warehouse.read.cohorts import extract_date, has_calendar, last_loaded, studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.quality.checks import failing_rows
from warehouse.read.quality.data_queries import count_open_queries
from warehouse.read.quality.loads import failed_update
from warehouse.read.quality.queue import Queue, priority_limit
from warehouse.read.results.status import ChampionStatus, champion_of
from warehouse.wording import command_line, metric_name

JOBS_TAB = {"tab": "Train and score"}


def show_failed_update(population: Population) -> None:
    if not may(Role.MANAGER) or (failure := failed_update(population)) is None:
        return
    again = command_line("update", "--cohort", population.cohort)
    details = (
        failure.details or f"A patient has since been erased. To see the details, run: {again}"
    )
    lines = "  \n".join(map(escaped, details.splitlines()))
    st.error(
        f"**The update of {failure.failed_at:%Y-%m-%d %H:%M} UTC failed.** {failure.summary}  \n"
        f"{lines}",
        icon=":material/sync_problem:",
    )
    if failure.command:
        with st.expander("The command that loads by hand", type="compact"):
            st.code(failure.command, None, wrap_lines=True)


def show_status_cards(population: Population) -> None:
    address = address_of(population)
    with row_of_cards("upkeep"):
        with card("queries", "quiet"):
            link_to("data_quality", "Open data queries", address | {"tab": "Data queries"})
            queries = count_open_queries(population)
            draw(word(f"{queries:,}", _origin_of_queries(queries, failing_rows(population))))
        with card("flags", "quiet"):
            _show_flags(population)
        with card("loaded", "quiet"):
            link_to("import_files", "Last loaded", {})
            loaded, extracted = last_loaded(population), extract_date(population)
            up_to = (
                f"data up to {When(extracted)}" if extracted and has_calendar(population) else ""
            )
            draw(word(str(When(loaded)) if loaded else "–", up_to))


def _origin_of_queries(queries: int, failing: int) -> str:
    if failing:
        return f"problems found in {counted(failing, 'row')}"
    return "from reviewers" if queries else "no problems found"


def _show_flags(population: Population) -> None:
    """Show the number of patients to review, and link to the study with the longest queue."""
    scopes = map(population.in_study, studies_of(population))
    waiting = {
        scope: Queue(scope, up_to_rank=priority_limit(scope)).progress().to_do
        for scope in scopes
        if champion_of(scope)
    }
    if not waiting:
        link_to("review", "Flagged patients to review", address_of(population))
        draw(word("–", "no model has been trained yet"))
        return
    longest = max(waiting, key=waiting.__getitem__)
    beside = f"in {longest.records.title}"
    if rest := sum(waiting.values()) - waiting[longest]:
        beside += f", and {rest:,} in other studies"
    link_to("review", "Flagged patients to review", address_of(longest))
    draw(word(f"{waiting[longest]:,}", beside))


def show_models(population: Population) -> None:
    with row_of_cards("models"):
        for scope in map(population.in_study, studies_of(population)):
            with card(f"model_{scope.study}", "quiet"):
                title, champion = f"{scope.records.title} model", champion_of(scope)
                if champion is None:
                    _offer_training(scope, title)
                elif champion.needs_training or champion.stale:
                    state = (
                        "needs training again"
                        if champion.needs_training
                        else "predictions are out of date"
                    )
                    link_to("import_files", title, JOBS_TAB)
                    draw(
                        note(
                            _describe(champion),
                            " · ",
                            element("span", state, class_="short"),
                        )
                    )
                else:
                    link_to("leaderboard", title, address_of(scope))
                    draw(note(_describe(champion)))


def _offer_training(scope: Scope, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            link_to("leaderboard", title, address_of(scope))
            draw(note("Not trained yet"))
        if may(Role.MANAGER) and st.button(
            "Train", key=f"train_{scope.study}", disabled=jobs.is_busy()
        ):
            jobs.start("train", scope.study, scope.cohort)
            st.switch_page("app_pages/import_files.py", query_params=JOBS_TAB)


def _describe(champion: ChampionStatus) -> str:
    run = champion.run
    if (score := run.main_score) is None:
        return "imported, and not tested here"
    text = f"{metric_name(run.metric)} {score:.2f}"
    if run.trained_on != champion.scope.cohort:
        text += f" in {run.trained_on}"
    if run.imported_from:
        text += " · imported"
    tested = run.external_test()
    if tested and (external := tested.score(tested.lead, "external")):
        text += f" · tested on {external.cohort}: {external:.2f}"
    return text
