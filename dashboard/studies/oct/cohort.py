"""How the retinas of people with MS differ from those of controls."""

from functools import partial

import altair as alt
import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY, ORANGE, class_colours
from dashboard.studies.oct import charts
from dashboard.studies.oct.maps import FROM_SUMMARIES, rounded, show_layers, thickness_scale
from dashboard.widgets.layout import PATIENT, table
from dashboard.wording import counted, sentence
from warehouse.outcomes.mcdonald import MCDONALD_GCIPL_DIFFERENCE_UM
from warehouse.read.population import Scope
from warehouse.read.studies import oct as measurements
from warehouse.read.studies.oct import PAST_NEURITIS, THRESHOLD_CAVEAT
from warehouse.tables.oct import STATISTICS

DIFFERENCE = "MS minus controls"
FULL_SHADE_SHARE = 0.15
SIGNIFICANCE = 0.05
BIN_UM, LAST_BIN_UM = 0.5, 15
MOST_LISTED = 200


def show_maps(scope: Scope) -> None:
    grids = measurements.maps_of(scope, from_grids=True)
    maps = grids if grids.height else measurements.maps_of(scope, from_grids=False)
    if maps.is_empty():
        st.info(
            "The maps need eyes that are recorded as MS or control and have had "
            "no optic neuritis. There are none here."
        )
        return
    sizes = dict(maps.group_by("label").agg(pl.max("eyes")).sort("label").rows())
    options = [DIFFERENCE] * (len(sizes) == 2) + list(sizes)
    shown = st.segmented_control(
        "Show",
        options,
        default=options[0],
        required=True,
        format_func=sentence,
        key="map",
        bind="query-params",
        label_visibility="collapsed",
    )
    if shown == DIFFERENCE:
        show_layers(scope, _differences(maps), lambda _: charts.diverging(FULL_SHADE_SHARE))
        reading = (
            "Each cell is the mean difference in µm, not adjusted for age. Orange is thinner in "
            "MS, and blue is thicker. The deepest shade is a difference of "
            f"{FULL_SHADE_SHARE:.0%}."
        )
    else:
        cells = maps.filter(label=shown).with_columns(
            shade="mean",
            text=rounded("mean"),
            detail=pl.format("{} µm in {} eyes", rounded("mean", 1), "eyes"),
        )
        show_layers(scope, cells, partial(thickness_scale, maps))
        reading = "Mean thickness in µm. Darker is thicker, on one scale for each layer."
    counts = " and ".join(counted(size, f"{label} eye") for label, size in sizes.items())
    st.caption(
        f"{reading} The lines divide the six zones. The maps cover {counts} at each person's "
        "latest scan, and leave out eyes that have had optic neuritis. "
        f"{'' if grids.height else FROM_SUMMARIES}"
    )


def _differences(maps: pl.DataFrame) -> pl.DataFrame:
    controls = maps.filter(label="control").select("layer", "cell", control="mean")
    cells = maps.filter(label="MS").join(controls, on=["layer", "cell"])
    return cells.with_columns(change=pl.col("mean") - pl.col("control")).with_columns(
        shade=pl.col("change") / pl.col("control"),
        text=rounded("change", 1),
        detail=pl.format("MS {} µm, controls {} µm", rounded("mean", 1), rounded("control", 1)),
    )


def show_zones(scope: Scope) -> None:
    tests = measurements.mann_whitney(scope)
    if tests.is_empty():
        st.info("This comparison needs both people with MS and controls.")
        return
    texts = [
        f"{auc:.2f}{'*' * (p < SIGNIFICANCE)}" for auc, p in tests.select("auc", "p_holm").rows()
    ]
    cells = tests.with_columns(shade=0.5 - pl.col("auc"), text=pl.Series(texts))
    titles = {"mean": "AUC of mean thickness", "sd": "AUC of the variation in thickness (SD)"}
    *columns, key = st.columns([3, 3, 2], gap="medium")
    for column, (statistic, title) in zip(columns, titles.items(), strict=True):
        chart = charts.zone_table(cells.filter(statistic=statistic), title, charts.diverging(0.4))
        column.altair_chart(chart, width="stretch")
    zones = measurements.zoned_cells(scope)
    labelled = zones.with_columns(shade="zone", text="zone", detail="zone")
    key.altair_chart(
        charts.retinal_map(labelled, zones, "The zones", charts.sequential(9, -1)), width="stretch"
    )
    people = tests.select(pl.max("ms", "controls")).row(0)
    st.caption(
        "Each AUC is the chance that a control has a higher value than a person with MS: 0.5 "
        "means no difference, and more means lower values in MS. A star marks Mann-Whitney p < "
        f"{SIGNIFICANCE} after Holm's correction for {tests.height} tests. The tests compare "
        f"{counted(people[0], 'patient')} with MS and {counted(people[1], 'control')}, each "
        "counted once, as the mean of their eyes without optic neuritis. The zones approximate "
        "those of the published study."
    )
    listed = tests.select(
        pl.col("layer").alias("Layer"),
        pl.col("zone").alias("Zone"),
        pl.col("statistic").replace(STATISTICS).alias("Statistic"),
        pl.col("ms_mean").round(1).alias("MS (µm)"),
        pl.col("control_mean").round(1).alias("Controls (µm)"),
        pl.col("auc").round(3).alias("AUC"),
        pl.col("p"),
        pl.col("p_holm").alias("p, corrected"),
    )
    p_value = st.column_config.NumberColumn(format="%.2g")
    table(listed, "oct_zones", scope, columns={"p": p_value, "p, corrected": p_value})


def show_inter_eye(scope: Scope) -> None:
    groups = measurements.inter_eye_groups(scope)
    if groups.is_empty():
        st.info("Nobody here has had both eyes measured on one day.")
        return
    bins = measurements.inter_eye_histogram(scope, BIN_UM, LAST_BIN_UM)
    known = class_colours(scope.records.classes) | {PAST_NEURITIS: ORANGE}
    names = groups["group"].to_list()
    colours = alt.Scale(domain=names, range=[known.get(name, GREY) for name in names])
    chart, side = st.columns(2, gap="medium")
    chart.altair_chart(charts.differences(bins, MCDONALD_GCIPL_DIFFERENCE_UM, colours))
    over = f"{MCDONALD_GCIPL_DIFFERENCE_UM:g} µm or more"
    with side:
        share = (100 * pl.col("beyond") / pl.col("people")).round().cast(pl.Int64)
        summary = groups.select(
            pl.col("group").alias("Group"),
            pl.col("people").alias("People"),
            pl.col("median").round(1).alias("Median (µm)"),
            pl.format("{} ({}%)", "beyond", share).alias(over),
        )
        table(summary, "inter_eye", scope)
        st.caption(
            "The chart uses each person's latest scan of both eyes. The dashed line is the "
            f"McDonald threshold, and the last bar includes anything beyond {LAST_BIN_UM} µm. "
            f"{THRESHOLD_CAVEAT}"
        )
    unexplained = measurements.unexplained_differences(scope, MOST_LISTED).select(
        pl.col("patient_id").alias(PATIENT),
        pl.col("date").alias("Scan"),
        pl.col("group").alias("Group"),
        pl.col("difference").round(1).alias("Difference (µm)"),
    )
    if unexplained.height:
        most = f" (the largest {MOST_LISTED})" if unexplained.height == MOST_LISTED else ""
        st.markdown(f"**Eyes that differ by {over}, with no optic neuritis on record{most}**")
        table(unexplained, "inter_eye_patients", scope)
