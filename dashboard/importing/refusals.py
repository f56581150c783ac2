"""Says why some files cannot be read, with whatever would settle it right beneath."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from dashboard.importing.editing import edit
from dashboard.importing.matches import PATIENT_ID, Matches, Target
from dashboard.importing.rules import ANY, WIDTH, value_title, values_under
from dashboard.importing.settings import MOST_CODES, ask_codes, column_setting, sheet_setting
from dashboard.widgets.wording import escaped
from etl.mapping.column_map import Source
from warehouse.errors import InputError, Setting

KEY = "settle"
CHOOSE_ABOVE = "Choose above what to load each column as."
WAYS_OUT = {
    Setting.TABLE: CHOOSE_ABOVE,
    Setting.HEADER: CHOOSE_ABOVE,
    Setting.POSITION: CHOOSE_ABOVE,
    Setting.WHERE: "Choose which rows to load.",
    Setting.CODES: "Say what each of its codes means.",
    Setting.MISSING: "Say whether that is so.",
    Setting.UNIT: "Choose its unit.",
    Setting.DECIMAL: "Choose the decimal mark.",
    Setting.DATE_ORDER: "Choose the date order.",
    Setting.ORIGIN: "Choose the day from which its numbers count.",
    Setting.TIME_ZONE: "Choose the clinics' time zone, or UTC if the dates are right.",
    Setting.SWAPPED: "Say whether it did.",
    Setting.COUNTED_AS: "Say whether they are ages or study days, or choose another column.",
    Setting.FILL_DOWN: "Say whether a blank repeats the cell above, or load without those rows.",
    Setting.ACCEPT_LOSS: "Correct them in the file if you can, or load without them.",
    Setting.NOT_WITHDRAWN: "Otherwise, confirm that below.",
    Setting.REPLACE: "Choose “Remove them” to replace the table, or load into another cohort.",
    Setting.REPLACE_OR_MERGE: "If they were corrected or deleted, choose “Remove them”. If the "
    "new data is only a part, choose “Keep them”.",
}


@dataclass(frozen=True)
class Refusal:
    error: InputError
    matches: Matches

    @property
    def column(self) -> tuple[Target, Source] | None:
        error = self.error
        if error.column is None:
            return None
        target = (
            PATIENT_ID if error.column == PATIENT_ID.name else Target(error.table, error.column)
        )
        source = self.matches.source_of(target, error.header)
        return (target, source) if source and source.headers else None


def for_this_page(error: Exception) -> str:
    if isinstance(error, InputError) and error.setting:
        return escaped(error.worded(WAYS_OUT[error.setting]))
    return escaped(error)


def show_refusal(error: InputError, sheets: Sequence[Matches]) -> None:
    st.error(for_this_page(error))
    matches = next((each for each in sheets if str(each.sheet) == error.file), None)
    if matches and error.setting in QUESTIONS:
        QUESTIONS[error.setting](Refusal(error, matches))


def _of_the_sheet(name: str, refusal: Refusal) -> None:
    sheet_setting([refusal.matches], name, f"{KEY}_{name}")


def _of_the_column(names: Sequence[str], refusal: Refusal) -> None:
    if column := refusal.column:
        for name in names:
            column_setting(refusal.matches, *column, name, f"{KEY}_{name}")


def _date_order(refusal: Refusal) -> None:
    """One answer serves the sheet, but for a column that turns out to differ."""
    column = refusal.column
    if refusal.matches.settings.date_order or (column and column[1].date_order):
        _of_the_column(["date_order"], refusal)
    else:
        _of_the_sheet("date_order", refusal)


def _codes(refusal: Refusal) -> None:
    if column := refusal.column:
        ask_codes(refusal.matches, *column, refusal.error.choices[:MOST_CODES], f"{KEY}_codes")
    _of_the_column(["accept_loss"], refusal)


def _missing(refusal: Refusal) -> None:
    matches = refusal.matches
    with st.container(horizontal=True):
        for label, setting in (("It means missing", "missing"), ("It is a real value", "real")):
            answer = partial(matches.add_codes, setting, refusal.error.choices)
            st.button(label, on_click=edit([matches], answer))


def _rows(refusal: Refusal) -> None:
    error, matches = refusal.error, refusal.matches
    headers = list(dict.fromkeys(matches.headers.values()))
    # Without choices, the error's header is not one that tells rows apart.
    evident = headers.index(error.header) if error.choices and error.header in headers else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        header = st.selectbox("The column that tells", headers, evident, width=WIDTH)
        if header is None:
            return
        values = st.multiselect(
            f"Rows for {error.table}",
            [*values_under(matches, header), ANY],
            format_func=value_title,
            select_all=False,
            width=WIDTH,
        )
        answer = partial(matches.choose_rows, str(error.table), header, values)
        st.button("Load only those", on_click=edit([matches], answer), disabled=not values)


QUESTIONS: dict[Setting | None, Callable[[Refusal], None]] = {
    Setting.WHERE: _rows,
    Setting.CODES: _codes,
    Setting.MISSING: _missing,
    Setting.DATE_ORDER: _date_order,
    Setting.DECIMAL: partial(_of_the_sheet, "decimal"),
    Setting.ORIGIN: partial(_of_the_sheet, "origin"),
    Setting.TIME_ZONE: partial(_of_the_sheet, "time_zone"),
    Setting.UNIT: partial(_of_the_column, ["unit"]),
    Setting.SWAPPED: partial(_of_the_column, ["swapped"]),
    Setting.COUNTED_AS: partial(_of_the_column, ["counted_as"]),
    Setting.FILL_DOWN: partial(_of_the_column, ["fill_down", "accept_loss"]),
    Setting.ACCEPT_LOSS: partial(_of_the_column, ["accept_loss"]),
}
"""The other settings are settled by pickers that are on the page already."""
