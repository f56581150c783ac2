"""From uploaded files to a loaded cohort. Uploads stay in memory and are never written to disk."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import PurePath
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.importing.drugs import show_unknown_drugs
from dashboard.importing.matches import Matches
from dashboard.importing.matching import show_matches
from dashboard.importing.preview import show_plan
from dashboard.importing.refusals import for_this_page, show_refusal
from dashboard.importing.report import forget_report, keep_report, show_report
from dashboard.importing.settings import OF_SHEETS, WIDTH, sheet_setting
from dashboard.shell.data import viewer
from dashboard.shell.gate import logged_in_as
from dashboard.widgets.wording import escaped
from etl.checking.batch import Delivery, deliver
from etl.loading.changes import Absent
from etl.loading.load import load
from etl.loading.plan import Plan, Request, preview
from etl.mapping.map_files import to_toml
from etl.mapping.saved_maps import combined, save_maps, saved_map
from etl.reading.sheets import SUFFIXES, parse_sheets
from warehouse.errors import InputError, Setting, UserError
from warehouse.read.cohorts import populations
from warehouse.store.generations import current_generation

ROUND, MATCHES, ANSWERS, AGREED = "_import_round", "_matches", "_import_answers", "_import_agreed"
LOADED = "loaded"
ENCODINGS = {
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1257": "Windows, Baltic",
    "cp1251": "Windows, Cyrillic",
    "cp1253": "Windows, Greek",
    "cp1254": "Windows, Turkish",
}
ABSENT_ROWS = {
    Absent.ASK: "Stop and tell me",
    Absent.KEEP: "Keep them (merge): this file is only a part",
    Absent.REMOVE: "Remove them (replace): this file is the whole table",
}
Answer = TypeVar("Answer")


def show_upload() -> None:
    agreed = st.session_state.pop(AGREED, None)
    if loaded := st.session_state.get(ANSWERS, {}).pop(LOADED, None):
        keep_report(loaded)
        st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
    above = st.container()
    files, cohort = _choose_files_and_cohort()
    if not files:
        _forget_upload()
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
    sheets = _match(files, cohort)
    st.subheader("2. Check what will change", anchor=False)
    is_undated = any(source.counted_as for each in sheets for _, source in each.sources())
    request = _choose_request(cohort, is_undated=is_undated)
    try:
        plan = _plan(sheets, request)
    except InputError as error:
        show_refusal(error, sheets)
        if error.setting is Setting.NOT_WITHDRAWN:
            _ask_about_withdrawn(error, cohort)
        return
    show_plan(plan)
    show_unknown_drugs(plan.delivery)
    st.subheader("3. Load", anchor=False)
    _show_load_button(plan, sheets, agreed)


def keep_upload() -> None:
    """While another tab is open. Streamlit forgets the files of an uploader that is not drawn."""
    if st.session_state.get(_key("files")):
        _choose_files_and_cohort()


def _key(name: str) -> str:
    """A choice that is made for one upload does not carry over to the next."""
    return f"{name}_{st.session_state.get(ROUND, 0)}"


def _forget_upload() -> None:
    for name in (MATCHES, ANSWERS):
        st.session_state.pop(name, None)


def _choose_files_and_cohort() -> tuple[list[UploadedFile], str]:
    cohorts = sorted(populations(viewer()))
    left, right = st.columns([3, 2], gap="medium")
    files = left.file_uploader(
        "Your export", sorted(SUFFIXES), accept_multiple_files=True, key=_key("files")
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


def _match(files: list[UploadedFile], cohort: str) -> list[Matches]:
    matching = st.container()
    with st.expander("How dates, numbers and letters are written"):
        settings = st.container(horizontal=True, gap="small")
    encoding, saved = f"encoding_{cohort}", saved_map(cohort).encoding
    st.session_state.setdefault(encoding, saved)
    chosen = settings.selectbox(
        "Encoding, if letters look wrong",
        list(dict.fromkeys([*ENCODINGS, *filter(None, [saved])])),
        None,
        lambda name: ENCODINGS.get(name, name),
        key=encoding,
        placeholder="As the file shows",
        persist_state="page",
        width=WIDTH,
    )
    by_key = _matches_of(files, cohort, chosen)
    with matching:
        for key, matches in by_key.items():
            show_matches(matches, f"match_{key}")
    sheets = list(by_key.values())
    with settings:
        for name in OF_SHEETS:
            sheet_setting(sheets, name, f"every_sheet_{name}")
    return sheets


def _matches_of(files: list[UploadedFile], cohort: str, encoding: str | None) -> dict[str, Matches]:
    """Those of each sheet. What a person has edited stays when they choose another cohort."""
    earlier: dict[tuple[str, str, str | None], list[Matches]] = st.session_state.get(MATCHES, {})
    current = {}
    names: Counter[str] = Counter()
    for file in files:
        names[file.name] += 1
        path, count = PurePath(file.name), names[file.name]
        name = f"{path.stem} ({count}){path.suffix}" if count > 1 else file.name
        key = file.file_id, name, encoding
        found = earlier.get(key) or [
            Matches(sheet, cohort, encoding)
            for sheet in parse_sheets(name, file.getvalue(), encoding)
        ]
        current[key] = [
            each
            if each.is_edited or each.cohort == cohort
            else Matches(each.sheet, cohort, encoding)
            for each in found
        ]
    st.session_state[MATCHES] = current
    return {
        f"{file_id}_{number}": matches
        for (file_id, _, _), found in current.items()
        for number, matches in enumerate(found)
    }


def _choose_request(cohort: str, *, is_undated: bool) -> Request:
    absent: Absent | None = None
    with st.container(horizontal=True, gap="large"):
        as_of = None if is_undated else _choose_extract_date()
        if cohort in populations(viewer()):
            absent = st.radio(
                "If stored rows are not in the file",
                list(Absent),
                format_func=ABSENT_ROWS.__getitem__,
                key=_key(f"absent_{cohort}"),
                persist_state="page",
            )
    return Request(cohort, absent or Absent.ASK, as_of, tuple(_vouched_for(cohort)))


def _choose_extract_date() -> date | None:
    return st.date_input(
        "Extract date, if you know it",
        None,
        date(1950, 1, 1),
        "today",
        key=_key("as_of"),
        format="YYYY-MM-DD",
        help="The day that stands for today. Without it, that is the latest date in the data.",
        persist_state="page",
        width=WIDTH,
    )


def _vouched_for(cohort: str) -> list[str]:
    """The ids and files that a person has said are not of anyone who withdrew."""
    return st.session_state.setdefault(ANSWERS, {}).setdefault(("vouched", cohort), [])


def _ask_about_withdrawn(error: InputError, cohort: str) -> None:
    is_about_ids = error.column is not None
    chosen = st.multiselect(
        "These are other people" if is_about_ids else "Nobody who withdrew is in",
        error.choices,
        select_all=False,
        width=2 * WIDTH,
    )
    st.button("Confirm", disabled=not chosen, on_click=_vouched_for(cohort).extend, args=(chosen,))


def _plan(sheets: list[Matches], request: Request) -> Plan:
    maps = [(matches.sheet, matches.column_map) for matches in sheets]
    delivery = _unless_unchanged("delivery", maps, lambda: _read(sheets))
    state = maps, request, current_generation()
    return _unless_unchanged("plan", state, lambda: preview(delivery, request))


def _unless_unchanged(name: str, inputs: object, work: Callable[[], Answer]) -> Answer:
    """Every click runs the page again, and a large export takes seconds to read."""
    answers = st.session_state.setdefault(ANSWERS, {})
    if name not in answers or answers[name][0] != inputs:
        with st.spinner("Checking the files"):
            answers[name] = inputs, work()
    return answers[name][1]


def _read(sheets: list[Matches]) -> Delivery:
    matched = [matches for matches in sheets if matches.column_map.blocks]
    if not matched:
        raise InputError("No column is matched yet.", setting=Setting.TABLE)
    skipped = [
        f"{matches.sheet} has no matched column, so it is not loaded."
        for matches in sheets
        if matches not in matched
    ]
    return deliver([layout for matches in matched for layout in matches.layouts()], skipped)


def _show_load_button(plan: Plan, sheets: list[Matches], agreed: int | None) -> None:
    notice = st.empty()
    if question := plan.question:
        notice.warning(for_this_page(question))
    matched = [matches for matches in sheets if matches.column_map.blocks]
    with st.container(horizontal=True, vertical_alignment="center"):
        # The click runs the page again, with a plan made afresh. It stands for the one on screen.
        st.button(
            f"Load into {escaped(plan.request.cohort)}",
            type="primary",
            on_click=st.session_state.update,
            args=({AGREED: plan.fingerprint},),
        )
        st.download_button(
            "Column map, for the command line",
            to_toml(combined([matches.column_map for matches in matched])),
            "map.toml",
            type="tertiary",
            icon=":material/download:",
            on_click="ignore",
        )
    if agreed is None:
        return
    # A second click stops this run at its next use of Streamlit, so none follows the load.
    answers = st.session_state[ANSWERS]
    with st.spinner("Loading"):
        try:
            user = logged_in_as()
            answers[LOADED] = load(plan.delivery, plan.request, user=user, previewed=agreed)
        except UserError as error:
            if LOADED not in answers:
                notice.error(f"Nothing was loaded. {for_this_page(error)}")
                return
        if own := {matches.sheet: matches.column_map for matches in sheets if matches.is_own}:
            save_maps(plan.request.cohort, own, min(answers[LOADED].load_ids, default=None))
    st.rerun()
