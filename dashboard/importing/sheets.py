"""The first step of an upload: reading its files into sheets, and matching their columns."""

from collections import Counter
from functools import partial
from pathlib import PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.importing.match_form import show_matches
from dashboard.importing.matches import Matches
from dashboard.importing.settings import SHEET_SETTINGS, WIDTH, sheet_setting
from dashboard.importing.upload_state import (
    MATCHES,
    SHEETS,
    cached,
)
from dashboard.wording import escaped
from etl.checking.sources import open_sheets
from etl.mapping.database_tables import suggest_tables
from etl.mapping.remembered import Memory
from etl.mapping.suggest import suggest_maps
from etl.reading.sheets import Sheet, is_sqlite, parse_sheets

ENCODINGS = {
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1257": "Windows, Baltic",
    "cp1251": "Windows, Cyrillic",
    "cp1253": "Windows, Greek",
    "cp1254": "Windows, Turkish",
}


def match_files(files: list[UploadedFile], cohort: str, memory: Memory) -> list[Matches]:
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
        for name in SHEET_SETTINGS if sheets else ():
            sheet_setting(sheets, name, f"every_sheet_{name}")
    return sheets


def _sheets_of(
    files: list[UploadedFile], chosen: str | None, memory: Memory
) -> dict[str, tuple[Sheet, str | None]]:
    """Read the files into sheets and encodings, under keys that last as long as each file."""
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
    tables, suggested = cached(key, name, offer)
    label = f"Tables to read from {escaped(name)}, which has {len(tables):,}"
    return st.multiselect(label, tables, suggested, key=key, persist_state="page")


def _read_table(file: UploadedFile, name: str, table: str) -> Sheet:
    from etl.reading.databases import open_uploaded_database

    with open_uploaded_database(name, file.getvalue()) as database:
        return database.read(table)


def _matches_of(
    sheets: dict[str, tuple[Sheet, str | None]], cohort: str, memory: Memory
) -> dict[str, Matches]:
    """Each sheet's matches. A user's edits stay when they add a file or choose another cohort."""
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
