"""The course study's part of a patient's page: summary, timeline and the chosen visit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.registry.changes import show_changes
from dashboard.registry.history import BANDS, INPUT_TABLES, History, Row, read_history
from dashboard.registry.summary import CALLS, show_summary
from dashboard.registry.timeline import SPANS, timeline
from dashboard.shell.data import query
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import DEFAULT_CONFIDENCE_PERCENT, confidence_slider
from dashboard.widgets.prediction import (
    findings,
    patient_predictions,
    show_waterfall,
    source_of,
    track_record,
    training_ranges,
)
from dashboard.widgets.wording import counted, escaped, percent, record_title
from warehouse.status import command
from warehouse.studies.course.records import RECORDS

CHART = "course_timeline"
PLOTLY_CONFIG = {"displayModeBar": False, "doubleClick": "reset", "showTips": False}


def show_panel(scope: Scope, patient_id: str) -> None:
    history = read_history(query, scope.cohort, patient_id)
    record = show_history(scope, history, partial(patient_predictions, scope, patient_id))
    _show_problems(scope, patient_id)
    if record:
        st.caption(source_of(scope, record["record_id"], patient_id))


def show_history(
    scope: Scope,
    history: History,
    predict: Callable[[float], pl.DataFrame],
    *,
    stored: bool = True,
) -> Row | None:
    """Returns the chosen visit. `predict` gives the predictions at a confidence.

    Of a history that is not `stored`, not even a visit's date goes into the URL.
    """
    visits = {record_title(record): record for record in history.records.reverse().to_dicts()}
    if not visits:
        st.info("There is no visit with an EDSS, so there is no timeline to draw.")
        return None
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        summary = st.container()
        confidence = DEFAULT_CONFIDENCE_PERCENT / 100
        if scope.champion():
            with st.container(width=150):
                confidence = confidence_slider()
    predictions = predict(confidence)
    if predictions.height:
        predictions = predictions.filter(pl.col("date").is_in(history.records["date"].implode()))
    with summary:
        show_summary(history, predictions, confidence)

    picker = "record" if stored else "course_visit"
    chart = st.container()
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        bind: Any = "query-params" if stored else None
        title = st.selectbox(
            "Visit", list(visits), key=picker, bind=bind, width=140, label_visibility="collapsed"
        )
        record = visits[title]
        by_record = {row["record_id"]: row for row in predictions.to_dicts()}
        with st.container(gap=None):
            if prediction := by_record.get(record["record_id"]):
                _show_verdict(scope, record, prediction, confidence)
            elif stored:
                st.markdown(_why_no_prediction(scope, record))
        span = _choose_span()
    bands = query(BANDS, cohort=scope.cohort)
    chart.plotly_chart(
        timeline(
            history, bands, predictions, confidence=confidence, chosen=record["date"], span=span
        ),
        theme=None,
        config=PLOTLY_CONFIG,
        key=CHART,
        on_select=partial(_follow_click, picker, list(visits)),
        selection_mode="points",
    )
    st.caption(_how_to_read(history, bands))
    _explain(scope, history, by_record, record)
    return record


def _choose_span() -> str:
    return st.segmented_control(
        "Time span",
        SPANS,
        default=SPANS[0],
        required=True,
        key="course_span",
        label_visibility="collapsed",
    )


def _explain(scope: Scope, history: History, predictions: dict[str, Row], record: Row) -> None:
    prediction = predictions.get(record["record_id"])
    places = st.columns(2 if prediction else 1, gap="medium")
    if prediction:
        with places[0]:
            st.subheader("Why", anchor=False)
            ranges = training_ranges(prediction["run_id"], prediction["fold"])
            show_waterfall(prediction, RECORDS, findings(prediction, RECORDS, ranges))
    with places[-1]:
        show_changes(scope, history, predictions, record)


def _follow_click(picker: str, visits: list[str]) -> None:
    for point in st.session_state[CHART]["selection"]["points"]:
        if (day := str(point.get("x"))[:10]) in visits:
            st.session_state[picker] = day


def _how_to_read(history: History, bands: pl.DataFrame) -> str:
    if history.person["onset_date"] is None:
        about_bands = "Percentile bands need a date of onset."
    elif bands.height < 2:
        about_bands = "The cohort is too small for percentile bands."
    else:
        fewest, most = bands.select(pl.min("patients"), most=pl.max("patients")).row(0)
        about_bands = f"Bands: the cohort, as long after onset (n = {fewest:,} to {most:,})."
    return (
        "Click a visit to explain it; drag to zoom, double-click to reset. Worsening is on the "
        f"roving baseline: PIRA without a relapse, RAW with one. {about_bands}"
    )


def _show_verdict(scope: Scope, record: Row, prediction: Row, confidence: float) -> None:
    call = prediction["set"]
    st.markdown(
        f"**{CALLS.get(call, call)}** at {confidence:.0%} confidence · {RECORDS.probability_of}: "
        f"**{escaped(percent(prediction['probability']))}** · Recorded: "
        f"**{record['label'] or 'unknown'}**"
    )
    st.caption(track_record(scope, prediction["run_id"], call, confidence))


def _why_no_prediction(scope: Scope, record: Row) -> str:
    if not record["scored"]:
        return f"This visit gets no prediction. {record['exclusion']}."
    step = command("score" if scope.champion() else "train", scope.study, scope.cohort)
    return f"This visit has no prediction yet. To make one, run: {escaped(step)}"


def _show_problems(scope: Scope, patient_id: str) -> None:
    problems = query(
        """SELECT problem, action, file, list(DISTINCT line ORDER BY line) AS lines FROM problems
           WHERE cohort = $cohort AND patient_id = $patient AND table_name IN $tables
           GROUP BY ALL ORDER BY ALL""",
        cohort=scope.cohort,
        patient=patient_id,
        tables=list(INPUT_TABLES),
    )
    if problems.height:
        listed = (
            f"- {escaped(problem)}: {action} ({escaped(file)}, line {', '.join(map(str, lines))})"
            for problem, action, file, lines in problems.rows()
        )
        heading = f"**{counted(problems.height, 'problem')} in this patient's data**"
        st.warning("\n".join([heading, *listed]))
