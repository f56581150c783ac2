"""A calculator's form. What is entered lasts as long as the browser tab, and only in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import polars as pl
import streamlit as st

from dashboard.wording import escaped
from warehouse.errors import InputError, UserError
from warehouse.schema.inputs import Column, Number

UNKNOWN = "unknown"
DECIMAL_ADVICE = "Write decimals with a point, and use no thousands separator."
LAST_OPENED = "_last_opened_form"
MAX_UPLOAD_MB = 1
"""The server would write a larger upload to a temporary file."""


@dataclass
class Form:
    study: str
    preset: Mapping[str, Any] = field(default_factory=dict)
    """The fields' starting values."""
    restarts: int = 0
    is_reopened: bool = False
    # Streamlit can keep every widget that is out of sight, except tables and uploads.
    first_rows: dict[str, pl.DataFrame] = field(default_factory=dict)
    latest_rows: dict[str, pl.DataFrame] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """A widget's key. It changes on a restart, which is the only way to empty every widget."""
        key = f"{self.study}_{name}"
        return f"{key}_{self.restarts}" if self.restarts else key

    def kept(self, name: str) -> dict[str, Any]:
        """The arguments with which a widget keeps its value."""
        return {"key": self.key(name), "persist_state": "session"}

    def restart(self, preset: Mapping[str, Any]) -> None:
        self.restarts += 1
        self.preset, self.first_rows, self.latest_rows, self.files = preset, {}, {}, {}

    def offer_clearing(self) -> None:
        st.button("Clear", on_click=self.restart, args=({},), icon=":material/backspace:")

    def text(self, name: str, label: str, **options: Any) -> str:
        """Draw a text field, and return what was typed.

        Numbers and dates use it too, since Streamlit's fields for them drop or misread unexpected
        input.
        """
        start = str(self.preset.get(name, ""))
        typed = st.text_input(label, start, placeholder=UNKNOWN, **self.kept(name), **options)
        return (typed or "").strip()

    def table(self, name: str, start: pl.DataFrame, columns: Mapping[str, Any]) -> pl.DataFrame:
        """An editable table of text."""
        if self.is_reopened or self.key(name) not in st.session_state:
            self.first_rows[name] = self.latest_rows.get(name, start)
        # pandas cannot add a row with blanks to its own string type without changing the type.
        edited = st.data_editor(
            self.first_rows.get(name, start).to_pandas().astype(object),
            column_config=columns,
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            key=self.key(name),
        )
        # An added row leaves NaN among the text, which polars cannot take.
        self.latest_rows[name] = pl.from_pandas(edited.astype("string"))
        return self.latest_rows[name]

    def uploads(self, label: str) -> dict[str, bytes]:
        key = self.key("files")

        def keep() -> None:
            self.files = {upload.name: upload.getvalue() for upload in st.session_state[key]}

        listed = st.file_uploader(
            label,
            type=["csv", "tsv", "txt", "xlsx"],
            accept_multiple_files=True,
            max_upload_size=MAX_UPLOAD_MB,
            key=key,
            on_change=keep,
        )
        if self.files and not listed:
            st.caption(f"Using {escaped(', '.join(self.files))}, until you upload again or clear.")
        return self.files


def open_form(study: str) -> Form:
    form: Form = st.session_state.setdefault(f"_form_{study}", Form(study))
    form.is_reopened = st.session_state.get(LAST_OPENED) != study
    st.session_state[LAST_OPENED] = study
    return form


def typed_number(column: Column, text: str, unit: str | None = None) -> float | None:
    """Read a number as a file's cell would be, in the column's own unit. Empty text is None."""
    from etl.reading.numbers import read_numbers

    if not text:
        return None
    kind = cast(Number, column.kind)
    try:
        number = read_numbers(pl.Series([text]), kind, stated_mark=None, evident_mark=None).item()
    except InputError as error:
        raise UserError(f"{column.label}: {error.cause} {DECIMAL_ADVICE}") from error
    if number is None:
        raise UserError(f"{column.label}: “{text}” is not a number. Leave it empty if unknown.")
    value = round(float(number) * kind.other_units.get(unit or "", 1), 9)
    if not kind.low <= value <= kind.high:
        amount = f"{value:,g} {kind.unit}".strip()
        advice = " Check its unit." if kind.other_units else ""
        raise UserError(
            f"{column.label} cannot be {amount}. It must be between {kind.low:,g} and "
            f"{kind.high:,.0f}.{advice}"
        )
    return value
