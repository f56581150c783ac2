"""The Watchlist's lists that need no model, each with its reasons in words."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.svg.mix import TIERS
from dashboard.registry import events
from dashboard.registry.rule_lists import (
    show_overdue_now,
    show_patients,
    show_warnings,
)
from dashboard.widgets.filters import some_of
from dashboard.widgets.layout import PATIENT
from dashboard.wording import counted, sentence
from warehouse.outcomes.drugs import EFFICACY_TIERS
from warehouse.read.population import Population
from warehouse.read.registry import work_lists
from warehouse.read.registry.work_lists import (
    MONTHS_TO_TAKE_EFFECT,
    RECENT_MONTHS,
    Breakthrough,
    Entry,
    Kind,
    WorkList,
    Worsened,
)

WHY = "Why"

Cells = Mapping[str, str | float | None]


def show_work_list(
    population: Population,
    name: str,
    listed: WorkList[Kind],
    who: str,
    describe: Callable[[list[Kind]], Iterable[Cells]],
    **options: Any,
) -> None:
    """Draw a work list under a headline, in which `who` follows the number of patients.

    `describe` takes the entries, and returns each entry's columns after the id.
    """

    def rows(limit: int | None = None) -> pl.DataFrame:
        entries = listed.entries(limit)
        described = [
            {PATIENT: entry.patient_id, **cells}
            | {"Last visit": entry.last_visit.sortable, "Site": entry.site}
            for entry, cells in zip(entries, describe(entries), strict=True)
        ]
        return pl.DataFrame(described, infer_schema_length=None)

    headline = f"**{counted(len(listed), 'active patient')}** {who}"
    show_patients(population, name, headline, len(listed), rows, **options)


def _with_status(why: Callable[[Kind], str]) -> Callable[[list[Kind]], Iterable[Cells]]:
    def describe(entry: Kind) -> Cells:
        return {WHY: sentence(why(entry)), **_status(entry)}

    return partial(map, describe)


def _status(entry: Entry) -> Cells:
    return {"Course": entry.course, "EDSS": entry.latest_edss, "Treatment": entry.treatment}


def show_activity(population: Population) -> None:
    def describe(entry: Breakthrough) -> Cells:
        signs = {"relapse": entry.relapse, "new lesions": entry.active_scan}
        seen = " and ".join(f"{sign} {when}" for sign, when in signs.items() if when)
        why = f"{sentence(seen)}; on the drug since {entry.started.roughly()}"
        return {WHY: why, **_status(entry), "Tier": TIERS[entry.tier].label}

    everyone = work_lists.activity_on_treatment(population)
    tiers = {TIERS[tier].label: tier for tier in (*reversed(EFFICACY_TIERS), "other")}
    with st.container(horizontal=True, gap="medium", width=620):
        drugs = some_of("Drug", "drug", sorted(set(everyone.rows["treatment"])))
        chosen = some_of("Efficacy tier", "tier", list(tiers))
    listed = everyone.having(treatment=drugs, tier=[tiers.get(title, title) for title in chosen])
    hidden = len(everyone) - len(listed)
    show_work_list(
        population,
        "activity_on_treatment",
        listed,
        f"had a relapse or a new or enhancing lesion in the last {RECENT_MONTHS} months, after at "
        f"least {MONTHS_TO_TAKE_EFFECT} months on their current drug. The most recent come first."
        + (f" The drug and tier filters hide {hidden:,} more." if hidden else ""),
        partial(map, describe),
    )
    st.caption("A new T2 lesion counts only if the previous scan was also taken on that drug.")


def show_pira(population: Population) -> None:
    def why(entry: Worsened) -> str:
        return f"{events.rise(entry)} ({entry.date}), confirmed {entry.confirmed_date}"

    show_work_list(
        population,
        "recent_pira",
        work_lists.recent_pira(population),
        "had progression independent of relapse activity (PIRA) confirmed in the last "
        f"{RECENT_MONTHS} months. The most recent come first.",
        _with_status(why),
    )
    st.caption(events.PIRA_RULE)


def show_awaiting(population: Population) -> None:
    def why(entry: Worsened) -> str:
        step = "a visit can now confirm it" if entry.confirmable else "too recent to confirm"
        return f"{events.rise(entry)} ({entry.date}); {step}"

    show_work_list(
        population,
        "awaiting_confirmation",
        work_lists.awaiting_confirmation(population),
        "had a rise in EDSS that is not yet confirmed. Confirming it takes another visit, at "
        "least 12 weeks after the rise. The longest wait comes first.",
        _with_status(why),
    )


REGISTRY_LISTS: dict[str, Callable[[Population], None]] = {
    "Warnings": show_warnings,
    "Activity on treatment": show_activity,
    "Recent PIRA": show_pira,
    "Awaiting confirmation": show_awaiting,
    "Overdue": show_overdue_now,
}
