"""One person's eyes: their difference, their maps against controls, and their course."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.studies.oct import charts
from dashboard.studies.oct.maps import FROM_SUMMARIES, rounded, show_layers, thickness_scale
from dashboard.widgets.layout import table, tabs
from dashboard.widgets.patient_panel import show_records
from dashboard.widgets.wording import counted, sentence
from warehouse.read.population import Scope
from warehouse.read.registry.history import Person
from warehouse.read.results.predictions import Prediction
from warehouse.read.studies import oct as measurements
from warehouse.read.studies.oct import MCDONALD_GCIPL_DIFFERENCE_UM, THRESHOLD_CAVEAT
from warehouse.read.studies.records import Record, records_of

FULL_SHADE_SDS = 4
MIN_CONTROL_EYES = 10
HISTORY = {True: "optic neuritis", False: "no optic neuritis", None: "optic neuritis not recorded"}


def show_panel(scope: Scope, person: Person) -> None:
    records = records_of(scope, person.patient_id)
    st.markdown(_describe([r for r in records if r.is_latest]))
    tabs(
        {
            "Both eyes": lambda: _show_both_eyes(scope, records),
            "Prediction": lambda: show_records(scope, person),
            "Over time": lambda: _show_over_time(scope, records),
        },
        key="eyes",
    )


def show_predicted_eye(scope: Scope, record: Record, prediction: Prediction) -> None:
    st.caption(_show_eye(scope, record))


def _describe(eyes: list[Record]) -> str:
    """One day's scans, in Markdown."""
    day = f"{eyes[0].date:%d %b %Y}"
    known = {
        eye.values["eye"]: eye.values["gcipl_mean"]
        for eye in eyes
        if eye.values["gcipl_mean"] is not None
    }
    if len(known) < 2:
        return f"On {day}, GCL + IPL was not measured in both eyes, so they cannot be compared."
    difference = round(abs(known["right"] - known["left"]), 6)
    threshold = f"the McDonald threshold of {MCDONALD_GCIPL_DIFFERENCE_UM:g} µm"
    verdict = (
        f":orange-badge[At or above {threshold}]"
        if difference >= MCDONALD_GCIPL_DIFFERENCE_UM
        else f":gray-badge[Below {threshold}]"
    )
    return (
        f"**The eyes differ by {difference:.1f} µm in GCL + IPL** on {day}: right "
        f"{known['right']:.1f}, left {known['left']:.1f}. {verdict}"
    )


def _show_both_eyes(scope: Scope, records: list[Record]) -> None:
    days = list(dict.fromkeys(str(record.date) for record in records))
    day = days[0]
    if len(days) > 1:
        day = st.selectbox("Scan", days, key="scan", bind="query-params", width=200)
    readings = []
    for record in reversed([record for record in records if str(record.date) == day]):
        st.markdown(
            f"**{sentence(record.values['eye'])} eye**, {HISTORY[record.values['optic_neuritis']]}"
        )
        readings.append(_show_eye(scope, record))
    st.caption(" ".join([*dict.fromkeys(readings), THRESHOLD_CAVEAT]))


def _show_eye(scope: Scope, record: Record) -> str:
    """Draws the eye's maps, and returns how to read them."""
    has_grids = measurements.maps_of(scope, record.record_id, from_grids=True).height > 0
    maps = partial(measurements.maps_of, scope, from_grids=has_grids)
    cells = maps(record.record_id).with_columns(text=rounded("mean"))
    source = "A blank cell was empty in the export." if has_grids else FROM_SUMMARIES

    controls = maps().filter(
        pl.col("label") == "control", pl.col("eyes") >= MIN_CONTROL_EYES, pl.col("sd") > 0
    )
    if controls.is_empty():
        cells = cells.with_columns(shade="mean", detail=pl.format("{} µm", rounded("mean", 1)))
        show_layers(cells, partial(thickness_scale, cells))
        return f"Thickness in µm. This cohort has too few controls to compare with. {source}"

    reference = controls.select("layer", "cell", control="mean", spread="sd")
    cells = cells.join(reference, on=["layer", "cell"], how="left").with_columns(
        shade=(pl.col("mean") - pl.col("control")) / pl.col("spread"),
        detail=pl.format(
            "{} µm; controls {} ± {}", *(rounded(name, 1) for name in ("mean", "control", "spread"))
        ),
    )
    show_layers(cells, lambda _: charts.diverging(FULL_SHADE_SDS))
    return (
        f"Thickness in µm. Orange is thinner than in the cohort's "
        f"{counted(max(controls['eyes']), 'control eye')} and blue thicker; the deepest shade is "
        f"{FULL_SHADE_SDS} standard deviations. Not adjusted for age. {source}"
    )


def _show_over_time(scope: Scope, records: list[Record]) -> None:
    scans = pl.DataFrame(
        [
            (r.date, r.values["eye"], r.values["gcipl_mean"], HISTORY[r.values["optic_neuritis"]])
            for r in records
        ],
        {"date": pl.Date, "eye": pl.String, "gcipl_mean": pl.Float64, "history": pl.String},
        orient="row",
    )
    right, left = (pl.col("gcipl_mean").filter(eye=eye).max() for eye in ("right", "left"))
    by_day = scans.group_by(Scan="date", maintain_order=True).agg(
        right.round(1).alias("Right (µm)"),
        left.round(1).alias("Left (µm)"),
        (right - left).abs().round(1).alias("Difference (µm)"),
    )
    chart, side = st.columns([3, 2], gap="medium")
    chart.altair_chart(charts.timeline(scans), width="stretch")
    with side:
        table(by_day, "oct_over_time", scope)
        st.caption(THRESHOLD_CAVEAT)
