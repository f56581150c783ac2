"""One prediction in full: the answer, its reasons, and what it had to assume."""

import polars as pl
import streamlit as st

from dashboard.charts.explanation import waterfall
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped, percent, sentence
from warehouse.read.population import Scope
from warehouse.read.results.confidence import held_out_calls, too_scarce_to_exclude
from warehouse.read.results.predictions import Prediction, findings_of, source_of
from warehouse.read.results.runs import find_run
from warehouse.read.results.status import champion_of
from warehouse.read.studies.records import Record
from warehouse.schema.records import RecordSet
from warehouse.wording import command


def show_prediction(scope: Scope, prediction: Prediction, confidence: float) -> None:
    with st.container(horizontal=True):
        show_probability(prediction, scope.records)
        st.metric(f"Call at {confidence:.0%} confidence", sentence(prediction.call), border=True)
        st.metric("Recorded", sentence(prediction.label or "not yet known"), border=True)
    st.caption(track_record(scope, prediction, confidence))
    found = findings_of(scope, prediction)
    chart, inputs = st.columns([3, 2], gap="medium")
    with chart:
        show_waterfall(prediction, scope.records, found)
    with inputs:
        listed = found.select(Finding="label", Value="shown")
        table(listed, f"{scope.study}_findings", scope, height=300)


def show_probability(prediction: Prediction, records: RecordSet) -> None:
    """Metrics for a horizontal container: any steps on the way, then the probability."""
    probability = prediction.probability
    for name, value in prediction.earlier_stages.items():
        st.metric(name, percent(value), border=True)
        st.metric(
            "Change from the findings", f"{100 * (probability - value):+.0f} points", border=True
        )
    st.metric(probability_title(prediction, records), percent(probability), border=True)


def probability_title(prediction: Prediction, records: RecordSet) -> str:
    if len(records.classes) == 2:
        return records.probability_of
    return f"{records.probability_of}: {prediction.predicted}"


def show_waterfall(prediction: Prediction, records: RecordSet, found: pl.DataFrame) -> None:
    title = probability_title(prediction, records)
    st.altair_chart(
        waterfall(found, prediction.base_value, prediction.scale, title), width="stretch"
    )
    st.caption("From the top, each finding moves the estimate: to the right if it raises it.")
    if missing := found.filter("missing")["label"].to_list():
        st.caption(f"**Unknown:** {', '.join(missing)}.")
    if outside := found.filter("outside")["finding"].to_list():
        st.warning(f"Outside anything that the model was trained on: {'; '.join(outside)}.")


def track_record(scope: Scope, prediction: Prediction, confidence: float) -> str:
    """How often held-out records with the same call were recorded as it says."""
    noun, classes, call = scope.records.record, scope.records.classes, prediction.call
    counts = held_out_calls(find_run(scope, prediction.run_id), call, confidence)
    called = int(counts["called"].sum())
    if call in classes:
        matched = counts.filter(label=call)["called"].sum()
        text = (
            f"Of {counted(called, f'held-out {noun}')} with this call, "
            f"{percent(float(matched) / called)} were recorded as {call}."
            if called
            else ""
        )
    elif call in ("neither", "no class"):
        text = f"This {noun} is unlike those of any class at this confidence."
    else:
        excluded = [name for name in classes if call != "both" and name not in call.split(" or ")]
        outcome = f"rules out only “{excluded[0]}”" if excluded else "cannot choose"
        text = (
            f"At this confidence the model {outcome}, as for {counted(called, f'held-out {noun}')}."
        )
    return f"{text} {too_few_to_exclude(counts, confidence)}".strip()


def too_few_to_exclude(counts: pl.DataFrame, confidence: float) -> str:
    if scarce := too_scarce_to_exclude(counts, confidence):
        return (
            f"There are too few {' and '.join(scarce)} records ever to rule that class out at "
            f"{confidence:.0%}."
        )
    return ""


def describe_source(scope: Scope, patient_id: str, record_id: str) -> str:
    """The file and line that a record came from, as Markdown."""
    source = source_of(scope, patient_id, record_id)
    if source is None:
        return "This record is no longer in the cohort."
    sheet = f", sheet {escaped(source.sheet)}" if source.sheet else ""
    return (
        f"Source: {escaped(source.file)}{sheet}, line {source.line}, loaded "
        f"{source.loaded_at:%d %b %Y}."
    )


def why_no_prediction(scope: Scope, record: Record) -> str:
    noun = scope.records.record
    if not record.scored:
        return f"This {noun} gets no prediction. {record.exclusion}."
    step = command("score" if champion_of(scope) else "train", scope.study, scope.cohort)
    return f"This {noun} has no prediction yet. To make one, run: {escaped(step)}"
