"""Reading and publishing the warehouse, so that neither ever waits for the other.

DuckDB lets no process write a file that another has open. So a writer changes a copy, the next
generation, and then swaps a pointer file; a reader keeps whichever generation it opened.
"""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock

from warehouse.database import Database, cause, literal
from warehouse.errors import UserError
from warehouse.store.home import folder, home, sync, write_durably
from warehouse.store.migrate import is_current, migrate

DISK_ERRORS = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException)


class DamagedError(UserError):
    """The current generation cannot be opened."""


class Draft(Database):
    """The next generation, which nobody else sees until it is published."""

    abandoned = False

    def abandon(self) -> None:
        self.abandoned = True


def current_generation() -> Path | None:
    pointer = _pointer()
    return folder("warehouse") / pointer.read_text("ascii") if pointer.exists() else None


def read() -> Database:
    """A read-only snapshot of the warehouse, which is empty if nothing was ever published."""
    generation = current_generation()
    if generation is None:
        empty = Database()
        migrate(empty)
        return empty
    try:
        db = Database(generation, read_only=True)
    except duckdb.Error as error:
        if current_generation() != generation:  # A writer removed it as we were opening it.
            return read()
        raise DamagedError(
            f"The warehouse in {home()} cannot be opened ({cause(error)}). `ranvier restore` "
            "brings "
            "back a backup."
        ) from error
    if is_current(db):
        return db
    db.connection.close()
    with publish():
        pass  # Publishing migrates.
    return read()


def writer_lock() -> FileLock:
    """Held by one writer at a time; others wait. The system frees it if its holder dies."""
    return FileLock(folder("warehouse") / "writer.lock", is_singleton=True)


@contextmanager
def publish(*, start_from: Path | None = None, rebuild: bool = False) -> Iterator[Draft]:
    """Change the warehouse, all or nothing.

    Deleted rows stay in a DuckDB file's bytes; `rebuild` copies the live ones to a new file.
    """
    with writer_lock():
        try:
            _remove_old_generations()
            path = _new_generation()
            if previous := start_from or current_generation():
                shutil.copyfile(previous, path)
            with Draft(path) as draft:
                migrate(draft)
                yield draft
                if draft.abandoned:
                    return
                models = draft.frame("SELECT model_file FROM store.runs").to_series().drop_nulls()
                draft.run("CHECKPOINT warehouse")
                if rebuild:
                    path = _new_generation()
                    draft.run(f"ATTACH {literal(str(path))} AS rebuilt")
                    draft.run("COPY FROM DATABASE warehouse TO rebuilt; CHECKPOINT rebuilt")
            sync(path)
            write_durably(_pointer(), path.name.encode("ascii"))
            _remove_all_but(
                folder("models").iterdir(), *(folder("models") / name for name in models)
            )
        except (OSError, *DISK_ERRORS) as error:
            raise UserError(
                f"Could not write to {home()}: {cause(error)}. The warehouse is as it was."
            ) from error
        finally:
            _remove_old_generations()


def _new_generation() -> Path:
    return folder("warehouse") / f"{uuid.uuid4().hex}.duckdb"


def _pointer() -> Path:
    return folder("warehouse") / "current"


def _remove_old_generations() -> None:
    _remove_all_but(folder("warehouse").glob("*.duckdb*"), current_generation())


def _remove_all_but(paths: Iterator[Path], *kept: Path | None) -> None:
    for path in set(paths).difference(kept):
        # Windows cannot remove a file that a reader has open; a later publish will.
        with suppress(OSError):
            path.unlink()
