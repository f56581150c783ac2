"""The whole home as one zip file, which is written only from stores that are whole."""

import os
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from warehouse.errors import UserError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.drafts import new_name
from warehouse.store.erasing.unfinished import STAGED_FOLDERS, STAGED_STORE
from warehouse.store.generations import read, writer_lock
from warehouse.store.home import folder, sync
from warehouse.store.leftovers import model_files, remove_leftovers
from warehouse.store.recovery.health import find_damage

WAREHOUSE = "warehouse.duckdb"


def back_up(target: Path) -> None:
    """Readers and reviewers carry on meanwhile; other writers wait."""
    if target.exists():
        raise UserError(f"{target} exists. Choose a new name, so that no backup is overwritten.")
    with writer_lock():
        if damage := find_damage():
            raise UserError(f"No backup was written. {' '.join(damage)}")
        with read() as db:
            generation, models = db.path, model_files(db)
        if generation is None:
            raise UserError("The warehouse is empty, so there is nothing to back up.")
        edited = (path for name in STAGED_FOLDERS for path in folder(name).iterdir())
        files = {f"{p.parent.name}/{p.name}": p for p in sorted({*models, *edited}) if p.is_file()}
        copy = new_name(".staged") / STAGED_STORE
        try:
            copy.parent.mkdir()
            DurableStore().copy_to(copy)
            _write_zip(target, {WAREHOUSE: generation, STAGED_STORE: copy, **files})
        finally:
            remove_leftovers()


def _write_zip(target: Path, files: Mapping[str, Path]) -> None:
    """Owner-only from its first byte, and under its real name only once it has been read back."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.partial")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            for member, path in files.items():
                archive.write(path, member)
        sync(partial)
        with zipfile.ZipFile(partial) as archive:
            if archive.testzip():
                raise UserError(f"{target} did not read back as it was written. Try another disk.")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
