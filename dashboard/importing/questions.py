"""Asks every question that the files leave open, each with the control that answers it beneath."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from dashboard.importing.editing import edit
from dashboard.importing.matches import PATIENT_ID, MatchedColumn, Matches, Target
from dashboard.importing.rules import ANY, WIDTH, pattern_title, values_under
from dashboard.importing.settings import ask_codes, column_setting, sheet_setting
from dashboard.wording import escaped
from etl.mapping.vocabulary import MOST_CODES
from warehouse.errors import InputError, Setting, worded_together

CHOOSE_ABOVE = "Choose above what to load each column as."
REMEDIES = {
    Setting.TABLE: CHOOSE_ABOVE,
    Setting.HEADER: CHOOSE_ABOVE,
    Setting.POSITION: CHOOSE_ABOVE,
    Setting.WHERE: "Choose which rows to load.",
    Setting.CODES: "Say what each of its codes means.",
    Setting.MISSING: "Say whether that is so.",
    Setting.UNIT: "Choose the unit.",
    Setting.PRECISION: "Say how exact its dates are.",
    Setting.COMBINE: "Choose how to combine them, or load without them.",
    Setting.SIMILAR_IDS: "Say whether they are the same patients.",
    Setting.DECIMAL: "Choose the decimal mark.",
    Setting.DATE_ORDER: "Choose the date order.",
    Setting.ORIGIN: "Choose the day from which its numbers count.",
    Setting.TIME_ZONE: "Choose the clinics' time zone, or UTC if the dates are right.",
    Setting.SWAPPED: "Say whether it did.",
    Setting.COUNTED_AS: "Say whether they are ages or study days, or choose another column.",
    Setting.FILL_DOWN: "Say whether a blank repeats the cell above, or load without those rows.",
    Setting.ACCEPT_LOSS: "Correct them in the file if you can, or load without them.",
    Setting.NOT_WITHDRAWN: "Otherwise, confirm that below.",
    Setting.ALLOW_REMOVALS: "If it is one site's, choose that site. If those rows really are to "
    "go, tick the box below.",
    Setting.REPLACE_OR_MERGE: "If they were corrected or deleted, choose “Remove them”. If the "
    "new data is only a part, choose “Keep them”.",
}


@dataclass(frozen=True)
class Question:
    """One question, which may be about several columns. One answer serves them all."""

    errors: list[InputError]
    sheets: list[Matches]
    """The sheets that the question is about."""

    @property
    def key(self) -> str:
        first = self.errors[0]
        return f"settle_{first.file}_{first.table}_{first.header}_{first.setting}"

    @property
    def columns(self) -> list[MatchedColumn]:
        found = []
        for error in (error for error in self.errors if error.column):
            is_id = error.column == PATIENT_ID.name
            target = PATIENT_ID if is_id else Target(error.table, str(error.column))
            for matches in (each for each in self.sheets if str(each.sheet) == error.file):
                source = matches.source_of(target, error.header)
                found += (
                    [MatchedColumn(matches, target, source)] if source and source.headers else []
                )
        return found


def error_with_remedy(error: Exception) -> str:
    if isinstance(error, InputError) and error.setting:
        return escaped(error.worded(REMEDIES[error.setting]))
    return escaped(error)


def show_questions(error: InputError, sheets: Sequence[Matches]) -> None:
    for errors in error.by_answer():
        first, files = errors[0], {each.file for each in errors}
        remedy = REMEDIES[first.setting] if first.setting else first.remedy
        st.error(escaped(worded_together(errors, remedy)))
        about = [each for each in sheets if first.file is None or str(each.sheet) in files]
        if about and first.setting in CONTROLS:
            CONTROLS[first.setting](Question(errors, about))


def _ask_sheet_setting(name: str, question: Question) -> None:
    sheet_setting(question.sheets, name, question.key)


def _ask_column_settings(names: Sequence[str], question: Question) -> None:
    for name in names if question.columns else ():
        column_setting(question.columns, name, f"{question.key}_{name}")


def _date_order(question: Question) -> None:
    """Ask for the sheets' date order or, if one is already stated, for these columns' order."""
    stated = (p.matches.settings.date_order or p.source.date_order for p in question.columns)
    if any(stated):
        _ask_column_settings(["date_order"], question)
    else:
        _ask_sheet_setting("date_order", question)


def _codes(question: Question) -> None:
    if columns := question.columns:
        ask_codes(columns, question.errors[0].choices[:MOST_CODES], f"{question.key}_codes")
    _ask_column_settings(["accept_loss"], question)


def _unit(question: Question) -> None:
    if columns := question.columns:
        column_setting(columns, "unit", f"{question.key}_unit", question.errors[0].choices)


def _missing(question: Question) -> None:
    def answer(setting: str) -> None:
        for matches in question.sheets:
            matches.add_codes(setting, question.errors[0].choices)

    with st.container(horizontal=True):
        for label, setting in (("It means missing", "missing"), ("It is a real value", "real")):
            on_click = edit(question.sheets, partial(answer, setting))
            st.button(label, key=f"{question.key}_{setting}", on_click=on_click)


def _rows(question: Question) -> None:
    [error], matches = question.errors, question.sheets[0]
    headers = list(dict.fromkeys(matches.headers.values()))
    # Without choices, the error's header is not one that tells rows apart.
    evident = headers.index(error.header) if error.choices and error.header in headers else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        header = st.selectbox(
            "The column that says which rows to load",
            headers,
            evident,
            key=question.key,
            width=WIDTH,
        )
        if header is None:
            return
        values = st.multiselect(
            f"Rows for {error.table}",
            [*values_under(matches, header), ANY],
            format_func=pattern_title,
            select_all=False,
            key=f"{question.key}_{header}",
            width=WIDTH,
        )
        answer = edit([matches], partial(matches.choose_rows, str(error.table), header, values))
        st.button("Load only those", key=f"{question.key}_go", on_click=answer, disabled=not values)


CONTROLS: dict[Setting | None, Callable[[Question], None]] = {
    Setting.WHERE: _rows,
    Setting.CODES: _codes,
    Setting.MISSING: _missing,
    Setting.DATE_ORDER: _date_order,
    Setting.DECIMAL: partial(_ask_sheet_setting, "decimal"),
    Setting.ORIGIN: partial(_ask_sheet_setting, "origin"),
    Setting.TIME_ZONE: partial(_ask_sheet_setting, "time_zone"),
    Setting.SIMILAR_IDS: partial(_ask_sheet_setting, "similar_ids"),
    Setting.UNIT: _unit,
    Setting.PRECISION: partial(_ask_column_settings, ["precision"]),
    Setting.COMBINE: partial(_ask_column_settings, ["combine", "accept_loss"]),
    Setting.SWAPPED: partial(_ask_column_settings, ["swapped"]),
    Setting.COUNTED_AS: partial(_ask_column_settings, ["given_as"]),
    Setting.FILL_DOWN: partial(_ask_column_settings, ["fill_down", "accept_loss"]),
    Setting.ACCEPT_LOSS: partial(_ask_column_settings, ["accept_loss"]),
}
"""The control that answers each setting. The page's own pickers answer the other settings."""
