"""The verdicts so far: a row for each, and their totals by reason and by site."""

import polars as pl
import streamlit as st

from dashboard.widgets.layout import PATIENT, RECORD, table, without_empty_columns
from dashboard.wording import counted, percent, sentence
from warehouse.read.population import Scope
from warehouse.read.quality.record_fields import field_title
from warehouse.read.quality.verdicts import (
    FINDINGS,
    reviews_of,
    verdict_findings,
    verdict_submissions,
)
from warehouse.selection.conditions import value_title

LISTED_VERDICTS = 500
NO_VERDICTS = "Nobody has given a verdict on these patients yet."
FINDING_TITLES = dict(
    zip(
        FINDINGS,
        ("Model was wrong", "Record was wrong", "Data error", "Nothing was wrong", "Undecided"),
        strict=True,
    )
)


def show_history(scope: Scope) -> None:
    given, noun = verdict_submissions(scope, LISTED_VERDICTS), scope.records.record
    if given.is_empty():
        st.info(NO_VERDICTS)
        return
    fields = {
        name: field_title(scope.records, name) for name in given["field"].drop_nulls().unique()
    }
    history = given.select(
        pl.col("patient_id").alias(PATIENT),
        pl.col("record_id").alias(RECORD),
        pl.col("title").replace("", None).alias(f"{sentence(noun)} shown"),
        pl.col("records").alias(f"{sentence(noun)}s"),
        pl.col("reviewed_at").alias("When (UTC)"),
        Reviewer="reviewer",
        Verdict="verdict",
        Field=pl.col("field").replace(fields),
        Status="status",
        Note="note",
    )
    table(
        without_empty_columns(history),
        "reviews",
        scope,
        whole=lambda: reviews_of(scope),
        links_to="review",
        columns={"Note": st.column_config.TextColumn(width=300)},
    )
    st.caption(
        f"Click an id to correct its verdict. The downloads have a row for each {noun}, with "
        "everything that was on screen: prediction, reasons, inputs, SHAP values, file and line."
    )


def show_verdict_totals(scope: Scope) -> None:
    by_site = verdict_findings(scope, "site")
    if by_site.is_empty():
        st.info(NO_VERDICTS)
        return
    total = by_site.drop("site").sum().row(0, named=True)
    st.markdown(
        f"In {counted(total['verdicts'], 'verdict')}, reviewers found "
        f"**the model wrong in {total['model_wrong']:,}**, "
        f"**the record wrong in {total['record_wrong']:,}** and "
        f"**a data error in {total['data_wrong']:,}**."
    )
    by_reason = verdict_findings(scope, "reason")
    reasons = pl.Series("Reason for the flag", map(sentence, by_reason["reason"]))
    table(_with_shares(reasons, by_reason), "verdicts_by_reason", scope)
    table(
        _with_shares(by_site["site"].fill_null(value_title("site", None)).alias("Site"), by_site),
        "verdicts_by_site",
        scope,
    )
    st.caption(
        "A verdict counts under each reason for its flags. “Nothing was wrong” means that the "
        "model and the record did not disagree, and the reviewer accepted them. Reviewers see the "
        "most doubtful patients, so these shares are not the error rates of the model or of a site."
    )


def _with_shares(names: pl.Series, counts: pl.DataFrame) -> pl.DataFrame:
    shares = {
        title: [f"{n:,} ({percent(n / of)})" for n, of in counts.select(finding, "verdicts").rows()]
        for finding, title in FINDING_TITLES.items()
    }
    return pl.DataFrame({names.name: names, "Verdicts": counts["verdicts"], **shares})
