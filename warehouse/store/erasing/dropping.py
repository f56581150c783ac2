"""Erasing a cohort, or a patient who withdrew consent, from every stored byte."""

from dataclasses import dataclass

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.cohorts import (
    all_cohorts,
    find_cohort,
    has_numbered_rows,
    releases_of,
    source_of,
)
from warehouse.store.decisions import dropped_cohorts, erasures_due, withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.extracts import recalls
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.erasure import has_departed, ids_with_releases
from warehouse.store.erasing.identity import normalised_id, unsuffixed
from warehouse.store.erasing.unfinished import finish_pending_changes
from warehouse.store.generations import read, writer_lock
from warehouse.store.recovery.backup import backups_holding


@dataclass(frozen=True)
class PatientMatches:
    """The places where a patient who is about to be erased is stored, or may be."""

    cohort: str
    """The cohort that the patient withdraws from, even if one of its releases was named."""
    releases: list[str]
    """The releases that also hold the patient."""
    stored_as: list[str]
    """Every id that the patient's rows are stored under. Empty if no rows are stored any more."""
    paired_with: list[str]
    """The ids that a check took for the same person, even if the registry has since merged them."""
    similar_ids: list[tuple[str, str]]
    """The cohort and id of other patients whose ids look the same. They are not erased."""


def find_patient(cohort: str, patient_id: str, *, unlisted: bool = False) -> PatientMatches:
    """Finds where a patient is stored.

    An id that was never known is refused as a typing mistake, unless `unlisted` is true.
    """
    with read() as db:
        return _find(db, cohort, patient_id, unlisted)


def require_cohort(cohort: str) -> None:
    """Raises an error unless the warehouse or the durable store knows the cohort.

    After a restore, the durable store may hold decisions about a cohort that the warehouse lacks.
    """
    with read() as db:
        if not DurableStore().holds(cohort):
            find_cohort(db, cohort)


def drop_cohort(cohort: str) -> None:
    with writer_lock():
        require_cohort(cohort)
        with DurableStore().writing() as store:
            dropped_cohorts.note(store, cohort)
            erasures_due.note(store, cohort, None)
        finish_pending_changes()


def drop_patient(cohort: str, patient_id: str, *, unlisted: bool = False) -> None:
    with writer_lock():
        with read() as db:
            found = _find(db, cohort, patient_id, unlisted)
            cohort = found.cohort
            withdrawn = Withdrawn(withdrawals.in_warehouse(db), cohort)
            withdrawal = withdrawn.new(patient_id, is_a_number=has_numbered_rows(db, cohort))
        with DurableStore().writing() as store:
            withdrawals.note(store, [withdrawal])
            erasures_due.note(store, cohort, found.stored_as or [patient_id])
        finish_pending_changes()


def _find(db: Database, cohort: str, patient_id: str, unlisted: bool) -> PatientMatches:
    store, alike, cohort = DurableStore(), normalised_id(patient_id), source_of(db, cohort)
    # A row's number says nothing about who has that number, or that id, in another cohort.
    with_ids = [c.source for c in all_cohorts(db).values() if not has_numbered_rows(db, c.name)]
    held = {
        name: ids_with_releases(db, store, name)
        for name in sorted({cohort, *([] if has_numbered_rows(db, cohort) else with_ids)})
    }
    similar = [
        (name, id_)
        for name, ids in held.items()
        for id_ in sorted(set[str]().union(*ids.values()))
        if normalised_id(id_) == alike
    ]
    here = [id_ for name, id_ in similar if name == cohort]
    stored_as = [id_ for id_ in here if patient_id in (id_, unsuffixed(id_))]
    if not (stored_as or _was_ever_known(db, cohort, patient_id)):
        if cohort not in dropped_cohorts.names(store):
            require_cohort(cohort)
        if not unlisted:
            hint = f"Did you mean {' or '.join(here)}?" if here else "Check the spelling."
            raise UserError(
                f"There is no patient '{patient_id}' in cohort '{cohort}', so nothing was erased. "
                f"{hint} To keep this id out of later loads and restores all the same, add "
                "--unlisted."
            )
    paired = db.frame(
        """SELECT DISTINCT if(patient_id IN $ids, paired_with, patient_id) AS other
           FROM store.raised_problems
           WHERE cohort IN $cohorts AND paired_with IS NOT NULL
             AND (patient_id IN $ids OR paired_with IN $ids) ORDER BY other""",
        cohorts=[*held[cohort]],
        ids=stored_as or [patient_id],
    )
    similar_ids = [(name, id_) for name, id_ in similar if name != cohort or id_ not in stored_as]
    releases = [n for n in releases_of(db, cohort) if not held[cohort][n].isdisjoint(stored_as)]
    return PatientMatches(cohort, releases, stored_as, paired["other"].to_list(), similar_ids)


def _was_ever_known(db: Database, cohort: str, patient_id: str) -> bool:
    withdrawn = Withdrawn(withdrawals.in_warehouse(db), cohort)
    has_withdrawn = withdrawn.resembling(patient_id) or patient_id in withdrawn.numbers
    has_a_copy = backups_holding(cohort, [patient_id]).holding or recalls(cohort, [patient_id])
    return bool(has_withdrawn or has_departed(db, cohort, patient_id) or has_a_copy)
