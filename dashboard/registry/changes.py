"""The findings that changed between one visit with an EDSS and the one before it."""

from collections.abc import Mapping
from datetime import date

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table
from warehouse.outcomes.visit_history import ALL_FEATURES, FEATURES
from warehouse.read.population import Population
from warehouse.read.registry.events import Visit
from warehouse.read.registry.history import History
from warehouse.read.results.predictions import ExplainedPrediction

SHIFT = "Change in its effect"


def show_changes(
    population: Population,
    history: History,
    visit: Visit,
    estimates: Mapping[date, ExplainedPrediction],
) -> None:
    """List the changed findings and, if both visits have `estimates`, how their effects moved."""
    before = next((v for v in reversed(history.visits) if v.findings and v.date < visit.date), None)
    if not (visit.findings and before and before.findings):
        st.caption("There is nothing to compare: this visit and an earlier one both need an EDSS.")
        return
    then, now = estimates.get(before.date.day), estimates.get(visit.date.day)
    changed = changed_findings(before.findings, visit.findings, then, now)
    st.markdown(f"**Findings that changed since {before.date}**")
    effect = st.column_config.NumberColumn(format="%+.2f")
    table(changed, "course_changes", population, columns={SHIFT: effect}, height="content")
    if now and SHIFT in changed.columns:
        st.caption(
            f"Above zero, the finding counts more toward {now.classes[-1]} than at the visit "
            f"before (SHAP values, {now.scale} scale). Its effect depends on the other findings "
            "too, so it can fall even though the finding has worsened."
        )


def changed_findings(
    before: Mapping[str, float | None],
    after: Mapping[str, float | None],
    then: ExplainedPrediction | None,
    now: ExplainedPrediction | None,
) -> pl.DataFrame:
    """A table of the findings that differ, with the largest effect on the estimate first."""
    shifts = shap_shifts(then, now) if then and now else {}
    rows = [
        {"Finding": feature.label, "Before": was, "Now": is_now}
        | ({SHIFT: round(shifts[feature.name], 2) or 0.0} if shifts else {})
        for feature in (ALL_FEATURES if shifts else FEATURES)
        if (feature.name in shifts or not shifts)
        and (was := feature.show(before[feature.name]))
        != (is_now := feature.show(after[feature.name]))
    ]
    return pl.DataFrame(sorted(rows, key=lambda row: -abs(row.get(SHIFT, 0))))


def shap_shifts(then: ExplainedPrediction, now: ExplainedPrediction) -> dict[str, float]:
    """The change in each feature's SHAP value between two visits.

    One model explains all of a patient's visits, so these add up to the change in the estimate.
    """
    return {
        name: after - before
        for name, before, after in zip(now.features, then.shap, now.shap, strict=True)
    }
