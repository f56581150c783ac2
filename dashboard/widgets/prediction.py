"""One prediction in full: the answer, its reasons, and what it had to assume."""

import polars as pl
import streamlit as st

from dashboard.charts.explanation import waterfall
from dashboard.widgets.layout import table
from dashboard.widgets.wording import call_in_words, counted, escaped, percent, sentence
from warehouse.read.population import Scope
from warehouse.read.results.basis import horizon, rests_on
from warehouse.read.results.confidence import borrowed_calls, held_out_calls, too_scarce_to_exclude
from warehouse.read.results.predictions import Prediction, findings_of, source_of
from warehouse.read.results.runs import Run, find_run
from warehouse.read.results.status import champion_of, why_no_number
from warehouse.read.results.waterfall import waterfall_of
from warehouse.read.studies.records import Record
from warehouse.schema.records import RecordSet
from warehouse.wording import command


def show_prediction(scope: Scope, prediction: Prediction, confidence: float) -> None:
    run = find_run(scope, prediction.run_id)
    with st.container(horizontal=True):
        show_probability(prediction, scope.records, horizon(run))
        call = call_in_words(prediction.call, prediction.classes)
        st.metric(f"Call at {confidence:.0%} confidence", call, border=True)
        st.metric("Recorded", sentence(prediction.label or "not yet known"), border=True)
    # What it rests on is in the page's notices, just above.
    st.caption(_hit_rate(run, prediction.call, confidence))
    found = findings_of(scope, prediction)
    chart, inputs = st.columns([3, 2], gap="medium")
    with chart:
        show_waterfall(prediction, scope.records, found)
    with inputs:
        listed = found.select(Finding="label", Value="shown")
        table(listed, f"{scope.study}_findings", scope, height=300)


def show_probability(prediction: Prediction, records: RecordSet, within: str = "") -> None:
    """Metrics for a horizontal container: any steps on the way, then the probability."""
    probability = prediction.probability
    for name, value in prediction.earlier_stages.items():
        st.metric(name, percent(value), border=True)
        st.metric(
            "Change from the findings", f"{100 * (probability - value):+.0f} points", border=True
        )
    st.metric(
        probability_title(prediction, records),
        percent(probability),
        within or None,
        delta_color="off",
        delta_arrow="off",
        border=True,
    )


def probability_title(prediction: Prediction, records: RecordSet) -> str:
    if len(records.classes) == 2:
        return records.probability_of
    return f"{records.probability_of}: {prediction.predicted}"


def show_waterfall(prediction: Prediction, records: RecordSet, found: pl.DataFrame) -> None:
    title = probability_title(prediction, records)
    st.altair_chart(waterfall(waterfall_of(prediction, found), title), width="stretch")
    st.caption("From the top, each finding moves the estimate: to the right if it raises it.")
    if missing := found.filter("missing")["label"].to_list():
        st.caption(f"**Unknown:** {', '.join(missing)}.")
    if outside := found.filter("outside")["finding"].to_list():
        st.warning(f"Outside anything that the model was trained on: {'; '.join(outside)}.")


def track_record(scope: Scope, prediction: Prediction, confidence: float) -> str:
    """The hit rate and what the prediction rests on, in Markdown."""
    run = find_run(scope, prediction.run_id)
    return f"{_hit_rate(run, prediction.call, confidence)} {escaped(rests_on(run))}".strip()


def _hit_rate(run: Run, call: str, confidence: float) -> str:
    """How often the cohort's records with this call, unseen by the model, were recorded so."""
    noun, classes = run.scope.records.record, run.classes
    calibrating = held_out_calls(run, call, confidence)
    is_own = run.trained_on == run.scope.cohort
    counts = calibrating if is_own else borrowed_calls(run, call, confidence)
    called = int(counts["called"].sum())
    alike = (
        counted(called, f"held-out {noun}") if is_own else f"this cohort's {counted(called, noun)}"
    )
    if call in ("neither", "no class"):
        text = f"This {noun} is unlike those of any class at this confidence."
    elif call not in classes:
        excluded = [name for name in classes if call != "both" and name not in call.split(" or ")]
        outcome = f"rules out only “{excluded[0]}”" if excluded else "cannot choose"
        others = f", as for {alike}" if called else ""
        text = f"At this confidence the model {outcome}{others}."
    elif called:
        matched = float(counts.filter(label=call)["called"].sum())
        text = f"Of {alike} with this call, {percent(matched / called)} were recorded as {call}."
    else:
        text = "How often this call is right in this cohort is not known."
    return f"{text} {too_few_to_exclude(calibrating, confidence)}".strip()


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
    if reason := why_no_number(scope, record.record_id):
        return f"This {noun} gets no prediction. {reason}."
    step = command("score" if champion_of(scope) else "train", scope.study, scope.cohort)
    return f"This {noun} has no prediction yet. To make one, run: {escaped(step)}"
