"""Where one tab is in the queue. Its form stays on a patient until the reviewer leaves it."""

import time
import uuid
from dataclasses import dataclass, field

import streamlit as st

from dashboard.review.claims import claim, claim_first_free, claimed_by
from dashboard.widgets.wording import record_title
from warehouse.read.population import Scope
from warehouse.read.quality.queue import TO_DO, FlaggedRecord, Queue, flagged_records

SITTING = "_review_sitting"
PATIENT_PARAM, RECORD_PARAM = "patient", "flagged"


@dataclass
class Form:
    patient_id: str
    record_ids: list[str]
    """Those that a verdict may cover. The first is shown in full."""
    known_reviews: set[str]
    """Those that stood when it opened. To replace any other takes a choice."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    opened_at: float = field(default_factory=time.monotonic)
    refused_verdict: str | None = None
    """One that would have replaced another, and waits for that choice."""
    message: str | None = None


@dataclass(frozen=True)
class Case:
    form: Form
    records: list[FlaggedRecord]
    """All of the patient's."""
    covered: list[FlaggedRecord]
    """Those of the form."""
    also_open_by: list[str]


@dataclass
class Sitting:
    scope: Scope
    """Without the list's filters, which a link need not meet."""
    status: str
    filters: object
    form: Form | None = None
    passed: list[str] = field(default_factory=list)
    """The patients whom the reviewer has left, who come again only after all others."""
    last_verdict: str | None = None
    last_reviewed: tuple[str, str] | None = None
    """The patient and record of the last verdict."""

    def open_case(self, listed: list[str], reviewer: str | None) -> Case | None:
        """The patient in the URL, or else the first of those listed whom nobody else has open."""
        linked = st.query_params.get(PATIENT_PARAM)
        patient_id = linked or self._next_patient(listed, reviewer)
        if patient_id is None:
            return None
        form = self.form if self.form and self.form.patient_id == linked else None
        linked_record = st.query_params.get_all(RECORD_PARAM) if linked else []
        records = flagged_records(
            self.scope, patient_id, form.record_ids if form else linked_record
        )
        if not records:
            return None
        by_id = {record.record_id: record for record in records}
        if form is None or form.record_ids[0] not in by_id:
            form = self.form = self._new_form(records, is_linked=linked is not None)
        covered = [by_id[id_] for id_ in form.record_ids if id_ in by_id]
        if reviewer is None:
            return Case(form, records, covered, [])
        _point_url_at(patient_id, form.record_ids[0])
        return Case(form, records, covered, claim(self.scope, reviewer, patient_id))

    def move_on(self) -> None:
        if self.form:
            left = self.form.patient_id
            self.passed = [*(id_ for id_ in self.passed if id_ != left), left]
        self.go_to(None, None)

    def go_to(self, patient_id: str | None, record_id: str | None) -> None:
        self.form = None
        _point_url_at(patient_id, record_id)

    def _next_patient(self, listed: list[str], reviewer: str | None) -> str | None:
        held = claimed_by(self.scope, reviewer) if reviewer else None
        ahead = sorted(
            (id_ for id_ in listed if id_ not in self.passed), key=lambda id_: id_ != held
        )
        in_order = [*ahead, *(id_ for id_ in self.passed if id_ in listed)]
        if reviewer is None:
            return next(iter(in_order), None)
        return claim_first_free(self.scope, reviewer, in_order)

    def _new_form(self, records: list[FlaggedRecord], *, is_linked: bool) -> Form:
        """It covers the records still to do or, for a correction, those of that verdict."""
        named = [record for record in records if is_linked and _is_named_in_url(record)]
        shown = (
            named or [record for record in records if record.status == self.status] or records
        )[0]
        alike = [r for r in records if r is not shown and _standing(r) == _standing(shown)]
        known = {record.review.review_id for record in records if record.review}
        return Form(shown.patient_id, [record.record_id for record in (shown, *alike)], known)


def sitting_for(queue: Queue, status: str) -> Sitting:
    """This tab's. Asking for another list begins a new one, and leaves the open patient."""
    scope, filters = (
        queue.scope.unfiltered(),
        (queue.scope, queue.reasons, queue.up_to_rank is None),
    )
    sitting: Sitting | None = st.session_state.get(SITTING)
    if sitting is None or (sitting.status, sitting.filters) != (status, filters):
        if sitting and _is_on_screen(sitting):
            _point_url_at(None, None)
        sitting = st.session_state[SITTING] = Sitting(scope, status, filters)
    return sitting


def _is_on_screen(sitting: Sitting) -> bool:
    """Otherwise the URL is a new link, which must open the patient that it names."""
    return sitting.form is None or sitting.form.patient_id == st.query_params.get(PATIENT_PARAM)


def _standing(record: FlaggedRecord) -> object:
    return record.review.press if record.review and record.status != TO_DO else None


def _is_named_in_url(record: FlaggedRecord) -> bool:
    """Tables link to a record by its title, in a parameter that the timeline then takes over."""
    if RECORD_PARAM in st.query_params:
        return record.record_id == st.query_params[RECORD_PARAM]
    return record_title(record.patient_id, record.record_id) == st.query_params.get("record")


def _point_url_at(patient_id: str | None, record_id: str | None) -> None:
    for name, value in ((PATIENT_PARAM, patient_id), (RECORD_PARAM, record_id)):
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != value:
            st.query_params[name] = value
