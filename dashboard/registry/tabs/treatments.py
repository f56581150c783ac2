"""Treatments by drug or, in a comparison, one drug on each side."""

from dataclasses import replace
from functools import partial

import polars as pl
import streamlit as st

from dashboard.charts.palette import PALE, SERIES_COLOURS
from dashboard.charts.svg.mix import TIERS
from dashboard.registry.tabs.charts import intervals, lines, stacked_shares, stacked_years
from dashboard.registry.tabs.curves import CurveWords, compare_at_time_zero, show_curves
from dashboard.registry.tabs.parts import (
    FEWEST_PATIENTS_DRAWN,
    HAS_ENOUGH_PATIENTS,
    MOST_LINES,
    SMALL_YEARS_NOTE,
    choice,
    drawn_names,
    over_the_years,
    rate_columns,
    table_of_sides,
)
from dashboard.widgets.layout import downloads, table, titled
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import escaped, left_out_in_words
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry import treatments
from warehouse.read.registry.treatments import NO_REASON, Courses

OTHERS, FAINT = "others", "#E6EBEE"
MOST_BARS = 12
YEAR = ("grp", "year")


def show_treatments(comparison: GroupComparison) -> None:
    drugs = treatments.drugs(comparison)
    if not drugs:
        st.info(
            "No disease-modifying drug is recorded for these patients. To see drugs here, load a "
            "treatments table."
        )
        return
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        view = choice("view", list(VIEWS))
        drug = choose_drug(drugs)
        with st.popover("Treatment starts", icon=":material/download:", type="tertiary"):
            st.caption(
                "One row for each course of treatment, with baseline values and outcomes, for "
                "analysis in R or Stata."
            )
            starts = partial(treatments.treatment_starts, comparison.population)
            downloads(starts, "treatment_starts", comparison.population)
    if drug and drug not in drugs:
        st.info(f"None of these patients started “{escaped(drug)}”.")
        return
    VIEWS[view](Courses(comparison, drug))


def choose_drug(drugs: list[str]) -> str | None:
    return st.selectbox(
        "Drug",
        drugs,
        index=None,
        key="drug",
        bind="query-params",
        placeholder="Every drug",
        accept_new_options=True,
        label_visibility="collapsed",
        width=200,
    )


def show_use(courses: Courses) -> None:
    comparison = courses.comparison
    if not comparison.has_calendar:
        say_it_needs_a_calendar("Use by year")
        return
    use = treatments.use_by_year(comparison)
    if use.is_empty():
        st.info("None of these patients was active at a site that records treatments.")
        return
    chart, counts = st.columns([3, 2], gap="medium")
    with chart:
        if courses.by_drug:
            enough = use.filter(pl.sum("patients").over("year") >= FEWEST_PATIENTS_DRAWN)
            named, colours = _commonest_kinds(enough, "patients", "none")
            stacked = partial(stacked_years, count="patients", colours=colours, shares=True)
            over_the_years(comparison, named, partial(stacked, title="Share of active patients"))
        else:
            sizes = use.group_by("grp", maintain_order=True).agg(pl.sum("patients"))
            title = f"Share on {courses.drug or 'any drug'}"
            over_the_years(
                comparison,
                treatments.share_by_year(courses).filter(HAS_ENOUGH_PATIENTS),
                lambda years: lines(years, drawn_names(sizes), title, ".0%"),
            )
    with counts:
        latest = use.filter(pl.col("year") == pl.max("year").over("grp"))
        wide = latest.select("grp", "patients", Drug="kind").pivot("grp", index="Drug").fill_null(0)
        shown = wide.sort(pl.sum_horizontal(pl.exclude("Drug")), "Drug", descending=[True, False])
        table(
            shown,
            "treatment_use",
            comparison.population,
            simulated=comparison.simulated,
            height=300,
        )
    last_year = max(latest["year"])
    left_out = left_out_in_words(
        treatments.left_out_of_use(comparison, last_year), "active patient"
    )
    st.caption(f"In {last_year}, {left_out[0].lower()}{left_out[1:]}")
    st.caption(
        "The chart shows what active patients were taking at the end of each year, and in the last "
        f"year on the extract date. The table counts patients in {_years_in_words(latest)}."
    )


