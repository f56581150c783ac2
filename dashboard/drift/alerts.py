"""Drift alerts, from the windows that raised them down to their records."""

from dataclasses import asdict
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.drift import effects
from dashboard.widgets.layout import PATIENT, RECORD, table, titled
from dashboard.widgets.wording import counted, escaped, percent
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Shift, Window, shifted_records, shifts

LISTED_RECORDS = 200
CHARTED_FEATURES = 14
LEAST_EFFECT = 0.2
STATUS_WORDS = {"alert": "Alert", "ok": "No alert", "too_few": "Too few to judge"}
RECORD_TITLES = {
    "patient_id": PATIENT,
    "date": "Date",
    "site": "Site",
    "value": "Value",
    "file": "File",
    "line": "Line",
    "record_id": RECORD,
}


def show_window(scope: Scope, window: Window) -> None:
    rows = shifts(scope, window)
    judged = [
        asdict(row) | {"label": label_of(scope, row), "status": STATUS_WORDS[row.status]}
        for row in rows
        if row.effect is not None
    ]
    if not judged:
        st.info("This window, or its reference, has fewer than 20 patients: too few to judge.")
        return
    chart, listing = st.columns([2, 3], gap="medium")
    chart.altair_chart(
        effects(pl.DataFrame(judged[:CHARTED_FEATURES], infer_schema_length=None), LEAST_EFFECT),
        width="stretch",
    )
    with listing:
        table(
            pl.DataFrame([_describe(scope, row) for row in rows], infer_schema_length=None),
            "drift",
            scope,
            height=330,
        )
    st.caption(
        f"{counted(max(row.n for row in rows), 'patient')} against "
        f"{max(row.reference_n for row in rows):,}, "
        "one record each. An alert needs a shift beyond the grey band and a significant rank test, "
        "corrected for the number of features. Alerts are ranked by their weight in the model."
    )
    if alerts := {label_of(scope, row): row for row in rows if row.status == "alert"}:
        chosen = st.selectbox(
            "Show the records behind", list(alerts), key="alert", bind="query-params", width=380
        )
        _show_records(scope, window, alerts[chosen])


def label_of(scope: Scope, row: Shift) -> str:
    if row.kind == "prediction":
        of_class = row.feature.removeprefix("prediction").strip()
        return f"{scope.records.probability_of} ({of_class or 'the prediction'})"
    label = scope.records.feature(row.feature).label
    return f"{label}: missing" if row.kind == "missingness" else label


def _describe(scope: Scope, row: Shift) -> dict[str, Any]:
    feature = scope.records.feature(row.feature)

    def mean(value: float | None) -> str | None:
        if value is None:
            return None
        if row.kind != "value":
            return percent(value)
        if feature.levels:
            return (
                f"{percent(value)} {feature.levels[1]}"
                if len(feature.levels) == 2
                else f"band {value:.1f}"
            )
        return feature.show(value)

    return {
        "Feature": label_of(scope, row),
        "Status": STATUS_WORDS[row.status],
        "Here": mean(row.mean),
        "Reference": mean(row.reference_mean),
        "Weight": percent(row.weight),
        "Corrected p": None
        if row.p_value is None
        else f"{row.p_value:.3f}".replace("0.000", "<0.001"),
    }


def _show_records(scope: Scope, window: Window, alert: Shift) -> None:
    def records(limit: int | None = None) -> pl.DataFrame:
        return titled(shifted_records(scope, window, alert, limit), RECORD_TITLES)

    shown = records(LISTED_RECORDS)
    if alert.kind == "value":
        values = map(scope.records.feature(alert.feature).show, shown["Value"])
        shown = shown.with_columns(Value=pl.Series(list(values), dtype=pl.String))
    st.caption(f"Records of {escaped(window)}, those furthest in the direction of the shift first.")
    table(shown, "drifted_records", scope, whole=records, height=280)
