"""From uploaded files to a loaded cohort. Uploads stay in memory and are never written to disk."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import PurePath
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.importing.drugs import show_unknown_drugs
from dashboard.importing.matches import Matches
from dashboard.importing.matching import show_matches
from dashboard.importing.preview import show_plan
from dashboard.importing.refusals import for_this_page, show_questions
from dashboard.importing.report import forget_report, keep_report, show_report
from dashboard.importing.settings import OF_SHEETS, WIDTH, sheet_setting
from dashboard.shell.data import viewer
from dashboard.shell.gate import logged_in_as
from dashboard.widgets.wording import escaped
from etl.checking.delivery import Delivery, deliver
from etl.checking.sources import open_sheets
from etl.loading.changes import Absent
from etl.loading.load import load
from etl.loading.memory import memory_of
from etl.loading.plan import LoadRequest, Plan, preview
from etl.mapping.database_tables import suggest_tables
from etl.mapping.map_files import to_toml
from etl.mapping.remembered import Memory
from etl.mapping.suggest import suggest_maps
from etl.mapping.whole_map import one_map_for
from etl.reading.sheets import SQLITE_SUFFIXES, SUFFIXES, Sheet, is_sqlite, parse_sheets
from warehouse.errors import InputError, Setting, UserError
from warehouse.read.cohorts import live_populations, values_of
from warehouse.store.generations import current_generation

SHEETS = "_import_sheets"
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
    state = cohort, current_generation()
    memory = _unless_unchanged("memory", state, lambda: memory_of(cohort))
    sheets = _match(files, cohort, memory)
    st.subheader("2. Check what will change", anchor=False)
    is_undated = any(source.counted_as for each in sheets for _, source in each.sources())
    request = _choose_request(cohort, is_undated=is_undated)
    try:
        plan = _plan(sheets, request, memory)
    except InputError as error:
        show_questions(error, sheets)
        if error.setting is Setting.NOT_WITHDRAWN:
            _ask_about_withdrawn(error, cohort)
        return
    show_plan(plan)
    show_unknown_drugs(plan.delivery)
    st.subheader("3. Load", anchor=False)
    _show_load_button(plan, agreed)


def keep_upload() -> None:
    """While another tab is open. Streamlit forgets the files of an uploader that is not drawn."""
    if st.session_state.get(_key("files")):
        _choose_files_and_cohort()


def _key(name: str) -> str:
    """A choice that is made for one upload does not carry over to the next."""
    return f"{name}_{st.session_state.get(ROUND, 0)}"


def _forget_upload() -> None:
    for name in (SHEETS, MATCHES, ANSWERS):
        st.session_state.pop(name, None)


def _choose_files_and_cohort() -> tuple[list[UploadedFile], str]:
    cohorts = sorted(live_populations(viewer()))
    left, right = st.columns([3, 2], gap="medium")
    files = left.file_uploader(
        "Your export",
        sorted(SUFFIXES | SQLITE_SUFFIXES),
        accept_multiple_files=True,
        key=_key("files"),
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


def _match(files: list[UploadedFile], cohort: str, memory: Memory) -> list[Matches]:
    matching = st.container()
    with st.expander("How dates, numbers and letters are written"):
        settings = st.container(horizontal=True, gap="small")
    chosen = settings.selectbox(
        "Encoding, if letters look wrong",
        list(ENCODINGS),
        None,
        ENCODINGS.__getitem__,
        key=f"encoding_{cohort}",
        placeholder=f"As last time: {memory.encoding}" if memory.encoding else "As the file shows",
        persist_state="page",
        width=WIDTH,
    )
    with matching:
        by_key = _matches_of(_sheets_of(files, chosen, memory), cohort, memory)
        for key, matches in by_key.items():
            show_matches(matches, f"match_{key}")
    sheets = list(by_key.values())
    with settings:
        for name in OF_SHEETS if sheets else ():
            sheet_setting(sheets, name, f"every_sheet_{name}")
    return sheets


def _sheets_of(
    files: list[UploadedFile], chosen: str | None, memory: Memory
) -> dict[str, tuple[Sheet, str | None]]:
    """Each sheet with the encoding that it was read in, by a key that lasts while its file does."""
    earlier = st.session_state.get(SHEETS, {})
    current: dict[tuple[str | None, ...], tuple[list[Sheet], str | None]] = {}
    names: Counter[str] = Counter()
    for file in files:
        names[file.name] += 1
        path, count = PurePath(file.name), names[file.name]
        name = f"{path.stem} ({count}){path.suffix}" if count > 1 else file.name
        if is_sqlite(name):
            for table in _choose_tables(file, name, memory):
                of_table = f"{file.file_id}_{table.encode().hex()}", name
                current[of_table] = earlier.get(of_table) or (
                    [_read_table(file, name, table)],
                    None,
                )
            continue
        key = file.file_id, name, chosen, memory.encoding
        current[key] = earlier.get(key) or open_sheets(
            partial(parse_sheets, name, file.getvalue()), chosen, memory.encoding
        )
    st.session_state[SHEETS] = current
    return {
        f"{key[0]}_{number}": (sheet, encoding)
        for key, (sheets, encoding) in current.items()
        for number, sheet in enumerate(sheets)
    }


def _choose_tables(file: UploadedFile, name: str, memory: Memory) -> list[str]:
    from etl.reading.databases import open_uploaded_database  # SQLAlchemy is slow to import.

    def offer() -> tuple[list[str], list[str]]:
        with open_uploaded_database(name, file.getvalue()) as database:
            headers = database.headers()
        return [str(sheet.name) for sheet in headers], suggest_tables(headers, None, None, memory)

    key = f"tables_{file.file_id}"
    tables, suggested = _unless_unchanged(key, name, offer)
    label = f"Tables to read from {escaped(name)}, which has {len(tables):,}"
    return st.multiselect(label, tables, suggested, key=key, persist_state="page")


def _read_table(file: UploadedFile, name: str, table: str) -> Sheet:
    from etl.reading.databases import open_uploaded_database

    with open_uploaded_database(name, file.getvalue()) as database:
        return database.read(table)


def _matches_of(
    sheets: dict[str, tuple[Sheet, str | None]], cohort: str, memory: Memory
) -> dict[str, Matches]:
    """The matches of each sheet. What a person has edited stays when they add a file or choose
    another cohort."""
    inputs, earlier = st.session_state.get(MATCHES, (None, {}))
    if inputs == (sheets, cohort):
        return earlier
    suggestions = suggest_maps([sheet for sheet, _ in sheets.values()], memory=memory)
    edited = {each.sheet: each for each in earlier.values() if each.is_edited}
    current = {
        key: edited.get(sheet) or Matches(suggestion, encoding)
        for (key, (sheet, encoding)), suggestion in zip(sheets.items(), suggestions, strict=True)
    }
    st.session_state[MATCHES] = (sheets, cohort), current
    return current


def _choose_request(cohort: str, *, is_undated: bool) -> LoadRequest:
    absent: Absent | None = None
    site = None
    with st.container(horizontal=True, gap="large"):
        as_of = None if is_undated else _choose_extract_date()
        if cohort in live_populations(viewer()):
            absent = st.radio(
                "If stored rows are not in the file",
                list(Absent),
                format_func=ABSENT_ROWS.__getitem__,
                key=_key(f"absent_{cohort}"),
                persist_state="page",
            )
        if absent is Absent.REMOVE and (
            sites := values_of(live_populations(viewer())[cohort], "site")
        ):
            site = st.selectbox(
                "Only at this site",
                sites,
                None,
                key=_key(f"site_{cohort}"),
                placeholder="Every site",
                help="For one site's export. The other sites' patients keep their rows.",
                persist_state="page",
                width=WIDTH,
            )
    return LoadRequest(cohort, absent or Absent.ASK, as_of, tuple(_vouched_for(cohort)), site)


def _choose_extract_date() -> date | None:
    return st.date_input(
        "Extract date, if you know it",
        None,
        date(1950, 1, 1),
        "today",
        key=_key("as_of"),
        format="YYYY-MM-DD",
        help="The day on which the export was made. If you leave it empty, Ranvier uses the latest "
        "date in the data.",
        persist_state="page",
        width=WIDTH,
    )


def _vouched_for(cohort: str) -> list[str]:
    """The ids that a person has said are not of anyone who withdrew."""
    return st.session_state.setdefault(ANSWERS, {}).setdefault(("vouched", cohort), [])


def _ask_about_withdrawn(error: InputError, cohort: str) -> None:
    chosen = st.multiselect(
        "These are other people", error.choices, select_all=False, width=2 * WIDTH
    )
    st.button("Confirm", disabled=not chosen, on_click=_vouched_for(cohort).extend, args=(chosen,))


def _plan(sheets: list[Matches], request: LoadRequest, memory: Memory) -> Plan:
    state = (
        [(matches.sheet, matches.column_map) for matches in sheets],
        request.cohort,
        current_generation(),
    )
    delivery = _unless_unchanged("delivery", state, lambda: _read(sheets, memory))
    return _unless_unchanged("plan", (state, request), lambda: preview(delivery, request))


def _unless_unchanged(name: str, inputs: object, work: Callable[[], Answer]) -> Answer:
    """Every click runs the page again, and a large export takes seconds to read."""
    answers = st.session_state.setdefault(ANSWERS, {})
    if name not in answers or answers[name][0] != inputs:
        with st.spinner("Checking the files"):
            answers[name] = inputs, work()
    return answers[name][1]


def _read(sheets: list[Matches], memory: Memory) -> Delivery:
    if not any(matches.column_map.blocks for matches in sheets):
        raise InputError("No column is matched yet.", setting=Setting.TABLE)
    return deliver([matches.confirmed for matches in sheets], memory)


def _show_load_button(plan: Plan, agreed: int | None) -> None:
    notice, request = st.empty(), plan.request
    if question := plan.question:
        notice.warning(for_this_page(question))
    if question and question.setting is Setting.ALLOW_REMOVALS:
        # The tick is for these very removals, and not for those of a file that is added later.
        allowed = st.checkbox("Remove those rows all the same", key=f"removals_{plan.fingerprint}")
        request = replace(request, allow_removals=allowed)
    delivery = plan.delivery
    skipped = tuple(each.sheet for each in delivery.suggestions if each.is_skipped)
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
            lambda: to_toml(one_map_for(delivery.whole_maps(), skipped)),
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
            answers[LOADED] = load(delivery, request, user=user, previewed=agreed)
        except UserError as error:
            if LOADED not in answers:
                notice.error(f"Nothing was loaded. {for_this_page(error)}")
                return
    st.rerun()
