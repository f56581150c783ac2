"""The Watchlist's patients who are recorded as RRMS and look progressive."""

import streamlit as st

from dashboard.registry.work_lists import Cells, show_work_list
from dashboard.shell.scope import require_champion, show_notices
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.wording import counted
from warehouse.read.population import Scope
from warehouse.read.studies.course import Chance, WatchedPatient, watchlist, watchlist_chance
from warehouse.studies.course.records import RECORDS

TITLE = "Looks progressive"
REASONS = 3
ROW_PIXELS = 61
"""Streamlit wraps text only in rows over 4 rem high."""
SIGNS, RAISED_BY = "Signs in the record", "What raises the estimate"


def show_watchlist(scope: Scope) -> None:
    require_champion(scope)
    show_notices(scope)
    above = st.container()
    with st.container(horizontal=True, gap="medium"):
        chance = st.empty()
        with st.container(width=180):
            confidence = confidence_slider()
    listed = watchlist(scope, confidence)
    with above:
        show_work_list(
            scope,
            "watchlist",
            listed,
            "recorded as RRMS whom the model calls SPMS, or no longer RRMS alone. First come the "
            f"{listed.rows['progressed'].count():,} whose record also shows progression in the "
            "last five years.",
            describe,
            percent=RECORDS.probability_of,
            columns={
                RAISED_BY: st.column_config.TextColumn(width=230),
                SIGNS: st.column_config.TextColumn(width=230),
            },
            row_height=ROW_PIXELS,
        )
    # Filled in last, so that a large registry's list does not wait for it.
    chance.caption(by_chance(*watchlist_chance(scope, confidence)))


def describe(entry: WatchedPatient) -> Cells:
    return {
        SIGNS: clinical_signs(entry),
        RECORDS.probability_of: round(100 * entry.probability, 1),
        "Calls": f"{'SPMS' if entry.tier == 1 else 'Uncertain'} since {entry.since.roughly()}",
        RAISED_BY: model_reasons(entry),
    }


def model_reasons(entry: WatchedPatient) -> str:
    """The known findings that raise the latest estimate most."""
    raising = [
        (shap, RECORDS.feature(name), value)
        for name, value, shap in zip(entry.features, entry.inputs, entry.shap, strict=True)
        if shap > 0 and value is not None
    ]
    reasons: dict[str, str] = {}
    for _, feature, value in sorted(raising, key=lambda reason: -reason[0]):
        # The ages at the last scan, test and relapse would only repeat the patient's own.
        topic = "age" if feature.unit == "years" else feature.name
        reasons.setdefault(topic, f"{feature.label}: {feature.show(value)}")
    return "; ".join(list(reasons.values())[:REASONS])


def clinical_signs(entry: WatchedPatient) -> str:
    """What the record shows without any model."""
    signs = []
    if entry.progressed:
        rise = f"EDSS {entry.progressed_from:.1f} to {entry.progressed_to:.1f}"
        signs.append(f"{rise} in {entry.progressed.roughly()}, confirmed")
    if entry.awaiting_confirmation:
        signs.append(f"Unconfirmed rise in {entry.awaiting_confirmation.roughly()}")
    return ". ".join(signs) or "No progression in five years"


def by_chance(first: Chance, second: Chance) -> str:
    listed = (
        f"Of {counted(first.eligible, 'active RRMS patient')} with two visits, {first.listed:,} "
        f"were called SPMS at both of their last two, and {second.listed:,} have become uncertain."
    )
    if first.by_chance is None:
        return f"{listed} Follow-up is too short to tell how many chance alone would list."
    return (
        f"{listed} Going by those who then stayed RRMS for two years, **chance alone would list "
        f"about {first.by_chance:,.0f} and {second.by_chance:,.0f}**."
    )
