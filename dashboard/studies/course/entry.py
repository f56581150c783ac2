"""One patient's history as a user types or uploads it, read by the same code as any load."""

import tempfile
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import streamlit as st

from dashboard.studies.course.history import INPUT_TABLES
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.schema import Choice, Column, Date, Number, YesNo
from warehouse.tables import input_table

if TYPE_CHECKING:
    from etl.batch import Delivery

TYPED_ID = "entered"
TYPED = {
    "visits": ("date", "edss"),
    "relapses": ("date", "optic_neuritis", "sensory", "multifocal", "steroids", "full_remission"),
    "treatments": ("drug", "start_date", "end_date"),
}
EXAMPLE: dict[str, list[tuple[Any, ...]]] = {
    "patients": [("female", date(1972, 4, 2), date(2003, 6, 10))],
    "visits": [
        (date(2008 + 2 * n, 3, 12), edss) for n, edss in enumerate((1.5, 2, 2, 3, 4, 5.5, 6))
    ],
    "relapses": [
        (date(2003, 6, 10), "yes", "no", "no", "yes", "yes"),
        (date(2009, 9, 1), "no", "yes", "no", "no", "no"),
    ],
    "treatments": [("interferon beta", date(2004, 2, 1), date(2015, 5, 1))],
}


def typed_files(*, example: bool) -> dict[str, bytes]:
    """Draws the form. Its keys change with `example`, so that either starts afresh."""
    patients = input_table("patients")
    start = EXAMPLE["patients"][0] if example else (None, None, None)
    with st.container(horizontal=True, gap="medium"):
        person = {
            name: _ask(patients.column(name), value, f"course_{name}_{example}")
            for name, value in zip(("sex", "birth_date", "onset_date"), start, strict=True)
        }
    frames = {"patients": pl.DataFrame([person])}
    left, right = st.columns([1, 3], gap="medium")
    for place, (name, names) in zip((left, right, right), TYPED.items(), strict=True):
        columns = [input_table(name).column(column) for column in names]
        schema = {column.name: _dtype(column) for column in columns}
        blank = [(None,) * len(columns)] * (6 if place is left else 1)
        place.markdown(f"**{name.capitalize()}**")
        frames[name] = place.data_editor(
            pl.DataFrame(EXAMPLE[name] if example else blank, schema, orient="row"),
            column_config={column.name: _editor_column(column) for column in columns},
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            key=f"course_{name}_{example}",
        )
    filled = {
        name: rows.filter(pl.any_horizontal(pl.all().is_not_null()))
        for name, rows in frames.items()
    }
    return {
        f"{name}.csv": rows.select(pl.lit(TYPED_ID).alias("patient_id"), "*").write_csv().encode()
        for name, rows in filled.items()
        if rows.height
    }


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
    from etl.batch import read_delivery

    with tempfile.TemporaryDirectory(dir=folder("spill")) as private:
        for name, content in files.items():
            (Path(private) / Path(name).name).write_bytes(content)
        delivery = read_delivery(sorted(Path(private).iterdir()))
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
    return {"patients": ids.to_frame()} | tables, list(_problems(delivery))


def _problems(delivery: "Delivery") -> Iterable[str]:
    for batch in delivery.batches:
        for row in batch.problems.to_dicts():
            value = f" ({row['value']})" if row["column_name"] else ""
            where = f"{batch.table.name.capitalize()}, line {row['line']}"
            yield f"{where}: {row['problem']}{value}; {row['action']}."


def _ask(column: Column, value: Any, key: str) -> Any:
    if isinstance(column.kind, Choice):
        options = list(column.kind.spellings)
        index = options.index(value) if value else None
        return st.selectbox(column.label, options, index, key=key, placeholder="unknown", width=160)
    assert isinstance(column.kind, Date)
    earliest = date(column.kind.earliest_year, 1, 1)
    return st.date_input(column.label, value, earliest, date.today(), key=key, width=160)


def _dtype(column: Column) -> Any:
    return {Date: pl.Date, Number: pl.Float64}.get(type(column.kind), pl.String)


def _editor_column(column: Column) -> Any:
    """A checkbox could not say "unknown", so yes and no are choices that may stay blank."""
    config, kind = st.column_config, column.kind
    if isinstance(kind, Date):
        return config.DateColumn(column.label, format="D MMM YYYY")
    if isinstance(kind, Number):
        return config.NumberColumn(column.label, min_value=kind.low, max_value=kind.high, step=0.5)
    if isinstance(kind, YesNo):
        return config.SelectboxColumn(column.label, options=kind.words, help=column.meaning)
    return config.TextColumn(column.label)
