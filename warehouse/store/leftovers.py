"""Removes the files that Ranvier made and no longer needs.

The home may also hold a user's own files, in subfolders of the same names. So a file is removed
only if its name fits one of the patterns that Ranvier uses.
"""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb
from filelock import Timeout

from warehouse.database import Database
from warehouse.home import folder, home, writer_lock
from warehouse.store.pointer import GENERATION, RANDOM_NAME, named_generation

TEMPORARY_NAME = "tmp[a-z0-9_]{8}"
"""The pattern of the names that the `tempfile` module makes."""
OWN_NAMES = {
    "warehouse": rf"{RANDOM_NAME}\.(duckdb|draft|staged)(\.wal)?",
    "models": rf"{RANDOM_NAME}\.(model|skops)(\.partial)?",
    "reviews": rf"damaged-{RANDOM_NAME}\.sqlite(-journal)?",
    "spill": rf"{RANDOM_NAME}|{TEMPORARY_NAME}(\.\w+)?",
    "jobs": rf"{TEMPORARY_NAME}\.log",
}


def own_files(name: str) -> set[Path]:
    """The files that Ranvier made in the named folder of the home."""
    return {path for path in (home() / name).glob("*") if re.fullmatch(OWN_NAMES[name], path.name)}


def model_files(db: Database) -> set[Path]:
    names = db.frame("SELECT model_file FROM store.runs").to_series().drop_nulls()
    return {folder("models") / Path(name).name for name in names}


def remove_leftovers() -> None:
    """Remove what earlier writes left behind. The caller holds the writer's lock."""
    current = named_generation()
    spare = _all_but(current)
    if not spare:
        return
    generations = {path for path in spare if GENERATION.fullmatch(path.name)}
    # Old generations and models are removed only after the current generation has opened.
    if current:
        with suppress(duckdb.Error), Database(current, read_only=True) as db:
            remove(own_files("models") - model_files(db))
            remove(generations)
    remove(spare - generations)


def remove_leftovers_unless_busy() -> None:
    """Removes leftovers unless a writer holds the lock. A reader must neither wait for a writer nor
    remove its draft."""
    lock = writer_lock()
    if not lock.is_locked and _all_but(named_generation()):
        with suppress(Timeout), lock.acquire(timeout=0):
            remove_leftovers()


def undeleted_files(db: Database) -> list[Path]:
    """The old files that may hold patient data. The caller holds the writer's lock."""
    old = _all_but(named_generation()) | (own_files("models") - model_files(db))
    return sorted(old | own_files("jobs") | own_files("reviews"))


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        # Windows cannot remove a file that a reader has open; a later command will.
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _all_but(current: Path | None) -> set[Path]:
    return {path for path in own_files("warehouse") if not current or path.stem != current.stem}
