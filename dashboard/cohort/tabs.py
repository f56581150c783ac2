"""The tabs that every study has."""

import polars as pl
import streamlit as st

from dashboard.charts.cohort import distribution, labelled_bars
from dashboard.charts.palette import GREY, class_colours, series_scale
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, sentence
from warehouse.read.population import Scope
from warehouse.read.studies import description
from warehouse.read.studies.table_one import table_one


def show_table_one(scope: Scope) -> None:
    groups = description.group_summaries(scope, _choose_grouping(scope))
    summary = table_one(groups, scope.records.features)
    if summary.is_empty():
        st.info("No feature is recorded for these patients.")
        return
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1.5, color=GREY)
    st.caption(
        "Mean ± standard deviation, or count (share of those known), at each "
        f"patient's latest {scope.records.record}. The standardised difference "
        f"is the largest between two groups, “{description.UNGROUPED}” apart; 0.2 is small and 0.8 "
        "is large."
    )
    table(summary, "table_1", scope, columns={"Standardised difference": bar}, height="content")


def show_distributions(scope: Scope) -> None:
    features = {feature.title: feature for feature in scope.records.features}
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        title = st.selectbox(
            "Feature", list(features), key="feature", bind="query-params", width=320
        )
        grouping = _choose_grouping(scope)
    bins = description.histogram(scope, grouping, features[title])
    if bins.is_empty():
        st.info("This feature is not recorded for any of these patients.")
        return
    groups = bins["group"].unique().sort().to_list()
    colours = series_scale(groups)
    if grouping == "Outcome":
        colours.range = [class_colours(scope.records.classes).get(group, GREY) for group in groups]
    st.altair_chart(distribution(bins, title, features[title].levels, colours), width="stretch")
    st.caption(f"{counted(int(bins['patients'].sum()), 'patient')} with a known value, each once.")


def show_missingness(scope: Scope) -> None:
    shares = description.missingness(scope)
    incomplete, noun = shares.filter(pl.col("value") > 0), scope.records.record
    st.markdown(f"{shares.height - incomplete.height} of {shares.height} features are complete.")
    if incomplete.height:
        st.altair_chart(
            labelled_bars(incomplete, f"Share of {noun}s without it", ".1%"), width="stretch"
        )


def show_exclusions(scope: Scope) -> None:
    flow, records = description.exclusion_flow(scope), f"{sentence(scope.records.record)}s"
    st.altair_chart(
        labelled_bars(flow.select(label="step", value="records"), records, ","), width="stretch"
    )
    table(
        flow.rename({"step": "Step", "records": records, "patients": "Patients"}),
        "exclusions",
        scope,
    )
    if set_aside := int(description.source_files(scope)["set_aside"].sum()):
        st.caption(f"Before this, loading set aside {counted(set_aside, 'row')} of the files.")


def _choose_grouping(scope: Scope) -> str:
    # A widget keeps its value when its default changes, so each default has a key of its own.
    key, default = ("sites_by", "Site") if len(scope.chosen("site")) > 1 else ("by", "Outcome")
    chosen = st.segmented_control(
        "Compare by",
        list(description.GROUPINGS),
        default=default,
        required=True,
        format_func=lambda grouping: f"By {grouping.lower()}",
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
    return chosen or default
