"""Stores a delivery in a cohort, all or nothing."""

import getpass
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

import polars as pl

from etl.checking.batch import Batch, Delivery
from etl.checking.problems import SET_ASIDE
from etl.loading.withdrawn import Screened, screen
from warehouse.database import Database, now, quoted
from warehouse.errors import InputError, Setting
from warehouse.store.cohorts import are_simulated, ensure_cohort
from warehouse.store.generations import publish
from warehouse.store.identity import masked
from warehouse.store.refresh import refresh


class Absent(Enum):
    """What to do with stored rows that the new files lack."""

    ASK = "ask"
    REMOVE = "replace"
    KEEP = "merge"


@dataclass(frozen=True)
class TableReport:
    table: str
    added: int
    updated: int
    unchanged: int
    removed: int
    withdrawn: int


@dataclass(frozen=True)
class LoadReport:
    tables: list[TableReport]
    load_ids: list[int]
    """Empty if these very files were already loaded, and nothing was published."""


def load(
    delivery: Delivery,
    cohort: str,
    absent: Absent = Absent.ASK,
    *,
    user: str | None = None,
    not_withdrawn: Collection[str] = (),
) -> LoadReport:
    ids = pl.concat(batch.rows["patient_id"] for batch in delivery.batches)
    simulated = are_simulated(set(ids.unique()))
    with publish() as db:
        ensure_cohort(db, cohort, simulated=simulated)
        reports, changed = [], []
        load_ids: list[int] = []
        for whole in delivery.batches:
            screened = screen(db, cohort, whole, not_withdrawn)
            batch = screened.batch
            changes = _compare(db, cohort, batch, absent)
            withdrawn = whole.rows.height - batch.rows.height
            report = TableReport(batch.table.name, *changes.counts(), withdrawn)
            reports.append(report)
            if not changes.is_nothing() or not _already_loaded(db, cohort, batch):
                first_id = db.reserve_ids("load", len(batch.layouts))
                _log(db, cohort, delivery, screened, changes, first_id, user or getpass.getuser())
                _write(db, cohort, batch, changes, first_id)
                load_ids += range(first_id, first_id + len(batch.layouts))
                changed.append(batch.table.name)
        if changed:
            _refuse_numbered_among_others(db, cohort)
            refresh(db, cohort, changed)
        else:
            db.abandon()
    return LoadReport(reports, load_ids)


@dataclass(frozen=True)
class Changes:
    rows: pl.DataFrame
    """The rows to store, each with `change`: added, updated or unchanged."""
    removed: pl.DataFrame
    """The keys of stored rows to delete."""

    def counts(self, part: int | None = None) -> tuple[int, int, int, int]:
        rows = self.rows if part is None else self.rows.filter(part=part)
        added, updated = (rows.filter(change=change).height for change in ("added", "updated"))
        return added, updated, rows.height - added - updated, 0 if part else self.removed.height

    def is_nothing(self) -> bool:
        return self.removed.is_empty() and (self.rows["change"] == "unchanged").all()


def _refuse_numbered_among_others(db: Database, cohort: str) -> None:
    """Row numbers would join one table's rows to other people's in the next."""
    latest = db.frame(
        """SELECT table_name, arg_max(file, load_id) AS file,
                  arg_max(list_contains(columns_read, 'patient_id'), load_id) AS has_ids
           FROM store.loads WHERE cohort = $cohort GROUP BY table_name""",
        cohort=cohort,
    )
    if latest.height > 1 and not latest["has_ids"].all():
        file = latest.filter(~pl.col("has_ids"))["file"][0]
        raise InputError(
            f"{file} has no patient_id column, so its rows cannot be matched to the cohort's other "
            "tables.",
            "Name its id column patient_id, or say which it is in a column map.",
            column="patient_id",
            setting=Setting.HEADER,
        )


