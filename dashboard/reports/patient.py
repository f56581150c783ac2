"""A patient's summary, to print on one page."""

from collections.abc import Iterator
from dataclasses import dataclass

from dashboard.registry import events
from dashboard.registry.problems import problems_in_words
from dashboard.registry.summary import alerts, identity, summary_facts
from dashboard.reports import render
from dashboard.study_views.patient_panel import (
    NO_LONGER_NEEDED,
    age_warning,
    estimate_in_words,
    known_answer,
    part_title,
)
from dashboard.study_views.prediction import opinion
from dashboard.study_views.views import views_of
from dashboard.wording import leading_findings, record_part, sentence
from warehouse.read.cohorts import studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.registry.events import Visit
from warehouse.read.registry.history import History, PatientSummary
from warehouse.read.registry.rules import findings_of_patient
from warehouse.read.results.basis import prediction_caveats
from warehouse.read.results.predictions import ExplainedPrediction, current_predictions, findings_of
from warehouse.read.results.status import champion_of
from warehouse.read.studies.records import Record, last_examined, records_of
from warehouse.tables import input_tables

LATEST_EVENTS = 3


@dataclass(frozen=True)
class PrintedEstimate:
    headline: str
    known_answer: str | None
    """A sentence with the answer, if it is known by now. The estimate then gets only one line."""
    opinions: list[str]
    reasons: list[str]
    cautions: list[str]


@dataclass(frozen=True)
class PrintedExamination:
    title: str
    findings: str
    estimate: PrintedEstimate | None


def patient_summary(
    population: Population, history: History, visit: Visit | None, confidence: float
) -> str:
    """Write the summary of a `visit`, with the latest of each examination. An earlier visit gets
    the latest examinations up to its day, and later examinations are only named."""
    person, at_visit, examinations, examined_since = history.person, None, [], []
    latest_visit = history.visits[-1] if history.visits else None
    until = visit.date if visit and visit != latest_visit else None
    for scope, when in last_examined(population, studies_of(population), person.patient_id).items():
        views, records = views_of(scope.study), records_of(scope, person.patient_id)
        if views.timeline_overlay:
            covered = [record for record in records if visit and record.date == visit.date]
            at_visit = _estimate(scope, person, covered, confidence)
            continue
        if until and when and when > until:
            if not scope.records.is_forecast:  # A later forecast is no examination.
                examined_since.append(part_title(scope, when))
            records = [record for record in records if record.date and record.date <= until]
        latest = [record for record in records if record.date == records[0].date]
        if not latest:
            continue
        findings = views.examination.describe(latest) if views.examination else ""
        if views.examination and views.examination.judge:
            findings = f"{views.examination.judge(scope, latest[0])} {findings}"
        estimate = _estimate(scope, person, latest, confidence)
        examinations.append(
            PrintedExamination(part_title(scope, latest[0].date), findings, estimate)
        )
    found = findings_of_patient(population, person.patient_id)
    return render(
        "patient",
        population,
        person=person,
        identity=identity(population, person),
        alerts=alerts(found),
        facts=summary_facts(history, found),
        scored=[each for each in history.visits if each.edss is not None],
        visit=visit,
        latest_visit=latest_visit,
        at_visit=at_visit,
        visit_in_words=visit and events.visit(visit),
        since=visit and events.since_visit_before(history, visit),
        examinations=examinations,
        examined_since=examined_since,
        problems=problems_in_words(population, person.patient_id, list(input_tables())),
        latest_entries={title: lines for title, lines in _latest_entries(history) if lines},
    )


def _estimate(
    scope: Scope, person: PatientSummary, records: list[Record], confidence: float
) -> PrintedEstimate | None:
    """Put the model's estimate for one day's records into words."""
    patient_id, ids = person.patient_id, {record.record_id for record in records}
    found = [p for p in current_predictions(scope, patient_id, confidence) if p.record_id in ids]
    if not found:
        return None

    def named(prediction: ExplainedPrediction, text: str) -> str:
        part = record_part(patient_id, prediction.record_id)
        return f"{sentence(part)}: {text}" if part else text

    known = known_answer(scope, person, records[0])
    may_be_outdated = not (known or views_of(scope.study).timeline_overlay)
    old = age_warning(scope, person, records[0]) if may_be_outdated else ""
    return PrintedEstimate(
        headline=estimate_in_words(scope, patient_id, found),
        known_answer=known and f"{known} {NO_LONGER_NEEDED}",
        opinions=[named(p, opinion(scope.records, p)) for p in found],
        reasons=[named(p, text) for p in found for text in leading_findings(findings_of(scope, p))],
        cautions=list(filter(None, (old, *_cautions(scope, found[0])))),
    )


def _cautions(scope: Scope, prediction: ExplainedPrediction) -> Iterator[str]:
    yield scope.records.caveat
    if unknown := prediction.inputs.count(None):
        yield f"{unknown} of the {len(prediction.inputs)} findings in the model were unknown."
    if champion := champion_of(scope):
        yield prediction_caveats(champion.run)
        if champion.stale:
            yield "The cohort's data is newer than this estimate."
        yield f"Model: {champion.title} (training run {champion.run_id})."


def _latest_entries(history: History) -> Iterator[tuple[str, list[str]]]:
    """Yield a title and the latest entries for each kind of event in a patient's history."""
    latest = slice(None, -LATEST_EVENTS - 1, -1)
    drugs = [course for course in history.treatments if not course.is_for_a_relapse]
    last_scores = {(test.test, test.measured_in): test for test in history.tests}.values()
    yield "Visits", [f"{v.date}: {events.visit(v)}" for v in history.visits[latest]]
    yield "Relapses", [f"{r.date}: {events.relapse(r)}" for r in history.relapses[latest]]
    rises = history.worsening[latest]
    yield "Worsening", [f"{w.date}: {events.worsening(w, history.relapses)}" for w in rises]
    yield "Treatments", [events.treatment(course) for course in drugs[latest]]
    yield "MRI", [f"{s.date}: {' · '.join(events.scan_counts(s))}" for s in history.scans[latest]]
    adverse = [event for event in history.events if not event.is_pregnancy]
    # A serious event bears on the choice of drug however long ago it was.
    listed = [event for event in adverse[::-1] if event.serious or event in adverse[latest]]
    if listed:
        said = (f"{events.clinical_event(each)} ({events.event_span(each)})" for each in listed)
        yield "Adverse events", [" · ".join(said)]
    if pregnancies := [event for event in history.events[::-1] if event.is_pregnancy]:
        yield "Pregnancies", [" · ".join(map(events.event_span, pregnancies))]
    if last_scores:
        yield "Tests", [" · ".join(f"{events.score(test)} ({test.date})" for test in last_scores)]
