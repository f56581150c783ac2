"""From uploaded files to a loaded cohort. Uploads stay in memory and are never written to disk."""

from dataclasses import replace
from typing import Any

import polars as pl
import streamlit as st

from dashboard.importing.matching import match_sheet
from dashboard.shell.data import viewer
from dashboard.shell.gate import logged_in_as
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped
from etl.checking.batch import Batch, Delivery, deliver
from etl.checking.problems import SET_ASIDE
from etl.loading.changes import Absent
from etl.loading.load import load
from etl.loading.plan import Request
from etl.loading.report import describe_load
from etl.mapping.column_map import DATE_ORDERS, DECIMAL_MARKS, ColumnMap
from etl.mapping.layout import layouts_for
from etl.mapping.map_files import to_toml
from etl.mapping.saved_maps import combined, save_map, saved_map
from etl.reading.sheets import SUFFIXES, Sheet, parse_sheets
from warehouse.errors import InputError, Setting, UserError
from warehouse.read.cohorts import populations

PREVIEW_ROWS = 100
REPORT, ROUND = "_import_report", "_import_round"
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
WAYS_OUT = {
    Setting.HEADER: "Choose above what to load each column as.",
    Setting.POSITION: "Choose above what to load each column as.",
    Setting.CODES: "Say above what each of its codes means.",
    Setting.UNIT: "Choose its unit above.",
    Setting.DECIMAL: "Choose the decimal mark above.",
    Setting.DATE_ORDER: "Choose the date order above.",
    Setting.REPLACE: "Choose “Remove them” to replace the table, or load into another cohort.",
    Setting.REPLACE_OR_MERGE: "If they were corrected or deleted, choose “Remove them”. If the "
    "new data is only a part, choose “Keep them”.",
}
BY_COMMAND = "`ranvier load --map` takes such a map."


def show_upload() -> None:
    _show_last_report()
    cohorts = sorted(populations(viewer()))
    left, right = st.columns([3, 2], gap="medium")
    files = left.file_uploader(
        "Your export",
        sorted(SUFFIXES),
        accept_multiple_files=True,
        key=f"files_{st.session_state.get(ROUND, 0)}",
    )
    known = (
        right.selectbox("Load into", cohorts, None, placeholder="A new cohort") if cohorts else None
    )
    cohort = (
        known
        or right.text_input("Name of the new cohort", key="import_cohort", max_chars=60).strip()
    )
    if files and not cohort:
        st.info("Name the cohort to continue.")
    if not files or not cohort:
        st.caption(
            "One flat sheet is fine, with sex and birth date repeated on every visit. Nothing is "
            "stored until you press Load."
        )
        return
    saved = saved_map(cohort)
    st.subheader("1. Match the columns", anchor=False)
    if saved.blocks:
        st.caption("Starting from the matches of this cohort's last import.")
    matching = st.container()
    settings = _choose_settings(saved, cohort)
    sheets = [sheet for file in files for sheet in _sheets(file.file_id, file, settings.encoding)]
    with matching:
        maps = [
            replace(
                settings,
                blocks=tuple(match_sheet(sheet, saved, f"match_{cohort}_{sheet.sha256}_{i}")),
            )
            for i, sheet in enumerate(sheets)
        ]

    st.subheader("2. Check what will be loaded", anchor=False)
    delivery = _read(sheets, maps)
    for note in delivery.notes:
        st.warning(escaped(note))
    for batch in delivery.batches:
        _show_preview(batch)
    _show_load_button(delivery, cohort, combined(maps), is_new=cohort not in cohorts)


def _choose_settings(saved: ColumnMap, cohort: str) -> ColumnMap:
    def setting(label: str, name: str, options: list[str], titles: Any = str) -> Any:
        stored = getattr(saved, name)
        index = options.index(stored) if stored in options else None
        return st.selectbox(
            label, options, index, titles, key=f"{name}_{cohort}", placeholder="As the file shows"
        )

    with st.container(horizontal=True, gap="medium"):
        return ColumnMap(
            date_order=setting("Date order", "date_order", list(DATE_ORDERS)),
            decimal=setting(
                "Decimal mark",
                "decimal",
                list(DECIMAL_MARKS),
                {".": "point: 2.5", ",": "comma: 2,5"}.get,
            ),
            encoding=setting(
                "Encoding, if letters look wrong", "encoding", list(ENCODINGS), ENCODINGS.get
            ),
            only_listed=True,
        )


