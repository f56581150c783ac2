"""A browser tab's place in the review queue. It stays on a patient until the reviewer leaves."""

import time
import uuid
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st

from dashboard.review.claims import claim, claim_first_free, claimed_by
from dashboard.wording import record_title
from warehouse.read.population import Scope
from warehouse.read.quality.queue import TO_DO, FlaggedRecord, Queue, flagged_records

SESSION = "_review_session"
DOUBLE_CLICK_SECONDS = 2.0
"""A click that comes sooner than this after a patient opens may be the rest of a double click."""


class Address(NamedTuple):
    """The URL's parameters for the patient and the record on the card."""

    patient: str | None = None
    flagged: str | None = None


@dataclass
class VerdictForm:
    patient_id: str
    record_ids: list[str]
    """The records that a verdict may cover. The first is shown in full."""
    known_reviews: set[str]
    """The reviews that existed when the form opened. Replacing any other must be confirmed."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    asks_for_field: bool = False
    """Whether "Data error" has been pressed, so that the form asks which field is wrong."""
    refused_verdict: str | None = None
    """A verdict that would replace a colleague's, and is waiting to be confirmed."""
    message: str | None = None


@dataclass(frozen=True)
class Case:
    form: VerdictForm
    records: list[FlaggedRecord]
    """All of the patient's flagged or reviewed records."""
    covered: list[FlaggedRecord]
    """The records that the form covers."""
    also_open_by: list[str]


@dataclass
class ReviewSession:
    scope: Scope
    """The cohort and study without the list's filters, so that a link can open any patient."""
    status: str
    filters: object
    address: Address
    """The patient who is open, or about to be opened. An empty address means the next patient."""
    left: Address | None = None
    """The previous address."""
    arrived_at: float | None = None
    """When the page was first drawn at `address`."""
    form: VerdictForm | None = None
    passed: list[str] = field(default_factory=list)
    """The patients whom the reviewer has left, who come again only after all others."""
    last_verdict: str | None = None
    last_reviewed: Address | None = None

    @property
    def has_just_arrived(self) -> bool:
        return self.arrived_at is None or time.monotonic() - self.arrived_at < DOUBLE_CLICK_SECONDS

    def open_case(self, listed: list[str], reviewer: str | None) -> Case | None:
        """Open the patient at the address, or else the first listed whom nobody else has open."""
        self._follow_url()
        patient_id, record_id = self.address
        if patient_id is None:
            self.form, patient_id = None, self._next_patient(listed, reviewer)
        opened = self.form.record_ids if self.form else [record_id] if record_id else []
        records = flagged_records(self.scope, patient_id, opened) if patient_id else []
        by_id = {record.record_id: record for record in records}
        if not records:
            self.form = None
        elif self.form is None or self.form.record_ids[0] not in by_id:
            self.form = self._new_form(records)
        form = self.form
        if form and (reviewer or self.address.patient):
            self.address = Address(form.patient_id, form.record_ids[0])
        _point_url_at(self.address)
        self.arrived_at = self.arrived_at or time.monotonic()
        if form is None:
            return None
        covered = [by_id[id_] for id_ in form.record_ids if id_ in by_id]
        others = claim(self.scope, reviewer, form.patient_id) if reviewer else []
        return Case(form, records, covered, others)

    def move_on(self) -> None:
        if self.form:
            left = self.form.patient_id
            self.passed = [*(id_ for id_ in self.passed if id_ != left), left]
        self.go_to(Address())

    def go_to(self, address: Address) -> None:
        """Leave the open patient for another address.

        This makes no Streamlit call, at which a second click could interrupt it halfway.
        """
        if self.arrived_at is not None:
            self.left = self.address
        self.address, self.form, self.arrived_at = address, None, None

    def _follow_url(self) -> None:
        """Go where a link or the browser's Back button leads.

        Every click sends the browser's URL, so the second of a double click names the patient whom
        the first has just left.
        """
        asked = _address_in_url()
        is_stale = self.arrived_at is None or (asked == self.left and self.has_just_arrived)
        if asked != self.address and not is_stale:
            self.go_to(asked)

    def _next_patient(self, listed: list[str], reviewer: str | None) -> str | None:
        held = claimed_by(self.scope, reviewer) if reviewer else None
        ahead = sorted(
            (id_ for id_ in listed if id_ not in self.passed), key=lambda id_: id_ != held
        )
        in_order = [*ahead, *(id_ for id_ in self.passed if id_ in listed)]
        if reviewer is None:
            return next(iter(in_order), None)
        return claim_first_free(self.scope, reviewer, in_order)

    def _new_form(self, records: list[FlaggedRecord]) -> VerdictForm:
        """Open a form on one record, and choose the other records that its verdict may cover.

        A correction covers every record of the verdict that it replaces. A form for a record that
        is still to do also covers the patient's other such records.
        """
        named = [record for record in records if self._is_asked_for(record)]
        shown = (named or [r for r in records if r.status == self.status] or records)[0]
        alike = [
            record
            for record in records
            if record is not shown
            and (_press(record) == _press(shown) or record.status == shown.status == TO_DO)
        ]
        known = {record.review.review_id for record in records if record.review}
        return VerdictForm(
            shown.patient_id, [record.record_id for record in (shown, *alike)], known
        )

    def _is_asked_for(self, record: FlaggedRecord) -> bool:
        """Whether the URL names this record, by its id or by the title in a table's link."""
        if self.address.flagged or not self.address.patient:
            return record.record_id == self.address.flagged
        return record_title(record.patient_id, record.record_id) == st.query_params.get("record")


def session_for(queue: Queue, status: str) -> ReviewSession:
    """This tab's review session. A change of status or filters starts a new session."""
    filters = (queue.scope, queue.reasons, queue.up_to_rank is None)
    session: ReviewSession | None = st.session_state.get(SESSION)
    if session is None or (session.status, session.filters) != (status, filters):
        asked = _address_in_url()
        start = Address() if session and asked == session.address else asked
        session = ReviewSession(queue.scope.unfiltered(), status, filters, start)
        st.session_state[SESSION] = session
    return session


def _press(record: FlaggedRecord) -> object:
    return record.review and record.review.submission


def _address_in_url() -> Address:
    return Address(*(st.query_params.get(name) or None for name in Address._fields))


def _point_url_at(address: Address) -> None:
    if address != _address_in_url():
        named = {name: value for name, value in address._asdict().items() if value}
        st.query_params.update(named)
        for name in {*Address._fields, "record"} - named.keys():
            st.query_params.pop(name, None)
