"""Patients who are recorded as RRMS and look progressive."""

import polars as pl
import streamlit as st

from dashboard.registry.events import day
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.filters import confidence_slider, site_filter
from dashboard.widgets.layout import PATIENT, table
from dashboard.widgets.wording import counted
from warehouse.read.population import Scope
from warehouse.read.studies.course import WatchedPatient, watchlist, watchlist_chance
from warehouse.studies.course.records import RECORDS

SHOWN_PATIENTS = 300
REASONS = 3
ROW_PIXELS = 61
"""Streamlit wraps text only in rows over 4 rem high."""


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


def clinical_signs(entry: WatchedPatient) -> str | None:
    """What the record shows without any model."""
    signs = []
    if entry.date_before and entry.edss_before is not None and entry.edss > entry.edss_before:
        since = entry.date_before.year
        signs.append(f"EDSS {entry.edss_before:.1f} to {entry.edss:.1f} since {since}")
    if met := entry.lorscheider_date:
        signs.append(f"{'Modified ' if entry.modified else ''}Lorscheider SPMS {met.year}")
    if worsened := entry.last_worsening:
        signs.append(
            f"{(entry.worsening_type or '').replace('undefined', 'Worsened')} {worsened.year}"
        )
    if entry.awaiting_confirmation:
        signs.append("Unconfirmed worsening")
    return "; ".join(signs) or None


def describe(entries: list[WatchedPatient]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            {
                PATIENT: entry.patient_id,
                RECORDS.probability_of: round(100 * entry.probability, 1),
                "Calls": f"{'SPMS' if entry.tier == 1 else 'Uncertain'} since "
                + day(entry.since, "month"),
                "What raises the estimate": model_reasons(entry),
                "Signs in the record": clinical_signs(entry),
                "Last visit": entry.date,
                "Site": entry.site,
            }
            for entry in entries
        ],
        infer_schema_length=None,
    )


def by_chance(scope: Scope, confidence: float) -> str:
    first, second = watchlist_chance(scope, confidence)
    caution = (
        f"At {confidence:.0%}, about {1 - confidence:.0%} of true RRMS visits rule out RRMS by "
        "design, and these recent visits lie outside the data that calibrated the model."
    )
    if first.by_chance is None:
        return f"{caution} Follow-up is too short to tell how many entries chance alone would give."
    return (
        f"{caution} Of the cohort's {counted(first.eligible, 'active RRMS patient')} with two "
        f"visits, **chance alone would list about {first.by_chance:,.0f} as progressive and "
        f"{second.by_chance:,.0f} as uncertain**, going by patients who then stayed RRMS for "
        "two years."
    )


scope = open_study_page(
    "Watchlist", "Who is recorded as RRMS, but looks progressive?", study="course"
)
require_champion(scope)
with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
    answer = st.container()
    with st.container(width=200):
        scope = site_filter(scope)
    with st.container(width=180):
        confidence = confidence_slider()

entries = watchlist(scope, confidence, SHOWN_PATIENTS)
if not entries:
    answer.markdown(f"**Nobody is on the watchlist** at {confidence:.0%} confidence.")
else:
    total, urgent = entries[0].total, entries[0].first_tier
    rest = (
        f" The first {SHOWN_PATIENTS} are shown; downloads have all."
        if total > SHOWN_PATIENTS
        else ""
    )
    answer.markdown(
        f"**{counted(urgent, 'patient')} called SPMS at both of their last two visits**, most "
        f"urgent first. Below them, {total - urgent:,} whose call has moved from RRMS to "
        f"uncertain.{rest}"
    )
chance = st.empty()
if entries:
    table(
        describe(entries),
        "watchlist",
        scope,
        percent=RECORDS.probability_of,
        whole=lambda: describe(watchlist(scope, confidence)),
        columns={
            "What raises the estimate": st.column_config.TextColumn(width=220),
            "Signs in the record": st.column_config.TextColumn(width=280),
        },
        row_height=ROW_PIXELS,
        height=min(470, ROW_PIXELS * len(entries) + 38),
    )
# Filled in last, so that a large registry's list does not wait for it.
chance.caption(by_chance(scope, confidence))
st.caption(
    "Listed patients have not left follow-up, and were seen within 24 months of the extract "
    "date. Worsening is on the roving baseline. Click an id for the timeline."
)
