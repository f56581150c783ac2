"""One prediction in full: the answer, its reasons, and what it had to assume."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.explanation import waterfall
from dashboard.study_views.views import views_of
from dashboard.widgets.layout import table
from dashboard.wording import call_in_words, counted, escaped, percent, sentence
from warehouse.dates import When
from warehouse.read.population import Scope
from warehouse.read.results.basis import horizon, prediction_caveats
from warehouse.read.results.confidence import borrowed_calls, held_out_calls, too_scarce_to_exclude
from warehouse.read.results.predictions import ExplainedPrediction, findings_of, source_of
from warehouse.read.results.runs import Run, find_run
from warehouse.read.results.status import champion_of, why_too_few_inputs
from warehouse.read.results.waterfall import waterfall_of
from warehouse.read.studies.records import Record
from warehouse.schema.records import RecordSet
from warehouse.wording import command


def opinion(records: RecordSet, prediction: ExplainedPrediction) -> str:
    """Say what the model thinks in plain text, with no word of the method."""
    if records.is_forecast:
        return _risk_in_words(records, prediction.probability)
    call, likeliest = prediction.call, prediction.predicted
    if not call:
        return f"The untested model leans towards {likeliest}."
    said = views_of(records.study).opinions.get(call) or _usual_opinion(records, call, likeliest)
    # A conformal set can hold only the less likely class, and would then seem to contradict it.
    is_less_likely = call in prediction.classes and call != likeliest
    return f"{said} This is a borderline case." if is_less_likely else said


def _risk_in_words(records: RecordSet, risk: float) -> str:
    """Give a risk as a number of people, which readers misjudge less often than a percentage."""
    shown = percent(risk).removesuffix("%")
    people = {"<1": "fewer than 1", ">99": "more than 99"}.get(shown, f"about {shown}")
    return (
        f"Of 100 patients like this one, the model expects {people} to have "
        f"{records.classes[1]} {records.horizon}."
    )


def _usual_opinion(records: RecordSet, call: str, likeliest: str) -> str:
    if call in ("neither", "no class"):
        return f"This {records.record} is unlike those that the model learned from."
    possible = records.classes if call == "both" else call.split(" or ")
    if len(possible) == 1:
        return f"The model points to {call}."
    if likeliest not in possible:
        return f"The model cannot decide between {' and '.join(possible)}."
    others = " or ".join(name for name in possible if name != likeliest)
    return f"The model favours {likeliest}, but cannot rule out {others}."


def show_prediction(scope: Scope, prediction: ExplainedPrediction, confidence: float) -> None:
    run = find_run(scope, prediction.run_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.markdown(f"**{opinion(scope.records, prediction)}**")
            # What the prediction rests on is in the page's notices, just above.
            st.caption(_hit_rate(run, prediction.call, confidence))
        show_probability(prediction, scope.records, horizon(run), width=220)
        recorded = sentence(prediction.label or "not yet known")
        st.metric("Recorded", recorded, border=True, width=220)
    found = findings_of(scope, prediction)
    chart, inputs = st.columns([3, 2], gap="medium")
    with chart:
        show_waterfall(prediction, scope.records, found)
    with inputs:
        listed = found.select(Finding="label", Value="shown")
        table(listed, f"{scope.study}_findings", scope, height=300)


def show_probability(
    prediction: ExplainedPrediction, records: RecordSet, within: str = "", width: Any = "stretch"
) -> None:
    st.metric(
        probability_title(prediction, records),
        percent(prediction.probability),
        within or None,
        delta_color="off",
        delta_arrow="off",
        border=True,
        width=width,
    )


def show_earlier_stages(prediction: ExplainedPrediction) -> None:
    """Show a two-stage model's first estimate.

    It belongs under Details, because beside the waterfall it would look like a second starting
    point.
    """
    for name, value in prediction.earlier_stages.items():
        st.markdown(
            f"{name}: **{percent(value)}**. This is the model's first stage, before any symptom or "
            "test is known. The second stage weighs that figure together with the findings."
        )


def show_call(scope: Scope, prediction: ExplainedPrediction, confidence: float) -> None:
    """Give the conformal set and its p-values, for Details."""
    if not prediction.call:
        return
    call = call_in_words(prediction.call, prediction.classes)
    p_values = zip(prediction.classes, prediction.p_values, strict=False)
    listed = "; ".join(f"{name}: {p:.2g}" for name, p in p_values)
    calibrating = held_out_calls(find_run(scope, prediction.run_id), prediction.call, confidence)
    st.markdown(f"Call at {confidence:.0%} confidence: **{call}**")
    st.caption(
        "The call lists each answer that the model cannot rule out, which is each one with a "
        f"p-value over {1 - confidence:.2f} ({listed}). "
        f"{too_few_to_exclude(calibrating, confidence)}"
    )


def probability_title(prediction: ExplainedPrediction, records: RecordSet) -> str:
    if len(records.classes) == 2:
        return records.probability_of
    return f"{records.probability_of}: {prediction.predicted}"


def show_waterfall(
    prediction: ExplainedPrediction, records: RecordSet, found: pl.DataFrame
) -> None:
    title = probability_title(prediction, records)
    st.altair_chart(waterfall(waterfall_of(prediction, found), title), width="stretch")
    st.caption(
        "Read from the top. The estimate starts at a typical patient's, and each finding moves it "
        "right (higher) or left (lower)."
    )
    if missing := found.filter("missing")["label"].to_list():
        st.caption(f"**Unknown:** {', '.join(missing)}.")
    if outside := found.filter("outside")["finding"].to_list():
        st.warning(
            "The estimate may be unreliable, because the model was trained on no patient with such "
            f"a value. {'; '.join(outside)}."
        )


def track_record(scope: Scope, prediction: ExplainedPrediction, confidence: float) -> str:
    """How often the model is right, and the prediction's caveats, in Markdown."""
    run = find_run(scope, prediction.run_id)
    return (
        f"{_hit_rate(run, prediction.call, confidence)} {escaped(prediction_caveats(run))}".strip()
    )


def _hit_rate(run: Run, call: str | None, confidence: float) -> str:
    """Say how often the model was right when it said the same of records it had not seen."""
    if not call:
        return "How often the model is right in this cohort is unknown."
    noun, is_own = run.scope.records.record, run.trained_on == run.scope.cohort
    counts = (held_out_calls if is_own else borrowed_calls)(run, call, confidence)
    called = int(counts["called"].sum())
    if not called:
        return f"The model has said this of no {noun} in this cohort whose outcome is known."
    same = f"The model said the same of {counted(called, noun)} with a known outcome in this cohort"
    if call not in run.classes:
        return f"{same}."
    matched = float(counts.filter(label=call)["called"].sum())
    return f"{same}, and was right for {percent(matched / called)} of them."


def too_few_to_exclude(counts: pl.DataFrame, confidence: float) -> str:
    if scarce := too_scarce_to_exclude(counts, confidence):
        named = " or ".join(f"“{name}”" for name in scarce)
        return (
            f"The model can never rule out {named} at {confidence:.0%} confidence, because the "
            "cohort has too few such records."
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
        f"{When(source.loaded_at.date())}."
    )


def why_no_prediction(scope: Scope, record: Record) -> str:
    noun = scope.records.record
    if not record.scored:
        return f"The model gives no estimate for this {noun}. {record.exclusion}."
    if reason := why_too_few_inputs(scope, record.record_id):
        return f"The model gives no estimate for this {noun}. {reason}."
    step = command("score" if champion_of(scope) else "train", scope.study, scope.cohort)
    return f"This {noun} has no estimate yet. To make one, run: {escaped(step)}"
