"""Drift alerts, from the windows that raised them down to their records."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.drift import effects
from dashboard.shell.data import database, query
from dashboard.shell.scope import Scope
from dashboard.widgets.layout import PATIENT, RECORD, table
from dashboard.widgets.wording import counted, escaped, percent
from warehouse.database import quoted

LISTED_RECORDS = 200
CHARTED_FEATURES = 14
LEAST_EFFECT = 0.2
STATUS_WORDS = {"alert": "Alert", "ok": "No alert", "too_few": "Too few to judge"}

WEIGHTED_DRIFT = """
    SELECT * FROM store.drift LEFT JOIN (
        SELECT run_id, feature,
               importance / nullif(sum(importance) OVER (PARTITION BY run_id), 0) AS weight
        FROM store.importance
    ) USING (run_id, feature)
    WHERE study = $study AND cohort = $cohort
"""


@dataclass(frozen=True)
class Window:
    cohort: str
    reference_cohort: str
    site: str | None
    period: str | None

    def __str__(self) -> str:
        if self.reference_cohort != self.cohort:
            return f"{self.cohort} against {self.reference_cohort}"
        if self.site is None:
            return f"{self.period} against the year before"
        return f"{self.site}{f' in {self.period}' if self.period else ''} against the other sites"


def all_windows(scope: Scope) -> pl.DataFrame:
    """The weightiest first: by the alerting features' weight in the model, times their shift."""
    return query(
        f"""SELECT cohort, reference_cohort, site, period, max(n) AS n,
                   count(*) FILTER (status = 'alert') AS alerts,
                   CASE WHEN alerts > 0 THEN 'alert'
                        WHEN bool_or(status = 'ok') THEN 'ok'
                        ELSE 'too_few' END AS worst,
                   coalesce(sum(weight * abs(effect)) FILTER (status = 'alert'), 0) AS severity
            FROM ({WEIGHTED_DRIFT}) GROUP BY cohort, reference_cohort, site, period
            ORDER BY cohort = reference_cohort, alerts = 0, worst, severity DESC,
                     period DESC NULLS FIRST, site""",
        **scope.key,
    ).with_columns(status=pl.col("worst").replace(STATUS_WORDS))


def comparisons(scope: Scope, window: Window) -> list[dict[str, Any]]:
    """Alerts first, each group ranked by weight in the model."""
    found = query(
        f"""{WEIGHTED_DRIFT} AND (reference_cohort, site, period)
                IS NOT DISTINCT FROM ($reference, $site::VARCHAR, $period::VARCHAR)
            ORDER BY status, weight DESC NULLS FIRST, kind DESC, feature""",
        reference=window.reference_cohort,
        site=window.site,
        period=window.period,
        **scope.key,
    )
    return [row | {"label": _label(scope, row)} for row in found.to_dicts()]


def show_window(scope: Scope, window: Window) -> None:
    rows = comparisons(scope, window)
    judged = [
        row | {"status": STATUS_WORDS[row["status"]]} for row in rows if row["effect"] is not None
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
        f"{counted(max(row['n'] for row in rows), 'patient')} against "
        f"{max(row['reference_n'] for row in rows):,}, "
        "one record each. An alert needs a shift beyond the grey band and a significant rank test, "
        "corrected for the number of features. Alerts are ranked by their weight in the model."
    )
    if alerts := {row["label"]: row for row in rows if row["status"] == "alert"}:
        chosen = st.selectbox(
            "Show the records behind", list(alerts), key="alert", bind="query-params", width=380
        )
        _show_records(scope, window, alerts[chosen])


def _label(scope: Scope, row: dict[str, Any]) -> str:
    if row["kind"] == "prediction":
        of_class = row["feature"].removeprefix("prediction").strip()
        return f"{scope.records.probability_of} ({of_class or 'the prediction'})"
    label = scope.records.feature(row["feature"]).label
    return f"{label}: missing" if row["kind"] == "missingness" else label


def _describe(scope: Scope, row: dict[str, Any]) -> dict[str, Any]:
    feature = scope.records.feature(row["feature"])

    def mean(value: float | None) -> str | None:
        if value is None:
            return None
        if row["kind"] != "value":
            return percent(value)
        if feature.levels:
            return (
                f"{percent(value)} {feature.levels[1]}"
                if len(feature.levels) == 2
                else f"band {value:.1f}"
            )
        return feature.show(value)

    return {
        "Feature": row["label"],
        "Status": STATUS_WORDS[row["status"]],
        "Here": mean(row["mean"]),
        "Reference": mean(row["reference_mean"]),
        "Weight": percent(row["weight"]),
        "Corrected p": None
        if row["p_value"] is None
        else f"{row['p_value']:.3f}".replace("0.000", "<0.001"),
    }


def _show_records(scope: Scope, window: Window, alert: dict[str, Any]) -> None:
    is_prediction, rose = alert["kind"] == "prediction", alert["effect"] > 0
    value = (
        "round(probabilities[$position], 3)"
        if is_prediction
        else f"r.{quoted(alert['feature'])}::DOUBLE"
    )
    order = (
        f"value IS NULL {'DESC' if rose else 'ASC'}"
        if alert["kind"] == "missingness"
        else f"value {'DESC' if rose else 'ASC'} NULLS LAST"
    )
    predictions = """JOIN (
        SELECT record_id, probabilities FROM store.predictions
        WHERE run_id = $run AND cohort = $cohort AND scale IS NOT NULL AND NOT superseded
    ) USING (record_id)"""
    records = f"""
        SELECT patient_id AS {PATIENT}, date AS Date, site AS Site, {value} AS Value,
               file AS File, line AS Line, record_id AS {RECORD}
        FROM {scope.records.table} r {predictions if is_prediction else ""}
        JOIN store.loads USING (load_id)
        WHERE r.cohort = $cohort AND scored AND ($site::VARCHAR IS NULL OR site = $site)
          AND ($year::INTEGER IS NULL OR year(date) = $year)
        ORDER BY {order}, patient_id, date"""
    classes, of_class = scope.records.classes, alert["feature"].partition(" ")[2]
    params = {
        "position": classes.index(of_class or classes[-1]) + 1,
        "cohort": scope.cohort,
        "run": alert["run_id"],
        "site": window.site,
        "year": window.period,
    }
    shown = query(f"{records} LIMIT {LISTED_RECORDS}", **params)
    if alert["kind"] == "value":
        feature = scope.records.feature(alert["feature"])
        shown = shown.with_columns(
            Value=pl.Series(list(map(feature.show, shown["Value"])), dtype=pl.String)
        )
    st.caption(f"Records of {escaped(window)}, those furthest in the direction of the shift first.")
    table(
        shown,
        "drifted_records",
        scope,
        whole=partial(database().frame, records, **params),
        height=280,
    )