def _years_in_words(latest: pl.DataFrame) -> str:
    """Name the latest year, or each side's if they differ.

    They can differ if the sides are cohorts, or if a side has no active patient left.
    """
    years = dict(latest.select("grp", "year").rows())
    if len(set(years.values())) == 1:
        return str(max(years.values()))
    return ", ".join(f"{year} for {escaped(side)}" for side, year in years.items())


def show_first_treatments(courses: Courses) -> None:
    """Each year's first treatments by tier or, in a comparison, one share for each side."""
    comparison = courses.comparison
    if not comparison.has_calendar:
        say_it_needs_a_calendar("A count of first treatments by year")
        return
    starts = treatments.first_treatments(comparison)
    left_out = treatments.left_out_of_first_treatments(comparison)
    if starts.is_empty():
        st.info(f"No first treatment is known. {left_out_in_words(left_out, 'treated patient')}")
        return
    chart, counts = st.columns(2, gap="medium")
    with chart:
        _draw_first_treatments(courses, starts)
    with counts:
        rows = starts.with_columns(share=100 * pl.col("patients") / pl.sum("patients").over(YEAR))
        rows = rows.filter(drug=courses.drug) if courses.drug else rows
        rows = rows.sort(-pl.col("year"), pl.col("grp").rle_id(), -pl.col("patients"), "drug")
        titles = {"grp": comparison.title} if len(comparison.sides) > 1 else {}
        titles |= {"year": "Year", "drug": "First drug", "tier": "Efficacy"}
        titles |= {"patients": "Patients", "share": "Share of year (%)"}
        shown = titled(rows.with_columns(pl.col("share").round()), titles)
        population, simulated = comparison.population, comparison.simulated
        table(shown, "first_treatments", population, simulated=simulated, height=300)
    st.caption(
        "Each patient counts once, in the year in which they started their first "
        f"disease-modifying drug. {left_out_in_words(left_out, 'treated patient')}"
    )


def _draw_first_treatments(courses: Courses, starts: pl.DataFrame) -> None:
    if courses.by_drug:
        labels = {tier: category.label for tier, category in TIERS.items() if tier}
        stacked = partial(stacked_years, count="patients", colours=dict(TIERS.values()))
        over_the_years(
            courses.comparison,
            starts.with_columns(kind=pl.col("tier").replace(labels)),
            partial(stacked, title="Patients starting a first drug", shares=False),
        )
        return
    is_counted = pl.col("drug") == courses.drug if courses.drug else pl.col("tier") == "high"
    shares = starts.group_by(YEAR, maintain_order=True).agg(
        pl.sum("patients"), value=pl.col("patients").filter(is_counted).sum() / pl.sum("patients")
    )
    sizes = starts.group_by("grp", maintain_order=True).agg(pl.sum("patients"))
    title = f"Share starting on {courses.drug or 'a high-efficacy drug'}"
    over_the_years(
        courses.comparison,
        shares.filter(HAS_ENOUGH_PATIENTS),
        lambda years: lines(years, drawn_names(sizes), title, ".0%"),
    )
    if shares.filter(HAS_ENOUGH_PATIENTS).height:
        st.caption(SMALL_YEARS_NOTE)


def show_persistence(courses: Courses) -> None:
    first_drug = ("first_treatment", "first_efficacy")
    comparison = compare_at_time_zero(courses.comparison, "age_at_first_treatment", first_drug)
    courses = replace(courses, comparison=comparison)
    words = CurveWords(
        "treatment_persistence",
        share="Share still on the drug",
        time="Years since starting",
        event="Patients who stopped",
        still_free="were still on the drug",
        falls=True,
    )
    counts = treatments.persistence_counts(courses)
    left_out = left_out_in_words(treatments.left_out_of_persistence(courses), "course")
    show_curves(comparison, counts, words, left_out, _title(courses))
    which = "each drug" if courses.by_drug else "the drug" if courses.drug else "any drug"
    st.caption(
        f"These are Kaplan-Meier estimates for each patient's first course of {which}, censored at "
        "their last contact. A course that began before the first visit enters the curve at that "
        "visit. A change of dose or brand is not a stop."
    )


