"""The whole home as one zip file, and back."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl

from warehouse.database import Database, cause
from warehouse.errors import UserError
from warehouse.store.cohorts import withdrawn_among
from warehouse.store.erasure import erase_patients, known_patients
from warehouse.store.generations import DamagedError, current_generation, publish, read, writer_lock
from warehouse.store.home import folder, sync, write_durably
from warehouse.store.migrate import migrate
from warehouse.store.reviews import copy_reviews_to, erase_reviews, merge_reviews_from

WAREHOUSE, REVIEWS = "warehouse.duckdb", "reviews.sqlite"
FOLDERS = ("models", "settings", "maps")


def back_up(target: Path) -> None:
    """Readers and reviewers carry on meanwhile; other writers wait."""
    if target.exists():
        raise UserError(f"{target} exists. Choose a new name, so that no backup is overwritten.")
    with writer_lock(), tempfile.TemporaryDirectory(dir=folder("spill")) as scratch:
        generation = current_generation()
        if generation is None:
            raise UserError("The warehouse is empty, so there is nothing to back up.")
        copy_reviews_to(Path(scratch) / REVIEWS)
        files = {WAREHOUSE: generation, REVIEWS: Path(scratch) / REVIEWS}
        files |= {
            f"{name}/{path.name}": path for name in FOLDERS for path in _files_in(folder(name))
        }
        # Owner-only from its first byte, and under its real name only once it is whole.
        descriptor, partial = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.partial")
        try:
            with os.fdopen(descriptor, "wb") as file, zipfile.ZipFile(file, "w") as archive:
                for name, path in files.items():
                    archive.write(path, name)
            sync(Path(partial))
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)


def restore(source: Path) -> None:
    """Replace the warehouse. Later reviews are kept, and whoever withdrew since stays erased."""
    with writer_lock(), tempfile.TemporaryDirectory(dir=folder("spill")) as scratch:
        unpacked = Path(scratch)
        _unpack(source, unpacked)
        counters, withdrawn = _what_must_outlive_a_restore()
        with publish(start_from=unpacked / WAREHOUSE, rebuild=withdrawn.height > 0) as db:
            merge_reviews_from(unpacked / REVIEWS)
            for name, last in counters.rows():  # Reviews name ids, so none may be used again.
                db.reserve_ids(name, max(0, last - db.reserve_ids(name, 0) + 1))
            known = db.frame("FROM store.withdrawn")
            db.insert("store.withdrawn", withdrawn.join(known, on=withdrawn.columns, how="anti"))
            _erase_the_withdrawn(db)
            for name in FOLDERS:
                for path in _files_in(unpacked / name):
                    write_durably(folder(name) / path.name, path.read_bytes())


def _what_must_outlive_a_restore() -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ids already used, and who withdrew. A damaged warehouse must not block its own repair."""
    try:
        db = read()
    except DamagedError:
        db = Database()
        migrate(db)
    with db:
        return db.frame("FROM store.counters"), db.frame("FROM store.withdrawn")


def _files_in(directory: Path) -> Iterator[Path]:
    return (path for path in sorted(directory.glob("*")) if path.is_file())


def _unpack(source: Path, into: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if not {WAREHOUSE, REVIEWS} <= set(archive.namelist()):
                raise zipfile.BadZipFile("it holds no warehouse")
            if (
                sum(member.file_size for member in archive.infolist())
                > shutil.disk_usage(into).free
            ):
                raise UserError(f"There is not enough free disk space to unpack {source}.")
            archive.extractall(into)
        with Database(into / WAREHOUSE, read_only=True) as db:
            db.value("FROM store.format")
    except (zipfile.BadZipFile, duckdb.Error) as error:
        raise UserError(f"{source} is not a whole Ranvier backup: {cause(error)}") from error


def _erase_the_withdrawn(db: Database) -> None:
    for cohort in db.frame("SELECT DISTINCT cohort FROM store.withdrawn")["cohort"]:
        if returned := withdrawn_among(db, cohort, known_patients(db, cohort)):
            erase_patients(db, cohort, returned)
            erase_reviews(cohort, returned)
