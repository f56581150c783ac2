"""Adverse events and pregnancies by drug or, in a comparison, on one drug on each side."""

import polars as pl
import streamlit as st

from dashboard.registry.tabs.charts import intervals
from dashboard.registry.tabs.parts import drawn_names, table_of_sides, with_interval
from dashboard.registry.tabs.treatments import MOST_BARS, choose_drug
from dashboard.wording import counted, left_out_in_words
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry import event_rates
from warehouse.read.registry.event_rates import CountedEvents
from warehouse.read.registry.treatments import Courses, drugs
from warehouse.tables.events import PREGNANCY, title_of_kind

FEWEST_YEARS_DRAWN = 20
"""A rate from fewer person-years has an interval so wide that it hides the other rates."""


def show_events(comparison: GroupComparison) -> None:
    kinds = event_rates.kinds_of_event(comparison)
    if not kinds:
        st.info(
            "No adverse event or pregnancy is recorded for these patients. To see their rates on "
            "each drug here, load an events table."
        )
        return
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        kind = st.selectbox(
            "Event",
            kinds,
            index=None,
            format_func=title_of_kind,
            key="event",
            bind="query-params",
            placeholder="Any adverse event",
            label_visibility="collapsed",
            width=260,
        )
        drug = choose_drug(drugs(comparison))
        only_serious = st.toggle("Only serious events", key="serious", bind="query-params")
    courses, which = Courses(comparison, drug), CountedEvents(kind, only_serious)
    rates = event_rates.event_rates(courses, which)
    if rates.is_empty():
        st.info("There is no rate, because no time on a drug was observed for these patients.")
    else:
        _show_rates(courses, rates)
    st.caption(left_out_in_words(event_rates.courses_left_out(courses, which), "course"))
    if others := event_rates.events_left_out(courses, which):
        began = f"began off {'the drug' if drug else 'treatment'} or outside observed time"
        st.caption(f"Not counted: {counted(others, 'event')} that {began}.")
    among = " Pregnancies are counted among women, of any age." if kind == PREGNANCY else ""
    st.caption(
        "An event counts for each drug that was acting when it began, between a patient's first "
        "visit and their last visit or death, while their site recorded events (see Data quality, "
        f"Recording).{among} The rates are unadjusted, and do not show that a drug caused an event."
    )


def _show_rates(courses: Courses, rates: pl.DataFrame) -> None:
    chart, totals = st.columns([2, 3], gap="medium")
    enough = rates.filter(pl.col("person_years") >= FEWEST_YEARS_DRAWN)
    with chart:
        if enough.height:
            title = "Events per 100 person-years, exact 95% CI"
            st.altair_chart(
                intervals(enough, drawn_names(enough, MOST_BARS), title), width="stretch"
            )
        if enough.height < rates.height:
            st.caption(f"A rate from under {FEWEST_YEARS_DRAWN} person-years is not drawn.")
    with totals:
        table_of_sides(
            courses.comparison,
            rates,
            "event_rates",
            with_interval(rates, ".2f", "unknown").alias("Per 100 years (95% CI)"),
            pl.col("events").alias("Events"),
            pl.col("serious").alias("Serious"),
            pl.col("person_years").round(1).alias("Person-years"),
            pl.col("patients").alias("Patients"),
            title="Drug" if courses.by_drug else None,
        )
