"""One patient's history as a user types it, read by the same code as any load."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl
import streamlit as st

from dashboard.widgets.forms import UNKNOWN, Form
from dashboard.widgets.uploaded import Entered, delivery_of, one_patient
from warehouse.errors import InputError, Setting, UserError
from warehouse.schema.inputs import Choice, Column, Date, Number, YesNo
from warehouse.store.checks import IMPOSSIBLE_VALUE, UNREADABLE_ROW
from warehouse.tables import input_table

if TYPE_CHECKING:
    from etl.checking.batch import Batch

TYPED_ID = "entered"
TYPED = {
    "visits": ("date", "edss"),
    "relapses": ("date", "optic_neuritis", "sensory", "multifocal", "steroids", "full_remission"),
    "treatments": ("drug", "start_date", "end_date"),
}
PERSON = ("sex", "birth_date", "onset_date")
EXAMPLE: dict[str, list[tuple[str, ...]]] = {
    "patients": [("female", "1972-04-02", "2003-06")],
    "visits": [
        (f"{2008 + 2 * n}-03-12", f"{edss:.1f}") for n, edss in enumerate((1.5, 2, 2, 3, 4, 5.5, 6))
    ],
    "relapses": [
        ("2003-06-10", "yes", "no", "no", "yes", "yes"),
        ("2009-09-01", "no", "yes", "no", "no", "no"),
    ],
    "treatments": [("interferon beta", "2004-02", "2015-05")],
}
DATE_ADVICE = "Write dates as 2024-03-15, 2024-03 or 2024."
FIRST_LINE = 2
"""The line number of a file's first row, under its header."""


def typed_rows(form: Form, way: str, *, example: bool) -> dict[str, pl.DataFrame]:
    """Draws a form of text cells. Returns the rows that hold something, with their `row` number."""
    patients = input_table("patients")
    start = EXAMPLE["patients"][0] if example else (None, None, None)
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        person = {
            name: _ask(patients.column(name), value, form.kept(f"{name}_{way}")) or None
            for name, value in zip(PERSON, start, strict=True)
        }
        st.caption(DATE_ADVICE)
    frames = {"patients": pl.DataFrame([person], dict.fromkeys(PERSON, pl.String))}
    left, right = st.columns([1, 3], gap="medium")
    for place, (name, names) in zip((left, right, right), TYPED.items(), strict=True):
        blank = [(None,) * len(names)] * (6 if place is left else 1)
        first = pl.DataFrame(
            EXAMPLE[name] if example else blank, dict.fromkeys(names, pl.String), orient="row"
        )
        columns = {column: _editor_column(input_table(name).column(column)) for column in names}
        with place:
            st.markdown(f"**{name.capitalize()}**")
            frames[name] = form.table(f"{name}_{way}", first, columns)
    return {name: filled for name, rows in frames.items() if (filled := _filled(rows)).height}


def _filled(rows: pl.DataFrame) -> pl.DataFrame:
    cells = rows.select(pl.all().str.replace_all(r"\s+", " ").str.strip_chars().replace("", None))
    is_filled = pl.any_horizontal(pl.exclude("row").is_not_null())
    return cells.with_row_index("row", offset=1).filter(is_filled)


def read_typed(typed: Mapping[str, pl.DataFrame]) -> Entered:
    """A row that is still being typed waits, and does not take the others' answer away."""
    complete, problems = {}, []
    for name, rows in typed.items():
        for column in input_table(name).columns:
            if column.required and column.name in rows.columns:
                problems += [
                    f"{_place(name, row, column)} is empty, so the row does not count yet."
                    for row in rows.filter(pl.col(column.name).is_null())["row"]
                ]
                rows = rows.drop_nulls(column.name)
        if rows.height:
            complete[name] = rows
    if "visits" not in complete:
        raise UserError(f"Give the visit its date. {DATE_ADVICE}")
    files = {
        f"{name}.csv": rows.select(pl.exclude("row"), patient_id=pl.lit(TYPED_ID)).write_csv()
        for name, rows in complete.items()
    }
    try:
        delivery = delivery_of({name: text.encode() for name, text in files.items()})
    except InputError as error:
        raise UserError(_error_in_the_form(error)) from error
    for batch in delivery.batches:
        problems += _problems_in_the_form(batch, complete[batch.table.name]["row"])
    return one_patient(delivery, complete), problems


def _place(table: str, row: int | None, column: Column | None) -> str:
    """Name a cell as the form does."""
    label = column.label if column else ""
    if table == "patients":
        return label or "The patient"
    return ", ".join(filter(None, (table.capitalize(), f"row {row}" if row else "", label)))


def _advice(column: Column | None) -> str:
    if column and isinstance(column.kind, Number):
        return f"It goes from {column.kind.low:g} to {column.kind.high:g} in half steps."
    return DATE_ADVICE if column is None or isinstance(column.kind, Date) else ""


def _error_in_the_form(error: InputError) -> str:
    if not error.table:
        return error.cause
    column = input_table(error.table).column(error.column) if error.column else None
    if error.setting is Setting.DATE_ORDER:
        cause = "It is not clear which number is the day and which is the month."
    elif column:
        cause = "What is typed here cannot be read."
    else:
        cause = "A date is unreadable, in the future or out of order."
    return f"{_place(error.table, None, column)}: {cause} {_advice(column)}".strip()


def _problems_in_the_form(batch: "Batch", row_numbers: pl.Series) -> Iterator[str]:
    from etl.checking.problems import KEPT, MADE_MISSING, SET_ASIDE

    done = {SET_ASIDE: "The row does not count.", MADE_MISSING: "It counts as unknown.", KEPT: ""}
    for found in batch.problems.to_dicts():
        column = batch.table.column(found["column_name"]) if found["column_name"] else None
        if found["check_name"] == UNREADABLE_ROW:
            said = f"A date is unreadable or in the future. {DATE_ADVICE}"
        elif found["check_name"] == IMPOSSIBLE_VALUE:
            is_date = column is not None and isinstance(column.kind, Date)
            fault = "unreadable, in the future or too long ago" if is_date else "not possible"
            said = f"“{found['value']}” is {fault}. {_advice(column)}"
        else:
            said = f"{found['problem']}."
        place = _place(batch.table.name, row_numbers[found["line"] - FIRST_LINE], column)
        yield f"{place}: {said} {done.get(found['action'], '')}".strip()


def _ask(column: Column, value: Any, kept: Mapping[str, Any]) -> Any:
    if isinstance(column.kind, Choice):
        options = list(column.kind.spellings)
        index = options.index(value) if value else None
        return st.selectbox(column.label, options, index, placeholder=UNKNOWN, width=160, **kept)
    return st.text_input(column.label, value or "", placeholder=UNKNOWN, width=160, **kept)


def _editor_column(column: Column) -> Any:
    """A checkbox could not say "unknown", so yes and no are choices that may stay blank."""
    config, kind = st.column_config, column.kind
    if isinstance(kind, YesNo):
        return config.SelectboxColumn(column.label, options=kind.words, help=column.meaning)
    return config.TextColumn(column.label)
