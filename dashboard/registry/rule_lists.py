"""The work lists that come from rules: patients with a warning, and overdue patients."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
import streamlit as st

from dashboard.widgets.filters import some_of
from dashboard.widgets.layout import PATIENT, table, titled
from dashboard.wording import counted, escaped
from warehouse.read.population import Population
from warehouse.read.registry.rules import rules_of, shortfalls
from warehouse.read.registry.work_lists import lapsed
from warehouse.read.registry.years import Year
from warehouse.rules.rule import Rule

SHOWN_PATIENTS = 300
ROW_PIXELS, MOST_PIXELS = 35, 355
STATUS = {
    "course": "Course",
    "edss": "EDSS",
    "treatment": "Treatment",
    "last_visit": "Last visit",
    "site": "Site",
}


def show_warnings(population: Population) -> None:
    rules = rules_of(population).values()
    warnings = [rule for rule in rules if rule.is_warning and not rule.is_about_being_overdue]
    if not warnings:
        st.info("No warning is switched on. A manager can add one on the Rules page.")
        return
    chosen = _choose_rules("Warning", "warning", warnings, warnings, "All")
    columns = {"rules": "Warning", "details": "Why"}
    _show_list(population, "warnings", chosen, "had a warning on the extract date.", columns)
    st.caption(
        "Warnings are prompts for quality work, not advice. The Rules page has their limits."
    )


def show_overdue_now(population: Population) -> None:
    rules = [
        r for r in rules_of(population).values() if r.is_about_being_overdue or not r.is_warning
    ]
    usual = [rule for rule in rules if rule.is_about_being_overdue]
    chosen = _choose_rules("Overdue by", "rule", rules, usual, "Any visit, scan or test")
    show_overdue(population, chosen)
    if count := lapsed(population):
        st.caption(
            f"The list leaves out {counted(count, 'patient')} last seen over 24 months ago, "
            "although no end of follow-up is recorded for them."
        )


def show_overdue(population: Population, rules: Sequence[Rule], year: Year | None = None) -> None:
    """The overdue list, for the Watchlist and for an indicator's page alike."""
    if year is None:
        name, who, columns = "overdue", "fell short of these rules on the extract date.", {}
    else:
        name = f"overdue_{rules[0].name}_{year.number}"
        who = f"did not meet this standard in {year}. The other columns give their latest data."
        columns = {"active": "Still active"}
    _show_list(population, name, rules, who, {"details": "Why"} | columns, year)


def _choose_rules(
    label: str, key: str, offered: list[Rule], usual: list[Rule], placeholder: str
) -> list[Rule]:
    with st.container(width=620):
        titles = some_of(label, key, [rule.title for rule in offered], placeholder)
    return [rule for rule in offered if rule.title in titles] if titles else usual


def _show_list(
    population: Population,
    name: str,
    rules: Sequence[Rule],
    who: str,
    columns: dict[str, str],
    year: Year | None = None,
) -> None:
    if not rules:
        st.info("Choose a rule to list its patients.")
        return
    found = shortfalls(population, rules, year.number if year else None)

    def rows(limit: int | None = None) -> pl.DataFrame:
        active = pl.col("active").replace_strict({True: "yes", False: "no"})
        listed = found.listed(limit).with_columns(active)
        return titled(listed, {"patient_id": PATIENT} | columns | STATUS)

    headline = f"**{counted(len(found), 'patient')}** {escaped(who)}"
    if len(found) > 1:
        headline += " Those who were seen longest ago come first."
    show_patients(population, name, headline, len(found), rows)


def show_patients(
    population: Population,
    name: str,
    headline: str,
    patients: int,
    rows: Callable[..., pl.DataFrame],
    *,
    row_height: int = ROW_PIXELS,
    **options: Any,
) -> None:
    """Draw a list of patients under its headline. `rows(limit)` fetches up to `limit` rows."""
    if patients > SHOWN_PATIENTS:
        headline += f" The first {SHOWN_PATIENTS} are shown, and the downloads have them all."
    st.markdown(headline)
    if patients:
        height = min(MOST_PIXELS, row_height * patients + 38)
        shown = rows(SHOWN_PATIENTS)
        table(shown, name, population, whole=rows, row_height=row_height, height=height, **options)
