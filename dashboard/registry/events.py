"""A patient's events in a clinician's words. The text is plain: callers escape it."""

from collections.abc import Sequence
from datetime import timedelta

from warehouse.outcomes.scores import RELAPSE_AFTER_DAYS, RELAPSE_BEFORE_DAYS
from warehouse.read.registry.events import (
    Assessment,
    ClinicalEvent,
    Progression,
    Relapse,
    Scan,
    Treatment,
    Visit,
    Worsening,
)
from warehouse.read.registry.history import History
from warehouse.tables.assessments import result_in_words
from warehouse.tables.mri import COUNTS

WORSENING_TYPES = {
    "PIRA": "without a relapse (PIRA)",
    "RAW": "after a relapse (RAW)",
    "undefined": "that may or may not be due to a relapse",
}
PIRA_RULE = (
    f"A worsening counts as PIRA when no relapse began in the {RELAPSE_BEFORE_DAYS} days before "
    f"it or the {RELAPSE_AFTER_DAYS} days after."
)
NEARBY = timedelta(365)
"""The PIRA rule is explained if a relapse is this close, since a reader would doubt the label."""
RELAPSE_DETAILS = {
    "optic_neuritis": ("", "optic neuritis"),
    "sensory": ("", "sensory"),
    "multifocal": ("monofocal", "multifocal"),
    "steroids": ("no steroids", "steroids"),
    "full_remission": ("incomplete recovery", "full recovery"),
}
SCAN_ACTIVITY = {
    True: "new or enhancing lesions",
    False: "no new lesions",
    None: "activity unknown",
}


def visit(seen: Visit) -> str:
    score = "No EDSS" if seen.edss is None else f"EDSS {seen.edss:.1f}"
    return f"{score}, recorded as {seen.course}" if seen.course else score


def relapse(attack: Relapse) -> str:
    answers = {words: getattr(attack, name) for name, words in RELAPSE_DETAILS.items()}
    details = (words[answer] for words, answer in answers.items() if answer is not None)
    repeat = "counted as part of the previous relapse" if attack.is_repeat else None
    return ", ".join(filter(None, ["Relapse", *details, repeat]))


def rise(event: Worsening | Progression) -> str:
    return f"EDSS {event.baseline_edss:.1f} ({event.baseline_date}) to {event.edss:.1f}"


def is_pira_beside_relapse(event: Worsening, relapses: Sequence[Relapse]) -> bool:
    first = min(event.baseline_date.day, event.date.day - NEARBY)
    near = (first <= attack.date.day <= event.date.day + NEARBY for attack in relapses)
    return event.type == "PIRA" and event.confirmed_date is not None and any(near)


def worsening(event: Worsening, relapses: Sequence[Relapse]) -> str:
    if event.confirmed_date is None:
        return f"Worsening awaiting confirmation: {rise(event)}"
    kind = WORSENING_TYPES[event.type]
    said = f"Worsening {kind}: {rise(event)}, confirmed {event.confirmed_date}"
    return f"{said}. {PIRA_RULE}" if is_pira_beside_relapse(event, relapses) else said


def treatment_span(course: Treatment) -> str:
    if course.end_unknown:
        return f"From {course.start}; ended on an unknown day"
    if course.end is None:
        return f"Since {course.start}"
    if course.end_assumed:
        return f"From {course.start}; no end is recorded"
    return f"{course.start} to {course.end}"


def stop_reason(course: Treatment) -> str:
    return f"Stopped: {course.stop_reason}" if course.stop_reason else ""


def treatment(course: Treatment) -> str:
    return f"{course.drug}: {treatment_span(course)}. {stop_reason(course)}".strip()


def scan_counts(scan: Scan) -> list[str]:
    return [f"{column.label}: {scan.counts[column.name] or 'unknown'}" for column in COUNTS]


def score(test: Assessment) -> str:
    return f"{test.name}: {result_in_words(test.test, test.score, test.score_sign, test.unit)}"


def clinical_event(event: ClinicalEvent) -> str:
    return f"{event.name}, serious" if event.serious else event.name


def event_span(event: ClinicalEvent) -> str:
    if event.end is None and event.is_pregnancy:
        return f"From {event.date}; no end is recorded"
    return (
        f"{event.date} to {event.end}" if event.end not in (None, event.date) else f"{event.date}"
    )


def since_visit_before(history: History, seen: Visit) -> tuple[str, list[str]]:
    """Return a heading, and a line for each event between the previous visit and `seen`."""
    before = history.visit_before(seen)
    if before is None:
        return "Since the previous visit", ["This is the first visit."]
    found = [(attack.date, relapse(attack)) for attack in history.relapses]
    found += [(event.date, worsening(event, history.relapses)) for event in history.worsening]
    found += [(scan.date, f"MRI, {SCAN_ACTIVITY[scan.active]}") for scan in history.scans]
    for event in history.events:
        found.append(
            (event.date, "Pregnancy began" if event.is_pregnancy else clinical_event(event))
        )
        if event.is_pregnancy and event.end:
            found.append((event.end, "Pregnancy ended"))
    for course in history.treatments:
        found.append((course.start, f"Started {course.drug}"))
        if course.end and not course.end_assumed and not course.is_for_a_relapse:
            why = f" ({course.stop_reason})" if course.stop_reason else ""
            found.append((course.end, f"Stopped {course.drug}{why}"))
    found.sort(key=lambda event: event[0])
    lines = [f"{when}: {text}" for when, text in found if before.date < when <= seen.date]
    heading = f"Since the previous visit ({before.date}, {before.date.until(seen.date)} earlier)"
    if before.edss is not None and seen.edss is not None and before.edss != seen.edss:
        lines.insert(0, f"EDSS went from {before.edss:.1f} to {seen.edss:.1f}")
    return heading, lines or ["No relapse, scan or change of treatment is recorded."]
