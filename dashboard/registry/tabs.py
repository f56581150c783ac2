"""Each tab has a chart over time and a table, for the whole selection or by site."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, PALE, PINK, VERMILLION
from dashboard.registry.charts import lines, stacked_years
from dashboard.registry.timeline.care import TREATMENT_COLOURS
from dashboard.widgets.layout import table
from dashboard.widgets.wording import sentence
from warehouse.read.population import Population
from warehouse.read.registry import outcomes, survival
from warehouse.read.registry.outcomes import Selection

MOST_SITES_DRAWN = 8
MOST_SITES_APART = 3
FEWEST_PATIENTS_DRAWN = 10
WORSENING_COLOURS = {
    "PIRA": VERMILLION,
    "RAW": PINK,
    "undefined": GREY,
    "awaiting confirmation": PALE,
}
WHOSE = "Patients count at their own site, with their whole follow-up."
ENOUGH = pl.col("patients") >= FEWEST_PATIENTS_DRAWN
ONLY_ENOUGH = f"Years with under {FEWEST_PATIENTS_DRAWN} patients are not drawn."


def show_follow_up(population: Population) -> None:
    selection = _select(population, st.container())
    totals, years = outcomes.follow_up(selection), outcomes.follow_up_by_year(selection)
    if totals.is_empty():
        st.info("These patients have no visit after their date of birth.")
        return
    groups = _drawn_groups(totals)
    titles = {"patients": "Patients in follow-up", "visits": "Visits a year"}
    for place, (column, title) in zip(st.columns(2, gap="medium"), titles.items(), strict=True):
        chart = lines(years.with_columns(value=column), groups, title, ",d")
        place.altair_chart(chart, width="stretch")
    shown = totals.select(
        pl.col("grp").alias("Site"),
        pl.col("patients").alias("Patients"),
        pl.col("visits").alias("Visits"),
        pl.col("person_years").round().alias("Person-years"),
        pl.col("median_years").round(1).alias("Median follow-up (years)"),
        pl.col("median_visits").alias("Median visits"),
        (100 * pl.col("seen_once")).round().alias("Seen only once (%)"),
    )
    table(shown, "follow_up", population)
    st.caption(f"Follow-up runs from a patient's first visit to their last. {WHOSE}")


def show_relapses(population: Population) -> None:
    selection = _select(population, st.container())
    rates = outcomes.relapse_rates(selection)
    if not rates["value"].count():
        st.info(
            "There is no relapse rate: relapses are not recorded for these patients, or none of "
            "them was seen twice. Relapses come from a relapses table."
        )
        return
    years = outcomes.relapse_rates_by_year(selection).filter(ENOUGH)
    chart, totals = st.columns(2, gap="medium")
    chart.altair_chart(
        lines(years, _drawn_groups(rates), "Relapses per person-year", ".2f"), width="stretch"
    )
    with totals:
        shown = rates.select(
            pl.col("grp").alias("Site"),
            _with_interval(rates, ".3f", "unknown").alias("Annual rate (95% CI)"),
            pl.col("relapses").alias("Relapses"),
            pl.col("person_years").round().alias("Person-years"),
            pl.col("patients").alias("Patients"),
        )
        table(shown, "relapse_rates", population)
    st.caption(
        "Relapses between first and last visit, over that time. Intervals allow for some "
        f"patients relapsing far more than others. {ONLY_ENOUGH} {WHOSE}"
    )


def show_worsening(population: Population) -> None:
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="center")
    with controls:
        baseline = _choice("baseline", ["roving", "fixed"], "{} baseline")
    events = outcomes.worsening(_select(population, controls), baseline)
    if events.is_empty():
        st.info(f"No worsening was found in these patients on the {baseline} baseline.")
        return
    chart, totals = st.columns(2, gap="medium")
    title = f"Events, {baseline} baseline"
    chart.altair_chart(
        stacked_years(events, "events", title, WORSENING_COLOURS, shares=False), width="stretch"
    )
    with totals:
        counts = events.group_by(Site="grp").agg(
            pl.col("events").filter(kind=kind).sum().alias(sentence(kind))
            for kind in WORSENING_COLOURS
        )
        table(counts.sort("Site"), f"worsening_{baseline}", population)
    st.caption(
        "A rise in EDSS that a later visit confirms. PIRA comes without a relapse and RAW with "
        "one; where relapses are unknown the type is undefined. The fixed baseline gives each "
        f"patient's first event, the roving one every event. {WHOSE}"
    )


def show_treatments(population: Population) -> None:
    selection = _select(population, st.container())
    use = outcomes.treatment_use(selection)
    if use.is_empty():
        st.info(
            "Treatments are not recorded for these patients. They come from a treatments table."
        )
        return
    colours = {kind: fill for kind, (fill, _) in TREATMENT_COLOURS.items()} | {"none": "#EEF1F3"}
    groups = use.partition_by("grp") if use["grp"].n_unique() <= MOST_SITES_APART else [use]
    for place, group in zip(st.columns(len(groups), gap="medium"), groups, strict=True):
        enough = group.filter(pl.sum("patients").over("year") >= FEWEST_PATIENTS_DRAWN)
        if enough.height:
            title = "Share of patients" + f": {group['grp'][0]}" * (len(groups) > 1)
            drawn = stacked_years(enough, "patients", title, colours, shares=True)
            place.altair_chart(drawn, width="stretch")
    current, switching = st.columns(2, gap="medium")
    with current:
        latest = use.filter(year=use["year"].max())
        st.markdown(f"**Patients on each class in {latest['year'][0]}**")
        counts = latest.group_by(Site="grp").agg(
            pl.col("patients").filter(kind=kind).sum().alias(sentence(kind)) for kind in colours
        )
        table(counts.sort("Site"), "treatment_use", population)
    with switching:
        switches = outcomes.switches(selection)
        st.markdown(f"**{switches['switches'].sum():,} switches** between disease-modifying drugs")
        shown = switches.select(
            *[pl.col("grp").alias("Site")] * selection.by_site,
            pl.col("previous").alias("From"),
            pl.col("next").alias("To"),
            pl.col("switches").alias("Switches"),
            pl.col("median_years").round(1).alias("Median years before"),
        )
        table(shown, "treatment_switches", population, height=280)
    st.caption(
        f"Each patient's treatment at midyear. More than {MOST_SITES_APART} sites share one chart. "
        f"{ONLY_ENOUGH} {WHOSE}"
    )


def show_neda(population: Population) -> None:
    years = outcomes.neda_by_year(_select(population, st.container()))
    if not years["patients"].sum():
        st.info(
            "NEDA-3 is unknown for these patients. A year needs an EDSS, an MRI scan with a count "
            "of new lesions, and a site that records relapses."
        )
        return
    totals = years.group_by("grp").agg(pl.exclude("year", "value", "low", "high").sum())
    totals = totals.sort("patients", "grp", descending=[True, False])
    chart, counts = st.columns(2, gap="medium")
    drawn = lines(years.filter(ENOUGH), _drawn_groups(totals), "Share with NEDA-3", ".0%")
    chart.altair_chart(drawn, width="stretch")
    with counts:
        shares = {"free": "NEDA-3", "relapsed": "Relapse", "worsened": "Worse", "active_mri": "MRI"}
        shown = totals.select(
            pl.col("grp").alias("Site"),
            pl.col("patients").alias("Years known"),
            *(
                (100 * pl.col(column) / pl.col("patients"))
                .fill_nan(None)
                .round()
                .alias(f"{name} %")
                for column, name in shares.items()
            ),
        )
        table(shown, "neda", population)
    unknown = totals["followed"].sum() - totals["patients"].sum()  # type: ignore[operator]
    st.caption(
        "No evidence of disease activity: a calendar year with no relapse, no confirmed worsening "
        f"on the roving baseline, and no new or enhancing lesion. Another {unknown:,} "
        f"patient-years are unknown, and left out. {ONLY_ENOUGH} {WHOSE}"
    )


def show_milestones(population: Population) -> None:
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="center")
    with controls:
        milestone = _choice("milestone", ["EDSS 4", "EDSS 6", "SPMS"], "{}")
        clock = _choice("since", list(outcomes.CLOCKS), "from {}")
    selection = _select(population, controls)
    counts = outcomes.milestone_counts(selection, milestone, clock)
    if counts.is_empty() and clock == "onset":
        clock = "first visit"
        counts = outcomes.milestone_counts(selection, milestone, clock)
    curves = survival.kaplan_meier(counts)
    if curves.is_empty():
        st.info(
            f"Fewer than {survival.FEWEST_AT_RISK} of these patients were ever followed at once "
            f"before {milestone}, which is too few for a curve."
        )
        return
    totals = (
        counts.group_by("grp")
        .agg(patients=pl.sum("entered"), reached=pl.sum("reached"))
        .join(survival.median_years(curves), on="grp", how="left")
        .sort("patients", "grp", descending=[True, False])
    )
    along = ("years", f"Years since {clock}")
    groups, title = _drawn_groups(totals), f"Share who have reached {milestone}"
    chart, medians = st.columns(2, gap="medium")
    chart.altair_chart(
        lines(
            survival.monthly(curves), groups, title, ".0%", along=along, count="at_risk", steps=True
        ),
        width="stretch",
    )
    with medians:
        shown = totals.select(
            pl.col("grp").alias("Site"),
            pl.when(pl.col("grp").is_in(list(survival.too_few_for_a_median(counts))))
            .then(pl.lit("too few patients"))
            .otherwise(_with_interval(totals, ".1f", "not reached"))
            .alias("Median years (95% CI)"),
            pl.col("patients").alias("Patients"),
            pl.col("reached").alias("Reached it"),
        )
        table(shown, "milestones", population)
    st.caption(
        f"Kaplan-Meier, from {clock}. Patients enter at their first visit, so those already at "
        "the milestone are left out. An EDSS level counts once it holds for six months. A curve "
        f"is drawn while {survival.FEWEST_AT_RISK} or more are at risk. {WHOSE}"
    )


def _select(population: Population, place: Any) -> Selection:
    if len(population.chosen("site")) > 1:
        return Selection(population, not place.toggle("Pooled", key="pooled", bind="query-params"))
    return Selection(population, place.toggle("By site", key="by_site", bind="query-params"))


def _choice(key: str, options: list[str], wording: str) -> str:
    chosen = st.segmented_control(
        sentence(key),
        options,
        default=options[0],
        required=True,
        format_func=lambda option: sentence(wording.format(option)),
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
    return chosen or options[0]


def _drawn_groups(largest_first: pl.DataFrame) -> list[str]:
    if largest_first.height > MOST_SITES_DRAWN:
        st.caption(f"The chart has the {MOST_SITES_DRAWN} largest sites; the table has them all.")
    return sorted(largest_first["grp"].head(MOST_SITES_DRAWN))


def _with_interval(rows: pl.DataFrame, style: str, absent: str) -> pl.Series:
    def number(value: float | None) -> str:
        return absent if value is None else format(value, style)

    return pl.Series(
        absent if value is None else f"{number(value)} ({number(low)} to {number(high)})"
        for value, low, high in rows.select("value", "low", "high").rows()
    )


REGISTRY_TABS = {
    "Follow-up": show_follow_up,
    "Relapses": show_relapses,
    "Worsening": show_worsening,
    "Treatments": show_treatments,
    "NEDA-3": show_neda,
    "Milestones": show_milestones,
}
