"""Importing a model from another registry, as `ranvier import-model` does."""

import streamlit as st

from dashboard.shell.scope import remembered_choice
from dashboard.shell.viewer import viewer
from dashboard.wording import bullets, escaped
from models.sharing import MOST_MEGABYTES
from warehouse.errors import UserError
from warehouse.read.cohorts import live_populations
from warehouse.read.population import Scope
from warehouse.read.results.runs import find_run
from warehouse.wording import metric_name

IMPORTED_RUN = "_imported_run"


def show_model_import() -> None:
    st.caption(
        "Another registry can export its model from the Leaderboard. Importing the file makes that "
        "model the champion, scores your patients, and tests it on your recorded outcomes. "
        "Nothing in the file is run as code."
    )
    if imported := st.session_state.pop(IMPORTED_RUN, None):
        _show_result(*imported)
    if not (cohorts := sorted(live_populations(viewer()))):
        st.info("Upload a cohort first, so that the model has patients to score.")
        return
    file = st.file_uploader("Model file", key="model_file", max_upload_size=MOST_MEGABYTES)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        cohort = remembered_choice("Cohort to use it in", "cohort", cohorts)
        recalibrate = st.checkbox(
            "Recalibrate on this cohort's outcomes",
            help="Refits the intercept and slope, so that the probabilities match your patients.",
        )
        is_pressed = st.button("Import the model", type="primary", disabled=file is None)
    if is_pressed and file:
        _import(file.getvalue(), cohort, recalibrate=recalibrate)


def _import(content: bytes, cohort: str, *, recalibrate: bool) -> None:
    bar = st.progress(0, "Checking the file")
    from models.sharing.importing import import_model  # The models' libraries are slow to import.

    def show_progress(step: str, done: int, total: int) -> None:
        bar.progress(done / max(total, 1), step)

    try:
        st.session_state[IMPORTED_RUN] = import_model(
            content, cohort, recalibrate=recalibrate, progress=show_progress
        )
    except UserError as error:
        bar.empty()
        st.error(escaped(error))
    else:
        st.rerun()


def _show_result(scope: Scope, run_id: int) -> None:
    run, cohort = find_run(scope, run_id), scope.cohort
    score = run.main_score
    result = f" Its {metric_name(run.metric)} in your patients is **{score}**." if score else ""
    st.success(
        f"**{run.titles()[run.lead]}** is now the {run.scope.records.title} champion of "
        f"{escaped(cohort)}.{result}\n{bullets(run.notes)}"
    )
    st.page_link(
        "app_pages/leaderboard.py",
        label=":primary[See the model's results]",
        query_params={"cohort": cohort, "study": run.scope.study},
    )
