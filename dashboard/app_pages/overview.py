"""What is here, and what to do next."""

from typing import Any

import streamlit as st

from dashboard.shell.data import first, query, rows
from dashboard.shell.scope import mark_simulated, page_heading, stop_without_data
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped
from warehouse.status import STUDY_STATUS, metric_name, next_step, with_interval
from warehouse.studies import record_sets

CARDS_PER_ROW = 3


def show_card(status: dict[str, Any]) -> None:
    records = record_sets()[status["study"]]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(records.title, anchor=False, width="content")
        mark_simulated(status["simulated"])
    st.caption(records.question)
    size = counted(status["patients"], "patient")
    if status["records"] != status["patients"]:
        size += f", {counted(status['records'], records.record)}"
    st.markdown(f"**{escaped(status['cohort'])}**: {size}  \n{describe_champion(status)}")
    if step := next_step(status):
        st.caption("The data is newer than the predictions:" if status["stale"] else "To train:")
        st.code(step, language="bash", wrap_lines=True)
    scope = {"cohort": status["cohort"], "study": status["study"]}
    with st.container(horizontal=True, gap="small"):
        for page in ("cohort", "patients", "leaderboard"):
            st.page_link(
                f"app_pages/{page}.py", label=f":primary[{page.capitalize()}]", query_params=scope
            )


def describe_champion(status: dict[str, Any]) -> str:
    if status["run_id"] is None:
        return "No champion yet."
    text = (
        f"{status['title']}: {metric_name(status['metric'])} {with_interval(status, style='.2f')}"
    )
    if status["trained_on"] != status["cohort"]:
        text += f" in {escaped(status['trained_on'])}"
    external = first(
        """FROM leaderboard JOIN store.runs USING (run_id, study, trained_on, model)
           WHERE study = $study AND trained_on = $trained_on AND split = 'external'
             AND metric = headline_metric
           ORDER BY run_id DESC LIMIT 1""",
        study=status["study"],
        trained_on=status["trained_on"],
    )
    if external:
        text += (
            f"  \nTested on {escaped(external['cohort'])}: "
            f"**{with_interval(external, style='.2f')}**"
        )
    return text


def show_jobs_to_do() -> None:
    with st.container(horizontal=True, gap="medium"):
        for page, label in (
            ("cohort", "Compare groups and sites"),
            ("patients", "Prepare for a clinic"),
            ("review", "Review flagged predictions"),
            ("import_files", "Load your own export"),
        ):
            st.page_link(
                f"app_pages/{page}.py", label=f":primary[{label}]", icon=":material/arrow_forward:"
            )


def show_cohorts() -> None:
    cohorts = query(
        """SELECT cohort AS Cohort, if(simulated, 'simulated', 'real') AS Data,
                  patients AS Patients,
                  string_agg(DISTINCT table_name, ', ' ORDER BY table_name) AS "Tables",
                  max(loaded_at)::DATE AS "Last loaded"
           FROM cohorts LEFT JOIN loads USING (cohort) GROUP BY ALL ORDER BY Data, Cohort"""
    )
    st.subheader("Cohorts", anchor=False)
    table(cohorts, "cohorts", None)


page_heading("Overview", "Each study in each cohort, and how well its champion does.")
if query("FROM store.cohorts").is_empty():
    st.page_link("app_pages/calculator.py", label="The CIS calculator works without any data")
    stop_without_data()
show_jobs_to_do()
statuses = sorted(
    rows(STUDY_STATUS),
    key=lambda s: (s["simulated"], s["trained_on"] != s["cohort"], -s["records"]),
)
for start in range(0, len(statuses), CARDS_PER_ROW):
    for column, status in zip(st.columns(CARDS_PER_ROW), statuses[start:], strict=False):
        with column.container(border=True, height="stretch", gap="xsmall"):
            show_card(status)
show_cohorts()
