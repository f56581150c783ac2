"""How early or late the champion calls the move to SPMS, against the recorded date."""

from typing import Any

import altair as alt
import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, ORANGE, TEAL, top_legend
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, percent
from warehouse.read.results.runs import Run
from warehouse.read.results.status import champion_of
from warehouse.read.studies.course import transition_timing

FURTHEST = 8
"""Calls further from the record than this many visits or years share the last bar."""
TIMINGS = {"earlier": TEAL, "the same": GREY, "later": ORANGE}
UNITS = {"visits_late": "Visits", "years_late": "Years"}


def show_transitions(run: Run) -> None:
    champion = champion_of(run.scope)
    if champion is None or champion.run_id != run.id:
        st.info("Transitions are worked out for the champion only. Choose its run above.")
        return
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        answer = st.container()
        with st.container(width=220):
            confidence = confidence_slider()
    timing = transition_timing(run.scope, confidence)
    transitions = timing.filter(recorded_as="transition")
    called = transitions.filter("called")
    answer.markdown(_verdict(transitions, called))
    if called.height:
        for place, (column, unit) in zip(st.columns(2, gap="medium"), UNITS.items(), strict=True):
            place.altair_chart(_histogram(called, column, unit), width="stretch")
    st.caption(
        "A transition is called at the first SPMS-only visit that no RRMS-only visit follows, so "
        "it is known only in hindsight. Recorded dates are often set in hindsight too, years "
        f"before the diagnosis was made. The outer bars include anything beyond {FURTHEST}."
    )
    patients, were_called = pl.sum("patients"), pl.col("patients").filter("called").sum()
    groups = timing.group_by(Recorded="recorded_as").agg(
        patients.alias("Patients"),
        were_called.alias("End as SPMS in the predictions"),
        (100 * were_called / patients).round().alias("Share (%)"),
    )
    table(groups.sort("Recorded"), "transitions", run.scope)


def _verdict(transitions: pl.DataFrame, called: pl.DataFrame) -> str:
    total, found = int(transitions["patients"].sum()), int(called["patients"].sum())
    if not total:
        return "No patient here was seen both as RRMS and as SPMS, so there is no timing to judge."
    if not found:
        return f"**None of {counted(total, 'recorded transition')}** was called."

    def share(when: pl.Expr) -> str:
        return percent(int(called.filter(when)["patients"].sum()) / found)

    late = pl.col("visits_late")
    years = called.select(pl.col("years_late").repeat_by("patients").explode().median()).item()
    return (
        f"**{found:,} of {counted(total, 'recorded transition')}** were called: "
        f"{share(late < 0)} at an earlier visit, {share(late == 0)} at the same one and "
        f"{share(late > 0)} later. The median call came **{abs(years):.1f} years "
        f"{'before' if years < 0 else 'after'}** the recorded date."
    )


def _histogram(called: pl.DataFrame, column: str, unit: str) -> Any:
    offset = pl.col(column).round().clip(-FURTHEST, FURTHEST).cast(pl.Int64)
    bars = called.group_by(offset=offset).agg(pl.sum("patients")).sort("offset")
    bars = bars.with_columns(timing=pl.Series(list(TIMINGS)).gather(bars["offset"].sign() + 1))
    return (
        alt.Chart(bars)
        .mark_bar()
        .encode(
            x=alt.X("offset:O", title=f"{unit} from the recorded transition to the call")
            .scale(domain=list(range(-FURTHEST, FURTHEST + 1)))
            .axis(labelAngle=0),
            y=alt.Y("patients:Q", title="Patients").axis(tickMinStep=1),
            color=alt.Color("timing:N", legend=top_legend()).scale(
                domain=list(TIMINGS), range=list(TIMINGS.values())
            ),
            tooltip=[alt.Tooltip("offset:O", title=unit), "patients:Q"],
        )
        .properties(height=290)
    )
