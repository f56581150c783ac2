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
        st.info("Performance needs a model for this cohort, and at least 20 patients.")
        return
    points, along = _choose_windows(metrics)
    errors = {f"{ERROR}{name}": f"Recorded as {name}" for name in scope.records.classes}
    charts = {
        "**AUC:** how well the model tells the classes apart. If the measured AUC falls well below "
        "the estimate, an input may now be recorded differently.": (
            {"roc_auc": "Measured", "estimated_roc_auc": "Estimated"},
            "AUC",
            ".2f",
        ),
        "**Accuracy:** how often the predicted class is the recorded one. The estimate also covers "
        "records whose outcome is not yet known.": (
            {"accuracy": "Measured", "estimated_accuracy": "Estimated"},
            "Accuracy",
            ".0%",
        ),
        "**Calibration:** the observed share of patients should match the share that the model "
        "expected from its probabilities.": (
            {"observed_rate": "Observed", "expected_rate": "Expected"},
            scope.records.probability_of,
            ".0%",
        ),
        f"**Conformal error:** how often the model rules out the recorded class, at "
        f"{FLAG_CONFIDENCE:.0%} confidence. It should stay near {1 - FLAG_CONFIDENCE:.0%}.": (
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
            column.info("Too few records that can test the model have a known outcome yet.")
        else:
            column.altair_chart(over_windows(series, along, title, style), width="stretch")
    st.caption(
        "Each mark uses one random record for each patient, and its line is a 95% interval. The "
        "estimates come from the model's own probabilities. So they follow a change in the kind of "
        "patients, but miss a change in how an input is recorded. If one outcome takes longer to "
        "confirm than the other, the latest years have too few of it."
    )
    with st.expander("As a table"):
        columns = {
            "window": along,
            "metric": "Metric",
            "n": "Patients",
            "value": "Value",
            "ci_low": "95% interval from",
            "ci_high": "95% interval to",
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
        "Show",
        [name for name, rows in views.items() if rows.height],
        key="windows",
        bind="query-params",
        width=260,
    )
    return views[view].sort("window"), "Site" if view == "By site" else "Year"
