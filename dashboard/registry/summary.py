"""The line above a timeline: where the patient stands, each value with its date."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import polars as pl
import streamlit as st

from dashboard.charts.palette import COURSE_COLOURS, GREY, INK
from dashboard.registry.events import dated, day
from dashboard.widgets.wording import sentence
from warehouse.read.registry.history import History

NOT_RECORDED_HERE = "not recorded here"


class Fact(NamedTuple):
    label: str
    value: str
    when: str = ""
    colour: str = INK


def show_facts(facts: Sequence[Fact]) -> None:
    cells = "".join(
        f"""<div style="min-width: 0; overflow-wrap: anywhere">
              <div style="font-size: 0.8rem; color: {GREY}">{escape(fact.label)}</div>
              <div style="font-size: 1.1rem; font-weight: 650; color: {fact.colour}">{
            escape(fact.value)
        }</div>
              <div style="font-size: 0.8rem; color: {GREY}">{escape(fact.when)}</div>
            </div>"""
        for fact in facts
    )
    row = "display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.3rem 1rem"
    st.html(f'<div style="{row}; line-height: 1.3">{cells}</div>')


def standing(history: History) -> list[Fact]:
    """The course comes first."""
    return [fact(history) for fact in (_course, _edss, _worsening, _relapse, _treatment)]


def _course(history: History) -> Fact:
    person = history.person
    if person.course is None:
        return Fact("Recorded", "Unknown")
    if person.course != "SPMS":
        seen = history.visits.tail(1).to_dicts()
        when = f"last seen {dated(seen[0])}" if seen else ""
    elif person.spms_from is None:
        when = "without a date"
    else:
        when = f"since {day(person.spms_from, person.spms_from_precision)}"
    return Fact("Recorded", sentence(person.course), when, COURSE_COLOURS.get(person.course, INK))


def _edss(history: History) -> Fact:
    latest = history.visits.drop_nulls("edss").tail(1).to_dicts()
    if not latest:
        return Fact("EDSS", "Unknown")
    return Fact("EDSS", f"{latest[0]['edss']:.1f}", dated(latest[0]))


def _worsening(history: History) -> Fact:
    label = "Last worsening (roving)"
    if history.worsening.is_empty():
        can_tell = history.visits["edss"].count() > 1
        return Fact(label, "None seen") if can_tell else Fact(label, "Unknown", "too few scores")
    latest = history.worsening.row(-1, named=True)
    kind = sentence(latest["type"]) if latest["type"] != "undefined" else "Type undefined"
    if latest["confirmed"]:
        return Fact(label, kind, day(latest["date"]))
    before = history.person.last_worsening
    confirmed = f" · confirmed one in {before.year}" if before else ""
    return Fact(label, "Awaiting confirmation", day(latest["date"]) + confirmed)


def _relapse(history: History) -> Fact:
    label = "Last relapse"
    if history.relapses.height:
        latest = history.relapses.row(-1, named=True)
        return Fact(label, dated(latest), f"{history.relapses.height} recorded")
    if history.person.relapses_known:
        return Fact(label, "None recorded")
    return Fact(label, "Unknown", NOT_RECORDED_HERE)


def _treatment(history: History) -> Fact:
    person = history.person
    if person.exit_date:
        return Fact(
            "Treatment", "Left follow-up", day(person.exit_date, person.exit_date_precision)
        )
    if person.treatment is None:
        why = "no visit in the last 24 months" if person.treatments_known else NOT_RECORDED_HERE
        return Fact("Treatment", "Unknown", why)
    if person.treatment_start:
        current = history.treatments.filter(
            start_date=person.treatment_start, generic_name=person.treatment
        ).row(0, named=True)
        since = dated(current, "start_date")
        return Fact("Treatment", sentence(current["generic_name"]), f"since {since}")
    for_ms = ~pl.col("drug_class").is_in(["relapse treatment", "symptomatic"])
    ended = history.treatments.filter(for_ms).sort("end_date")
    if ended.is_empty():
        return Fact("Treatment", "None recorded")
    last = ended.row(-1, named=True)
    since = "an unknown day" if last["end_unknown"] else dated(last, "end_date")
    return Fact("Treatment", "None", f"since {since}")
