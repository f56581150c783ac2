"""One sample's indices and Reiber diagram and, once a model is trained, its chance of bands."""

from datetime import date
from typing import Any, cast

import polars as pl
import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.shell.scope import mark_simulated
from dashboard.studies.ocb.charts import sample_diagram
from dashboard.studies.ocb.reiber import show_indices, show_reading
from dashboard.widgets.calculating import choose_champion, fitted_champion
from dashboard.widgets.prediction import show_probability, show_waterfall
from warehouse.errors import UserError
from warehouse.read.asking import each
from warehouse.read.results.predictions import Prediction, findings_of
from warehouse.schema.inputs import Choice, Column, Number
from warehouse.studies.ocb.records import RECORDS
from warehouse.tables import csf
from warehouse.tables.common import AGE, SEX

ALSO_IN_ENSEMBLE = ("csf_protein", "csf_glucose", "csf_sodium", "csf_potassium", "crp")
ASKED_FIRST = (*csf.PROTEINS, AGE, *map(csf.TABLE.column, ALSO_IN_ENSEMBLE))


def show_calculator() -> None:
    from models.jobs.calculator import derive_records

    form, result = st.columns([4, 5], gap="medium")
    with form.container(gap="xsmall"):
        entered = {column.name: _ask(column) for column in ASKED_FIRST}
        with st.expander("Values that only the screening models use"):
            entered |= {c.name: _ask(c) for c in csf.MEASUREMENTS if c not in ASKED_FIRST}
            sex = st.selectbox(
                "Sex", cast(Choice, SEX.kind).spellings, None, key="ocb_sex", placeholder="unknown"
            )
    with result:
        if problems := list(filter(None, map(_problem, entered, entered.values()))):
            st.error(" ".join(problems))
            return
        if lacking := [column.label for column in csf.PROTEINS if entered[column.name] is None]:
            st.info(f"To begin, enter: {', '.join(lacking)}.")
            return
        sample = pl.DataFrame(
            [{"patient_id": "entered", "date": date.today(), "sex": sex, **entered}]
        )
        _show_result(derive_records(RECORDS, {"csf": sample}))


def _ask(column: Column) -> float | None:
    """The value in the column's own unit."""
    kind = cast(Number, column.kind)
    label, number, unit = st.columns([4, 6, 4], gap="xsmall", vertical_alignment="center")
    label.markdown(column.label)
    value = number.number_input(
        column.label,
        value=None,
        format="%g",
        placeholder="unknown",
        key=f"ocb_{column.name}",
        label_visibility="collapsed",
    )
    factors = {kind.unit: 1.0} | {name: f for name, f in kind.other_units.items() if f != 1}
    chosen = unit.selectbox(
        f"Unit of {column.label}",
        list(factors),
        key=f"ocb_{column.name}_unit",
        label_visibility="collapsed",
        disabled=len(factors) == 1,
    )
    return None if value is None else round(value * factors[chosen], 9)


def _problem(name: str, value: float | None) -> str | None:
    column = csf.TABLE.column(name)
    kind = cast(Number, column.kind)
    if value is None or kind.low <= value <= kind.high:
        return None
    return (
        f"{column.label} cannot be {value:,g} {kind.unit}: it lies between {kind.low:,g} and "
        f"{kind.high:,.0f}. Check its unit."
    )


def _show_result(records: pl.DataFrame) -> None:
    from models.jobs.calculator import calculate

    record: dict[str, Any] = records.row(0, named=True)
    figures = st.container(horizontal=True, gap="xsmall")
    with figures:
        show_indices(record)
    st.altair_chart(sample_diagram(record), width="stretch")
    show_reading(record)

    # The indices need no model, so they come before this, which stops the page if there is none.
    run = choose_champion(RECORDS.study)
    try:
        [prediction] = each(Prediction, calculate(fitted_champion(run), records), run_id=run.id)
    except UserError as error:
        st.info(str(error))
        return
    with figures:
        show_probability(prediction, RECORDS)
        mark_simulated(run.simulated)
    show_waterfall(prediction, RECORDS, findings_of(run.scope, prediction))
    st.caption(verdict(run, "cv"))
