"""What changed between one visit and the one before it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl
import streamlit as st

from dashboard.registry import events
from dashboard.widgets.layout import table
from dashboard.widgets.wording import escaped, percent
from warehouse.outcomes.visit_history import FEATURES
from warehouse.read.population import Population
from warehouse.read.registry.history import History
from warehouse.read.results.predictions import Prediction

SHIFT = "Effect"


def show_changes(
    population: Population, history: History, chosen: date, estimates: Mapping[date, Prediction]
) -> None:
    """Where a model has `estimates` for both visits, with what each change did to them."""
    *earlier, record = history.scored.filter(pl.col("date") <= chosen).tail(2).to_dicts()
    if not earlier:
        st.subheader("Since the visit before", anchor=False)
        st.markdown("This is the first visit with an EDSS.")
        return
    [before] = earlier
    gap = events.interval(before["date"], record["date"])
    st.subheader(f"Since {events.day(before['date'])}, {gap} before", anchor=False)
    then, now = (estimates.get(visit["date"]) for visit in (before, record))
    lines = [escaped(text) for text in _events_between(history, before["date"], record["date"])]
    if then and now:
        moved = f"{percent(then.probability)} to {percent(now.probability)}"
        lines.insert(0, f"**Probability of {now.classes[1]}: {escaped(moved)}**")
    st.markdown("\n".join(f"- {line}" for line in lines) or "No event is recorded in between.")

    changed = changed_findings(before, record, then, now)
    if changed.height:
        effect = st.column_config.NumberColumn(
            format="%+.2f",
            help="How far this finding's bar in the waterfall moved between the two visits.",
        )
        table(changed, "course_changes", population, columns={SHIFT: effect}, height="content")


def changed_findings(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    then: Prediction | None,
    now: Prediction | None,
) -> pl.DataFrame:
    """The findings that differ, those that moved the estimate most coming first."""
    shifts = shap_shifts(then, now) if then and now else {}
    rows = [
        {"Finding": feature.label, "Before": was, "Now": is_now}
        | ({SHIFT: round(shifts[feature.name], 2) or 0.0} if shifts else {})
        for feature in FEATURES
        if (feature.name in shifts or not shifts)
        and (was := feature.show(before[feature.name]))
        != (is_now := feature.show(after[feature.name]))
    ]
    return pl.DataFrame(sorted(rows, key=lambda row: -abs(row.get(SHIFT, 0))))


def shap_shifts(then: Prediction, now: Prediction) -> dict[str, float]:
    """One model explains all of a patient's visits, so these add up to the estimate's change."""
    return {
        name: after - before
        for name, before, after in zip(now.features, then.shap, now.shap, strict=True)
    }


def _events_between(history: History, after: date, until: date) -> list[str]:
    def within(rows: pl.DataFrame, column: str = "date") -> list[dict[str, Any]]:
        return rows.filter(pl.col(column).is_between(after, until, closed="right")).to_dicts()

    finished = history.treatments.filter(
        ~pl.col("end_assumed"), pl.col("drug_class") != "relapse treatment"
    )
    found = [
        *((row, "date", events.relapse(row)) for row in within(history.relapses)),
        *((row, "date", events.worsening(row)) for row in within(history.worsening)),
        *((row, "date", f"MRI, {events.scan_activity(row)}") for row in within(history.scans)),
        *((row, "end_date", f"Stopped {row['drug']}") for row in within(finished, "end_date")),
        *(
            (row, "start_date", f"Started {row['drug']}")
            for row in within(history.treatments, "start_date")
        ),
    ]
    found.sort(key=lambda event: event[0][event[1]])
    return [f"{events.dated(row, column)}: {text}" for row, column, text in found]
