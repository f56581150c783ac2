"""What was decided, a row for each press of a verdict."""

import polars as pl
import streamlit as st

from dashboard.widgets.layout import PATIENT, RECORD, table
from dashboard.widgets.wording import sentence
from warehouse.read.population import Scope

LISTED_VERDICTS = 500


def show_history(scope: Scope, reviews: pl.DataFrame) -> None:
    """`reviews` are newest first."""
    if reviews.is_empty():
        st.info("Nobody has given a verdict in this cohort yet.")
        return
    history = (
        reviews.with_columns(stands=pl.col("record_id").is_first_distinct())
        .group_by(
            pl.col("patient_id").alias(PATIENT),
            pl.col("reviewed_at").alias("When (UTC)"),
            Reviewer="reviewer",
            Verdict="verdict",
            Note="note",
            maintain_order=True,
        )
        .agg(
            pl.len().alias(f"{sentence(scope.records.record)}s"),
            pl.col("record_id").sort_by("stands").last().alias(RECORD),
            Status=pl.when(pl.col("stands").all())
            .then(pl.lit("stands"))
            .when(pl.col("stands").any())
            .then(pl.lit("partly replaced"))
            .otherwise(pl.lit("replaced")),
            Run=pl.max("run_id"),
        )
    )
    table(history.head(LISTED_VERDICTS), "reviews", scope, whole=lambda: reviews, links_to="review")
    st.caption(
        "Click an id to give a new verdict. Downloads have a row for each record, with everything "
        "that was on screen: prediction, reasons, inputs, SHAP values, file and line."
    )
