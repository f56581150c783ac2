"""One sample's indices and Reiber diagram and, once a model is trained, its chance of bands."""

from collections.abc import Mapping
from datetime import date
from typing import Any, cast

import polars as pl
import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.shell.scope import mark_simulated
from dashboard.studies.ocb.charts import sample_diagram
from dashboard.studies.ocb.reiber import show_indices, show_reading
from dashboard.study_views.prediction import show_probability, show_waterfall
from dashboard.widgets.calculating import choose_champion, fitted_champion, show_questions
from dashboard.widgets.details import details
from dashboard.widgets.forms import UNKNOWN, Form, open_form, typed_number
from dashboard.wording import bullets, escaped
from warehouse.errors import UserError
from warehouse.read.asking import each
from warehouse.read.population import Population
from warehouse.read.quality.checks import failed_checks
from warehouse.read.results.predictions import ExplainedPrediction, findings_of
from warehouse.read.snapshot import reading
from warehouse.schema.inputs import Choice, Column, Number
from warehouse.store.scratch import SCRATCH_COHORT, scratch
from warehouse.studies.ocb.records import RECORDS, THOUSANDTHS
from warehouse.tables import csf
from warehouse.tables.common import AGE, SEX

ALSO_IN_ENSEMBLE = ("csf_protein", "csf_glucose", "csf_sodium", "csf_potassium", "crp")
ASKED_FIRST = (*csf.PROTEINS, AGE, *map(csf.TABLE.column, ALSO_IN_ENSEMBLE))
# Our rules. A protein in mg/dL that is entered as mg/L, or the reverse, moves each figure tenfold.
LOWEST_USUAL_ALBUMIN_QUOTIENT = 1.5
"""The quotient is in thousandths."""
USUAL_IGG_INDEX = (0.25, 4.0)


def show_calculator() -> None:
    form = open_form(RECORDS.study)
    left, result = st.columns([4, 5], gap="medium")
    with left.container(gap="xsmall"):
        typed = {column.name: _ask(form, column) for column in ASKED_FIRST}
        with st.expander("More values, which only some models use"):
            typed |= {c.name: _ask(form, c) for c in csf.MEASUREMENTS if c not in ASKED_FIRST}
            sexes = cast(Choice, SEX.kind).spellings
            sex = st.selectbox("Sex", sexes, None, placeholder=UNKNOWN, **form.kept("sex"))
        form.offer_clearing()
    with result:
        try:
            entered = {n: typed_number(csf.TABLE.column(n), *cell) for n, cell in typed.items()}
        except UserError as error:
            st.error(escaped(error))
            return
        if lacking := [column.label for column in csf.PROTEINS if entered[column.name] is None]:
            st.info(f"To begin, enter: {', '.join(lacking)}.")
            return
        records, suspect = _derive(entered | {"sex": sex})
        if suspect:
            st.error(f"These values cannot all be right. Check their units.\n{bullets(suspect)}")
            return
        show_questions(_questions_about_units(records.row(0, named=True)))
        _show_result(records)


def _ask(form: Form, column: Column) -> tuple[str, str]:
    """Draw a measurement's field and unit picker. Return the text typed and the unit."""
    kind = cast(Number, column.kind)
    label, number, unit = st.columns([4, 6, 4], gap="xsmall", vertical_alignment="center")
    label.markdown(column.label)
    with number:
        typed = form.text(column.name, column.label, label_visibility="collapsed")
    units = [kind.unit, *(name for name, factor in kind.other_units.items() if factor != 1)]
    return typed, unit.selectbox(
        f"Unit of {column.label}",
        units,
        label_visibility="collapsed",
        disabled=len(units) == 1,
        **form.kept(f"{column.name}_unit"),
    )


def _derive(values: Mapping[str, float | str | None]) -> tuple[pl.DataFrame, list[str]]:
    """The sample's record, and what a load's checks would find suspect in it."""
    from models.core.sample import read_records

    key = {"patient_id": "entered", "date": date.today(), "date_precision": "day"}
    with scratch({"csf": pl.DataFrame([{**key, **values}])}, RECORDS.table) as db, reading(db):
        suspect = failed_checks(Population(SCRATCH_COHORT), "csf")
        return read_records(db, RECORDS, SCRATCH_COHORT), suspect


def _questions_about_units(record: Mapping[str, Any]) -> list[str]:
    quotient, index = record["albumin_quotient"], record["igg_index"]
    if quotient < LOWEST_USUAL_ALBUMIN_QUOTIENT:
        return [
            f"The albumin quotient is {quotient:.2g} {THOUSANDTHS}, which is lower than in almost "
            "anyone. Is CSF albumin in the right unit? 1 mg/dL is 10 mg/L."
        ]
    if not USUAL_IGG_INDEX[0] <= index <= USUAL_IGG_INDEX[1]:
        return [
            f"An IgG index of {index:.2f} is very unusual. Are albumin and IgG in the right units? "
            "1 mg/dL is 10 mg/L, and 1 g/dL is 10 g/L."
        ]
    return []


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
        [prediction] = each(
            ExplainedPrediction, calculate(fitted_champion(run), records), run_id=run.id
        )
    except UserError as error:
        st.info(str(error))
        return
    with figures:
        show_probability(prediction, RECORDS)
        mark_simulated(run.simulated)
    show_waterfall(prediction, RECORDS, findings_of(run.scope, prediction))
    details(lambda: st.markdown(verdict(run)))
