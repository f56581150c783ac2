"""One patient's history as a user types or uploads it, read by the same code as any load."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl
import streamlit as st

from warehouse.errors import InputError, UserError
from warehouse.read.registry.history import INPUT_TABLES
from warehouse.schema.inputs import Choice, Column, Date, YesNo
from warehouse.tables import input_table

if TYPE_CHECKING:
    from etl.checking.batch import Delivery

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
FILE_ADVICE = "Write the file as its template on the Import page shows, with dates as 2024-03-15."


def typed_rows(way: str, *, example: bool) -> dict[str, pl.DataFrame]:
    """Draws a form of text cells, since date and number cells drop what they cannot read."""
    patients = input_table("patients")
    start = EXAMPLE["patients"][0] if example else (None, None, None)
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        person = {
            name: _ask(patients.column(name), value, f"course_{name}_{way}") or None
            for name, value in zip(PERSON, start, strict=True)
        }
        st.caption(DATE_ADVICE)
    frames = {"patients": pl.DataFrame([person], dict.fromkeys(PERSON, pl.String))}
    left, right = st.columns([1, 3], gap="medium")
    for place, (name, names) in zip((left, right, right), TYPED.items(), strict=True):
        blank = [(None,) * len(names)] * (6 if place is left else 1)
        place.markdown(f"**{name.capitalize()}**")
        frames[name] = place.data_editor(
            pl.DataFrame(
                EXAMPLE[name] if example else blank, dict.fromkeys(names, pl.String), orient="row"
            ),
            column_config={c: _editor_column(input_table(name).column(c)) for c in names},
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            key=f"course_{name}_{way}",
        )
    is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
    return {name: kept for name, rows in frames.items() if (kept := rows.filter(is_filled)).height}


def read_typed(typed: Mapping[str, pl.DataFrame]) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """As `read_files`, in words that speak of no file."""
    files = {
        f"{name}.csv": rows.with_columns(patient_id=pl.lit(TYPED_ID)).write_csv().encode()
        for name, rows in typed.items()
    }
    try:
        delivery = _delivery(files)
    except InputError as error:
        raise UserError(_for_the_form(error)) from error
    return _one_patient(delivery), list(_problems(delivery, with_lines=False))


def uploaded_files() -> dict[str, bytes]:
    uploads = st.file_uploader(
        "One patient's files, named after their tables: visits, and any of patients, relapses, "
        "treatments, mri and assessments. A workbook may have a sheet for each.",
        type=["csv", "tsv", "txt", "xlsx"],
        accept_multiple_files=True,
        max_upload_size=5,
        key="course_files",
    )
    return {upload.name: upload.getvalue() for upload in uploads}


def read_files(files: Mapping[str, bytes]) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """The input tables of one patient, and what was wrong with their rows."""
    try:
        delivery = _delivery(files)
    except InputError as error:
        raise UserError(error.worded(FILE_ADVICE) if error.setting else str(error)) from error
    return _one_patient(delivery), [*delivery.notes, *_problems(delivery, with_lines=True)]


def _delivery(files: Mapping[str, bytes]) -> "Delivery":
    from etl.checking.batch import deliver_sheets
    from etl.reading.sheets import parse_sheets

    return deliver_sheets(
        [sheet for file in sorted(files.items()) for sheet in parse_sheets(*file)]
    )


def _for_the_form(error: InputError) -> str:
    """It names the field as the form does, and advises nothing that the form cannot do."""
    if not error.table:
        return error.cause
    place, advice = error.table.capitalize(), DATE_ADVICE  # A row without its date names no column.
    if error.column:
        column = input_table(error.table).column(error.column)
        place += f", {column.label}"
        advice = DATE_ADVICE if isinstance(column.kind, Date) else ""
    return f"{place}: {error.cause} {advice}".strip()


def _one_patient(delivery: "Delivery") -> dict[str, pl.DataFrame]:
    tables = {
        batch.table.name: batch.rows.drop("part", "line")
        for batch in delivery.batches
        if batch.table.name in INPUT_TABLES
    }
    if "visits" not in tables:
        raise UserError("There are no visits. Add at least one, with its date and EDSS.")
    ids = pl.concat(rows["patient_id"] for rows in tables.values()).unique()
    if len(ids) > 1:
        raise UserError(
            f"These files hold {len(ids):,} patients, and the calculator takes one. To see them "
            "all, load them as a cohort."
        )
    return {"patients": ids.to_frame()} | tables


def _problems(delivery: "Delivery", *, with_lines: bool) -> Iterator[str]:
    for batch in delivery.batches:
        for row in batch.problems.to_dicts():
            value = f" ({row['value']})" if row["column_name"] else ""
            line = f", line {row['line']}" if with_lines else ""
            where = batch.table.name.capitalize() + line
            yield f"{where}: {row['problem']}{value}; {row['action']}."


def _ask(column: Column, value: Any, key: str) -> Any:
    if isinstance(column.kind, Choice):
        options = list(column.kind.spellings)
        index = options.index(value) if value else None
        return st.selectbox(column.label, options, index, key=key, placeholder="unknown", width=160)
    return st.text_input(column.label, value, key=key, placeholder="unknown", width=160)


def _editor_column(column: Column) -> Any:
    """A checkbox could not say "unknown", so yes and no are choices that may stay blank."""
    config, kind = st.column_config, column.kind
    if isinstance(kind, YesNo):
        return config.SelectboxColumn(column.label, options=kind.words, help=column.meaning)
    return config.TextColumn(column.label)
