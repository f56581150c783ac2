"""Replaces the warehouse with a backup's, and keeps everything that was decided since the backup.

The backup is unpacked, verified and cleared of withdrawn patients before any of it is used.
"""

import shutil
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.home import sync, write_durably
from warehouse.store.cohorts import all_cohorts
from warehouse.store.decisions import dropped_cohorts, erasures_due, withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.real_cohorts import has_real_decisions
from warehouse.store.decisions.reviews import all_reviews
from warehouse.store.decisions.withdrawals import Withdrawal, Withdrawn
from warehouse.store.drafts import new_name, next_generation, open_current
from warehouse.store.erasing.erasure import present_patients
from warehouse.store.erasing.unfinished import (
    STAGED_FOLDERS,
    STAGED_STORE,
    erase_from_store,
    erase_from_warehouse,
    finish_pending_changes,
)
from warehouse.store.generations import current_generation, writer_lock
from warehouse.store.leftovers import model_files, own_files, remove_leftovers
from warehouse.store.recovery.backup import WAREHOUSE
from warehouse.store.recovery.damage import (
    UNREADABLE_ZIP,
    DamagedError,
    WriteError,
    verify_warehouse,
)
from warehouse.store.recovery.similar_ids import may_hold_withdrawn_row, similar_ids_in_backup

IS_ENCRYPTED = 0x1
"""The bit in a zip member's flags that marks it as encrypted."""


@dataclass(frozen=True)
class Restored:
    withdrawals: int
    knows_every_withdrawal: bool
    """Whether both records of withdrawals could be read. It is false in a new home."""
    with_similar_ids: list[str]
    """The cohorts from which rows were left out because their ids resemble a withdrawn id."""
    may_hold_withdrawn_rows: list[str]
    """The cohorts that may hold someone who withdrew, under the number of another row."""
    dropped_cohorts_back: list[str]
    simulated_over_real: list[str]
    """Simulated cohorts under whose names decisions about real patients are kept."""
    set_aside: list[Path]
    """The file to which a damaged durable store was moved, if there was one."""


@dataclass
class CarriedOver:
    """What a restore carries over from the current home, from whichever store can still be read."""

    withdrawals: set[Withdrawal] = field(default_factory=set)
    last_ids: list[tuple[str, int]] = field(default_factory=list)
    """The last value of each id counter. Reviews refer to runs and predictions by id, so no id may
    be reused."""
    dropped: set[str] = field(default_factory=set)
    staying: dict[str, set[str]] = field(default_factory=dict)
    """The ids of the remaining patients, in each cohort from which someone withdrew."""
    stores_read: int = 0


def restore(source: Path) -> Restored:
    with writer_lock():
        with suppress(DamagedError):  # Damage must not block its own repair.
            finish_pending_changes()
        staged, aside_before = new_name(".staged"), own_files("reviews")
        try:
            _unpack(source, staged)
            store = DurableStore(staged / STAGED_STORE)
            kept = _what_to_keep(store)
            with store.writing() as transaction:
                withdrawals.note(transaction, kept.withdrawals)
            with next_generation(rebuild=bool(kept.withdrawals), staged=staged / WAREHOUSE) as db:
                for name, last in kept.last_ids:
                    db.reserve_ids_up_to(name, last)
                since = kept.withdrawals - withdrawals.in_warehouse(db)
                news = [Withdrawn(since, name) for name in sorted({each.cohort for each in since})]
                hiding = [each.cohort for each in news if may_hold_withdrawn_row(db, each)]
                with_similar_ids = _mark_similar_ids_for_erasure(db, store, news, kept)
                erase_from_warehouse(db, store)
                erase_from_store(store)
                _put_models_in_place(db, staged)
                cohorts = all_cohorts(db)
        except WriteError as error:
            raise UserError(f"{error} Nothing was restored.") from error
        finally:
            remove_leftovers()
        finish_pending_changes()
        return Restored(
            len(withdrawals.in_store(DurableStore())),
            kept.stores_read == 2,
            with_similar_ids,
            hiding,
            sorted(kept.dropped.intersection(cohorts)),
            [name for name, c in cohorts.items() if c.simulated and has_real_decisions(name)],
            [*own_files("reviews") - aside_before],
        )


def _unpack(source: Path, into: Path) -> None:
    into.mkdir()
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
            if any(member.flag_bits & IS_ENCRYPTED for member in members):
                raise UserError(f"{source} is encrypted. Restore the zip file that `backup` wrote.")
            if not {WAREHOUSE, STAGED_STORE} <= set(archive.namelist()):
                raise zipfile.BadZipFile("it holds no warehouse")
            if sum(member.file_size for member in members) > shutil.disk_usage(into).free:
                raise UserError(f"There is not enough free disk space to unpack {source}.")
            for member in filter(_belongs_in_a_backup, members):
                sync(Path(archive.extract(member, into)))
        verify_warehouse(into / WAREHOUSE)
        DurableStore(into / STAGED_STORE).verify()
    except (*UNREADABLE_ZIP, DamagedError) as error:
        reason = error.reason if isinstance(error, DamagedError) else error
        raise UserError(
            f"{source} is not a whole Ranvier backup ({reason}). Nothing was restored."
        ) from error


def _belongs_in_a_backup(member: zipfile.ZipInfo) -> bool:
    parent, _, name = member.filename.rpartition("/")
    if not parent:
        return name in (WAREHOUSE, STAGED_STORE)
    return parent in ("models", *STAGED_FOLDERS) and not member.is_dir()


def _what_to_keep(backed_up: DurableStore) -> CarriedOver:
    kept, store = CarriedOver(), DurableStore()
    with suppress(DamagedError, duckdb.Error):
        if current_generation():
            with open_current() as db:
                kept.withdrawals |= withdrawals.in_warehouse(db)
                kept.stores_read += 1
                kept.last_ids += db.frame("SELECT name, last FROM store.counters").rows()
                for cohort in {each.cohort for each in kept.withdrawals}:
                    kept.staying[cohort] = present_patients(db, cohort)
    with suppress(DamagedError):
        kept.withdrawals |= withdrawals.in_store(store)
        kept.dropped = dropped_cohorts.names(store, since=backed_up)
        store.verify()
        kept.stores_read += 1
        last = all_reviews().select(run="run_id", prediction="prediction_id").max().fill_null(0)
        kept.last_ids += last.row(0, named=True).items()
    return kept


def _mark_similar_ids_for_erasure(
    db: Database, store: DurableStore, news: list[Withdrawn], kept: CarriedOver
) -> list[str]:
    """Marks ids that resemble a withdrawn id for erasure from the backup, and returns their
    cohorts."""
    cohorts = []
    for withdrawn in news:
        if ids := similar_ids_in_backup(db, withdrawn, kept.staying.get(withdrawn.cohort, set())):
            cohorts.append(withdrawn.cohort)
            with store.writing() as transaction:
                erasures_due.note(transaction, withdrawn.cohort, ids)
    return cohorts


def _put_models_in_place(db: Database, staged: Path) -> None:
    """Copies the backup's model files into the home, except those that an erasure has removed."""
    for path in model_files(db):
        unpacked = staged / "models" / path.name
        if unpacked.exists():
            write_durably(path, unpacked.read_bytes())
