"""The samples that await isoelectric focusing, the likeliest to show bands first."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.shell.scope import open_study_page
from dashboard.widgets.details import details, offer_confidence
from dashboard.widgets.filters import chosen_confidence, site_filter
from dashboard.widgets.layout import PATIENT, RECORD, table, titled, without_empty_columns
from dashboard.wording import MODELS_VIEW, counted, escaped, view_in_words
from warehouse.read.results.runs import Run
from warehouse.read.results.status import champion_of
from warehouse.read.studies.ocb import triage, waiting
from warehouse.read.studies.records import possible_calls
from warehouse.studies.ocb.records import RECORDS
from warehouse.studies.ocb.reiber import IGG_INDEX_CUTOFF
from warehouse.wording import command

SHOWN_SAMPLES = 500
CHANCE = RECORDS.probability_of
ORDERS = {CHANCE: "probability", "IgG index": "igg_index", "Longest wait": "date"}
TITLES = {
    "patient_id": PATIENT,
    "date": "Sampled",
    "probability": CHANCE,
    "call": MODELS_VIEW,
    "igg_index": "IgG index",
    "intrathecal_fraction": "Intrathecal fraction (%)",
    "unknown_inputs": "Values missing",
    "age": "Age",
    "site": "Site",
    "record_id": RECORD,
}


def as_table(samples: pl.DataFrame) -> pl.DataFrame:
    rounded = samples.with_columns(
        (pl.col("probability") * 100).round(1),
        pl.col("call").replace({c: view_in_words(c) for c in possible_calls(RECORDS.classes)}),
        pl.col("igg_index").round(2),
        pl.col("intrathecal_fraction").round(),
        pl.col("age").floor().cast(pl.Int32),
    )
    return titled(rounded, TITLES)


def show_details(run: Run) -> None:
    offer_confidence(chosen_confidence())
    st.markdown(verdict(run))


scope = open_study_page(
    "CSF triage", "Which waiting samples are likeliest to show oligoclonal bands?", study="ocb"
)
champion = champion_of(scope)
headline = st.container(gap="xxsmall")
with st.container(horizontal=True, gap="medium"):
    scope = site_filter(scope)
    orders = [title for title in ORDERS if champion or title != CHANCE]
    order = ORDERS[st.selectbox("Rank by", orders, key="rank", bind="query-params")]
confidence = chosen_confidence()

counts = waiting(scope)
if not counts.samples:
    st.info(
        "No sample awaits a result. A sample is listed here when it is loaded without a band "
        "pattern or a band result (the columns ocb_pattern and ocb_positive)."
    )
    st.stop()

summary = (
    f"**{counted(counts.samples, 'sample')} waiting**, {counts.raised_index:,} with an IgG index "
    f"of {IGG_INDEX_CUTOFF:.2f} or more."
)
if counts.predicted:
    summary += (
        f" The model has estimates for {counts.predicted:,}, and expects bands in about "
        f"{counts.expected_positive:,.0f} of them."
    )
if champion and not champion.stale and counts.predicted < counts.samples:
    summary += f" Too few values were measured for the other {counts.samples - counts.predicted:,}."
if counts.samples > SHOWN_SAMPLES:
    summary += f" The first {SHOWN_SAMPLES} are shown, and the downloads have them all."
headline.markdown(summary)
if not champion:
    step = escaped(command("train", scope.study, scope.cohort))
    headline.caption(f"To estimate each sample's chance of bands, train a model: {step}")

samples = as_table(triage(scope, confidence, order, SHOWN_SAMPLES))
table(
    without_empty_columns(samples),
    "triage",
    scope,
    columns={"IgG index": st.column_config.NumberColumn(format="%.2f")},
    percent=CHANCE,
    whole=lambda: as_table(triage(scope, confidence, order)),
    height=min(390, 35 * samples.height + 38),
)
st.caption(
    "The list only suggests an order. A low chance does not rule out bands, so test them all."
)
if champion and champion.run.main_score:
    details(partial(show_details, champion.run))
