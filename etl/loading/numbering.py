"""Gives each row without an id of its own the number or suffix that its values had, or a new one.

Reviews, data queries and groups go by the id, so it never passes to another row.
"""

from collections import Counter
from dataclasses import replace
from itertools import count

import polars as pl

from etl.checking.batch import Batch
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.erasure import known_patients
from warehouse.store.erasing.identity import contents, stored_contents, unsuffixed, values_of
from warehouse.store.erasing.row_numbers import highest_number


def numbered_as_before(db: Database, batch: Batch, withdrawn: Withdrawn) -> Batch:
    cohort = withdrawn.cohort
    numbers = _recognised(db, cohort, batch, numbered=True)
    # The durable store remembers numbers even if the warehouse was lost.
    used = known_patients(db, cohort) | DurableStore().patient_ids(cohort) | withdrawn.numbers
    last = highest_number(db, cohort)
    for position in sorted(numbers_in(batch) - numbers.keys(), key=int):
        last = max(last + 1, int(position))
        while str(last) in used:
            last += 1
        numbers[position] = str(last)
    return _renamed(batch, numbers)


def suffixed_as_before(db: Database, cohort: str, batch: Batch) -> Batch:
    if not batch.ids_made_up:
        return batch
    ids = _recognised(db, cohort, batch, numbered=False)
    used = known_patients(db, cohort) | DurableStore().patient_ids(cohort)
    suffixed = {id_ for id_ in batch.rows["patient_id"] if id_ != unsuffixed(id_)}
    for id_ in sorted(suffixed - ids.keys()):
        shared, _, position = id_.rpartition("#")
        ids[id_] = next(new for n in count(int(position)) if (new := f"{shared}#{n}") not in used)
        used.add(ids[id_])
    return _renamed(batch, ids)


def refuse_ids_that_were_numbers(db: Database, cohort: str, batch: Batch) -> None:
    """For the first file with ids in a cohort that was numbered."""
    numbers = set(map(str, range(1, highest_number(db, cohort) + 1)))
    if numbers.isdisjoint(batch.rows["patient_id"]):
        return
    had = _recognised(db, cohort, batch, numbered=True)
    if any(had.get(number) != number for number in numbers & DurableStore().patient_ids(cohort)):
        raise InputError(
            f"The rows of '{cohort}' were numbered by Ranvier, and this file's ids are such "
            "numbers too, so reviews, groups or data queries would pass to other patients.",
            "Load it into another cohort.",
            column="patient_id",
        )


def numbers_in(batch: Batch) -> set[str]:
    return {*batch.rows["patient_id"], *batch.problems["patient_id"].drop_nulls()}


def _renamed(batch: Batch, ids: dict[str, str]) -> Batch:
    renamed = pl.col("patient_id").replace(ids)
    return replace(
        batch, rows=batch.rows.with_columns(renamed), problems=batch.problems.with_columns(renamed)
    )


def _recognised(db: Database, cohort: str, batch: Batch, *, numbered: bool) -> dict[str, str]:
    """The stored id of each row that has the same values, columns that are new apart."""
    table = batch.table
    stored = {row: id_ for id_, row in stored_contents(db, cohort, table=table.name).items()}
    if not stored:
        return {}
    before = db.frame(f"FROM {table.name} WHERE cohort = $cohort", cohort=cohort)
    filled = {column.name for column in before if column.count()}
    new = [c.name for c in batch.rows if c.name in table.stored_as and c.count()]
    new = [name for name in new if name not in {*filled, "patient_id"}]
    rows = contents(table, batch.rows.drop(new), numbered=numbered)
    if new:  # Rows that were alike may differ now, and nothing says which was which.
        alike = Counter(map(values_of, (*rows.values(), *stored)))
        rows = {position: row for position, row in rows.items() if alike[values_of(row)] == 2}
    return {position: stored[row] for position, row in rows.items() if row in stored}
