"""The Confidence tab: how often conformal sets are wrong, and how often they hold one class."""

import polars as pl
import streamlit as st

from dashboard.charts.palette import class_scale
from dashboard.charts.performance import curves
from dashboard.leaderboard.curves import warn_if_pruned
from dashboard.study_views.prediction import too_few_to_exclude
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from warehouse.intervals import with_intervals
from warehouse.read.results.confidence import class_errors, validity_and_efficiency
from warehouse.read.results.runs import Run


def show_confidence(run: Run, split: str) -> None:
    if warn_if_pruned(run):
        return
    validity, efficiency = validity_and_efficiency(run, split)
    if validity.is_empty():
        st.info("This evaluation did not store what is needed to show conformal prediction sets.")
        return
    classes, sizes = run.classes, efficiency["series"].unique(maintain_order=True)
    st.caption(
        "At a chosen confidence, the model gives a set of the classes that it cannot rule out. A "
        "set is in error if it leaves out the recorded class."
    )
    left, right = st.columns(2)
    allowed_error = "Allowed error (100% minus confidence)"
    left.caption("**Validity.** Each class's error should stay on or under the diagonal.")
    left.altair_chart(
        curves(
            validity,
            (allowed_error, "Observed error"),
            classes,
            diagonal=True,
            y_domain=(0, 0.6),
            scale=class_scale(classes),
        ),
        width="stretch",
    )
    right.caption("**Efficiency.** The more sets with one class, the more useful the model.")
    right.altair_chart(
        curves(efficiency, (allowed_error, "Share of sets"), list(sizes)), width="stretch"
    )

    with st.container(width=320):
        confidence = confidence_slider()
    errors = class_errors(run, split, confidence)
    table(error_table(errors), "conformal_error", run.scope)
    st.caption(
        "The intervals allow for one patient's records being alike. "
        f"{too_few_to_exclude(errors, confidence)}"
    )


def error_table(errors: pl.DataFrame) -> pl.DataFrame:
    return errors.select(
        pl.col("label").alias("Recorded class"),
        pl.col("patients").alias("Patients"),
        pl.col("records").alias("Records"),
        with_intervals(errors, ".1%").alias("Error (95% interval)"),
        pl.Series("Correct single class", [f"{share:.1%}" for share in errors["correct_single"]]),
    )
