"""Reading and publishing the warehouse.

DuckDB lets no process write a file that another has open. So a writer changes a copy, the next
generation, and then swaps a pointer file; a reader keeps whichever generation it opened. A reader
waits only for an upgrade, an erasure or the end of a restore, and finishes one that was cut short.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.home import writer_lock
from warehouse.progress import named_step
from warehouse.store.drafts import Draft, next_generation, open_current
from warehouse.store.erasing.unfinished import finish_pending_changes, is_anything_unfinished
from warehouse.store.leftovers import remove_leftovers_unless_busy
from warehouse.store.migrate import is_current
from warehouse.store.pointer import current_generation
from warehouse.store.recovery.damage import DamagedDurableStoreError, WriteError

__all__ = ["Draft", "current_generation", "publish", "read", "writer_lock"]


def read() -> Database:
    """A read-only snapshot of the warehouse, which is empty if nothing was ever published."""
    remove_leftovers_unless_busy()
    db = open_current()
    if is_current(db) and not is_anything_unfinished(db):
        return db
    db.connection.close()
    with writer_lock():
        with suppress(DamagedDurableStoreError):  # The warehouse can still be read.
            finish_pending_changes()
        with open_current() as db:
            is_outdated = not is_current(db)
        if is_outdated:
            with named_step("Upgrading the warehouse"), next_generation():
                pass
        return open_current()


@contextmanager
def publish(*, rebuild: bool = False) -> Iterator[Draft]:
    """Change the warehouse, all or nothing. `rebuild` leaves no deleted row in the file's bytes."""
    with writer_lock():
        finish_pending_changes()
        try:
            with next_generation(rebuild=rebuild) as draft:
                yield draft
        except WriteError as error:
            raise UserError(f"{error} The warehouse is as it was.") from error
