"""Keeps patients who withdrew out of a load. Where it cannot tell who a row is, it asks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from etl.checking.batch import Batch
from etl.loading.numbering import (
    numbered_as_before,
    refuse_ids_that_were_numbers,
    suffixed_as_before,
)
from warehouse.database import Database
from warehouse.errors import InputError, Setting
from warehouse.store.cohorts import all_cohorts
from warehouse.store.decisions.withdrawals import Withdrawal, Withdrawn, in_warehouse
from warehouse.store.erasing.identity import contents, has_numbered_rows, unsuffixed
from warehouse.wording import as_argument

EXAMPLES = 5


@dataclass(frozen=True)
class Screened:
    batch: Batch
    """Without the rows and problems of whoever withdrew."""
    skipped_ids: set[str]
    """Their ids, as far as the files gave them."""


def screen(db: Database, cohort: str, batch: Batch, not_withdrawn: Collection[str]) -> Screened:
    """`not_withdrawn` names the ids, and files without ids, that the user vouches for."""
    withdrawn = Withdrawn(in_warehouse(db), cohort)
    numbered = batch.is_numbered
    made_up = contents(batch.table, batch.rows, numbered=numbered) if batch.ids_made_up else {}
    found = {id_: each for id_, row in made_up.items() if (each := withdrawn.known_by(row))}
    unaccounted = withdrawn.all - set(found.values())
    file = batch.layouts[0].sheet.file
    if numbered:
        if unaccounted and file not in not_withdrawn:
            raise _cannot_tell_rows(file, cohort, len(unaccounted))
        return Screened(numbered_as_before(db, _without(batch, found), withdrawn), set())
    if was_numbered := has_numbered_rows(db, cohort):
        refuse_ids_that_were_numbers(db, cohort, batch)
    if not withdrawn.all:
        return Screened(suffixed_as_before(db, cohort, batch), set())
    is_first_with_ids = was_numbered or cohort not in all_cohorts(db)
    if withdrawn.numbers and is_first_with_ids and file not in not_withdrawn:
        raise _cannot_tell_ids(file, cohort)

    ids = set(batch.rows["patient_id"])
    skipped = {*found, *(id_ for id_ in ids if _is_covered(withdrawn, id_, id_ in made_up))}
    # An id that the table already holds was someone else's all along, or has been vouched for.
    stored = db.frame(
        f"SELECT patient_id FROM {batch.table.name} WHERE cohort = $cohort AND load_id NOT NULL",
        cohort=cohort,
    )
    settled = skipped.union(not_withdrawn, set(stored["patient_id"]).difference(made_up))
    _refuse_lookalikes(withdrawn, unaccounted, ids - settled)

    only_in_problems = set(batch.problems["patient_id"].drop_nulls()) - ids
    skipped.update(filter(withdrawn.resembling, only_in_problems))
    quoted = batch.problems.filter(pl.col("patient_id").is_null())["value"].drop_nulls()
    cells = {cell for line in quoted for cell in line.split(" | ")}
    skipped.update(filter(withdrawn.covers, cells))
    return Screened(suffixed_as_before(db, cohort, _without(batch, skipped)), skipped)


def _is_covered(withdrawn: Withdrawn, patient_id: str, is_made_up: bool) -> bool:
    """A suffix is only a place among the rows that share an id, so it proves nothing."""
    return withdrawn.covers(unsuffixed(patient_id) if is_made_up else patient_id)


def _refuse_lookalikes(withdrawn: Withdrawn, unaccounted: set[Withdrawal], ids: set[str]) -> None:
    doubtful = sorted(id_ for id_ in ids if withdrawn.resembling(id_) & unaccounted)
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


def _cannot_tell_rows(file: str, cohort: str, patients: int) -> InputError:
    return InputError(
        f"{file} has no patient ids, and {patients:,} patient(s) who withdrew from '{cohort}' "
        "cannot be found in it by their values. Make sure that their rows are gone.",
        f"Then run `ranvier load` with --not-withdrawn {as_argument(file)}.",
        setting=Setting.NOT_WITHDRAWN,
        choices=(file,),
    )


def _cannot_tell_ids(file: str, cohort: str) -> InputError:
    return InputError(
        f"{file} has patient ids, but those who withdrew from '{cohort}' had none, so they cannot "
        "be found in it. Make sure that their rows are gone, from later files too.",
        f"Then run `ranvier load` with --not-withdrawn {as_argument(file)}.",
        setting=Setting.NOT_WITHDRAWN,
        choices=(file,),
    )


def _without(batch: Batch, patient_ids: Collection[str]) -> Batch:
    ids = list(patient_ids)
    theirs = pl.col("patient_id").is_in(ids)
    quotes_them = pl.col("value").str.split(" | ").list.eval(pl.element().is_in(ids)).list.any()
    problems = batch.problems.filter(~theirs.fill_null(quotes_them).fill_null(False)).join(
        batch.rows.filter(theirs), on=["part", "line"], how="anti", maintain_order="left"
    )
    return replace(batch, rows=batch.rows.filter(~theirs), problems=problems)
