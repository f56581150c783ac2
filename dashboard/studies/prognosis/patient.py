"""The "Prognosis" part of a patient's page."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.shell.scope import show_notices
from dashboard.studies.prognosis.similar import band_in_words, show_similar, similar_in_words
from dashboard.study_views.patient_panel import NO_LONGER_NEEDED, age_warning
from dashboard.study_views.prediction import (
    describe_source,
    opinion,
    show_probability,
    show_waterfall,
    why_no_prediction,
)
from dashboard.study_views.views import Examination
from dashboard.widgets.details import choose, details
from dashboard.widgets.filters import chosen_confidence
from dashboard.widgets.layout import table
from dashboard.wording import bullets, leading_findings, record_title
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary, find_person
from warehouse.read.results.predictions import ExplainedPrediction, current_predictions, findings_of
from warehouse.read.studies.prognosis import SimilarPatients, similar_patients
from warehouse.read.studies.records import Record, records_of
from warehouse.studies.prognosis.records import RECORDS

WHAT_WORSENING_IS = (
    "Worsening is a rise in EDSS that is still there six months later: 1.5 points from 0, 1 point "
    "from 5.0 or less, and half a point above that."
)
NOT_THE_LATEST = (
    "The latest EDSS has no forecast, because it is 10 or was scored within 30 days of a relapse."
)
LOW_SCORE = "This EDSS is below the recent average, so a rise may only be a return to it."
HIGH_SCORE = (
    "This EDSS is above the recent average. It may fall back, and only a further rise would count."
)
NOTABLE_GAP = 0.25
"""In EDSS points: how far a change of half a point moves the mean of two scores."""
UNDATED_SPMS = "The patient's SPMS has no date, so the forecast does not allow for it."


def show_prognosis(scope: Scope, person: PatientSummary) -> None:
    patient_id = person.patient_id
    visits = {record_title(patient_id, r.record_id): r for r in records_of(scope, patient_id)}
    risk, others = st.columns(2, gap="large")
    with risk:
        with st.container(horizontal=True, vertical_alignment="center"):
            visit = visits[choose("Visit", "record", {key: v.title for key, v in visits.items()})]
            st.markdown(f"**EDSS {visit.values['edss']:.1f}**")
        predictions = current_predictions(scope, patient_id, chosen_confidence())
        prediction = next((p for p in predictions if p.record_id == visit.record_id), None)
        if known := _known_answer(person, visit):
            st.markdown(f"{known} {NO_LONGER_NEEDED}" if prediction else known)
        if prediction:
            show_risk(prediction, findings_of(scope, prediction))
            for caution in filter(None, _cautions(scope, person, visit, is_known=bool(known))):
                st.markdown(f":orange[:material/info:] {caution}")
            show_notices(scope)
        else:
            st.caption(why_no_prediction(scope, visit))
    with others:
        show_similar(scope, _similar_to(scope, visit), visit.values["edss"])
    details(partial(_show_details, scope, visit, prediction))


def show_risk(prediction: ExplainedPrediction, findings: pl.DataFrame) -> None:
    """The risk as a figure and as a sentence, with its reasons."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show_probability(prediction, RECORDS, RECORDS.horizon, width=170)
        st.markdown(f"**{opinion(RECORDS, prediction)}**", width="stretch")
    st.markdown(bullets([*leading_findings(findings), *_unusual_score(prediction.values)]))
    st.caption(WHAT_WORSENING_IS)


def _unusual_score(values: Mapping[str, Any]) -> list[str]:
    """Explain why a fall in EDSS raises the risk and a rise lowers it, which looks like a fault."""
    usual = values.get("edss_recent_mean")
    if usual is None or abs(values["edss"] - usual) < NOTABLE_GAP:
        return []
    return [LOW_SCORE if values["edss"] < usual else HIGH_SCORE]


def _cautions(scope: Scope, person: PatientSummary, visit: Record, *, is_known: bool) -> list[str]:
    if is_known or not visit.is_latest:
        return []
    return [age_warning(scope, person, visit), *_not_allowed_for(person, visit)]


def _not_allowed_for(person: PatientSummary, visit: Record) -> list[str]:
    """What is known of the patient today, but not to the forecast from their latest record."""
    said = []
    if person.edss_date and visit.date and person.edss_date > visit.date.day:
        said.append(NOT_THE_LATEST)
    if person.course == "SPMS" and not (person.spms_from or visit.values["known_spms"]):
        said.append(UNDATED_SPMS)
    return said


def _show_details(scope: Scope, visit: Record, prediction: ExplainedPrediction | None) -> None:
    chart, inputs = st.columns([3, 2], gap="medium") if prediction else (None, st.container())
    if chart and prediction:
        with chart:
            show_waterfall(prediction, RECORDS, findings_of(scope, prediction))
    values = [{"Finding": f.label, "Value": f.show(visit.values[f.name])} for f in RECORDS.features]
    with inputs:
        table(pl.DataFrame(values), "prognosis_findings", scope, height=300)
    st.caption(describe_source(scope, visit.patient_id, visit.record_id))


def _similar_to(scope: Scope, visit: Record) -> SimilarPatients | None:
    return similar_patients(scope, visit.values, other_than=visit.patient_id)


def _known_answer(person: PatientSummary, visit: Record) -> str | None:
    if visit.values["worsened_on"]:
        return "The patient did worsen within two years of this visit."
    if visit.label:
        return "The patient had no confirmed worsening within two years of this visit."
    if person.has_left:
        return "The patient has since left follow-up."
    return None


def _describe(visits: Sequence[Record]) -> str:
    return " ".join(_unusual_score(visits[0].values))


def _compare(scope: Scope, visit: Record) -> str:
    person = find_person(scope, visit.patient_id)
    unknown = _not_allowed_for(person, visit) if person and visit.is_latest else []
    similar = _similar_to(scope, visit)
    return " ".join(filter(None, (similar_in_words(similar), band_in_words(similar), *unknown)))


EXAMINATION = Examination("Prognosis", _describe, _known_answer, judge=_compare)
