"""Backs up the whole home as one zip file. A damaged home is not backed up."""

import json
import os
import tempfile
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from warehouse.errors import UserError
from warehouse.home import folder, sync
from warehouse.store.cohorts import RELEASE_SIGN, all_cohorts
from warehouse.store.decisions import backups
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.drafts import new_name, open_current
from warehouse.store.erasing.erasure import known_patients
from warehouse.store.erasing.unfinished import STAGED_FOLDERS, STAGED_STORE
from warehouse.store.generations import read, writer_lock
from warehouse.store.leftovers import model_files, remove_leftovers
from warehouse.store.recovery.damage import UNREADABLE_ZIP, DamagedError
from warehouse.store.recovery.health import find_damage

WAREHOUSE = "warehouse.duckdb"
PATIENTS = "patients.json"
"""The file that lists each cohort's ids, so that an erasure can search a backup without unpacking
it."""


@dataclass(frozen=True)
class Backups:
    holding: list[Path]
    unreadable: list[Path]
    """The backups that have been moved or deleted, and may hold anyone."""


def back_up(target: Path) -> None:
    """Writes a backup to a new file. Readers and reviewers carry on meanwhile, and other writers
    wait."""
    if target.exists():
        raise UserError(f"{target} exists. Choose a new name, so that no backup is overwritten.")
    with writer_lock():
        if damage := find_damage():
            raise UserError(f"No backup was written. {' '.join(damage)}")
        with read() as db:
            generation, models = db.path, model_files(db)
            ids = {
                name: sorted(known_patients(db, name) | DurableStore().patient_ids(name))
                for name in all_cohorts(db)
            }
        if generation is None:
            raise UserError("The warehouse is empty, so there is nothing to back up.")
        edited = (path for name in STAGED_FOLDERS for path in folder(name).iterdir())
        files = {f"{p.parent.name}/{p.name}": p for p in sorted({*models, *edited}) if p.is_file()}
        copy = new_name(".staged") / STAGED_STORE
        try:
            copy.parent.mkdir()
            DurableStore().copy_to(copy)
            _write_zip(
                target, {WAREHOUSE: generation, STAGED_STORE: copy, **files}, json.dumps(ids)
            )
            backups.note(target)
        finally:
            remove_leftovers()


def backups_holding(cohort: str, patient_ids: Collection[str] | None = None) -> Backups:
    """Finds this home's backups that hold the cohort or these patients."""
    found = Backups([], [])
    for path in backups.paths():
        if (listed := _patients_in(path)) is None:
            found.unreadable.append(path)
        else:
            own = (
                name for name in listed if f"{name}{RELEASE_SIGN}".startswith(cohort + RELEASE_SIGN)
            )
            ids = [id_ for name in own for id_ in listed[name]]
            if ids and (patient_ids is None or not set(patient_ids).isdisjoint(ids)):
                found.holding.append(path)
    return found


def releases_missing_from(backup: Path) -> list[str]:
    """The releases that restoring this backup would erase. No load can make them again."""
    listed = _patients_in(backup) or {}
    with suppress(DamagedError, duckdb.Error), open_current() as db:  # A restore repairs damage.
        return [c.name for c in all_cohorts(db).values() if c.release_of and c.name not in listed]
    return []


def _patients_in(backup: Path) -> dict[str, list[str]] | None:
    try:
        with zipfile.ZipFile(backup) as archive:
            return json.loads(archive.read(PATIENTS))
    except (OSError, KeyError, ValueError, *UNREADABLE_ZIP):
        return None


def _write_zip(target: Path, files: Mapping[str, Path], patients: str) -> None:
    """Writes the zip file, which only its owner may read. It gets its name only after it is
    verified."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.partial")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            for member, path in files.items():
                archive.write(path, member)
            archive.writestr(PATIENTS, patients)
        sync(partial)
        with zipfile.ZipFile(partial) as archive:
            if archive.testzip():
                raise UserError(f"{target} did not read back as it was written. Try another disk.")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
