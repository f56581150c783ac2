"""Works out all that a load would do, without storing anything."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from etl.checking.batch import Batch, Delivery
from etl.loading.changes import Absent, TableChanges, compare, row_key
from etl.loading.stored_ids import with_stored_ids
from etl.loading.times import require_one_kind_of_time
from etl.loading.withdrawn import screen
from warehouse.database import Database
from warehouse.errors import InputError, Setting, UserError
from warehouse.store.cohorts import all_cohorts, are_simulated, require_joinable
from warehouse.store.decisions.real_cohorts import require_no_real_decisions
from warehouse.store.generations import read
from warehouse.tables import input_tables


@dataclass(frozen=True)
class Request:
    cohort: str
    absent: Absent = Absent.ASK
    as_of: date | None = None
    not_withdrawn: Collection[str] = ()


@dataclass(frozen=True)
class TablePlan:
    changes: TableChanges
    withdrawn_rows: int
    withdrawn_ids: set[str]
    is_stored_already: bool
    """Whether these very files gave the stored rows, so that there is nothing to write."""


@dataclass(frozen=True)
class Plan:
    delivery: Delivery
    request: Request
    simulated: bool
    tables: list[TablePlan]
    earlier_extract_date: date | None
    """The one that an earlier load stated."""
    staying: set[str]
    """Those who lose a row, and still have one in some table afterwards."""

    @property
    def to_write(self) -> list[TablePlan]:
        return [table for table in self.tables if not table.is_stored_already]

    @cached_property
    def fingerprint(self) -> int:
        """Within one process, equal for two plans only if they would change the same."""
        frames = (frame for t in self.tables for frame in (t.changes.rows, t.changes.listed))
        contents = (frame.hash_rows().bitwise_xor() for frame in frames)
        dates = (self.earlier_extract_date, self.request.as_of)
        return hash((self.request.cohort, dates, frozenset(self.staying), *contents))

    @property
    def question(self) -> InputError | None:
        """What must be settled with --replace or --merge before this can be stored."""
        if self.request.absent is Absent.REMOVE:
            return None
        tables = [each.changes for each in self.tables if not each.changes.is_nothing]
        if unmatched := [changes for changes in tables if changes.ids_made_up]:
            return _cannot_be_matched(unmatched[0].table.name)
        shrinking = [changes for changes in tables if changes.removed.height]
        return _rows_are_absent(shrinking) if shrinking else None


def preview(delivery: Delivery, request: Request) -> Plan:
    with read() as db:
        return plan_load(db, delivery, request)


def plan_load(db: Database, delivery: Delivery, request: Request) -> Plan:
    cohort = request.cohort
    if request.as_of and request.as_of > date.today():
        raise UserError(f"The extract date, {request.as_of}, is in the future.")
    ids = {id_ for batch in delivery.batches for id_ in batch.rows["patient_id"].unique()}
    existing = all_cohorts(db).get(cohort)
    simulated = are_simulated(ids) if ids or not existing else existing.simulated
    require_joinable(db, cohort, simulated=simulated)
    require_one_kind_of_time(db, cohort, delivery, request.as_of)
    if simulated and not existing:
        require_no_real_decisions(cohort)
    delivery = with_stored_ids(db, cohort, delivery, request.absent)
    stated = db.value("SELECT stated_extract_date FROM store.cohorts WHERE cohort = $c", c=cohort)
    is_redated = request.as_of not in (None, stated)

    tables = []
    for whole in (*delivery.batches, *delivery.empty):
        screened = screen(db, cohort, whole, request.not_withdrawn)
        batch, beside_others = screened.batch, _is_beside_others(whole, delivery)
        changes = compare(db, cohort, batch, request.absent, beside_others=beside_others)
        if whole.rows.height or changes.removed.height or changes.kept.height:
            is_stored = changes.is_nothing and not is_redated and _already_loaded(db, cohort, batch)
            withdrawn = whole.rows.height - batch.rows.height
            tables.append(TablePlan(changes, withdrawn, screened.skipped_ids, is_stored))
    if not tables:
        raise delivery.nothing_usable()
    changed = [table.changes for table in tables]
    _refuse_numbered_among_others(db, cohort, [changes.batch for changes in changed])
    return Plan(delivery, request, simulated, tables, stated, _staying(db, cohort, changed))


def named_rows(changes: TableChanges, rows: pl.DataFrame) -> list[str]:
    """Each as its key, such as `(a, 2020-01-05)`."""
    keys = rows.select("patient_id", row_key(changes.table)).rows()
    return [f"({id_}, {key.replace(' | ', ', ')})" if key else f"({id_})" for id_, key in keys]


def _is_beside_others(batch: Batch, delivery: Delivery) -> bool:
    others = (each for each in (*delivery.batches, *delivery.empty) if each is not batch)
    elsewhere = {layout.sheet for other in others for layout in other.layouts}
    return all(layout.sheet in elsewhere for layout in batch.layouts)


def _already_loaded(db: Database, cohort: str, batch: Batch) -> bool:
    in_use = db.frame(
        f"""SELECT sha256 FROM store.loads
            WHERE load_id IN (SELECT load_id FROM {batch.table.name} WHERE cohort = $cohort)""",
        cohort=cohort,
    )
    parts = batch.rows["part"].unique()
    return {batch.layouts[part].sheet.sha256 for part in parts} <= set(in_use["sha256"])


def _staying(db: Database, cohort: str, tables: list[TableChanges]) -> set[str]:
    losing = {id_ for changes in tables for id_ in changes.removed["patient_id"]}
    if not losing:
        return set()
    held = [rows["patient_id"] for changes in tables for rows in (changes.rows, changes.kept)]
    for name in input_tables().keys() - {changes.table.name for changes in tables}:
        ids = f"SELECT DISTINCT patient_id FROM {name} WHERE cohort = $cohort AND load_id NOT NULL"
        held.append(db.frame(ids, cohort=cohort)["patient_id"])
    return losing.intersection(pl.concat(held).unique())


def _refuse_numbered_among_others(db: Database, cohort: str, batches: list[Batch]) -> None:
    """Row numbers would join one table's rows to other people's in the next."""
    stored = db.frame(
        """SELECT table_name, if(list_contains(columns_read, 'patient_id'), NULL, file)
           FROM store.loads WHERE cohort = $cohort ORDER BY load_id""",
        cohort=cohort,
    )
    numbered_files = dict(stored.rows()) | {
        batch.table.name: batch.layouts[0].sheet.file if batch.is_numbered else None
        for batch in batches
    }
    if len(numbered_files) > 1 and (file := next(filter(None, numbered_files.values()), None)):
        raise InputError(
            f"{file} has no patient_id column, so its rows cannot be matched to the cohort's other "
            "tables.",
            "Name its id column patient_id, or say which it is in a column map.",
            column="patient_id",
            setting=Setting.HEADER,
        )


def _cannot_be_matched(table: str) -> InputError:
    return InputError(
        f"Some ids in {table} were numbered or suffixed by Ranvier, so old and new rows cannot be "
        "matched safely.",
        "Use --replace to replace the table, or load into another cohort.",
        table=table,
        setting=Setting.REPLACE,
    )


def _rows_are_absent(tables: list[TableChanges]) -> InputError:
    causes = (
        f"{changes.removed.height:,} stored row(s) of {changes.table.name} are not in the new "
        f"data, such as {named_rows(changes, changes.removed.head(1))[0]}."
        for changes in tables
    )
    return InputError(
        " ".join(causes),
        "If they were corrected or deleted, use --replace to remove them. If the new data is only "
        "a part, use --merge to keep them. --dry-run shows every change.",
        table=tables[0].table.name,
        setting=Setting.REPLACE_OR_MERGE,
    )