def show_stop_reasons(courses: Courses) -> None:
    reasons = treatments.stop_reasons(courses)
    if reasons.filter(pl.col("kind") != NO_REASON).is_empty():
        st.info(
            "No reason for stopping is recorded. To see reasons here, load a `stop_reason` column "
            "with the treatments."
        )
        return
    named, colours = _commonest_kinds(reasons, "stops", NO_REASON)
    totals = reasons.group_by("grp", maintain_order=True).agg(patients=pl.sum("stops"))
    drawn = stacked_shares(
        named, drawn_names(totals, MOST_BARS), "stops", "Share of stops", colours
    )
    st.altair_chart(drawn, width="stretch")
    table_of_sides(
        courses.comparison,
        reasons,
        "stop_reasons",
        pl.col("kind").alias("Reason"),
        pl.col("stops").alias("Stops"),
        (100 * pl.col("stops") / pl.sum("stops").over("grp")).round().alias("Share (%)"),
        title=_title(courses),
    )


def show_switches(courses: Courses) -> None:
    switches = treatments.switches(courses)
    total = switches["switches"].sum()
    st.markdown(
        f"Switches from one disease-modifying drug to another: **{total:,}**. A switch counts "
        "however long the gap between the two drugs."
    )
    table_of_sides(
        courses.comparison,
        switches,
        "treatment_switches",
        pl.col("previous").alias("From"),
        pl.col("next").alias("To"),
        pl.col("switches").alias("Switches"),
        pl.col("median_years").round(1).alias("Median years between the two starts"),
    )


def show_relapses_on_treatment(courses: Courses) -> None:
    rates = treatments.relapse_rates(courses)
    left_out = left_out_in_words(treatments.left_out_of_relapse_rates(courses), "course")
    if rates.is_empty():
        st.info(f"There is no relapse rate on treatment. {left_out}")
        return
    st.caption(
        "These rates are unadjusted. The choice of drug depends on how active the disease is, so "
        "the rates do not compare the drugs' effects."
    )
    chart, totals = st.columns([2, 3], gap="medium")
    with chart:
        drawn = intervals(rates, drawn_names(rates, MOST_BARS), "Relapses per person-year, 95% CI")
        st.altair_chart(drawn, width="stretch")
    with totals:
        before = pl.col("before").round(2).alias("Year before")
        columns = (*rate_columns(rates), before)
        name, title = "relapses_on_treatment", _title(courses)
        table_of_sides(courses.comparison, rates, name, *columns, title=title)
    st.caption(left_out)
    st.caption(
        "“Year before” is the mean number of relapses in the year before the drug was started, "
        "for starts during follow-up."
    )


def _title(courses: Courses) -> str | None:
    return "Drug" if courses.by_drug else None


def _commonest_kinds(
    rows: pl.DataFrame, count: str, faint: str
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return the rows with their rarer kinds renamed "others", and each kind's colour."""
    totals = rows.filter(pl.col("kind") != faint).group_by("kind").agg(pl.sum(count))
    kinds = totals.sort(count, "kind", descending=[True, False])["kind"].head(MOST_LINES)
    colours = dict(zip(kinds, SERIES_COLOURS, strict=False)) | {OTHERS: PALE, faint: FAINT}
    kind = pl.when(pl.col("kind").is_in(list(colours))).then("kind").otherwise(pl.lit(OTHERS))
    return rows.with_columns(kind=kind), colours


VIEWS = {
    "use": show_use,
    "first treatments": show_first_treatments,
    "persistence": show_persistence,
    "stop reasons": show_stop_reasons,
    "switches": show_switches,
    "relapses": show_relapses_on_treatment,
}
