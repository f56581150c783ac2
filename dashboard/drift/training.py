"""New records, or a cohort that borrows a model, against what the model was trained on."""

import polars as pl
import streamlit as st

from dashboard.charts.drift import effects
from dashboard.drift.wording import STATUS_WORDS, label_of, mean_in_words, reference_of, where
from dashboard.widgets.layout import table
from dashboard.wording import counted, escaped, percent
from warehouse.read.population import Scope
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS, Shift, against_training

CHARTED_FEATURES = 14


def show_against_training(scope: Scope) -> None:
    comparisons: dict[str, list[Shift]] = {}
    for shift in against_training(scope):
        comparisons.setdefault(where(shift), []).append(shift)
    if not comparisons:
        st.info("No new records have been scored since the model was trained.")
    for position, (name, shifts) in enumerate(comparisons.items()):
        if all(shift.effect is None for shift in shifts):
            st.info(f"{escaped(name)}: a comparison needs {MIN_PATIENTS} patients on each side.")
            continue
        st.markdown(
            f"**{escaped(name)}:** {counted(max(shift.n for shift in shifts), 'patient')}, "
            f"compared with {max(s.reference_n for s in shifts):,} {reference_of(shifts[0])}."
        )
        _show_features(scope, shifts, f"drift_{position + 1}" if position else "drift")


def _show_features(scope: Scope, shifts: list[Shift], name: str) -> None:
    rows = pl.DataFrame(
        [
            {
                "Input": label_of(scope, shift.kind, shift.feature),
                "Status": STATUS_WORDS[shift.status],
                "Value": mean_in_words(scope, shift, shift.mean),
                "In training": mean_in_words(scope, shift, shift.reference_mean),
                "Importance": percent(shift.weight),
                "Adjusted p": None
                if shift.p_value is None
                else f"{shift.p_value:.3f}".replace("0.000", "<0.001"),
                "effect": shift.effect,
            }
            for shift in shifts
        ],
        infer_schema_length=None,
    )
    judged = rows.drop_nulls("effect").select("effect", label="Input", status="Status")
    chart, listing = st.columns([2, 3], gap="medium")
    chart.altair_chart(effects(judged.head(CHARTED_FEATURES), MIN_EFFECT), width="stretch")
    with listing:
        table(rows.drop("effect"), name, scope, height=330)
    st.caption(
        "Differences inside the grey band are too small to matter. A difference outside it is an "
        "alert only if chance is unlikely to explain it."
    )
