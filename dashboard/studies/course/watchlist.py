"""The Watchlist's patients who are recorded as RRMS and look progressive."""

from collections.abc import Iterator
from functools import partial

import streamlit as st

from dashboard.registry.work_lists import Cells, show_work_list
from dashboard.shell.scope import require_champion, show_notices
from dashboard.widgets.details import details, offer_confidence
from dashboard.widgets.filters import chosen_confidence
from dashboard.widgets.rating_shifts import warn_of_shifts
from dashboard.wording import MODELS_VIEW, counted
from warehouse.read.population import Scope
from warehouse.read.quality.rating_shifts import rating_check, shifts_behind
from warehouse.read.studies.course import (
    Chance,
    WatchedPatient,
    raising_findings,
    watchlist,
    watchlist_chance,
)
from warehouse.studies.course.records import RECORDS

TITLE = "Looks progressive"
REASONS = 3
TOPICS = {"edss_change": "worsening", "edss_slope": "worsening", "edss": "edss", "age": "age"}
"""Each topic by a feature's prefix. Findings on one topic repeat each other, so one is shown."""
ROW_PIXELS = 61
"""Streamlit wraps text only in rows over 4 rem high."""
SIGNS, RAISED_BY = "Signs in the record", "What raises the estimate"


def show_watchlist(scope: Scope) -> None:
    if require_champion(scope).run.main_score is None:
        st.info(
            "This list needs a model whose errors are known. The imported model has not been "
            "tested on this cohort. Import it again once more courses are recorded."
        )
        return
    confidence = chosen_confidence()
    listed = watchlist(scope, confidence)
    with st.container(gap="xxsmall"):
        show_notices(scope)
        chance, rating = st.empty(), st.empty()
    show_work_list(
        scope,
        "watchlist",
        listed,
        "recorded as RRMS may have become progressive, according to the model. The first "
        f"{listed.rows['progressed'].count():,} also have confirmed progression on record in the "
        "last five years.",
        partial(describe, scope),
        percent=RECORDS.probability_of,
        columns={
            RAISED_BY: st.column_config.TextColumn(width=230),
            SIGNS: st.column_config.TextColumn(width=230),
        },
        row_height=ROW_PIXELS,
    )
    # Filled in last, so that a large registry's list does not wait for it.
    tiers = watchlist_chance(scope, confidence)
    if listed:
        chance.caption(false_alarms(*tiers))
        # A site that begins to rate higher lengthens this list. The page's heading says so only
        # when the page is limited by site.
        if not shifts_behind(scope):
            with rating:
                warn_of_shifts(rating_check(scope).shifts)
    details(partial(_show_details, confidence, *tiers))


def _show_details(confidence: float, first: Chance, second: Chance) -> None:
    offer_confidence(confidence)
    st.markdown(
        f"Of {counted(first.eligible, 'active RRMS patient')} with at least two visits, "
        f"{first.listed:,} looked like SPMS at both of their last two visits. Another "
        f"{second.listed:,} used to look like RRMS, and the model can no longer tell. False alarms "
        "are estimated from how often the same rule would have listed patients who then stayed "
        "RRMS for two more years."
    )


def describe(scope: Scope, entries: list[WatchedPatient]) -> Iterator[Cells]:
    reasons = model_reasons(scope, entries)
    for entry in entries:
        view = "SPMS" if entry.tier == 1 else "Undecided"
        yield {
            SIGNS: clinical_signs(entry),
            RECORDS.probability_of: round(100 * entry.probability, 1),
            MODELS_VIEW: f"{view} since {entry.since.roughly()}",
            RAISED_BY: "; ".join(reasons[entry.prediction_id].values()),
        }


def model_reasons(scope: Scope, entries: list[WatchedPatient]) -> dict[int, dict[str, str]]:
    """Name the known findings that raise each latest estimate most, by prediction and topic."""
    reasons: dict[int, dict[str, str]] = {entry.prediction_id: {} for entry in entries}
    for prediction_id, name, value in raising_findings(scope, list(reasons)).iter_rows():
        if len(reasons[prediction_id]) < REASONS:
            feature = RECORDS.feature(name)
            topic = next((topic for start, topic in TOPICS.items() if name.startswith(start)), name)
            reasons[prediction_id].setdefault(topic, f"{feature.label}: {feature.show(value)}")
    return reasons


def clinical_signs(entry: WatchedPatient) -> str:
    """What the record shows without any model."""
    signs = []
    if entry.progressed and entry.progressed_since:
        signs.append(
            f"EDSS {entry.progressed_from:.1f} ({entry.progressed_since.roughly()}) to "
            f"{entry.progressed_to:.1f} ({entry.progressed.roughly()}), confirmed"
        )
    if entry.awaiting_confirmation:
        signs.append(f"Unconfirmed rise in {entry.awaiting_confirmation.roughly()}")
    return ". ".join(signs) or "No confirmed progression in the last five years"


def false_alarms(*tiers: Chance) -> str:
    if any(tier.by_chance is None for tier in tiers):
        return "Follow-up is too short to tell how many of the patients below are false alarms."
    listed = sum(tier.listed for tier in tiers)
    expected = round(sum(tier.by_chance or 0 for tier in tiers))
    if expected >= listed:
        return "**Every patient below may be a false alarm.**"
    return f"**About {expected:,} of the {listed:,} patients below may be false alarms.**"
