"""How a batch differs from what its table holds for a cohort."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import polars as pl
import polars.selectors as cs

from etl.checking.batch import Batch
from warehouse.axes import AGE
from warehouse.database import Database
from warehouse.schema.inputs import InputTable
from warehouse.schema.kept import kept_in, unpacked, with_kept

ADDED, UPDATED, UNCHANGED, REMOVED = "added", "updated", "unchanged", "removed"
PLACE = ("load_id", "line")


class Absent(Enum):
    """What to do with stored rows that the new files lack."""

    ASK = "ask"
    REMOVE = "replace"
    KEEP = "merge"


@dataclass(frozen=True)
class Counts:
    added: int
    updated: int
    unchanged: int
    removed: int


@dataclass(frozen=True)
class TableChanges:
    batch: Batch
    rows: pl.DataFrame
    """The rows to store, each with its `action`."""
    overwritten: pl.DataFrame
    """The updated rows as they were, in the same order."""
    resent: pl.DataFrame
    """The key of each unchanged row, with the `load_id` and `line` that it had."""
    removed: pl.DataFrame
    kept: pl.DataFrame
    """The stored rows that the batch lacks, and that stay."""
    lacking: list[str]
    """The columns that have stored values, and that none of the batch's sheets has."""
    replaceable_rows: int
    """The number of stored rows that the batch may replace: the whole table's, or one site's."""
    is_whole_table: bool
    """Whether the batch is a complete list, so that stored rows which it lacks may be removed.

    It is False for patients' details that come in the same sheet as their visits, if the stored
    rows have columns that this sheet lacks. Another file is then the list of patients.
    """

    @property
    def table(self) -> InputTable:
        return self.batch.table

    @property
    def is_nothing(self) -> bool:
        return self.removed.is_empty() and (self.rows["action"] == UNCHANGED).all()

    @property
    def patients(self) -> frozenset[str]:
        """The patients who gain, lose or change a row."""
        differing = (self.rows.remove(action=UNCHANGED), self.removed)
        return frozenset(id_ for rows in differing for id_ in rows["patient_id"].unique())

    def counts(self, part: int | None = None) -> Counts:
        """The counts for one part, or for the whole batch. Removed rows count toward part 0."""
        rows = self.rows if part is None else self.rows.filter(part=part)
        added, updated = (int((rows["action"] == action).sum()) for action in (ADDED, UPDATED))
        removed = 0 if part else self.removed.height
        return Counts(added, updated, rows.height - added - updated, removed)

    @cached_property
    def listed(self) -> pl.DataFrame:
        """The rows for `store.changes`, each with its `part`."""
        table, old = self.table, self.overwritten
        added, new = self.rows.filter(action=ADDED), self.rows.filter(action=UPDATED)
        removed = self.removed.with_columns(part=pl.lit(0, pl.Int64), action=pl.lit(REMOVED))
        which = ("part", "patient_id", row_key(table), "action")
        nothing = pl.lit(None, pl.String)
        found = [added.select(*which, column_name=nothing, old_value=nothing, new_value=nothing)]
        for column in table.columns:
            name, text = pl.lit(column.name), column.as_text
            if new.height:
                was = old.select(text).to_series()
                cells = new.select(*which, column_name=name, old_value=was, new_value=text)
                found.append(cells.filter(pl.col("old_value").ne_missing(pl.col("new_value"))))
            if removed.height:
                cells = removed.select(*which, column_name=name, old_value=text, new_value=nothing)
                found.append(cells.drop_nulls("old_value"))
        return pl.concat(found)


def compare(
    db: Database,
    cohort: str,
    batch: Batch,
    absent: Absent,
    among: set[str] | None,
    *,
    beside_others: bool,
) -> TableChanges:
    """What the batch would change. If `among` is given, only those patients can lose rows.

    `beside_others` says that all of the batch's sheets also feed another table.
    """
    table, stored = _as_loaded(db, cohort, batch)
    batch, key = replace(batch, table=table), list(table.key)
    values = [name for name in stored.columns if name not in (*key, *PLACE)]
    unread = [name for name in values if name not in batch.rows.columns]
    rows = batch.rows.with_columns(pl.lit(None, stored.schema[n]).alias(n) for n in unread)
    was = rows.select(key).join(
        stored.with_columns(is_stored=True), on=key, how="left", maintain_order="left"
    )
    rows = rows.with_columns(
        pl.when(batch.has_column(name)).then(name).otherwise(was[name]).alias(name)
        for name in values
        if was[name].count()
    )
    differs = pl.any_horizontal(False, *(pl.col(name).ne_missing(was[name]) for name in values))
    if_stored = pl.when(differs).then(pl.lit(UPDATED)).otherwise(pl.lit(UNCHANGED))
    action = pl.when(was["is_stored"]).then(if_stored).otherwise(pl.lit(ADDED))
    rows = rows.select("part", "line", *key, *values, action=action)

    lacking = [c.name for c in table.columns if c.name in unread and stored[c.name].count()]
    is_whole_table = not (table.one_row_per_patient and beside_others and lacking)
    missing = stored.join(rows, on=key, how="anti").sort(key)
    removes = is_whole_table and absent is not Absent.KEEP
    is_replaceable = pl.lit(True) if among is None else pl.col("patient_id").is_in(among)
    return TableChanges(
        batch,
        rows,
        overwritten=was.filter(rows["action"] == UPDATED),
        resent=was.select(*key, *PLACE).filter(rows["action"] == UNCHANGED),
        removed=missing.filter(is_replaceable & removes),
        kept=missing.remove(is_replaceable & removes),
        lacking=lacking,
        replaceable_rows=stored.filter(is_replaceable).height,
        is_whole_table=is_whole_table,
    )


def _as_loaded(db: Database, cohort: str, batch: Batch) -> tuple[InputTable, pl.DataFrame]:
    """The table and its stored rows, with every column that is kept there or in the batch."""
    stored, kept = unpacked(
        db.frame(
            f"""SELECT * EXCLUDE (cohort) FROM {batch.table.name}
                WHERE cohort = $cohort AND load_id IS NOT NULL""",
            cohort=cohort,
        )
    )
    if "birth_date" in stored.columns:  # No file gave the birth from which ages are counted.
        is_given = pl.col("birth_date") != AGE.origin
        stored = stored.with_columns(pl.when(is_given).then(cs.starts_with("birth_date")))
    new = [column.name for column in kept_in(batch.table) if column not in kept]
    table = with_kept(batch.table, kept)
    return table, stored.with_columns(pl.lit(None, batch.rows.schema[n]).alias(n) for n in new)


def row_key(table: InputTable) -> pl.Expr:
    """A row's key without the patient's id, as text."""
    parts = [table.column(name).as_text for name in table.key if name != "patient_id"]
    text = pl.concat_str(parts, separator=" | ") if parts else pl.lit(None, pl.String)
    return text.alias("row_key")
