"""Opening the current generation, and making the next one, all or nothing."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.database import Database, literal
from warehouse.errors import UserError
from warehouse.home import folder, retry_while_locked, sync, writer_lock
from warehouse.store.leftovers import remove, remove_leftovers
from warehouse.store.migrate import migrate
from warehouse.store.pointer import current_generation, named_generation, point_to
from warehouse.store.recovery.damage import WriteError, unreadable_warehouse, verify_warehouse

DISK_ERRORS = (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException)


class Published(Database):
    """A published generation, opened read-only. If a query fails, the file is checked for
    damage."""

    def __exit__(self, *raised: object) -> None:
        super().__exit__()
        if isinstance(raised[1], duckdb.Error) and self.path and self.path.exists():
            verify_warehouse(self.path)


class Draft(Database):
    """The next generation, which nobody else sees until it is published."""

    abandoned = False

    def abandon(self) -> None:
        self.abandoned = True


def open_current() -> Database:
    """Opens the current generation without upgrading it, or an empty warehouse if there is none."""
    generation = current_generation()
    if generation is None:
        empty = Database()
        migrate(empty)
        return empty
    try:
        return Published(generation, read_only=True)
    except duckdb.Error as error:
        if current_generation() != generation:  # A writer removed it as we were opening it.
            return open_current()
        raise unreadable_warehouse(error) from error


def new_name(suffix: str) -> Path:
    return folder("warehouse") / f"{uuid.uuid4().hex}{suffix}"


@contextmanager
def next_generation(*, rebuild: bool = False, staged: Path | None = None) -> Iterator[Draft]:
    """Yields a copy of the warehouse in today's format, and publishes it if the block succeeds.

    Deleted rows stay in a DuckDB file's bytes, so `rebuild` copies the live rows to a new file.
    `staged` is a restored warehouse file, which is moved into place instead of copying the current
    generation. The new generation then takes the name of that file's folder.
    """
    generation = staged.parent.with_suffix(".duckdb") if staged else new_name(".duckdb")
    path, previous = new_name(".draft"), None
    with writer_lock():
        try:
            if staged:
                staged.replace(path)
            elif previous := current_generation():
                if not named_generation():
                    point_to(previous)
                remove_leftovers()
                shutil.copyfile(previous, path)
            with Draft(path) as draft:
                migrate(draft)
                yield draft
                if draft.abandoned:
                    return
                draft.run("CHECKPOINT warehouse")
                if rebuild:
                    path = new_name(".draft")
                    draft.run(f"ATTACH {literal(str(path))} AS rebuilt")
                    draft.run("COPY FROM DATABASE warehouse TO rebuilt; CHECKPOINT rebuilt")
            _swap_in(path, generation)
        except (OSError, duckdb.Error) as error:
            if previous:
                verify_warehouse(previous)
            if isinstance(error, DISK_ERRORS):
                raise WriteError(error) from error
            raise
        finally:
            remove_leftovers()


def _swap_in(draft: Path, generation: Path) -> None:
    sync(draft)
    retry_while_locked(lambda: draft.replace(generation))
    try:
        point_to(generation)
    except OSError as error:
        if named_generation() == generation:
            raise UserError(f"The change was stored, but the disk then failed: {error}.") from error
        remove([generation])
        raise
