"""Finishes erasures and restores, which change both stores and so cannot happen in one step.

An erasure or a restore first records what is to be done. The next command to open the warehouse
does whatever is left, and every step is safe to repeat.
"""

import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.home import folder, write_durably
from warehouse.store.cohorts import all_cohorts, has_numbered_rows, releases_of
from warehouse.store.decisions import erasures_due, withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.drafts import next_generation, open_current
from warehouse.store.erasing.erasure import erase_cohort, erase_patients, ids_with_releases
from warehouse.store.erasing.erasure_mark import mark_erasure
from warehouse.store.erasing.summaries import blur_summaries
from warehouse.store.leftovers import own_files, remove
from warehouse.store.migrate import is_current
from warehouse.store.pointer import current_generation
from warehouse.store.recovery.damage import DamagedDurableStoreError, DamagedError

STAGED_STORE = "reviews.sqlite"
STAGED_FOLDERS = ("settings", "maps")


def is_anything_unfinished(db: Database) -> bool:
    if _staged_by_a_restore():
        return True
    with suppress(DamagedDurableStoreError):  # `status` and every write say so.
        return _is_erasure_due(db)
    return False


def finish_pending_changes() -> None:
    """Finishes any pending restore, and then any pending erasure. The caller holds the writer's
    lock."""
    if staged := _staged_by_a_restore():
        try:
            _finish_restore(staged)
        except (OSError, UserError) as error:
            raise _unfinished("A restore has replaced the warehouse", error) from error
    if not _is_erasure_due_now():
        return
    try:
        mark_erasure()
        with next_generation(rebuild=True) as db:
            erase_from_warehouse(db, DurableStore())
        mark_erasure()
        remove(own_files("jobs") | own_files("spill"))  # Logs, and what killed queries left.
        if erasures_due.by_cohort(DurableStore()):
            remove(own_files("reviews"))  # Damaged stores, from which no single row can be erased.
        erase_from_store(DurableStore())
    except DamagedError:
        raise
    except (OSError, UserError) as error:
        raise _unfinished("An erasure is recorded", error) from error


def erase_from_warehouse(db: Database, store: DurableStore) -> None:
    """Carries out the erasures that are due, and any withdrawal that only one of the two stores
    has."""
    recorded, carried_out = withdrawals.in_store(store), withdrawals.in_warehouse(db)
    news = recorded ^ carried_out
    cohorts = {each.cohort for each in news}
    for cohort in cohorts:
        withdrawn = withdrawals.Withdrawn(news, cohort)
        ids = _stored_as(db, store, withdrawn)
        with store.writing() as transaction:
            erasures_due.note(transaction, cohort, ids)
            withdrawals.note(transaction, withdrawn.all)
    _extend_to_releases(db, store)
    for cohort, due in erasures_due.by_cohort(store).items():
        if due is None:
            erase_cohort(db, cohort)
        else:
            erase_patients(db, cohort, set(due))
    for cohort in (name for source in cohorts for name in (source, *releases_of(db, source))):
        blur_summaries(db, cohort)
    for each in recorded - carried_out:
        db.insert_row("store.withdrawn", **asdict(each))


def _extend_to_releases(db: Database, store: DurableStore) -> None:
    """Marks each patient who is due to be erased from a cohort as due in its releases too."""
    for source, due in erasures_due.by_cohort(store).items():
        for name, known in ids_with_releases(db, store, source).items():
            if due and name != source:
                with store.writing() as transaction:
                    erasures_due.note(transaction, name, known.intersection(due))


def erase_from_store(store: DurableStore) -> None:
    """Carries out the due erasures in the durable store, and clears their list. This is the last
    step."""
    due = erasures_due.by_cohort(store)
    for cohort, ids in due.items():
        if ids is None:
            store.erase_cohort(cohort)
        else:
            store.erase_patients(cohort, ids)
    if due:
        store.clear(erasures_due.DURABLE)


def _stored_as(db: Database, store: DurableStore, withdrawn: withdrawals.Withdrawn) -> set[str]:
    """Every id under which the given stores, which may be a backup's, hold a patient who
    withdrew."""
    cohort = withdrawn.cohort
    known = set[str]().union(*ids_with_releases(db, store, cohort).values())
    ids = set(filter(withdrawn.covers, known))
    if has_numbered_rows(db, cohort) or cohort not in all_cohorts(db):
        ids |= known & withdrawn.numbers
    return ids


def _is_erasure_due(db: Database | None) -> bool:
    store = DurableStore()
    carried_out = withdrawals.in_warehouse(db) if db else set()
    return bool(erasures_due.by_cohort(store)) or withdrawals.in_store(store) != carried_out


def _is_erasure_due_now() -> bool:
    if current_generation() is None:
        return _is_erasure_due(None)
    with open_current() as db:
        is_current(db)  # Refuses a newer format before anything is read from it.
        return _is_erasure_due(db)


def _staged_by_a_restore() -> Path | None:
    """The folder with the rest of a restored backup, or None if no restore is waiting to be
    finished."""
    generation = current_generation()
    staged = generation.with_suffix(".staged") if generation else None
    return staged if staged and staged.exists() else None


def _finish_restore(staged: Path) -> None:
    mark_erasure()
    if (staged / STAGED_STORE).exists():
        try:
            DurableStore().verify()
        except DamagedDurableStoreError:
            DurableStore().set_aside()
        DurableStore().merge(DurableStore(staged / STAGED_STORE))
    for name in STAGED_FOLDERS:
        for path in (staged / name).glob("*"):
            write_durably(folder(name) / path.name, path.read_bytes())
    shutil.rmtree(staged)


def _unfinished(begun: str, error: Exception) -> UserError:
    return UserError(
        f"{begun}, but is not finished. {str(error).rstrip('.')}. Once that is mended, the next "
        "command finishes it."
    )
