"""Erasing a cohort, or a patient who withdrew consent, from every stored byte."""

import secrets
from dataclasses import dataclass

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.cohorts import all_cohorts, find_cohort
from warehouse.store.decisions import dropped_cohorts, erasures_due, withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.withdrawals import Withdrawal, Withdrawn
from warehouse.store.erasing.erasure import known_patients
from warehouse.store.erasing.identity import (
    has_numbered_rows,
    likeness,
    stored_contents,
    unsuffixed,
)
from warehouse.store.erasing.row_numbers import (
    numbers_in_use,
    other_possible_numbers,
    other_possible_suffixes,
)
from warehouse.store.erasing.unfinished import finish_what_was_begun
from warehouse.store.generations import read, writer_lock


@dataclass(frozen=True)
class Found:
    """Where a patient who is about to be dropped may be."""

    stored_as: list[str]
    """Every id that their rows are stored under. Empty if a load has already removed them."""
    namesakes: list[tuple[str, str]]
    """The cohort and id of others who are kept, but may be the same person."""
    by_content: bool
    """Whether a load made their id up, so that they will be known by their values instead."""
    other_numbers: set[str]
    """If they go by a row's number or a suffix, those of the rows that may have been theirs too."""
    is_vacated_number: bool


def find_patient(cohort: str, patient_id: str) -> Found:
    with read() as db:
        return _find(db, cohort, patient_id)


def require_cohort(cohort: str) -> None:
    """A restore can leave decisions about a cohort that the warehouse no longer has."""
    with read() as db:
        if not DurableStore().holds(cohort):
            find_cohort(db, cohort)


def drop_cohort(cohort: str) -> None:
    with writer_lock():
        require_cohort(cohort)
        with DurableStore().writing() as store:
            dropped_cohorts.note(store, cohort)
            erasures_due.note(store, cohort, None)
        finish_what_was_begun()


def drop_patient(cohort: str, patient_id: str) -> None:
    with writer_lock():
        with read() as db:
            found = _find(db, cohort, patient_id)
            withdrawal = _withdrawal(db, cohort, patient_id, found)
        with DurableStore().writing() as store:
            withdrawals.note(store, [withdrawal])
            erasures_due.note(
                store, cohort, {*(found.stored_as or [patient_id]), *found.other_numbers}
            )
        finish_what_was_begun()


def _find(db: Database, cohort: str, patient_id: str) -> Found:
    store, alike = DurableStore(), likeness(patient_id)
    numbered = has_numbered_rows(db, cohort)
    # A row's number says nothing about who has that number, or that id, in another cohort.
    others = [] if numbered else [c for c in all_cohorts(db) if not has_numbered_rows(db, c)]
    similar = [
        (name, id_)
        for name in sorted({cohort, *others})
        for id_ in sorted(known_patients(db, name) | store.patient_ids(name))
        if likeness(id_) == alike
    ]
    here = [id_ for name, id_ in similar if name == cohort]
    stored_as = [id_ for id_ in here if patient_id in (id_, unsuffixed(id_))]
    withdrawn = Withdrawn(withdrawals.in_warehouse(db), cohort)
    may_have_left = not here and _has_lost_rows(db, cohort)
    has_withdrawn = withdrawn.resembling(patient_id) or patient_id in withdrawn.numbers
    if not (stored_as or may_have_left or has_withdrawn):
        require_cohort(cohort)
        hint = f" Did you mean {' or '.join(here)}?" if here else ""
        raise UserError(f"There is no patient '{patient_id}' in cohort '{cohort}'.{hint}")
    other_numbers = other_possible_suffixes(db, cohort, stored_as, here)
    # Once she is erased, nothing says any more who was in the cohort beside her.
    if numbered and patient_id not in withdrawn.numbers:
        other_numbers = other_possible_numbers(db, cohort, patient_id) - withdrawn.numbers
    going = {*stored_as, *other_numbers}
    namesakes = [(name, id_) for name, id_ in similar if name != cohort or id_ not in going]
    return Found(
        stored_as,
        namesakes,
        by_content=numbered or patient_id in stored_contents(db, cohort),
        other_numbers=other_numbers,
        is_vacated_number=numbered and patient_id not in numbers_in_use(db, cohort),
    )


def _has_lost_rows(db: Database, cohort: str) -> bool:
    """Then an id that no table holds may be in the file's freed bytes, or in a backup."""
    removed = db.value("SELECT sum(removed) FROM store.loads WHERE cohort = $name", name=cohort)
    undone = db.value(
        "SELECT count(undone_at) FROM store.deliveries WHERE cohort = $name", name=cohort
    )
    return bool(removed or undone) or cohort in dropped_cohorts.names(DurableStore())


def _withdrawal(db: Database, cohort: str, patient_id: str, found: Found) -> Withdrawal:
    withdrawn = Withdrawn(withdrawals.in_warehouse(db), cohort)
    if not found.by_content:
        return withdrawn.new(patient_id, patient_id)
    # If their row is gone, a withdrawal that nothing matches makes every later load ask.
    unknown = secrets.token_hex(16)
    content = stored_contents(db, cohort, last=[patient_id]).get(patient_id, unknown)
    if has_numbered_rows(db, cohort):
        numbers = filter(str.isdecimal, {patient_id, *found.other_numbers})
        return withdrawn.new_without_id(content, numbers)
    return withdrawn.new(content, patient_id)
