"""One person's eyes: their difference, their maps against controls, and their course."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.studies.oct import charts
from dashboard.studies.oct.maps import FROM_SUMMARIES, rounded, show_layers, show_thickness
from dashboard.study_views.patient_panel import known_diagnosis, show_records
from dashboard.study_views.views import Examination
from dashboard.widgets.details import choose
from dashboard.widgets.layout import table, tabs
from dashboard.wording import counted, sentence
from warehouse.axes import on_an_axis
from warehouse.outcomes.mcdonald import MCDONALD_GCIPL_DIFFERENCE_UM, MCDONALD_PRNFL_DIFFERENCE_UM
from warehouse.read.cohorts import undated_axis
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary
from warehouse.read.results.predictions import ExplainedPrediction
from warehouse.read.studies import oct as measurements
from warehouse.read.studies.oct import THRESHOLD_CAVEAT
from warehouse.read.studies.records import Record, records_of

MEASURES = {
    "gcipl": ("GCL + IPL", MCDONALD_GCIPL_DIFFERENCE_UM),
    "gcipl_mean": ("GCL + IPL over the grid", MCDONALD_GCIPL_DIFFERENCE_UM),
    "prnfl": ("pRNFL", MCDONALD_PRNFL_DIFFERENCE_UM),
}
"""Each column's layer, and the difference between eyes that suggests an optic nerve lesion."""
FULL_SHADE_SDS = 4
MIN_CONTROL_EYES = 10
HISTORY = {True: "optic neuritis", False: "no optic neuritis", None: "optic neuritis not recorded"}


def show_panel(scope: Scope, person: PatientSummary) -> None:
    records = records_of(scope, person.patient_id)
    tabs(
        {
            "Both eyes": lambda: _show_both_eyes(scope, records),
            "Model's estimate": lambda: show_records(scope, person),
            "Over time": lambda: _show_over_time(scope, records),
        },
        key="eyes",
    )


def show_predicted_eye(scope: Scope, record: Record, prediction: ExplainedPrediction) -> None:
    st.caption(_show_eye(scope, record))


def _gcipl(eye: Record) -> float | None:
    """Return the eye's GCL + IPL from its grid, or else as the device gave it."""
    return eye.values["gcipl"] if eye.values["gcipl_mean"] is None else eye.values["gcipl_mean"]


def _describe(eyes: list[Record]) -> str:
    """Describe one day's scans. The eyes are compared only by values from the same source."""
    compared = [_compare(eyes, "gcipl") or _compare(eyes, "gcipl_mean"), _compare(eyes, "prnfl")]
    if any(compared):
        return " ".join(filter(None, compared))
    measured = [
        f"{sentence(eye.values['eye'])} eye: {MEASURES[column][0]} {eye.values[column]:.1f} µm."
        for eye in eyes
        for column in MEASURES
        if eye.values[column] is not None
    ]
    return " ".join([*measured, "No layer was measured in both eyes, so they cannot be compared."])


def _compare(eyes: list[Record], column: str) -> str | None:
    known = {e.values["eye"]: e.values[column] for e in eyes if e.values[column] is not None}
    if len(known) < 2:
        return None
    layer, threshold = MEASURES[column]
    difference = round(abs(known["right"] - known["left"]), 6)
    verdict = "at or above" if difference >= threshold else "below"
    # A difference that is below the threshold must not be rounded up to it.
    shown = difference if difference >= threshold else min(difference, threshold - 0.1)
    limit = ", which is only a guide for this kind of scan" if column == "gcipl_mean" else ""
    return (
        f"The eyes differ by {shown:.1f} µm in {layer}: right {known['right']:.1f}, left "
        f"{known['left']:.1f}. That is {verdict} the McDonald threshold of {threshold:g} µm{limit}."
    )


def _known_answer(person: PatientSummary, eye: Record) -> str | None:
    return known_diagnosis(person) or (eye.label and f"The recorded group is “{eye.label}”.")


def _show_both_eyes(scope: Scope, records: list[Record]) -> None:
    days = {record.date.key: record.date for record in records if record.date}
    day = next(iter(days))
    if len(days) > 1:
        day = choose("Scan", "scan", {key: str(when) for key, when in days.items()})
    eyes = [record for record in records if record.date == days[day]]
    st.markdown(f"**{days[day]}.** {_describe(eyes)}")
    readings = []
    for record in reversed(eyes):
        st.markdown(
            f"**{sentence(record.values['eye'])} eye**, {HISTORY[record.values['optic_neuritis']]}"
        )
        readings.append(_show_eye(scope, record))
    st.caption(" ".join(dict.fromkeys(readings)))


def _show_eye(scope: Scope, record: Record) -> str:
    """Draws the eye's maps, and returns how to read them."""
    has_grids = measurements.maps_of(scope, record.record_id, from_grids=True).height > 0
    maps = partial(measurements.maps_of, scope, from_grids=has_grids)
    cells = maps(record.record_id).with_columns(text=rounded("mean"))
    if not cells["mean"].count():
        return "No grid was loaded, so there is no map."
    source = "A blank cell was empty in the export." if has_grids else FROM_SUMMARIES
    source += f" {THRESHOLD_CAVEAT}"

    controls = maps().filter(
        pl.col("label") == "control", pl.col("eyes") >= MIN_CONTROL_EYES, pl.col("sd") > 0
    )
    if controls.is_empty():
        show_thickness(scope, cells)
        return f"Thickness in µm. This cohort has too few controls to compare with. {source}"

    reference = controls.select("layer", "cell", control="mean", spread="sd")
    cells = cells.join(reference, on=["layer", "cell"], how="left").with_columns(
        shade=(pl.col("mean") - pl.col("control")) / pl.col("spread"),
        detail=pl.format(
            "{} µm; controls {} ± {}", *(rounded(name, 1) for name in ("mean", "control", "spread"))
        ),
    )
    show_layers(scope, cells, lambda _: charts.diverging(FULL_SHADE_SDS))
    return (
        f"Thickness in µm. Orange is thinner than in the cohort's "
        f"{counted(max(controls['eyes']), 'control eye')}, and blue is thicker. The deepest shade "
        f"is {FULL_SHADE_SDS} standard deviations from the controls' mean. The comparison is not "
        f"adjusted for age. {source}"
    )


def _show_over_time(scope: Scope, records: list[Record]) -> None:
    scans = pl.DataFrame(
        [
            {
                "date": on_an_axis(record.date.day),
                "scan": record.date.sortable,
                "eye": record.values["eye"],
                "gcipl_mean": _gcipl(record),
                "history": HISTORY[record.values["optic_neuritis"]],
            }
            for record in records
            if record.date
        ],
        schema_overrides={"gcipl_mean": pl.Float64},
    )
    right, left = (pl.col("gcipl_mean").filter(eye=eye).max() for eye in ("right", "left"))
    by_day = scans.group_by(Scan="scan", maintain_order=True).agg(
        right.round(1).alias("Right (µm)"),
        left.round(1).alias("Left (µm)"),
        (right - left).abs().round(1).alias("Difference (µm)"),
    )
    chart, side = st.columns([3, 2], gap="medium")
    chart.altair_chart(charts.timeline(scans, undated_axis(scope)), width="stretch")
    with side:
        table(by_day, "oct_over_time", scope)
        st.caption(THRESHOLD_CAVEAT)


EXAMINATION = Examination("OCT", _describe, _known_answer)
