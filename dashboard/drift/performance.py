"""A champion's performance by year and by site."""

import polars as pl
import streamlit as st

from dashboard.charts.drift import over_windows
from dashboard.widgets.layout import table, titled
from warehouse.read.population import Scope
from warehouse.read.quality.drift import window_metrics
from warehouse.studies.flags import FLAG_CONFIDENCE

ERROR = "conformal_error "


def show_performance(scope: Scope) -> None:
    metrics = window_metrics(scope)
    if metrics.is_empty():
        st.info("This needs a champion for the cohort, and at least 20 patients.")
        return
    points, along = _choose_windows(metrics)
    errors = {f"{ERROR}{name}": f"Recorded as {name}" for name in scope.records.classes}
    charts = {
        "**AUC.** If measured falls well below estimated, the inputs have changed meaning.": (
            {"roc_auc": "Measured", "estimated_roc_auc": "Estimated"},
            "AUC",
            ".2f",
        ),
        "**Accuracy.** The estimate needs no labels, so it also covers the latest records.": (
            {"accuracy": "Measured", "estimated_accuracy": "Estimated"},
            "Accuracy",
            ".0%",
        ),
        "**Calibration.** What was observed should match what the model expected.": (
            {"observed_rate": "Observed", "expected_rate": "Expected"},
            scope.records.probability_of,
            ".0%",
        ),
        f"**Conformal error** at {FLAG_CONFIDENCE:.0%} confidence. Each class should stay near "
        f"{1 - FLAG_CONFIDENCE:.0%}.": (
            errors,
            "Error",
            ".0%",
        ),
    }
    for column, (caption, (names, title, style)) in zip(
        [*st.columns(2), *st.columns(2)], charts.items(), strict=True
    ):
        series = pl.concat(
            points.filter(metric=metric).with_columns(series=pl.lit(name))
            for metric, name in names.items()
        )
        column.caption(caption)
        if series.is_empty():
            column.info("No window has enough labels yet.")
        else:
            column.altair_chart(over_windows(series, along, title, style), width="stretch")
    st.caption(
        "Estimates assume that the model's probabilities are still calibrated. They see a change "
        "in who is being scored, but not a change in what the inputs mean. Each window has one "
        "record per patient, chosen at random; lines are 95% intervals. Where one outcome takes "
        "longer to confirm, the latest labels lean toward the other."
    )
    with st.expander("As a table"):
        columns = {
            "window": along,
            "metric": "Metric",
            "n": "Patients",
            "value": "Value",
            "ci_low": "From",
            "ci_high": "To",
        }
        table(titled(points, columns), "performance_by_window", scope)


def _choose_windows(metrics: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    site, period = pl.col("site"), pl.col("period")
    yearly = metrics.filter(period.is_not_null()).with_columns(window=period)
    overall = metrics.filter(period.is_null()).with_columns(window=site.fill_null("Whole cohort"))
    views = {"By year": yearly.filter(site.is_null()), "By site": overall}
    views |= {
        f"By year at {name}": yearly.filter(site == name)
        for name in yearly["site"].drop_nulls().unique().sort()
    }
    view = st.selectbox(
        "Windows",
        [name for name, rows in views.items() if rows.height],
        key="windows",
        bind="query-params",
        width=260,
    )
    return views[view].sort("window"), "Site" if view == "By site" else "Year"
