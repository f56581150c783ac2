"""Follow-up and disease activity. Each tab has a chart over the years, and a table."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, PALE, PINK, VERMILLION
from dashboard.registry.tabs.charts import lines, stacked_years
from dashboard.registry.tabs.parts import (
    HAS_ENOUGH_PATIENTS,
    SMALL_YEARS_NOTE,
    choice,
    drawn_names,
    over_the_years,
    rate_columns,
    table_of_sides,
)
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import counted, left_out_in_words
from warehouse.read.describing.comparison import GroupComparison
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


def show_follow_up(comparison: GroupComparison) -> None:
    totals = outcomes.follow_up(comparison)
    if totals.is_empty():
        st.info("None of these patients has a usable visit.")
        return
    names = drawn_names(totals)
    charts = {
        "Active patients": outcomes.active_by_year(comparison).with_columns(value="patients"),
        "Visits in the year": outcomes.visits_by_year(comparison).with_columns(value="visits"),
    }
    for place, (title, years) in zip(st.columns(2, gap="medium"), charts.items(), strict=True):
        with place:
            chart = partial(lines, names=names, title=title, number_format=",d")
            over_the_years(comparison, years, chart)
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
        "An active patient has MS or CIS, has not left follow-up, and was seen in the 24 months up "
        "to the end of the year. The table counts every patient with a visit, active or not. "
        "Follow-up runs from the first visit to the last, or to an earlier exit from the registry, "
        "and counts at the patient's own site."
    )


def show_relapses(comparison: GroupComparison) -> None:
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
            outcomes.relapse_rates_by_year(comparison).filter(HAS_ENOUGH_PATIENTS),
            lambda years: lines(years, drawn_names(rates), "Relapses per person-year", ".2f"),
        )
    with totals:
        table_of_sides(comparison, rates, "relapse_rates", *rate_columns(rates))
    if years := round(outcomes.years_without_relapse_recording(comparison)):
        left_out += (
            f" The rate omits {counted(years, 'person-year')} of follow-up in which a site was "
            "not recording relapses."
        )
    st.caption(left_out)
    st.caption(
        "This is the annualised relapse rate of patients with MS or CIS, from first visit to last. "
        "Relapses that begin under 30 days apart count as one. Intervals allow for some patients "
        f"relapsing far more than others. {SMALL_YEARS_NOTE}"
    )
    if "course" in comparison.fields():
        st.caption(
            "Patients are grouped by their latest course, so the SPMS rate includes the years in "
            "which those patients had RRMS."
        )


def show_worsening(comparison: GroupComparison) -> None:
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
            over_the_years(
                comparison, events, partial(stacked, title="Worsening events", shares=False)
            )
        else:
            over_the_years(
                comparison,
                outcomes.worsening_rates_by_year(comparison, baseline, months).filter(
                    HAS_ENOUGH_PATIENTS
                ),
                lambda years: lines(
                    years, drawn_names(totals), "Events per 100 person-years", ".0f"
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
        f"Worsening is a rise in EDSS that still holds at a visit {months} months or more later. "
        "PIRA is progression independent of relapse activity, and RAW is relapse-associated "
        "worsening. The type is undefined where the site was not recording relapses. A fixed "
        "baseline finds only a patient's first worsening. A roving baseline is reset after each "
        "event, and so finds later ones too. An unconfirmed rise still awaits its confirming visit."
    )


def show_neda(comparison: GroupComparison) -> None:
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
            "NEDA-3 is unknown for these patients. To judge a year, Ranvier needs an EDSS, an MRI "
            "scan with a count of new lesions, a site that records relapses, and a further year of "
            f"data in which to confirm any worsening. {left_out}"
        )
        return
    shares = {"free": "NEDA-3", "relapsed": "Relapse", "worsened": "Worsening"}
    shares |= {"active_mri": "Active MRI"}
    totals = years.group_by("grp", maintain_order=True).agg(pl.sum("patients", *shares))
    chart, counts = st.columns([2, 3], gap="medium")
    with chart:
        over_the_years(
            comparison,
            years.filter(HAS_ENOUGH_PATIENTS),
            lambda enough: lines(enough, drawn_names(totals), "Share with NEDA-3", ".0%"),
        )
    with counts:
        percents = (
            (100 * pl.col(column) / pl.col("patients")).fill_nan(None).round().alias(f"{name} %")
            for column, name in shares.items()
        )
        table_of_sides(
            comparison, totals, "neda", pl.col("patients").alias("Patient-years"), *percents
        )
    st.caption(left_out)
    st.caption(
        "NEDA-3 (no evidence of disease activity) is a calendar year with no relapse, no confirmed "
        "worsening and no new or enhancing lesion. The table gives the share of patient-years with "
        "NEDA-3, and with each kind of activity. The latest years are left out, because their "
        f"worsenings cannot all be confirmed yet. {SMALL_YEARS_NOTE}"
    )
