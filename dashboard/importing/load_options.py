"""A load's options: the extract date, absent rows, and ids that resemble a withdrawn patient's."""

from datetime import date

import streamlit as st

from dashboard.importing.settings import WIDTH
from dashboard.importing.upload_state import upload_cache, widget_key
from dashboard.shell.viewer import viewer
from etl.loading.changes import Absent
from etl.loading.plan import LoadRequest
from warehouse.errors import InputError
from warehouse.read.cohorts import live_populations, values_of

ABSENT_ROWS = {
    Absent.ASK: "Stop and tell me",
    Absent.KEEP: "Keep them (merge): this file is only a part",
    Absent.REMOVE: "Remove them (replace): this file is the whole table",
}


def choose_request(cohort: str, *, is_undated: bool) -> LoadRequest:
    absent: Absent | None = None
    site = None
    with st.container(horizontal=True, gap="large"):
        as_of = None if is_undated else _choose_extract_date()
        if cohort in live_populations(viewer()):
            absent = st.radio(
                "If stored rows are not in the file",
                list(Absent),
                format_func=ABSENT_ROWS.__getitem__,
                key=widget_key(f"absent_{cohort}"),
                persist_state="page",
            )
        if absent is Absent.REMOVE and (
            sites := values_of(live_populations(viewer())[cohort], "site")
        ):
            site = st.selectbox(
                "Only at this site",
                sites,
                None,
                key=widget_key(f"site_{cohort}"),
                placeholder="Every site",
                help="For one site's export. The other sites' patients keep their rows.",
                persist_state="page",
                width=WIDTH,
            )
    return LoadRequest(cohort, absent or Absent.ASK, as_of, tuple(_not_withdrawn(cohort)), site)


def _choose_extract_date() -> date | None:
    return st.date_input(
        "Extract date, if you know it",
        None,
        date(1950, 1, 1),
        "today",
        key=widget_key("as_of"),
        format="YYYY-MM-DD",
        help="The day on which the export was made. If you leave it empty, Ranvier uses the latest "
        "date in the data.",
        persist_state="page",
        width=WIDTH,
    )


def _not_withdrawn(cohort: str) -> list[str]:
    """The ids that the user has confirmed are not those of patients who withdrew."""
    return upload_cache().setdefault(("not withdrawn", cohort), [])


def ask_about_withdrawn(error: InputError, cohort: str) -> None:
    chosen = st.multiselect(
        "These are other people", error.choices, select_all=False, width=2 * WIDTH
    )
    st.button(
        "Confirm", disabled=not chosen, on_click=_not_withdrawn(cohort).extend, args=(chosen,)
    )