def _compare(db: Database, cohort: str, batch: Batch, absent: Absent) -> Changes:
    table, key = batch.table, list(batch.table.key)
    stored = db.frame(
        f"""SELECT * EXCLUDE (cohort, load_id, line) FROM {table.name}
            WHERE cohort = $cohort AND load_id IS NOT NULL""",
        cohort=cohort,
    )
    values = [name for name in stored.columns if name not in key]
    # A column that the new file lacks keeps its stored values, unless the table is being replaced.
    lacking = [
        (
            pl.lit(None, stored.schema[name]) if absent is Absent.REMOVE else pl.col(f"{name} was")
        ).alias(name)
        for name in values
        if name not in batch.rows.columns
    ]
    before = stored.rename({name: f"{name} was" for name in values}).with_columns(is_stored=True)
    differs = pl.any_horizontal(False, *(pl.col(n).ne_missing(pl.col(f"{n} was")) for n in values))
    rows = (
        batch.rows.join(before, on=key, how="left", maintain_order="left")
        .with_columns(lacking)
        .select(
            "part",
            "line",
            *stored.columns,
            change=pl.when(pl.col("is_stored").is_null())
            .then(pl.lit("added"))
            .when(differs)
            .then(pl.lit("updated"))
            .otherwise(pl.lit("unchanged")),
        )
    )
    missing = stored.select(key).join(batch.rows, on=key, how="anti").sort(key)
    changes = Changes(rows, missing)
    if stored.height and absent is not Absent.REMOVE and not changes.is_nothing():
        _refuse_unsafe_update(db, cohort, batch, missing, absent)
    return changes if absent is Absent.REMOVE else Changes(rows, missing.clear())


def _refuse_unsafe_update(
    db: Database, cohort: str, batch: Batch, missing: pl.DataFrame, absent: Absent
) -> None:
    name = batch.table.name
    if batch.ids_made_up or db.value(
        f"""SELECT bool_or(ids_made_up) FROM store.loads
            WHERE load_id IN (SELECT load_id FROM {name} WHERE cohort = $cohort)""",
        cohort=cohort,
    ):
        raise InputError(
            f"Some ids in {name} were numbered or suffixed by Ranvier, so old and new rows cannot "
            "be matched safely.",
            "Use --replace to replace the table, or load into another cohort.",
            table=name,
            setting=Setting.REPLACE,
        )
    if missing.height and absent is Absent.ASK:
        example = ", ".join(map(str, missing.row(0)))
        raise InputError(
            f"{missing.height:,} stored row(s) of {name} are not in the new data, such as "
            f"({example}).",
            "If they were corrected or deleted, use --replace to remove them. If the new data is "
            "only a part, use --merge to keep them.",
            table=name,
            setting=Setting.REPLACE_OR_MERGE,
        )


def _already_loaded(db: Database, cohort: str, batch: Batch) -> bool:
    in_use = db.frame(
        f"""SELECT sha256 FROM store.loads
            WHERE load_id IN (SELECT load_id FROM {batch.table.name} WHERE cohort = $cohort)""",
        cohort=cohort,
    )
    parts = batch.rows["part"].unique()
    return {batch.layouts[part].sheet.sha256 for part in parts} <= set(in_use["sha256"])


def _log(
    db: Database,
    cohort: str,
    delivery: Delivery,
    screened: Screened,
    changes: Changes,
    first_id: int,
    user: str,
) -> None:
    batch, skipped = screened.batch, screened.skipped_ids
    for part, layout in enumerate(batch.layouts):
        added, updated, unchanged, removed = changes.counts(part)
        db.insert_row(
            "store.loads",
            load_id=first_id + part,
            last_load_id=first_id + len(batch.layouts) - 1,
            cohort=cohort,
            table_name=batch.table.name,
            file=masked(layout.sheet.file, skipped),
            sheet=layout.sheet.name and masked(layout.sheet.name, skipped),
            sha256=layout.sheet.sha256,
            loaded_by=user,
            loaded_at=now(),
            added=added,
            updated=updated,
            unchanged=unchanged,
            removed=removed,
            set_aside=batch.problems.filter(part=part, action=SET_ASIDE)["line"].n_unique(),
            ids_made_up=batch.ids_made_up,
            columns_read=list(layout.matches),
            columns_ignored=delivery.ignored_headers(layout.sheet),
        )
    db.insert("store.load_problems", _with_load_id(batch.problems, first_id))


def _write(db: Database, cohort: str, batch: Batch, changes: Changes, first_id: int) -> None:
    name, key = batch.table.name, batch.table.key
    same_key = " AND ".join(f"{name}.{column} = outgoing.{column}" for column in map(quoted, key))
    with db.viewing("outgoing", pl.concat([changes.rows.select(key), changes.removed])):
        db.run(
            f"DELETE FROM {name} USING outgoing WHERE cohort = $cohort AND {same_key}",
            cohort=cohort,
        )
    db.insert(name, _with_load_id(changes.rows.drop("change").sort(key), first_id), cohort=cohort)


def _with_load_id(rows: pl.DataFrame, first_id: int) -> pl.DataFrame:
    return rows.with_columns(load_id=pl.col("part") + first_id).drop("part")
