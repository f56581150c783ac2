"""The tabs that every study has."""

import polars as pl
import streamlit as st

from dashboard.charts.cohort import distribution, labelled_bars
from dashboard.charts.palette import GREY, class_colours, series_scale
from dashboard.cohort import statistics
from dashboard.shell.data import rows
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import Filters
from dashboard.widgets.layout import table
from dashboard.widgets.wording import counted, sentence


def show_table_one(scope: Scope, filters: Filters) -> None:
    groups = statistics.group_summaries(scope, filters, _choose_grouping(filters))
    summary = statistics.table_one(groups, scope.records.features)
    if summary.is_empty():
        st.info("No feature is recorded for these patients.")
        return
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1.5, color=GREY)
    st.caption(
        "Mean ± standard deviation, or count (share of those known), in one "
        f"{scope.records.record} per patient: the latest with a label. The standardised difference "
        f"is the largest between two groups, “{statistics.UNGROUPED}” apart; 0.2 is small and 0.8 "
        "is large."
    )
    table(summary, "table_1", scope, columns={"Standardised difference": bar}, height="content")


def show_distributions(scope: Scope, filters: Filters) -> None:
    features = {feature.title: feature for feature in scope.records.features}
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        title = st.selectbox(
            "Feature", list(features), key="feature", bind="query-params", width=320
        )
        grouping = _choose_grouping(filters)
    bins = statistics.histogram(scope, filters, grouping, features[title])
    if bins.is_empty():
        st.info("This feature is not recorded for any of these patients.")
        return
    groups = bins["group"].unique().sort().to_list()
    colours = series_scale(groups)
    if grouping == "Outcome":
        colours.range = [class_colours(scope.records.classes).get(group, GREY) for group in groups]
    st.altair_chart(distribution(bins, title, features[title].levels, colours), width="stretch")
    st.caption(f"{counted(int(bins['patients'].sum()), 'patient')} with a known value, each once.")


def show_missingness(scope: Scope, filters: Filters) -> None:
    shares = statistics.missingness(scope, filters)
    incomplete, noun = shares.filter(pl.col("value") > 0), scope.records.record
    st.markdown(f"{shares.height - incomplete.height} of {shares.height} features are complete.")
    if incomplete.height:
        st.altair_chart(
            labelled_bars(incomplete, f"Share of {noun}s without it", ".1%"), width="stretch"
        )


def show_exclusions(scope: Scope, filters: Filters) -> None:
    flow, records = statistics.exclusion_flow(scope, filters), f"{sentence(scope.records.record)}s"
    st.altair_chart(
        labelled_bars(flow.select(label="step", value="records"), records, ","), width="stretch"
    )
    table(
        flow.rename({"step": "Step", "records": records, "patients": "Patients"}),
        "exclusions",
        scope,
    )
    for load in rows(
        f"""SELECT sum(set_aside) AS set_aside FROM loads
            WHERE load_id IN (SELECT load_id FROM {scope.records.table} WHERE cohort = $cohort)
            HAVING sum(set_aside) > 0""",
        **scope.key,
    ):
        st.caption(
            f"Before this, loading set aside {counted(load['set_aside'], 'row')} of the files."
        )


def _choose_grouping(filters: Filters) -> str:
    # A widget keeps its value when its default changes, so each default has a key of its own.
    key, default = ("sites_by", "Site") if filters.compares_sites else ("by", "Outcome")
    chosen = st.segmented_control(
        "Compare by",
        list(statistics.GROUPINGS),
        default=default,
        required=True,
        format_func=lambda grouping: f"By {grouping.lower()}",
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
    return chosen or default
