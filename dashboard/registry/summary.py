"""The summary at the top of a patient's page: their current state, each value with its date."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

from dashboard.charts.palette import COURSE_COLOURS, GREY, INK, VERMILLION
from dashboard.registry.events import is_pira_beside_relapse
from dashboard.wording import sentence
from warehouse.outcomes.scores import RELAPSE_BEFORE_DAYS
from warehouse.read.population import Population
from warehouse.read.registry.history import History, PatientSummary
from warehouse.read.registry.rules import Finding
from warehouse.rules.facts import VISIT
from warehouse.selection.fields import subject_title

NOT_RECORDED_HERE = "not recorded"
SCAN_READINGS = {True: "active", False: "no new lesions", None: "activity unknown"}


class SummaryFact(NamedTuple):
    label: str
    value: str
    when: str = ""
    colour: str = INK


def identity(population: Population, person: PatientSummary) -> str:
    """The patient's sex, age, site and cohort, as plain text."""
    age = f"{int(person.age)} years old" if person.age else None
    return " · ".join(filter(None, (person.sex, age, person.site, population.cohort)))


def show_facts(facts: Sequence[SummaryFact]) -> None:
    if not facts:
        return
    cells = "".join(
        f"""<div style="min-width: 0; overflow-wrap: anywhere">
              <div style="font-size: 0.8rem; color: {GREY}">{escape(fact.label)}</div>
              <div style="font-size: 1.05rem; font-weight: 650; color: {fact.colour}">{
            escape(fact.value)
        }</div>
              <div style="font-size: 0.8rem; color: {GREY}">{escape(fact.when)}</div>
            </div>"""
        for fact in facts
    )
    row = "display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.3rem 1rem"
    st.html(f'<div style="{row}; line-height: 1.3">{cells}</div>')


def alerts(findings: Sequence[Finding]) -> list[str]:
    """The patient's warnings as plain text, except overdue care, which the summary shows."""
    return [
        f"{each.rule.title}. {each.details}."
        for each in findings
        if each.rule.is_warning and not each.rule.is_about_being_overdue
    ]


def summary_facts(history: History, findings: Sequence[Finding] | None = None) -> list[SummaryFact]:
    """The facts in a patient's summary, in the order in which they are shown.

    A patient with no dated history gets only their course and onset, if known. A history that was
    typed into a calculator has no `findings`, so it gets no fact about overdue care.
    """
    history = history.counted()
    if not history.dates:
        return [fact for fact in (_course(history), _onset(history)) if fact.value != "Unknown"]
    facts = (_course, _onset, _edss, _worsening, _relapse, _scan, _treatment)
    overdue = [] if findings is None else [_overdue(history, findings)]
    return [*(fact(history) for fact in facts), *overdue]


def _course(history: History) -> SummaryFact:
    person = history.person
    if person.course is None:
        return SummaryFact("Course", "Unknown")
    if person.course == "SPMS":
        when = f"since {person.spms_from}" if person.spms_from else "start not recorded"
    else:
        when = f"diagnosed {person.diagnosis.roughly()}" if person.diagnosis else ""
    return SummaryFact(
        "Course", sentence(person.course), when, COURSE_COLOURS.get(person.course, INK)
    )


def _onset(history: History) -> SummaryFact:
    person = history.person
    if person.onset is None:
        return SummaryFact("Onset", "Unknown")
    end = person.exit if person.has_left else person.today
    duration = f"duration {person.onset.until(end)}" if end and end > person.onset else ""
    return SummaryFact("Onset", str(person.onset), duration)


def _edss(history: History) -> SummaryFact:
    for visit in history.visits:
        if visit.date.day == history.person.edss_date:
            return SummaryFact("EDSS", f"{visit.edss:.1f}", str(visit.date))
    return SummaryFact("EDSS", "None recorded")


def _worsening(history: History) -> SummaryFact:
    label = "Last worsening"
    if not history.worsening:
        can_tell = sum(visit.edss is not None for visit in history.visits) > 1
        return (
            SummaryFact(label, "None seen")
            if can_tell
            else SummaryFact(label, "Unknown", "fewer than two EDSS scores")
        )
    latest = history.worsening[-1]
    if latest.confirmed_date is None:
        return SummaryFact(label, "Unconfirmed", str(latest.date))
    when = str(latest.date)
    if is_pira_beside_relapse(latest, history.relapses):
        when += f", no relapse in the {RELAPSE_BEFORE_DAYS} days before"
    return SummaryFact(label, "Confirmed" if latest.type == "undefined" else latest.type, when)


def _relapse(history: History) -> SummaryFact:
    label = "Last relapse"
    attacks = [relapse for relapse in history.relapses if not relapse.is_repeat]
    stopped = history.person.relapses_recorded_until
    caveat = f"the site stopped recording on {stopped}" if stopped else ""
    for relapse in attacks:
        if relapse.date.day == history.person.last_relapse:
            return SummaryFact(label, str(relapse.date), caveat or f"{len(attacks)} recorded")
    if caveat:
        return SummaryFact(label, "Unknown", caveat)
    if history.person.relapses_known:
        return SummaryFact(label, "None recorded")
    return SummaryFact(label, "Unknown", NOT_RECORDED_HERE)


def _scan(history: History) -> SummaryFact:
    if not history.scans:
        return SummaryFact("Last MRI", "None recorded")
    latest = history.scans[-1]
    return SummaryFact("Last MRI", str(latest.date), SCAN_READINGS[latest.active])


def _treatment(history: History) -> SummaryFact:
    label, person = "Treatment", history.person
    courses = [
        course
        for course in history.treatments
        if not course.is_for_a_relapse and course.drug_class != "symptomatic"
    ]
    for course in courses:
        if (course.generic_name, course.start.day) == (person.treatment, person.treatment_start):
            return SummaryFact(label, sentence(course.generic_name), f"since {course.start}")
    last = f"last on {courses[-1].generic_name}" if courses else ""
    if person.treatment == "none":
        return SummaryFact(label, "None", last) if courses else SummaryFact(label, "None recorded")
    return SummaryFact(
        label, "Unknown", last or ("" if person.treatments_known else NOT_RECORDED_HERE)
    )


def _overdue(history: History, findings: Sequence[Finding]) -> SummaryFact:
    person = history.person
    if person.has_left:
        details = (str(detail) for detail in (person.exit, person.exit_reason) if detail)
        return SummaryFact("Follow-up", "Ended", ", ".join(details))
    if not history.visits:
        return SummaryFact("Overdue", "Unknown", "no visit yet")
    seen = f"last seen {history.visits[-1].date}"
    if person.today is None:
        return SummaryFact("Overdue", "Does not apply", seen)
    late = (each.rule for each in findings if each.rule.is_about_being_overdue)
    due = {condition.field.partition(".")[2] for rule in late for condition in rule.tested}
    due |= {VISIT} if person.has_lapsed else set()
    *first, last = map(subject_title, sorted(due, key=lambda what: (what != VISIT, what)) or [""])
    overdue = f"{', '.join(first)} and {last}" if first else last
    return SummaryFact(
        "Overdue", sentence(overdue or "nothing"), seen, VERMILLION if overdue else INK
    )
