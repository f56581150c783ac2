"""Gives each row of a file without ids the number that its values had, or else a new one."""

from collections import Counter
from dataclasses import replace

import polars as pl

from etl.checking.batch import Batch
from warehouse.database import Database
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.erasure import known_patients
from warehouse.store.erasing.identity import contents, stored_contents, values_of
from warehouse.store.erasing.row_numbers import highest_number


def numbered_as_before(db: Database, batch: Batch, withdrawn: Withdrawn) -> Batch:
    """Reviews, data queries and groups go by the number, so it never passes to another row."""
    cohort = withdrawn.cohort
    numbers = _recognised(db, cohort, batch)
    # The durable store remembers numbers even if the warehouse was lost.
    used = known_patients(db, cohort) | DurableStore().patient_ids(cohort) | withdrawn.numbers
    last = highest_number(db, cohort)
    for position in sorted(numbers_in(batch) - numbers.keys(), key=int):
        last = max(last + 1, int(position))
        while str(last) in used:
            last += 1
        numbers[position] = str(last)
    renumbered = pl.col("patient_id").replace(numbers)
    return replace(
        batch,
        rows=batch.rows.with_columns(renumbered),
        problems=batch.problems.with_columns(renumbered),
    )


def numbers_in(batch: Batch) -> set[str]:
    return {*batch.rows["patient_id"], *batch.problems["patient_id"].drop_nulls()}


def _recognised(db: Database, cohort: str, batch: Batch) -> dict[str, str]:
    """The stored number of each row that has the same values, columns that are new apart."""
    stored = {row: number for number, row in stored_contents(db, cohort).items()}
    if not stored:
        return {}
    table = batch.table
    before = db.frame(f"FROM {table.name} WHERE cohort = $cohort", cohort=cohort)
    filled = {column.name for column in before if column.count()}
    new = [c.name for c in batch.rows if c.name in table.stored_as and c.count()]
    new = [name for name in new if name not in {*filled, "patient_id"}]
    rows = contents(table, batch.rows.drop(new), numbered=True)
    if new:  # Rows that were alike may differ now, and nothing says which was which.
        alike = Counter(map(values_of, (*rows.values(), *stored)))
        rows = {position: row for position, row in rows.items() if alike[values_of(row)] == 2}
    return {position: stored[row] for position, row in rows.items() if row in stored}
