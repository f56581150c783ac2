"""The Reiber diagram, for a cohort and for one sample."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.shell.scope import patient_link
from dashboard.studies.ocb.charts import NO_RESULT, cohort_diagram
from dashboard.widgets.layout import table
from dashboard.wording import counted, percent
from warehouse.dates import written
from warehouse.read.population import Scope
from warehouse.read.studies.ocb import reiber_readings, reiber_samples
from warehouse.studies.ocb.records import RECORDS, THOUSANDTHS
from warehouse.studies.ocb.reiber import IGG_INDEX_CUTOFF

DRAWN_SAMPLES = 3000
NEEDS = "The Reiber diagram needs IgG and albumin in both CSF and serum."
HOW_TO_READ = (
    "Above the solid line (Reiber's limit), the CSF holds more IgG than can have come from the "
    "blood. The dashed lines give the share of the IgG that is made in the central nervous system."
)
SYNTHESIS = {True: "IgG above the limit", False: "IgG within the limit"}
BARRIER = {
    True: "leaking barrier",
    False: "intact barrier",
    None: "barrier not judged without an age",
}


def show_cohort(scope: Scope) -> None:
    zones = reiber_readings(scope)
    if zones.is_empty():
        st.info(f"{NEEDS} None of these samples has all four.")
        return
    samples = written(reiber_samples(scope, DRAWN_SAMPLES)).with_columns(
        result=pl.col("label").fill_null(NO_RESULT)
    )
    links = [patient_link(scope, *ids) for ids in samples.select("patient_id", "record_id").rows()]
    total = int(zones["samples"].sum())
    chart, side = st.columns([3, 2], gap="medium")
    chart.altair_chart(cohort_diagram(samples.with_columns(link=pl.Series(links))), width="stretch")
    with side:
        summary = pl.DataFrame(
            {
                "Reading": _reading(zone["synthesis"], zone["leak"]),
                "Samples": zone["samples"],
                "With bands": percent(zone["positive"]),
            }
            for zone in zones.to_dicts()
        )
        table(summary, "reiber_readings", scope)
        drawn = f" A random {DRAWN_SAMPLES:,} are drawn." if total > DRAWN_SAMPLES else ""
        st.caption(
            f"{counted(total, 'sample')} with all four proteins.{drawn} {HOW_TO_READ} The further "
            "right a point lies, the more the blood-CSF barrier leaks. Click a point to open its "
            "patient. The share with bands leaves out samples that have no result."
        )


def show_indices(record: dict[str, Any]) -> None:
    """Draw the IgG index and the intrathecal fraction, in a horizontal container."""
    st.metric(
        "IgG index",
        f"{record['igg_index']:.2f}",
        border=True,
        help=f"An index of {IGG_INDEX_CUTOFF:.2f} or more counts as raised.",
    )
    st.metric(
        "Intrathecal fraction",
        f"{record['intrathecal_fraction']:.1f}%",
        border=True,
        help=RECORDS.feature("intrathecal_fraction").meaning,
    )


def show_reading(record: dict[str, Any]) -> None:
    albumin, limit = record["albumin_quotient"], record["albumin_limit"]
    for_age = "" if limit is None else f", against a limit of {limit:.2f} for this age"
    st.markdown(
        f"**{reading_of(record)}.** The IgG quotient is "
        f"{record['igg_quotient']:.3f}, against Reiber's limit of {record['igg_limit']:.3f}. "
        f"The albumin quotient is {albumin:.2f}{for_age}. Quotients are {THOUSANDTHS}."
    )
    st.caption(HOW_TO_READ)


def reading_of(record: dict[str, Any]) -> str:
    limit = record["albumin_limit"]
    leak = None if limit is None else record["albumin_quotient"] > limit
    return _reading(record["intrathecal_fraction"] > 0, leak)


def _reading(synthesis: bool, leak: bool | None) -> str:
    return f"{SYNTHESIS[synthesis]}, {BARRIER[leak]}"
