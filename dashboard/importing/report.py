"""The report of this tab's last load, with links to the next steps."""

import streamlit as st

from dashboard.importing.jobs import offer_to_update, show_update
from dashboard.wording import bullets, escaped
from etl.loading.load import Loaded
from etl.loading.report import describe_load, score_command, stale_studies

REPORT = "_import_report"
LINKS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("See the cohort", "cohort", {}),
    ("Open its patients", "patients", {}),
    ("Check its quality", "data_quality", {}),
    ("Train or score", "import_files", {"tab": "Train and score"}),
    ("Undo this load", "import_files", {"tab": "Latest load"}),
)


def keep_report(loaded: Loaded) -> None:
    cohort = loaded.plan.request.cohort
    st.session_state[REPORT] = cohort, describe_load(loaded), bool(loaded.load_ids)


def forget_report() -> None:
    st.session_state.pop(REPORT, None)


def show_report() -> None:
    if REPORT not in st.session_state:
        return
    cohort, done, was_stored = st.session_state[REPORT]
    for show, lines in ((st.success, done.stored), (st.warning, done.problems)):
        if lines:
            show(bullets(lines))
    show_next_step(cohort)
    with st.container(horizontal=True):
        for title, page, params in LINKS if was_stored else LINKS[:-1]:
            st.page_link(
                f"app_pages/{page}.py",
                label=f":primary[{title}]",
                query_params={"cohort": cohort} | params,
            )


def show_next_step(cohort: str) -> None:
    show_update(cohort)
    if stale_studies(cohort):
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_to_update(cohort)
            st.caption(f"The predictions are out of date. Or run: {escaped(score_command(cohort))}")
