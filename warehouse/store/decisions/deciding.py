"""Adding to the durable store, so that nothing is stored about someone who has just been erased."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.cohorts import Cohort, find_changeable, find_cohort
from warehouse.store.decisions import erasures_due, real_cohorts
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Row, Transaction
from warehouse.store.erasing.erasure import present_patients
from warehouse.store.generations import current_generation, read


def record(table: DurableTable, rows: Sequence[Row]) -> None:
    """Add rows to a durable table, all or none."""
    with deciding(rows) as store:
        for row in rows:
            store.append(table, row)


@contextmanager
def deciding(rows: Sequence[Row], *, even_in_a_release: bool = False) -> Iterator[Transaction]:
    """Opens a transaction on the durable store, during which nobody that `rows` name can be erased.

    The cohorts and patients are looked up first. If a new generation is published or an erasure
    becomes due before the transaction opens, they are looked up again.
    """
    while True:
        with read() as db:
            cohorts = _require_present(db, rows, even_in_a_release)
        with DurableStore().writing() as store:
            if db.path == current_generation() and not erasures_due.any_in(store):
                for cohort in cohorts:
                    if not cohort.simulated:
                        real_cohorts.note(store, cohort.name)
                yield store
                return


def _require_present(db: Database, rows: Sequence[Row], even_in_a_release: bool) -> list[Cohort]:
    cohorts, find = [], find_cohort if even_in_a_release else find_changeable
    for cohort in {str(row["cohort"]) for row in rows}:
        ids = {row.get("patient_id") for row in rows if row["cohort"] == cohort} - {None}
        if not ids <= present_patients(db, cohort):
            raise UserError("This patient is no longer in the cohort, so nothing was stored.")
        cohorts.append(find(db, cohort))
    return cohorts
