"""The champion's calls, laid over a patient's timeline."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.registry.changes import show_changes
from dashboard.registry.panel import Overlay
from dashboard.registry.timeline.axis import windows
from dashboard.registry.timeline.canvas import PLOTLY_CONFIG, Panel, stacked
from dashboard.registry.timeline.course import course_panel
from dashboard.shell.scope import show_notices
from dashboard.studies.course.calls import add_calls, p_value_panel
from dashboard.study_views.prediction import (
    describe_source,
    opinion,
    show_call,
    show_waterfall,
    track_record,
    why_no_prediction,
)
from dashboard.widgets.details import offer_confidence
from dashboard.widgets.filters import chosen_confidence
from dashboard.wording import escaped, leading_findings, percent
from warehouse.dates import When
from warehouse.read.population import Population, Scope
from warehouse.read.registry.events import Visit
from warehouse.read.registry.history import History, PatientSummary
from warehouse.read.results.predictions import ExplainedPrediction, current_predictions, findings_of
from warehouse.read.studies.records import Record, records_of
from warehouse.studies.course.records import RECORDS


class Calls(Overlay):
    def __init__(
        self,
        scope: Scope,
        predict: Callable[[float], list[ExplainedPrediction]],
        records: list[Record],
    ) -> None:
        """`predict` gives the predictions at a confidence. A calculator has no stored `records`."""
        self.scope, self.confidence = scope, chosen_confidence()
        self.records = {record.date: record for record in records}
        self.by_day = {p.date: p for p in predict(self.confidence) if p.date}

    def course_panel(self, history: History) -> Panel:
        if not (predicted := self._at_visits(history)):
            return course_panel(history)
        panel = course_panel(history, "The model's view")
        add_calls(panel, predicted)
        return panel

    def show_estimate(self, visit: Visit) -> None:
        if prediction := self.by_day.get(visit.date.day):
            reasons = leading_findings(findings_of(self.scope, prediction))
            lines = (
                f"**{opinion(RECORDS, prediction)}**",
                f"{RECORDS.probability_of}: **{escaped(percent(prediction.probability))}**",
                *map(escaped, reasons),
            )
            st.markdown("  \n".join(lines))
            if self.records:
                show_notices(self.scope)
        elif record := self.records.get(visit.date):
            st.caption(why_no_prediction(self.scope, record))

    def show_details(self, population: Population, history: History, visit: Visit) -> None:
        prediction = self.by_day.get(visit.date.day)
        if predicted := self._at_visits(history):
            offer_confidence(self.confidence)
            if prediction:
                show_call(self.scope, prediction, self.confidence)
            window = next(iter(windows(history).values()))
            figure = stacked([p_value_panel(predicted, self.confidence)], window)
            st.plotly_chart(figure, theme=None, config=PLOTLY_CONFIG, alt="P-values by visit")
        places = st.columns(2 if prediction else 1, gap="medium")
        if prediction:
            with places[0]:
                st.caption(track_record(self.scope, prediction, self.confidence))
                show_waterfall(prediction, RECORDS, findings_of(self.scope, prediction))
        with places[-1]:
            show_changes(population, history, visit, self.by_day)
        if record := self.records.get(visit.date):
            st.caption(describe_source(self.scope, record.patient_id, record.record_id))

    def _at_visits(self, history: History) -> dict[When, ExplainedPrediction]:
        dates = (visit.date for visit in history.visits)
        return {when: p for when in dates if (p := self.by_day.get(when.day)) and p.call}


def stored_calls(scope: Scope, person: PatientSummary) -> Calls:
    predict = partial(current_predictions, scope, person.patient_id)
    return Calls(scope, predict, records_of(scope, person.patient_id))
