"""The two-year risk of someone who is not in the warehouse."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import polars as pl
import streamlit as st

from dashboard.studies.prognosis.patient import show_risk
from dashboard.studies.prognosis.similar import show_similar
from dashboard.study_views.prediction import show_waterfall
from dashboard.widgets.calculating import choose_champion, fitted_champion
from dashboard.widgets.details import details
from dashboard.widgets.forms import UNKNOWN, Form, open_form, typed_number
from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.read.asking import each
from warehouse.read.results.predictions import ExplainedPrediction, findings_of
from warehouse.read.results.runs import Run
from warehouse.read.studies.prognosis import similar_patients
from warehouse.schema.inputs import Column, Number
from warehouse.studies.prognosis.records import RECORDS
from warehouse.tables.common import AGE

EDSS_SCORES = (0.0, *(half / 2 for half in range(2, 20)))
EDSS_BY_DAYS_AGO = {0: "EDSS today", 365: "EDSS a year ago", 730: "EDSS 2 years ago"}
COURSES = ("CIS", "RRMS", "SPMS", "PPMS")
CHOICES = {
    "female": "Sex",
    "worsened_before": "Earlier worsening",
    "treatment_tier": "Treatment",
    "mri_activity": "Active MRI in 2 years",
}
NUMBERS = (
    AGE,
    Column("disease_duration", "Years since onset", Number("years", 0, 90), ""),
    Column("relapses_in_2_years", "Relapses in 2 years", Number("", 0, 24), ""),
    Column("years_since_relapse", "Years since relapse", Number("years", 0, 90), ""),
)
FIELD_WIDTH = 140


def show_calculator() -> None:
    form = open_form(RECORDS.study)
    run = choose_champion(RECORDS.study)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scores = {
            days: _choose(form, f"edss_{days}", label, EDSS_SCORES, "{:.1f}".format)
            for days, label in EDSS_BY_DAYS_AGO.items()
        }
        course = _choose(form, "course", "Course", COURSES)
        typed = {c.name: form.text(c.name, c.label, width=FIELD_WIDTH) for c in NUMBERS}
        chosen = {
            name: _choose(form, name, label, range(len(levels)), levels.__getitem__)
            for name, label in CHOICES.items()
            for levels in [RECORDS.feature(name).levels]
        }
        form.offer_clearing()
    try:
        numbers = {column.name: typed_number(column, typed[column.name]) for column in NUMBERS}
        _require_consistent(numbers)
    except UserError as error:
        st.error(escaped(error))
        return
    if scores[0] is None or course is None or None in (numbers["age"], numbers["disease_duration"]):
        st.info(
            "To begin, enter today's EDSS, the course, the age and the years since onset. Use no "
            "EDSS that was scored within 30 days of a relapse."
        )
        return
    stated = {name: value for name, value in (numbers | chosen).items() if value is not None}
    _show_result(run, _record(scores, course, stated))


def _choose(form: Form, name: str, label: str, options: Any, title: Any = str) -> Any:
    return st.selectbox(
        label, options, None, title, placeholder=UNKNOWN, width=FIELD_WIDTH, **form.kept(name)
    )


def _require_consistent(numbers: Mapping[str, float | None]) -> None:
    age, duration, relapses, since = (numbers[column.name] for column in NUMBERS)
    if age is not None and duration is not None and duration > age:
        raise UserError("The years since onset cannot be more than the age.")
    if since is not None and duration is not None and since > duration:
        raise UserError("The last relapse cannot be before onset.")
    if since is not None and relapses is not None and (since < 2) != (relapses > 0):
        raise UserError("The relapses in two years do not fit the years since the last relapse.")


def _record(
    scores: Mapping[int, float | None], course: str, stated: Mapping[str, float]
) -> pl.DataFrame:
    """Today's record. Its EDSS history is derived as a load would, and the rest is as stated."""
    from models.jobs.calculator import derive_records

    visits = pl.DataFrame(
        {"patient_id": "entered", "date": date.today() - timedelta(days), "edss": edss}
        for days, edss in scores.items()
        if edss is not None
    ).with_columns(date_precision=pl.lit("day"), course=pl.lit(course))
    today = derive_records(RECORDS, {"visits": visits}).filter("is_latest")
    # With no row of relapses or treatments, a load might take the patient to have had none.
    blank = dict.fromkeys(("relapses_in_2_years", "treatment_tier"))
    values = blank | dict(stated)
    return today.with_columns(pl.lit(v, pl.Float64).alias(name) for name, v in values.items())


def _show_result(run: Run, record: pl.DataFrame) -> None:
    from models.jobs.calculator import calculate

    values = record.row(0, named=True)
    calculated = calculate(fitted_champion(run), record, essential=("edss",))
    [prediction] = each(ExplainedPrediction, calculated, run_id=run.id)
    findings = findings_of(run.scope, prediction)
    risk, others = st.columns(2, gap="large")
    with risk:
        show_risk(prediction, findings)
        st.caption(RECORDS.caveat)
    with others:
        show_similar(run.scope, similar_patients(run.scope, values), values["edss"])
    details(lambda: show_waterfall(prediction, RECORDS, findings))
