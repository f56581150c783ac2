"""Loads uploaded files into a cohort. Uploads stay in memory and are never written to disk."""

from dataclasses import replace

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.importing.drugs import show_unknown_drugs
from dashboard.importing.load_options import ask_about_withdrawn, choose_request
from dashboard.importing.matches import Matches
from dashboard.importing.preview import show_plan
from dashboard.importing.questions import error_with_remedy, show_questions
from dashboard.importing.report import forget_report, keep_report, show_report
from dashboard.importing.sheets import match_files
from dashboard.importing.upload_state import (
    cached,
    forget_upload,
    next_upload,
    upload_cache,
    widget_key,
)
from dashboard.shell.current_user import logged_in_as
from dashboard.shell.viewer import viewer
from dashboard.wording import escaped
from etl.checking.delivery import Delivery, deliver
from etl.loading.load import load
from etl.loading.memory import memory_of
from etl.loading.plan import LoadRequest, Plan, preview
from etl.mapping.map_files import to_toml
from etl.mapping.remembered import Memory
from etl.mapping.whole_map import one_map_for
from etl.reading.sheets import SQLITE_SUFFIXES, SUFFIXES
from warehouse.errors import InputError, Setting, UserError
from warehouse.read.cohorts import live_populations
from warehouse.store.generations import current_generation

AGREED, LOADED = "_import_agreed", "loaded"


def show_upload() -> None:
    agreed = st.session_state.pop(AGREED, None)
    if loaded := upload_cache().pop(LOADED, None):
        keep_report(loaded)
        next_upload()
    above = st.container()
    files, cohort = _choose_files_and_cohort()
    if not files:
        forget_upload()
        with above:
            show_report()
        st.caption(
            "One flat sheet is fine, with sex and birth date repeated on every visit. Ages or "
            "study days may be loaded in place of dates. Nothing is stored until you press Load."
        )
        return
    forget_report()
    if not cohort:
        st.info("Name the cohort to continue.")
        return
    st.subheader("1. Match the columns", anchor=False)
    state = cohort, current_generation()
    memory = cached("memory", state, lambda: memory_of(cohort))
    sheets = match_files(files, cohort, memory)
    st.subheader("2. Check what will change", anchor=False)
    is_undated = any(source.counted_as for each in sheets for _, source in each.sources())
    request = choose_request(cohort, is_undated=is_undated)
    try:
        plan = _plan(sheets, request, memory)
    except InputError as error:
        show_questions(error, sheets)
        if error.setting is Setting.NOT_WITHDRAWN:
            ask_about_withdrawn(error, cohort)
        return
    show_plan(plan)
    show_unknown_drugs(plan.delivery)
    st.subheader("3. Load", anchor=False)
    _show_load_button(plan, agreed)


def keep_upload() -> None:
    """Draw the uploader while another tab is open, or Streamlit would forget its files."""
    if st.session_state.get(widget_key("files")):
        _choose_files_and_cohort()


def _choose_files_and_cohort() -> tuple[list[UploadedFile], str]:
    cohorts = sorted(live_populations(viewer()))
    left, right = st.columns([3, 2], gap="medium")
    files = left.file_uploader(
        "Your export",
        sorted(SUFFIXES | SQLITE_SUFFIXES),
        accept_multiple_files=True,
        key=widget_key("files"),
    )
    if cohorts and (
        known := right.selectbox(
            "Load into",
            cohorts,
            None,
            key="import_into",
            placeholder="A new cohort",
            persist_state="page",
        )
    ):
        return files, known
    name = right.text_input(
        "Name of the new cohort", key="import_cohort", max_chars=60, persist_state="page"
    ).strip()
    if name in cohorts:
        right.caption("That cohort exists, so the files go into it.")
    return files, name


def _plan(sheets: list[Matches], request: LoadRequest, memory: Memory) -> Plan:
    state = (
        [(matches.sheet, matches.column_map) for matches in sheets],
        request.cohort,
        current_generation(),
    )
    delivery = cached("delivery", state, lambda: _read(sheets, memory))
    return cached("plan", (state, request), lambda: preview(delivery, request))


def _read(sheets: list[Matches], memory: Memory) -> Delivery:
    if not any(matches.column_map.blocks for matches in sheets):
        raise InputError("No column is matched yet.", setting=Setting.TABLE)
    return deliver([matches.confirmed for matches in sheets], memory)


def _show_load_button(plan: Plan, agreed: int | None) -> None:
    notice, request = st.empty(), plan.request
    if question := plan.question:
        notice.warning(error_with_remedy(question))
    if question and question.setting is Setting.ALLOW_REMOVALS:
        # The key ties the tick to this plan, so it does not cover a file that is added later.
        allowed = st.checkbox("Remove those rows all the same", key=f"removals_{plan.fingerprint}")
        request = replace(request, allow_removals=allowed)
    delivery = plan.delivery
    skipped = tuple(each.sheet for each in delivery.suggestions if each.is_skipped)
    with st.container(horizontal=True, vertical_alignment="center"):
        # The click carries the fingerprint of the plan on screen, and any other plan is refused.
        st.button(
            f"Load into {escaped(plan.request.cohort)}",
            type="primary",
            on_click=st.session_state.update,
            args=({AGREED: plan.fingerprint},),
        )
        st.download_button(
            "Column map, for the command line",
            lambda: to_toml(one_map_for(delivery.whole_maps(), skipped)),
            "map.toml",
            type="tertiary",
            icon=":material/download:",
            on_click="ignore",
        )
    if agreed is None:
        return
    # A second click stops this run at its next Streamlit call. The cache is fetched beforehand, so
    # that no such call comes between the load and the storing of its result.
    cache = upload_cache()
    with st.spinner("Loading"):
        try:
            user = logged_in_as()
            cache[LOADED] = load(delivery, request, user=user, previewed=agreed)
        except UserError as error:
            if LOADED not in cache:
                notice.error(f"Nothing was loaded. {error_with_remedy(error)}")
                return
    st.rerun()
