"""Stores a delivery in a cohort, all or nothing, and keeps what it takes to undo that."""

import getpass
from dataclasses import asdict, dataclass

import polars as pl

from etl.checking.delivery import Delivery
from etl.checking.problems import SET_ASIDE
from etl.loading.changes import TableChanges
from etl.loading.memory import remember_layouts
from etl.loading.plan import Plan, Request, TablePlan, plan_load
from etl.mapping.map_files import to_toml
from warehouse.database import Database, now, quoted
from warehouse.errors import UserError
from warehouse.schema.kept import packed
from warehouse.store.cohorts import ensure_cohort, state_extract_date
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.erasing.identity import masked
from warehouse.store.generations import publish
from warehouse.store.history import copy_raised_problems, displaced, limit_undoing
from warehouse.store.refresh import refresh


class NotAsPreviewedError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "What this load would do has changed since you saw it, as when someone else has loaded "
            "meanwhile. Check it again."
        )


@dataclass(frozen=True)
class Loaded:
    plan: Plan
    load_ids: range
    """Empty if these very files were already loaded, and nothing was published."""


def load(
    delivery: Delivery, request: Request, *, user: str | None = None, previewed: int | None = None
) -> Loaded:
    """`previewed` is the fingerprint of the plan that a person agreed to. No other is stored."""
    with publish() as db:
        plan = plan_load(db, delivery, request)
        if previewed is not None and previewed != plan.fingerprint:
            raise NotAsPreviewedError
        if question := plan.question:
            raise question
        if not plan.to_write:
            db.abandon()
            return Loaded(plan, range(0))
        return Loaded(plan, _store(db, plan, user or getpass.getuser()))


def _store(db: Database, plan: Plan, user: str) -> range:
    cohort = plan.request.cohort
    ensure_cohort(db, cohort, simulated=plan.simulated, frozen=plan.frozen)
    parts = sum(len(table.changes.batch.layouts) for table in plan.to_write)
    first_id = next_id = db.reserve_ids("load", parts)
    for table in plan.to_write:
        _log(db, plan, table, next_id, user)
        _displace(db, cohort, table.changes, first_id)
        _write(db, cohort, table.changes, next_id)
        next_id += len(table.changes.batch.layouts)
    db.insert_row(
        "store.deliveries",
        cohort=cohort,
        first_load_id=first_id,
        last_load_id=next_id - 1,
        earlier_extract_date=plan.earlier_extract_date,
        can_be_undone=True,
    )
    remember_layouts(db, cohort, plan.delivery, first_id)
    copy_raised_problems(db, cohort, first_id)
    limit_undoing(db, cohort)
    # A date that was stated for older files says nothing about these.
    state_extract_date(db, cohort, plan.request.as_of)
    refresh(db, cohort, [table.changes.table.name for table in plan.to_write])
    return range(first_id, next_id)


def _log(db: Database, plan: Plan, table: TablePlan, first_id: int, user: str) -> None:
    cohort, changes, batch = plan.request.cohort, table.changes, table.changes.batch
    withdrawn, maps = Withdrawn(in_warehouse(db), cohort), plan.delivery.whole_maps()

    def stored_name(name: str) -> str:
        return masked(name, table.withdrawn_ids | withdrawn.named_in(name))

    for part, layout in enumerate(batch.layouts):
        db.insert_row(
            "store.loads",
            load_id=first_id + part,
            last_load_id=first_id + len(batch.layouts) - 1,
            cohort=cohort,
            table_name=batch.table.name,
            file=stored_name(layout.sheet.file),
            sheet=layout.sheet.name and stored_name(layout.sheet.name),
            sha256=layout.sheet.sha256,
            loaded_by=user,
            loaded_at=now(),
            **asdict(changes.counts(part)),
            set_aside=batch.problems.filter(part=part, action=SET_ASIDE)["line"].n_unique(),
            ids_made_up=batch.ids_made_up,
            columns_read=list(layout.matches),
            columns_ignored=plan.delivery.ignored_headers(layout.sheet),
            column_map=to_toml(maps[layout.sheet]),
        )
    db.insert("store.load_problems", _with_load_id(batch.problems, first_id))
    listed = _with_load_id(changes.listed, first_id)
    db.insert("store.changes", listed, cohort=cohort, table_name=batch.table.name)


def _displace(db: Database, cohort: str, changes: TableChanges, delivery_id: int) -> None:
    """Moves aside every stored row that the load writes again or removes."""
    name, key = changes.table.name, list(changes.table.key)
    outgoing = f"""cohort = $cohort AND load_id NOT NULL
                   AND NOT EXISTS (FROM kept WHERE {_same_key(name, "kept", key)})"""
    with db.viewing("kept", changes.kept.select(key)):
        db.run(
            f"""INSERT INTO {displaced(name)} BY NAME
                SELECT *, $delivery AS displaced_by FROM {name} WHERE {outgoing}""",
            cohort=cohort,
            delivery=delivery_id,
        )
        db.run(f"DELETE FROM {name} WHERE {outgoing}", cohort=cohort)


def _same_key(table: str, other: str, key: list[str]) -> str:
    return " AND ".join(f"{table}.{column} = {other}.{column}" for column in map(quoted, key))


def _write(db: Database, cohort: str, changes: TableChanges, first_id: int) -> None:
    rows = packed(changes.rows.drop("action")).sort(changes.table.key)
    db.insert(changes.table.name, _with_load_id(rows, first_id), cohort=cohort)


def _with_load_id(rows: pl.DataFrame, first_id: int) -> pl.DataFrame:
    return rows.with_columns(load_id=pl.col("part") + first_id).drop("part")
