"""Keeps patients who withdrew out of a load, and asks about ids that only resemble theirs."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from etl.checking.batch import Batch
from warehouse.database import Database
from warehouse.errors import InputError, Setting
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse

EXAMPLES = 5


@dataclass(frozen=True)
class Screened:
    batch: Batch
    """The batch without the rows and problems of patients who withdrew."""
    skipped_ids: set[str]
    """The ids of withdrawn patients that were found in the files."""


def screen(
    db: Database, withdrawn: Withdrawn, batch: Batch, not_withdrawn: Collection[str]
) -> Screened:
    """Remove withdrawn patients from a batch. `not_withdrawn` has the similar ids that the user has
    confirmed to be other people."""
    if not withdrawn.all:
        return Screened(batch, set())
    ids = set(batch.rows["patient_id"])
    skipped = set(filter(withdrawn.covers, ids))
    # An id that the table already holds was someone else's all along, or has been vouched for.
    stored = db.frame(
        f"SELECT patient_id FROM {batch.table.name} WHERE cohort = $cohort AND load_id NOT NULL",
        cohort=withdrawn.cohort,
    )
    _refuse_similar_ids(withdrawn, ids - skipped.union(not_withdrawn, stored["patient_id"]))

    only_in_problems = set(batch.problems["patient_id"].drop_nulls()) - ids
    skipped.update(filter(withdrawn.resembling, only_in_problems))
    quoted = batch.problems.filter(pl.col("patient_id").is_null())["value"].drop_nulls()
    cells = {cell for line in quoted for cell in line.split(" | ")}
    skipped.update(filter(withdrawn.covers, cells))
    return Screened(_without(batch, skipped), skipped)


def withdrawn_elsewhere(db: Database, cohort: str, ids: Collection[str]) -> dict[str, list[str]]:
    """The ids that withdrew from each other cohort. They may be other people there."""
    withdrawals = in_warehouse(db)
    others = sorted({each.cohort for each in withdrawals} - {cohort})
    found = {name: sorted(filter(Withdrawn(withdrawals, name).covers, ids)) for name in others}
    return {name: theirs for name, theirs in found.items() if theirs}


def _refuse_similar_ids(withdrawn: Withdrawn, ids: set[str]) -> None:
    doubtful = sorted(filter(withdrawn.resembling, ids))
    if not doubtful:
        return
    listed = ", ".join(doubtful[:EXAMPLES]) + (", …" if len(doubtful) > EXAMPLES else "")
    raise InputError(
        f"These ids look like that of a patient who withdrew from '{withdrawn.cohort}': {listed}. "
        "If it is the same person, remove their rows from the file.",
        "If it is someone else, run `ranvier load` with --not-withdrawn ID.",
        column="patient_id",
        setting=Setting.NOT_WITHDRAWN,
        choices=tuple(doubtful),
    )


def _without(batch: Batch, patient_ids: Collection[str]) -> Batch:
    ids = list(patient_ids)
    theirs = pl.col("patient_id").is_in(ids)
    quotes_them = pl.col("value").str.split(" | ").list.eval(pl.element().is_in(ids)).list.any()
    problems = batch.problems.filter(~theirs.fill_null(quotes_them).fill_null(False)).join(
        batch.rows.filter(theirs), on=["part", "line"], how="anti", maintain_order="left"
    )
    return replace(batch, rows=batch.rows.filter(~theirs), problems=problems)
