"""The tabs that describe patients, or a study's records."""

from collections.abc import Callable

import polars as pl
import polars.selectors as cs
import streamlit as st

from dashboard.charts.cohort import distribution, labelled_bars
from dashboard.charts.palette import GREY, SERIES_COLOURS, class_colours, series_scale
from dashboard.widgets.layout import downloads, table
from dashboard.wording import counted, escaped, sentence
from warehouse.read.describing.characteristics import histogram
from warehouse.read.describing.cohort_report import subject_of
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.describing.table_one import how_to_read, in_parts, table_one
from warehouse.read.population import Scope
from warehouse.read.studies import description


def show_table_one(comparison: GroupComparison) -> None:
    subject = subject_of(comparison.population)
    summary = table_one(comparison, subject)
    if summary.is_empty():
        st.info("Nothing is recorded for these patients.")
        return
    # A static table wraps its cells, where a data grid would cut them off.
    cells = summary.with_columns(cs.float().map_elements("{:.2f}".format, pl.String))
    with st.container(key="table_one"):
        for part in in_parts(cells):
            shown = {
                _heading(column.name): [escaped(cell or "–") for cell in column]
                for column in part.iter_columns()
            }
            st.table(shown, border="horizontal", hide_index=True)
    downloads(lambda: summary, "table_1", comparison.population, simulated=comparison.simulated)
    st.caption(how_to_read(summary, subject))


def _heading(title: str) -> str:
    """A column's title in Markdown, with its number of patients kept on one line."""
    return escaped(title).replace(escaped("(n =") + " ", "(n\xa0=\xa0")


def show_distributions(comparison: GroupComparison) -> None:
    population = comparison.population
    subject = subject_of(population)
    titled = {each.title: each for each in subject.characteristics}
    title = st.selectbox(
        "Characteristic", list(titled), key="feature", bind="query-params", width=320
    )
    bins = histogram(comparison, subject, titled[title])
    if bins.is_empty():
        st.info(f"{title} is not recorded for any of these patients.")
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
    rest = f" Only the {len(names)} largest groups are drawn." if len(sizes) > len(names) else ""
    st.caption(f"The chart counts patients with a known value. {known}.{rest}")


def show_missingness(scope: Scope, comparison: GroupComparison) -> None:
    shares = description.missingness(comparison, scope)
    incomplete, noun = shares.filter(pl.max("value").over("label") > 0), scope.records.record
    features = len(scope.records.features)
    complete = features - incomplete["label"].n_unique()
    st.markdown(f"{complete} of the {features} features are recorded for every {noun}.")
    if incomplete.is_empty():
        return
    if len(comparison.sides) == 1:
        chart = labelled_bars(incomplete, f"Share of {noun}s with a missing value", ".1%")
        st.altair_chart(chart, width="stretch")
        return
    percents = incomplete.select("grp", Feature="label", percent=(100 * pl.col("value")).round(1))
    shown = percents.pivot("grp", index="Feature")
    bar = st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, color=GREY)
    st.caption(f"The share of {noun}s in which each feature is missing.")
    columns = dict.fromkeys(comparison.names, bar)
    table(shown, "missing_values", scope, simulated=comparison.simulated, columns=columns)


def show_exclusions(scope: Scope, comparison: GroupComparison) -> None:
    flow, records = (
        description.exclusion_flow(comparison, scope),
        f"{sentence(scope.records.record)}s",
    )
    if len(comparison.sides) == 1:
        flow = flow.drop("grp")
        chart = labelled_bars(flow.select(label="step", value="records"), records, ",")
        st.altair_chart(chart, width="stretch")
    titles = {"grp": comparison.title, "step": "Step", "records": records, "patients": "Patients"}
    table(flow.rename(titles, strict=False), "exclusions", scope, simulated=comparison.simulated)
    if set_aside := int(description.source_files(scope)["set_aside"].sum()):
        st.caption(
            f"The counts omit {counted(set_aside, 'row')} of the files that could not be loaded."
        )


def show_one_side(draw: Callable[[Scope], None], comparison: GroupComparison) -> None:
    """Draw a study's tab for one chosen side, since its charts already compare the classes."""
    sides = {side.name: side.population for side in comparison.sides}
    name = next(iter(sides))
    if len(sides) > 1:
        name = st.selectbox(
            comparison.title, list(sides), key="side", bind="query-params", width=320
        )
    if isinstance(scope := sides[name], Scope):
        draw(scope)
