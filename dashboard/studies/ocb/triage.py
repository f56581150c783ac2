"""The samples that await isoelectric focusing, the likeliest to show bands first."""

import polars as pl
import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.shell.scope import open_study_page
from dashboard.widgets.filters import confidence_slider, site_filter
from dashboard.widgets.layout import PATIENT, RECORD, table, titled, without_empty_columns
from dashboard.widgets.wording import counted, escaped
from warehouse.read.results.status import champion_of
from warehouse.read.studies.ocb import triage, waiting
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
    "call": "Call",
    "igg_index": "IgG index",
    "intrathecal_fraction": "Intrathecal fraction (%)",
    "unknown_inputs": "Unknown inputs",
    "age": "Age",
    "site": "Site",
    "record_id": RECORD,
}


def as_table(samples: pl.DataFrame) -> pl.DataFrame:
    rounded = samples.with_columns(
        (pl.col("probability") * 100).round(1),
        pl.col("igg_index").round(2),
        pl.col("intrathecal_fraction").round(),
        pl.col("age").floor().cast(pl.Int32),
    )
    return titled(rounded, TITLES)


scope = open_study_page(
    "CSF triage", "Which samples that await a result are likeliest to show bands?", study="ocb"
)
champion = champion_of(scope)
headline = st.container(gap="xxsmall")
with st.container(horizontal=True, gap="medium"):
    scope = site_filter(scope)
    orders = [title for title in ORDERS if champion or title != CHANCE]
    order = ORDERS[st.selectbox("Rank by", orders, key="rank", bind="query-params")]
    confidence = confidence_slider()

counts = waiting(scope)
if not counts.samples:
    st.info(
        "No sample awaits a result. A sample comes here when it is loaded with neither "
        "ocb_pattern nor ocb_positive."
    )
    st.stop()

summary = (
    f"**{counted(counts.samples, 'sample')} waiting**, {counts.raised_index:,} with an IgG index "
    f"of {IGG_INDEX_CUTOFF:.2f} or more."
)
if counts.predicted:
    summary += (
        f" The model expects bands in about {counts.expected_positive:,.0f} of the "
        f"{counts.predicted:,} that it has scored."
    )
if champion and not champion.stale and counts.predicted < counts.samples:
    summary += f" It gives no chance for {counts.samples - counts.predicted:,} with too few values."
if counts.samples > SHOWN_SAMPLES:
    summary += f" The first {SHOWN_SAMPLES} are shown; downloads have all."
headline.markdown(summary)
if champion:
    headline.caption(verdict(champion.run, "cv"))
else:
    step = escaped(command("train", scope.study, scope.cohort))
    headline.caption(f"For each sample's chance of bands, run: {step}")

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
st.caption("This orders the queue. A low chance does not rule bands out, or replace the test.")
