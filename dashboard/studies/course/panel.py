"""The champion's calls, laid over a patient's timeline."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from dashboard.charts.palette import COURSE_COLOURS, INK
from dashboard.registry.changes import show_changes
from dashboard.registry.events import day
from dashboard.registry.panel import Overlay, show_history, show_problems
from dashboard.registry.summary import Fact
from dashboard.registry.timeline.canvas import Panel
from dashboard.registry.timeline.course import course_panel
from dashboard.studies.course.calls import CALLS, add_calls, p_value_panel
from dashboard.widgets.filters import DEFAULT_CONFIDENCE_PERCENT, confidence_slider
from dashboard.widgets.prediction import (
    describe_source,
    show_waterfall,
    track_record,
    why_no_prediction,
)
from dashboard.widgets.wording import escaped, percent
from warehouse.read.population import Population, Scope
from warehouse.read.registry.history import History, Person, history_of
from warehouse.read.results.predictions import Prediction, current_predictions, findings_of
from warehouse.read.results.status import champion_of
from warehouse.read.studies.records import Record, records_of
from warehouse.studies.course.records import RECORDS


class Calls(Overlay):
    def __init__(
        self, scope: Scope, predict: Callable[[float], list[Prediction]], records: list[Record]
    ) -> None:
        """`predict` gives the predictions at a confidence. A calculator has no stored `records`."""
        self.scope, self.predict = scope, predict
        self.records = {record.date: record for record in records}
        self.confidence = DEFAULT_CONFIDENCE_PERCENT / 100
        self.by_date: dict[date, Prediction] = {}

    def show_controls(self) -> None:
        if champion_of(self.scope):
            with st.container(width=150):
                self.confidence = confidence_slider()
        self.by_date = {p.date: p for p in self.predict(self.confidence) if p.date}

    def facts(self) -> list[Fact]:
        last_visit = max(filter(None, [*self.records, *self.by_date]), default=None)
        if last_visit is None or last_visit not in self.by_date:
            return []
        latest = self.by_date[last_visit]
        return [
            Fact(
                f"Call at {self.confidence:.0%}",
                CALLS.get(latest.call, latest.call),
                f"{day(last_visit)} · SPMS {percent(latest.probability)}",
                INK if latest.call in CALLS else COURSE_COLOURS[latest.call],
            )
        ]

    def course_panels(self, history: History) -> list[Panel]:
        drawn = [self.by_date[when] for when in history.scored["date"] if when in self.by_date]
        if not drawn:
            return super().course_panels(history)
        courses = course_panel(history, "Predicted set")
        add_calls(courses, drawn)
        return [courses, p_value_panel(drawn, self.confidence)]

    def show_verdict(self, visit: date) -> None:
        record = self.records.get(visit)
        if prediction := self.by_date.get(visit):
            st.markdown(
                f"**{CALLS.get(prediction.call, prediction.call)}** at {self.confidence:.0%} "
                f"confidence · {RECORDS.probability_of}: "
                f"**{escaped(percent(prediction.probability))}** · Recorded: "
                f"**{(record or prediction).label or 'unknown'}**"
            )
            st.caption(track_record(self.scope, prediction, self.confidence))
        elif record:
            st.markdown(why_no_prediction(self.scope, record))

    def explain(self, population: Population, history: History, visit: date) -> None:
        prediction = self.by_date.get(visit)
        places = st.columns(2 if prediction else 1, gap="medium")
        if prediction:
            with places[0]:
                st.subheader("Why", anchor=False)
                show_waterfall(prediction, RECORDS, findings_of(self.scope, prediction))
        with places[-1]:
            show_changes(population, history, visit, self.by_date)


def show_panel(scope: Scope, person: Person) -> None:
    patient_id = person.patient_id
    predict = partial(current_predictions, scope, patient_id)
    calls = Calls(scope, predict, records_of(scope, patient_id))
    visit = show_history(scope, history_of(scope, person), calls)
    show_problems(scope, patient_id)
    if visit:
        st.caption(describe_source(scope, patient_id, calls.records[visit].record_id))
