"""The samples that await isoelectric focusing, the likeliest to show bands first."""

from functools import partial

import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.runs import Run
from dashboard.shell.data import database, query, rows
from dashboard.shell.scope import open_page
from dashboard.widgets.filters import Filters, confidence_slider, sites
from dashboard.widgets.layout import PATIENT, RECORD, table
from dashboard.widgets.wording import counted, escaped
from warehouse.database import quoted
from warehouse.status import command
from warehouse.studies.ocb.records import AWAITING, RECORDS
from warehouse.studies.ocb.reiber import IGG_INDEX_CUTOFF

SHOWN_SAMPLES = 500
CHANCE = RECORDS.probability_of
ORDERS = {CHANCE: "probability DESC", "IgG index": "igg_index DESC", "Longest wait": "date"}
COLUMNS = {
    PATIENT: "patient_id",
    "Sampled": "date",
    CHANCE: "round(100 * probability, 1)",
    "Call": "conformal_set(p_values, $classes, $confidence)",
    "IgG index": "round(igg_index, 2)",
    "Intrathecal fraction (%)": "round(intrathecal_fraction)",
    "Unknown inputs": "nullif(len(inputs) - list_count(inputs), 0)",
    "Age": "floor(age)::INTEGER",
    "Site": "site",
    RECORD: "record_id",
}
SAMPLES = """
    FROM ocb_records LEFT JOIN (
        SELECT record_id, probability, p_values, inputs FROM store.current_predictions
        WHERE study = $study AND cohort = $cohort AND label IS NULL
    ) USING (record_id)"""

scope = open_page(
    "CSF triage", "Which samples that await a result are likeliest to show bands?", study="ocb"
)
champion = scope.champion()
filters = Filters(scope)
filters.add("exclusion = $awaiting", awaiting=AWAITING)
headline = st.container(gap="xxsmall")
with st.container(horizontal=True, gap="medium"):
    filters.one_of("Site", "site", sites(scope))
    orders = [title for title in ORDERS if champion or title != CHANCE]
    order = ORDERS[st.selectbox("Rank by", orders, key="rank", bind="query-params")]
    confidence = confidence_slider()

params = filters.params | {"classes": list(RECORDS.classes), "confidence": confidence}
[counts] = rows(
    f"""SELECT count(*) AS samples, count(probability) AS predicted, sum(probability) AS expected,
               count(*) FILTER (igg_index >= {IGG_INDEX_CUTOFF}) AS raised
        {SAMPLES} WHERE {filters.where}""",
    **params,
)
if not counts["samples"]:
    st.info(
        "No sample awaits a result. A sample comes here when it is loaded with neither "
        "ocb_pattern nor ocb_positive."
    )
    st.stop()

summary = (
    f"**{counted(counts['samples'], 'sample')} waiting**, {counts['raised']:,} with an IgG index "
    f"of {IGG_INDEX_CUTOFF:.2f} or more."
)
if counts["predicted"]:
    summary += (
        f" The model expects bands in about {counts['expected']:,.0f} of the "
        f"{counts['predicted']:,} that it has scored."
    )
if counts["samples"] > SHOWN_SAMPLES:
    summary += f" The first {SHOWN_SAMPLES} are shown; downloads have all."
headline.markdown(summary)
if champion:
    headline.caption(verdict(Run.find(scope, champion["run_id"]), "cv"))
else:
    step = escaped(command("train", scope.study, scope.cohort))
    headline.caption(f"For each sample's chance of bands, run: {step}")

selection = ", ".join(f"{sql} AS {quoted(title)}" for title, sql in COLUMNS.items())
ranked = f"""SELECT {selection} {SAMPLES} WHERE {filters.where}
             ORDER BY {order} NULLS LAST, igg_index DESC NULLS LAST, record_id"""
samples = query(f"{ranked} LIMIT {SHOWN_SAMPLES}", **params)
table(
    samples.select(title for title in COLUMNS if samples[title].count()),
    "triage",
    scope,
    columns={"IgG index": st.column_config.NumberColumn(format="%.2f")},
    percent=CHANCE,
    whole=partial(database().frame, ranked, **params),
    height=min(390, 35 * samples.height + 38),
)
st.caption("This orders the queue. A low chance does not rule bands out, or replace the test.")
