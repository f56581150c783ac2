"""One prediction in full: the answer, its reasons, and what it had to assume."""

import json
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.explanation import waterfall
from dashboard.shell.data import first, query, rows
from dashboard.shell.scope import Scope
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped, percent, sentence
from warehouse.schema.records import RecordSet

Row = dict[str, Any]


def patient_predictions(scope: Scope, patient_id: str, confidence: float) -> pl.DataFrame:
    """The champion's current predictions for one patient, oldest first, each with its `set`."""
    champion = scope.champion()
    return query(
        """SELECT p.*, classes, features, conformal_set(p_values, classes, $confidence) AS set
           FROM store.predictions p JOIN store.runs USING (run_id)
           WHERE run_id = $run AND cohort = $cohort AND patient_id = $patient
             AND inputs IS NOT NULL AND NOT superseded
           ORDER BY date, record_id""",
        run=champion["run_id"] if champion else None,
        cohort=scope.cohort,
        patient=patient_id,
        confidence=confidence,
    )


def training_ranges(run_id: int, fold: int) -> list[Row]:
    return rows(
        "FROM store.training_ranges WHERE run_id = $run AND fold = $fold", run=run_id, fold=fold
    )


def findings(prediction: Row, records: RecordSet, ranges: list[Row]) -> pl.DataFrame:
    """Each input in a clinician's words, most influential first."""
    by_feature = {row["feature"]: row for row in ranges}
    found = []
    for name, value, shap in zip(
        prediction["features"], prediction["inputs"], prediction["shap"], strict=True
    ):
        feature, seen = records.feature(name), by_feature[name]
        shown = feature.show(value)
        is_outside = (
            value is not None
            and seen["low"] is not None
            and not seen["low"] <= value <= seen["high"]
        )
        if value is None and seen["assumed"] is not None:
            shown += f" (assumed {feature.show(seen['assumed'])})"
        found.append(
            {
                "feature": name,
                "label": feature.label,
                "shown": shown,
                "finding": f"{feature.label}: {shown}",
                "shap": shap,
                "meaning": feature.meaning,
                "missing": value is None,
                "outside": is_outside and shap != 0,
            }
        )
    return pl.DataFrame(found).sort(pl.col("shap").abs(), descending=True, maintain_order=True)


def show_prediction(scope: Scope, prediction: Row, confidence: float) -> None:
    """`prediction` is a row of `patient_predictions`."""
    with st.container(horizontal=True):
        show_probability(prediction, scope.records)
        st.metric(f"Call at {confidence:.0%} confidence", sentence(prediction["set"]), border=True)
        st.metric("Recorded", sentence(prediction["label"] or "not yet known"), border=True)
    st.caption(track_record(scope, prediction["run_id"], prediction["set"], confidence))
    ranges = training_ranges(prediction["run_id"], prediction["fold"])
    show_reasons(prediction, scope.records, ranges, scope)


def show_probability(prediction: Row, records: RecordSet) -> None:
    """Metrics for a horizontal container: any steps on the way, then the probability."""
    probability = prediction["probability"]
    for name, value in json.loads(prediction["steps"] or "{}").items():
        st.metric(name, percent(value), border=True)
        st.metric(
            "Change from the findings", f"{100 * (probability - value):+.0f} points", border=True
        )
    st.metric(probability_title(prediction, records), percent(probability), border=True)


def probability_title(prediction: Row, records: RecordSet) -> str:
    if len(records.classes) == 2:
        return records.probability_of
    return f"{records.probability_of}: {prediction['predicted']}"


def show_reasons(
    prediction: Row, records: RecordSet, ranges: list[Row], scope: Scope | None
) -> None:
    found = findings(prediction, records, ranges)
    chart, inputs = st.columns([3, 2], gap="medium")
    with chart:
        show_waterfall(prediction, records, found)
    with inputs:
        table(
            found.select(Finding="label", Value="shown"),
            f"{records.study}_findings",
            scope,
            height=300,
        )


def show_waterfall(prediction: Row, records: RecordSet, found: pl.DataFrame) -> None:
    title = probability_title(prediction, records)
    st.altair_chart(
        waterfall(found, prediction["base_value"], prediction["scale"], title), width="stretch"
    )
    st.caption("From the top, each finding moves the estimate: to the right if it raises it.")
    if missing := found.filter("missing")["label"].to_list():
        st.caption(f"**Unknown:** {', '.join(missing)}.")
    if outside := found.filter("outside")["finding"].to_list():
        st.warning(f"Outside anything that the model was trained on: {'; '.join(outside)}.")


def track_record(scope: Scope, run_id: int, call: str, confidence: float) -> str:
    """How often held-out records with the same call were recorded as it says."""
    noun, classes = scope.records.record, scope.records.classes
    counts = query(
        """SELECT label, count(*) AS records,
                  count(*) FILTER (conformal_set(p_values, $classes, $confidence) = $call) AS called
           FROM store.predictions
           WHERE run_id = $run AND split = 'cv' AND p_values IS NOT NULL GROUP BY label""",
        run=run_id,
        classes=list(classes),
        confidence=confidence,
        call=call,
    )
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
    """With n calibration records no p-value is below 1 / (n + 1); a fold has 4/5 of `records`."""
    scarce = counts.filter(1 / (0.8 * pl.col("records") + 1) > 1 - confidence)["label"].sort()
    if scarce.is_empty():
        return ""
    return (
        f"There are too few {' and '.join(scarce)} records ever to rule that class out at "
        f"{confidence:.0%}."
    )


def source_of(scope: Scope, record_id: str, patient_id: str) -> str:
    """The file and line that a record came from, as Markdown."""
    source = first(
        f"""SELECT file, sheet, line, loaded_at
            FROM {scope.records.table} r JOIN loads USING (load_id)
            WHERE r.cohort = $cohort AND patient_id = $patient AND record_id = $record""",
        cohort=scope.cohort,
        patient=patient_id,
        record=record_id,
    )
    if source is None:
        return "This record is no longer in the cohort."
    sheet = f", sheet {escaped(source['sheet'])}" if source["sheet"] else ""
    return (
        f"Source: {escaped(source['file'])}{sheet}, line {source['line']}, loaded "
        f"{source['loaded_at']:%d %b %Y}."
    )
