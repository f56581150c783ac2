"""The tabs that describe patients, or a study's records."""

from collections.abc import Callable

import polars as pl
import streamlit as st

from dashboard.charts.cohort import distribution, labelled_bars
from dashboard.charts.palette import GREY, SERIES_COLOURS, class_colours, series_scale
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, escaped, sentence
from warehouse.read.describing.characteristics import PATIENTS, Subject, histogram
from warehouse.read.describing.comparison import Comparison
from warehouse.read.describing.table_one import DIFFERENCE, table_one
from warehouse.read.population import Population, Scope
from warehouse.read.studies import description


def show_table_one(comparison: Comparison) -> None:
    subject = _subject(comparison.population)
    summary = table_one(comparison, subject)
    if summary.is_empty():
        st.info("Nothing is recorded for these patients.")
        return
    bar = st.column_config.ProgressColumn(
        "Std. difference",
        format="%.2f",
        min_value=0,
        max_value=1.5,
        color=GREY,
        help="The largest standardised difference between two columns, the unknown apart. 0.2 is "
        "small and 0.8 is large.",
    )
    columns = {"Characteristic": st.column_config.Column(width=235), DIFFERENCE: bar}
    simulated = comparison.simulated
    table(
        summary,
        "table_1",
        None,
        simulated=simulated,
        columns=columns,
        height="content",
        row_height=28,
    )
    st.caption(
        "Median (quartiles), mean ± standard deviation, or count (share of those known). "
        f"{subject.when}"
    )


def show_distributions(comparison: Comparison) -> None:
    population = comparison.population
    subject = _subject(population)
    titled = {each.title: each for each in subject.characteristics}
    title = st.selectbox("Feature", list(titled), key="feature", bind="query-params", width=320)
    bins = histogram(comparison, subject, titled[title])
    if bins.is_empty():
        st.info("This is not recorded for any of these patients.")
        return
    sizes = dict(bins.group_by("group").agg(pl.sum("patients")).rows())
    largest = sorted(sorted(sizes), key=sizes.__getitem__, reverse=True)[: len(SERIES_COLOURS)]
    names = [name for name in comparison.names if name in largest]
    colours = series_scale(names)
    if comparison.title == "Outcome" and isinstance(population, Scope):
        colours.range = [class_colours(population.records.classes).get(n, GREY) for n in names]
    drawn = bins.filter(pl.col("group").is_in(names))
    st.altair_chart(distribution(drawn, title, titled[title].levels, colours), width="stretch")
    known = "; ".join(f"{escaped(name)}: {counted(sizes[name], 'patient')}" for name in names)
    rest = f" Only the {len(names)} largest are drawn." if len(sizes) > len(names) else ""
    st.caption(f"With a known value: {known}.{rest}")


def show_missingness(scope: Scope, comparison: Comparison) -> None:
    shares = description.missingness(comparison, scope)
    incomplete, noun = shares.filter(pl.max("value").over("label") > 0), scope.records.record
    features = len(scope.records.features)
    st.markdown(f"{features - incomplete['label'].n_unique()} of {features} features are complete.")
    if incomplete.is_empty():
        return
    if len(comparison.sides) == 1:
        chart = labelled_bars(incomplete, f"Share of {noun}s without it", ".1%")
        st.altair_chart(chart, width="stretch")
        return
    percents = incomplete.select("grp", Feature="label", percent=(100 * pl.col("value")).round(1))
    shown = percents.pivot("grp", index="Feature")
    bar = st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, color=GREY)
    st.caption(f"The share of {noun}s without it.")
    columns = dict.fromkeys(comparison.names, bar)
    table(shown, "missing_values", None, simulated=comparison.simulated, columns=columns)


def show_exclusions(scope: Scope, comparison: Comparison) -> None:
    flow, records = (
        description.exclusion_flow(comparison, scope),
        f"{sentence(scope.records.record)}s",
    )
    if len(comparison.sides) == 1:
        flow = flow.drop("grp")
        chart = labelled_bars(flow.select(label="step", value="records"), records, ",")
        st.altair_chart(chart, width="stretch")
    titles = {"grp": comparison.title, "step": "Step", "records": records, "patients": "Patients"}
    table(flow.rename(titles, strict=False), "exclusions", None, simulated=comparison.simulated)
    if set_aside := int(description.source_files(scope)["set_aside"].sum()):
        st.caption(f"Before this, loading set aside {counted(set_aside, 'row')} of the files.")


def show_one_side(draw: Callable[[Scope], None], comparison: Comparison) -> None:
    """A study's own charts already compare its classes, so they take one side at a time."""
    sides = {side.name: side.population for side in comparison.sides}
    name = next(iter(sides))
    if len(sides) > 1:
        name = st.selectbox(
            comparison.title, list(sides), key="side", bind="query-params", width=320
        )
    if isinstance(scope := sides[name], Scope):
        draw(scope)


def _subject(population: Population) -> Subject:
    return description.study_subject(population) if isinstance(population, Scope) else PATIENTS
