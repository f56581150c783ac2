"""What is here, and what to do next."""

import polars as pl
import streamlit as st

from dashboard.shell.data import viewer
from dashboard.shell.scope import address_of, mark_simulated, page_heading, stop_without_data
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped
from warehouse.read.cohorts import contents, populations
from warehouse.read.results.status import Champion, StudyStatus, every_study_status, next_step
from warehouse.wording import metric_name

CARDS_PER_ROW = 3


def show_card(status: StudyStatus) -> None:
    scope, records = status.scope, status.scope.records
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(records.title, anchor=False, width="content")
        mark_simulated(scope.simulated)
    st.caption(records.question)
    size = counted(status.patients, "patient")
    if status.records != status.patients:
        size += f", {counted(status.records, records.record)}"
    st.markdown(f"**{escaped(scope.cohort)}**: {size}  \n{describe_champion(status.champion)}")
    if step := next_step(scope):
        st.caption("The data is newer than the predictions:" if status.champion else "To train:")
        st.code(step, language="bash", wrap_lines=True)
    with st.container(horizontal=True, gap="small"):
        for page in ("cohort", "patients", "leaderboard"):
            st.page_link(
                f"app_pages/{page}.py",
                label=f":primary[{page.capitalize()}]",
                query_params=address_of(scope),
            )


def describe_champion(champion: Champion | None) -> str:
    if champion is None:
        return "No champion yet."
    run = champion.run
    text = f"{champion.title}: {metric_name(run.metric)} {run.score(run.lead, 'cv'):.2f}"
    if run.trained_on != champion.scope.cohort:
        text += f" in {escaped(run.trained_on)}"
    tested = run.external_test()
    if tested and (external := tested.score(tested.lead, "external")):
        text += f"  \nTested on {escaped(external.cohort)}: **{external:.2f}**"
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
    cohorts = pl.concat(map(contents, populations(viewer()).values())).select(
        pl.col("cohort").alias("Cohort"),
        pl.col("simulated").replace_strict({True: "simulated", False: "real"}).alias("Data"),
        pl.col("patients").alias("Patients"),
        pl.col("tables").alias("Tables"),
        pl.col("last_loaded").alias("Last loaded"),
    )
    st.subheader("Cohorts", anchor=False)
    table(cohorts, "cohorts", None)


page_heading("Overview", "Each study in each cohort, and how well its champion does.")
if not populations(viewer()):
    st.page_link("app_pages/calculator.py", label="The CIS calculator works without any data")
    stop_without_data()
show_jobs_to_do()
statuses = every_study_status(viewer())
for start in range(0, len(statuses), CARDS_PER_ROW):
    for column, status in zip(st.columns(CARDS_PER_ROW), statuses[start:], strict=False):
        with column.container(border=True, height="stretch", gap="xsmall"):
            show_card(status)
show_cohorts()
