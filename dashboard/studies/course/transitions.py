"""How early or late the champion calls the move to SPMS, against the recorded date."""

from typing import Any

import altair as alt
import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, ORANGE, TEAL, top_legend
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from dashboard.wording import counted, percent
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
        st.info(
            "Transitions are shown only for the model in use (the champion). Choose its run above."
        )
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
        "The model dates a transition to the first visit that looks like SPMS, provided that no "
        "later visit looks like RRMS. That date is therefore known only in hindsight. Registries "
        "also often backdate the start of SPMS by years. The outer bars include differences of "
        f"more than {FURTHEST} visits or years."
    )
    patients, were_called = pl.sum("patients"), pl.col("patients").filter("called").sum()
    groups = timing.group_by(Recorded="recorded_as").agg(
        patients.alias("Patients"),
        were_called.alias("With a transition found by the model"),
        (100 * were_called / patients).round().alias("Share (%)"),
    )
    table(groups.sort("Recorded"), "transitions", run.scope)


def _verdict(transitions: pl.DataFrame, called: pl.DataFrame) -> str:
    total, found = int(transitions["patients"].sum()), int(called["patients"].sum())
    if not total:
        return "No patient here was seen both as RRMS and as SPMS, so there is no timing to judge."
    if not found:
        return f"The model found **none of {counted(total, 'recorded transition')}** to SPMS."

    def share(when: pl.Expr) -> str:
        return percent(int(called.filter(when)["patients"].sum()) / found)

    late = pl.col("visits_late")
    years = called.select(pl.col("years_late").repeat_by("patients").explode().median()).item()
    return (
        f"The model found **{found:,} of {counted(total, 'recorded transition')}** to SPMS: "
        f"{share(late < 0)} at an earlier visit than recorded, {share(late == 0)} at the same "
        f"visit and {share(late > 0)} later. At the median, its date was **{abs(years):.1f} years "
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
            x=alt.X("offset:O", title=f"{unit} from the recorded transition to the model's")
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
