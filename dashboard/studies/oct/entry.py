"""One person's scans, pasted as grids and read by the same code as any load."""

import re
from collections.abc import Mapping
from datetime import date
from functools import cache

import polars as pl
import streamlit as st

from dashboard.widgets.forms import Form, typed_number
from dashboard.widgets.uploaded import Entered, delivery_of, one_patient
from warehouse.errors import InputError, UserError
from warehouse.tables.common import AGE
from warehouse.tables.oct import CELLS, MEASURED_LAYERS, SIDE, THICKNESS

EYES = ("right", "left")
HOW_TO_PASTE = (
    f"Paste each layer as {SIDE} lines of {SIDE} cells, or as one line of {len(CELLS)}, in the "
    "export's order: start with the bottom row, and read each row from the temporal side. Write a "
    "dash for an empty cell."
)
Grids = Mapping[tuple[str, str], str]
"""The pasted text, by eye and layer."""


@cache
def example() -> dict[str, str]:
    """The form's fields for a simulated person with MS."""
    import numpy as np

    from etl.simulators.oct import draw_scans

    person = {"patient_id": "example", "date": None, "age": 40, "sex": None, "site": None}
    scans = draw_scans(pl.DataFrame([person | {"has_ms": True}]), np.random.default_rng(0))
    fields = {"age": "40"}
    for scan in scans.to_dicts():
        lines = (
            " ".join(str(scan[f"{row}.{column}"] or "-") for column in range(1, SIDE + 1))
            for row in range(1, SIDE + 1)
        )
        fields[f"{scan['eye']}_{scan['layer']}"] = "\n".join(lines)
    return fields


def pasted_grids(form: Form) -> tuple[Grids, list[str]]:
    """Draws the boxes. Returns the grids, and the eyes that have had optic neuritis."""
    grids, inflamed = {}, []
    for eye, place in zip(EYES, st.columns(len(EYES)), strict=True):
        with place.container(gap="xsmall"):
            for layer in MEASURED_LAYERS:
                name = f"{eye}_{layer}"
                label, start = _box(eye, layer), form.preset.get(name, "")
                grids[eye, layer] = st.text_area(label, start, height=90, **form.kept(name)) or ""
            if st.checkbox("Has had optic neuritis", **form.kept(f"{eye}_neuritis")):
                inflamed.append(eye)
    st.caption(HOW_TO_PASTE)
    return {which: text for which, text in grids.items() if text.strip()}, inflamed


def read_pasted(grids: Grids, inflamed: list[str], age: str) -> Entered:
    person = {"patient_id": "entered", "date": date.today(), "age": typed_number(AGE, age)}
    rows = pl.DataFrame(
        person
        | {"eye": eye, "layer": layer, "optic_neuritis": eye in inflamed}
        | dict(zip(CELLS, _cells(text, eye, layer), strict=True))
        for (eye, layer), text in grids.items()
    )
    try:
        delivery = delivery_of({"oct.csv": rows.write_csv().encode()})
    except InputError as error:
        raise UserError(
            f"These grids cannot be read. Each cell is a thickness from {THICKNESS.low:g} to "
            f"{THICKNESS.high:g} µm, and at least half of a grid must be filled."
        ) from error
    [batch], lines = delivery.batches, dict(enumerate(grids, start=2))
    problems = [
        f"{_box(*lines[found['line']])}"
        + (f", {batch.table.column(name).label.lower()}" if (name := found["column_name"]) else "")
        + f": {found['problem']}, so it is left out."
        for found in batch.problems.to_dicts()
    ]
    return one_patient(delivery, ["oct"]), problems


def _box(eye: str, layer: str) -> str:
    return f"{eye.capitalize()} eye, {layer}"


def _cells(text: str, eye: str, layer: str) -> list[str]:
    """Split a pasted grid into its cells.

    A comma is a decimal mark, not a separator. Only tabs and semicolons can enclose an empty cell.
    """
    lines = [
        re.split("[\t;]", line) if re.search("[\t;]", line) else line.split()
        for line in text.strip("\r\n").splitlines()
    ]
    if list(map(len, lines)) not in ([SIDE] * SIDE, [len(CELLS)]):
        counts = ", ".join(str(len(line)) for line in lines[: SIDE + 1])
        raise UserError(
            f"{_box(eye, layer)} needs {SIDE} lines of {SIDE} cells, or one of {len(CELLS)}, with "
            f"spaces or tabs between them. The lines that you pasted have {counts} cells."
        )
    return [cell for line in lines for cell in line]