@st.cache_resource(scope="session", max_entries=30, ttl="1h", show_spinner="Reading the file")
def _sheets(file_id: str, _file: Any, encoding: str | None) -> list[Sheet]:
    return parse_sheets(_file.name, _file.getvalue(), encoding)


def _read(sheets: list[Sheet], maps: list[ColumnMap]) -> Delivery:
    matched = [(sheet, each) for sheet, each in zip(sheets, maps, strict=True) if each.blocks]
    if not matched:
        raise UserError("No column is matched yet. Choose what to load each column as.")
    skipped = [
        f"{sheet} has no matched column."
        for sheet, each in zip(sheets, maps, strict=True)
        if not each.blocks
    ]
    for reason in skipped:
        st.warning(f"{escaped(reason)} It will not be loaded.")
    try:
        layouts = [
            lay for sheet, each in matched for lay in layouts_for(sheet, list(each.blocks), each)
        ]
        return deliver(layouts, skipped)
    except InputError as error:
        raise UserError(_for_this_page(error)) from error


def _for_this_page(error: UserError) -> str:
    if isinstance(error, InputError) and error.setting:
        return error.worded(WAYS_OUT.get(error.setting) or f"{error.remedy} {BY_COMMAND}")
    return str(error)


def _show_preview(batch: Batch) -> None:
    name, problems = batch.table.name, batch.problems
    set_aside = problems.filter(action=SET_ASIDE).n_unique(["part", "line"])
    others = problems.filter(pl.col("action") != SET_ASIDE).height
    summary = (
        f"**{name}**: {counted(batch.rows.height, 'row')} for "
        f"{counted(batch.rows['patient_id'].n_unique(), 'patient')}; "
        f"{set_aside:,} set aside, {counted(others, 'other problem')}"
    )
    with st.expander(
        summary,
        expanded=problems.height > 0,
        icon=":material/warning:" if problems.height else ":material/check:",
    ):
        labels = {c.name: c.label for c in batch.table.columns if c.name in batch.rows.columns}
        rows = batch.rows.select("line", *labels)
        table(
            rows.head(PREVIEW_ROWS),
            f"preview_{name}",
            None,
            columns=labels | {"line": "Line"},
            whole=lambda: rows,
            height=210,
        )
        if problems.height:
            files = pl.Series([str(layout.sheet) for layout in batch.layouts]).gather(
                problems["part"]
            )
            listed = problems.select(
                File=files,
                Line="line",
                Id="patient_id",
                Column="column_name",
                Value="value",
                Problem="problem",
                Action="action",
            )
            table(listed.head(PREVIEW_ROWS), f"set_aside_{name}", None, whole=lambda: listed)


def _show_load_button(
    delivery: Delivery, cohort: str, column_map: ColumnMap, *, is_new: bool
) -> None:
    st.subheader("3. Load", anchor=False)
    absent, refusal = Absent.ASK, st.empty()
    if not is_new:
        absent = (
            st.radio(
                "If stored rows are not in the file",
                list(Absent),
                format_func=ABSENT_ROWS.__getitem__,
                horizontal=True,
            )
            or absent
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(f"Load into {escaped(cohort)}", type="primary")
        st.download_button(
            "Column map, for the command line",
            to_toml(column_map),
            "map.toml",
            type="tertiary",
            icon=":material/download:",
            on_click="ignore",
        )
    if not pressed:
        return
    try:
        with st.spinner("Loading"):
            report = load(delivery, Request(cohort, absent), user=logged_in_as())
    except UserError as error:
        refusal.error(escaped(f"Nothing was loaded. {_for_this_page(error)}"))
        return
    save_map(cohort, column_map)
    st.session_state[REPORT] = cohort, describe_load(report)
    st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
    _sheets.clear()
    st.rerun()


def _show_last_report() -> None:
    if REPORT not in st.session_state:
        return
    cohort, done = st.session_state[REPORT]
    for show, lines in ((st.success, done.stored), (st.warning, done.problems)):
        if lines:
            show("\n".join(f"- {escaped(line)}" for line in lines))
    with st.container(horizontal=True):
        for page, title in (
            ("cohort", "See the cohort"),
            ("patients", "Open its patients"),
            ("data_quality", "Check its quality"),
        ):
            st.page_link(
                f"app_pages/{page}.py", label=f":primary[{title}]", query_params={"cohort": cohort}
            )
        st.page_link(
            "app_pages/import_files.py",
            label=":primary[Train or score]",
            query_params={"tab": "Train and score"},
        )
