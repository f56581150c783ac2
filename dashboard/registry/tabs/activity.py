"""Follow-up and disease activity. Each tab has a chart over the years, and a table."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, PALE, PINK, VERMILLION
from dashboard.registry.tabs.charts import lines, stacked_years
from dashboard.registry.tabs.parts import (
    ENOUGH,
    FEWEST_PATIENTS_DRAWN,
    choice,
    drawn_names,
    over_the_years,
    rate_columns,
    table_of_sides,
)
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.widgets.wording import counted, left_out_in_words
from warehouse.read.describing.comparison import Comparison
from warehouse.read.registry import outcomes
from warehouse.read.registry.outcomes import CONFIRMATION_MONTHS, WORSENING_KINDS

WORSENING_COLOURS = dict(zip(WORSENING_KINDS, (VERMILLION, PINK, GREY, PALE), strict=True))
EVENT_TITLES = dict(
    zip(
        WORSENING_KINDS,
        ("PIRA events", "RAW events", "Undefined events", "Unconfirmed"),
        strict=True,
    )
)
ONLY_ENOUGH = f"Years with under {FEWEST_PATIENTS_DRAWN} patients are not drawn."


def show_follow_up(comparison: Comparison) -> None:
    totals, years = outcomes.follow_up(comparison), outcomes.follow_up_by_year(comparison)
    if totals.is_empty():
        st.info("These patients have no visit after their date of birth.")
        return
    names = drawn_names(totals)
    titles = {"patients": "Patients in follow-up", "visits": "Visits a year"}
    for place, (column, title) in zip(st.columns(2, gap="medium"), titles.items(), strict=True):
        with place:
            chart = partial(lines, names=names, title=title, number_format=",d")
            over_the_years(comparison, years.with_columns(value=column), chart)
    table_of_sides(
        comparison,
        totals,
        "follow_up",
        pl.col("patients").alias("Patients"),
        pl.col("visits").alias("Visits"),
        pl.col("person_years").round().alias("Person-years"),
        pl.col("median_years").round(1).alias("Median follow-up (years)"),
        pl.col("median_visits").alias("Median visits"),
        (100 * pl.col("seen_once")).round().alias("Seen only once (%)"),
    )
    st.caption(
        "Follow-up runs from a patient's first visit to their last, or to an earlier exit, and all "
        "of it counts at their own site. Patients without a visit have none."
    )


def show_relapses(comparison: Comparison) -> None:
    rates = outcomes.relapse_rates(comparison)
    left_out = left_out_in_words(outcomes.left_out_of_relapse_rates(comparison))
    if not rates["value"].count():
        st.info(
            f"There is no relapse rate. {left_out} Relapses come from a relapses table, and the "
            "Recording tab of Data quality shows which sites record them."
        )
        return
    chart, totals = st.columns(2, gap="medium")
    with chart:
        over_the_years(
            comparison,
            outcomes.relapse_rates_by_year(comparison).filter(ENOUGH),
            lambda years: lines(years, drawn_names(rates), "Relapses per person-year", ".2f"),
        )
    with totals:
        table_of_sides(comparison, rates, "relapse_rates", *rate_columns(rates))
    if years := round(outcomes.years_before_relapses_were_recorded(comparison)):
        left_out += (
            f" Not counted: {counted(years, 'person-year')} of follow-up from before a site began "
            "to record relapses."
        )
    st.caption(left_out)
    st.caption(
        "The annualised relapse rate in MS and CIS, from each patient's first visit to their last. "
        "Relapses that begin under 30 days apart count as one. Intervals allow for some patients "
        f"relapsing far more than others. {ONLY_ENOUGH}"
    )
    if "course" in comparison.fields():
        st.caption("All of a patient's years count under their latest course, RRMS years included.")


def show_worsening(comparison: Comparison) -> None:
    with st.container(horizontal=True, gap="medium"):
        baseline = choice("baseline", ["roving", "fixed"], "{} baseline")
        months = int(choice("confirmed", list(map(str, CONFIRMATION_MONTHS)), "over {} months"))
    totals = outcomes.worsening(comparison, baseline, months)
    events = outcomes.worsening_by_year(comparison, baseline, months)
    left_out = left_out_in_words(outcomes.left_out_of_worsening(comparison, baseline, months))
    if events.is_empty():
        at_risk = counted(int(totals["patients"].sum()), "patient")
        found = f"No worsening was found in {at_risk} at risk."
        st.info(f"{found if totals['patients'].sum() else 'Worsening is unknown.'} {left_out}")
        return
    chart, counts = st.columns([3, 5], gap="medium")
    with chart:
        if len(comparison.sides) == 1:
            stacked = partial(stacked_years, count="events", colours=WORSENING_COLOURS)
            over_the_years(comparison, events, partial(stacked, title="Events", shares=False))
        else:
            over_the_years(
                comparison,
                outcomes.worsening_rates_by_year(comparison, baseline, months).filter(ENOUGH),
                lambda years: lines(
                    years, drawn_names(totals), "Events in 100 person-years", ".0f"
                ),
            )
    with counts:
        table_of_sides(
            comparison,
            totals,
            f"worsening_{baseline}_{months}_months",
            pl.col("patients").alias("Patients"),
            pl.col("worsened").alias("Patients worsened"),
            *(pl.col(kind).alias(title) for kind, title in EVENT_TITLES.items()),
        )
    st.caption(left_out)
    st.caption(
        f"A rise in EDSS that a visit {months} months or more later confirms. PIRA comes without a "
        "relapse and RAW with one; where relapses were not being recorded, the type is undefined. "
        "The fixed baseline gives each patient's first event, and the roving one every event. "
        "“Unconfirmed” counts the rises that still await their confirming visit."
    )


def show_neda(comparison: Comparison) -> None:
    if not comparison.has_calendar:
        say_it_needs_a_calendar("NEDA-3, which is judged by calendar year,")
        return
    years = outcomes.neda_by_year(comparison)
    left_out = (
        f"{left_out_in_words(outcomes.left_out_of_neda(comparison))}  \n"
        f"{left_out_in_words(outcomes.years_left_out_of_neda(comparison), 'patient-year')}"
    )
    if not years["patients"].sum():
        st.info(
            "NEDA-3 is unknown for these patients. A year needs an EDSS, an MRI scan with a count "
            "of new lesions, a site that records relapses, and a further year in which a worsening "
            f"could be confirmed. {left_out}"
        )
        return
    shares = {"free": "NEDA-3", "relapsed": "Relapse", "worsened": "Worse", "active_mri": "MRI"}
    totals = years.group_by("grp", maintain_order=True).agg(pl.sum("patients", *shares))
    chart, counts = st.columns(2, gap="medium")
    with chart:
        over_the_years(
            comparison,
            years.filter(ENOUGH),
            lambda enough: lines(enough, drawn_names(totals), "Share with NEDA-3", ".0%"),
        )
    with counts:
        percents = (
            (100 * pl.col(column) / pl.col("patients")).fill_nan(None).round().alias(f"{name} %")
            for column, name in shares.items()
        )
        table_of_sides(
            comparison, totals, "neda", pl.col("patients").alias("Years known"), *percents
        )
    st.caption(left_out)
    st.caption(
        "No evidence of disease activity: a calendar year with no relapse, no confirmed worsening "
        "on the roving baseline, and no new or enhancing lesion. The table counts patient-years, "
        f"and its shares are of those years. {ONLY_ENOUGH}"
    )
