"""Stores a delivery in a cohort, all or nothing, and keeps what it takes to undo that."""

import getpass
from dataclasses import asdict, dataclass
from functools import partial

import polars as pl

from etl.checking.delivery import Delivery
from etl.checking.problems import SET_ASIDE
from etl.loading.changes import UNCHANGED, TableChanges
from etl.loading.memory import remember_layouts
from etl.loading.plan import LoadRequest, Plan, TablePlan, plan_load
from etl.loading.stored_sources import store_sources, stored_sources
from etl.mapping.map_files import to_toml
from warehouse.database import Database, now
from warehouse.errors import UserError
from warehouse.progress import named_step
from warehouse.schema.affected import EVERYONE, Patients
from warehouse.schema.kept import packed
from warehouse.store.cohorts import all_cohorts, ensure_cohort, state_extract_date
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.erasing.identity import masked
from warehouse.store.generations import publish
from warehouse.store.history import copy_raised_problems, displace, limit_undoing, move
from warehouse.store.refresh import refresh
from warehouse.store.steps import Step, run_in_order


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
    """The ids of the new rows in `store.loads`. It is empty if the same files were already
    loaded."""


def load(
    delivery: Delivery,
    request: LoadRequest,
    *,
    user: str | None = None,
    previewed: int | None = None,
) -> Loaded:
    """Plan the load under the lock, and store it.

    `previewed` is the fingerprint of a plan that a person agreed to. If the plan now differs,
    nothing is stored.
    """
    with publish() as db:
        plan = plan_load(db, delivery, request)
        if previewed is not None and previewed != plan.fingerprint:
            raise NotAsPreviewedError
        earlier = stored_sources(db, request.cohort)
        if request.repeats not in (None, earlier):
            raise UserError("Someone else changed the cohort while its source was being read.")
        if question := plan.question:
            raise question
        load_ids = _store(db, plan, user or getpass.getuser()) if plan.to_write else range(0)
        # Rows that are stored already may come from a new place, where an update must then look.
        if plan.sources and (load_ids or plan.sources != earlier):
            store_sources(db, request.cohort, plan.sources, by_update=bool(request.repeats))
        elif not load_ids:
            db.abandon()
        return Loaded(plan, load_ids)


@named_step("Storing the rows")
def _store(db: Database, plan: Plan, user: str) -> range:
    cohort = plan.request.cohort
    is_new = cohort not in all_cohorts(db)
    ensure_cohort(db, cohort, simulated=plan.simulated, frozen=plan.frozen)
    parts = sum(len(table.changes.batch.layouts) for table in plan.to_write)
    first_id = next_id = db.reserve_ids("load", parts)
    changed: dict[str, Patients] = {}
    resent: dict[str, Patients] = {}
    steps = {}
    for table in plan.to_write:
        changes, name = table.changes, table.changes.table.name
        steps[f"log of {name}"] = Step((), partial(_log, db, plan, table, next_id, user))
        steps[name] = Step((), partial(_write, db, cohort, changes, next_id, first_id))
        changed[name] = EVERYONE if is_new else changes.patients
        resent[name] = frozenset(changes.resent["patient_id"].unique())
        next_id += len(changes.batch.layouts)
    run_in_order(steps)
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
    # An extract date that was stated for older files does not apply to this load.
    changed |= state_extract_date(db, cohort, plan.request.as_of)
    with named_step("Computing outcomes and checks"):
        refresh(db, cohort, changed, resent=resent)
    return range(first_id, next_id)


def _log(shared: Database, plan: Plan, table: TablePlan, first_id: int, user: str) -> None:
    with shared.cursor() as db:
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


def _write(
    shared: Database, cohort: str, changes: TableChanges, first_id: int, delivery_id: int
) -> None:
    name, key = changes.table.name, changes.table.key
    outgoing = pl.concat([changes.overwritten.select(key), changes.removed.select(key)])
    moved = _with_load_id(
        changes.rows.filter(action=UNCHANGED).select(*key, "part", "line"), first_id
    )
    rows = packed(changes.rows.remove(action=UNCHANGED).drop("action")).sort(key)
    with shared.cursor() as db:
        displace(db, name, cohort, outgoing, delivery_id)
        move(db, name, cohort, changes.resent, moved, delivery_id)
        db.insert(name, _with_load_id(rows, first_id), cohort=cohort)


def _with_load_id(rows: pl.DataFrame, first_id: int) -> pl.DataFrame:
    return rows.with_columns(load_id=pl.col("part") + first_id).drop("part")
