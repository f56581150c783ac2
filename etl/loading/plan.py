"""Works out all that a load would do, without storing anything."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from etl.checking.batch import Batch
from etl.checking.delivery import Delivery
from etl.checking.sources import Sources
from etl.loading.changes import PLACE, UPDATED, Absent, TableChanges, compare, row_key
from etl.loading.frozen import require_a_free_name, require_the_same_file
from etl.loading.one_site import patients_of_site
from etl.loading.stored_sources import StoredSources, to_store, updated_from
from etl.loading.time_axis import require_one_kind_of_time
from etl.loading.withdrawn import screen, withdrawn_elsewhere
from warehouse.database import Database
from warehouse.errors import InputError, Setting, UserError
from warehouse.progress import named_step
from warehouse.store.cohorts import all_cohorts, are_simulated, require_joinable
from warehouse.store.decisions.real_cohorts import require_no_real_decisions
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.generations import read
from warehouse.store.migrations.older_ids import require_no_ids_read_as_one
from warehouse.tables import input_tables
from warehouse.wording import counted

# Our own limits. A load that removes more than both is probably of a truncated export.
MOST_REMOVED_SHARE, MOST_REMOVED_ROWS = 0.1, 20
PERSONAL_DETAILS = {"sex": ("sex",), "date of birth": ("birth_date", "age")}


@dataclass(frozen=True)
class LoadRequest:
    cohort: str
    absent: Absent = Absent.ASK
    as_of: date | None = None
    not_withdrawn: Collection[str] = ()
    site: str | None = None
    """The one site whose rows the files replace."""
    allow_removals: bool = False
    sources: Sources | None = None
    """Where the delivery was read from, or None for an upload or a simulation."""
    repeats: StoredSources | None = None
    """The stored sources of the latest load, if this is an update that repeats it."""


@dataclass(frozen=True)
class TablePlan:
    changes: TableChanges
    withdrawn_rows: int
    withdrawn_ids: set[str]
    is_stored_already: bool
    """Whether the stored rows came from the same files, so that there is nothing to write."""


@dataclass(frozen=True)
class Plan:
    delivery: Delivery
    request: LoadRequest
    simulated: bool
    frozen: bool
    tables: list[TablePlan] = field(default_factory=list)
    """A plan for each table. The list is empty if a frozen cohort is given its own file again."""
    earlier_extract_date: date | None = None
    """The extract date that an earlier load stated."""
    staying: set[str] = field(default_factory=set)
    """The patients who lose a row, and still have one in some table afterwards."""
    withdrawn_unrecognisable: bool = False
    """Whether most ids have changed in a cohort from which a patient withdrew under an old id."""
    withdrawn_elsewhere: dict[str, list[str]] = field(default_factory=dict)
    lacking_details: list[str] = field(default_factory=list)
    """The `PERSONAL_DETAILS` that neither the files nor the cohort have."""
    sources: StoredSources | None = None
    """What an update would repeat after this load. None if the load cannot be repeated."""
    updated_from: StoredSources | None = None
    """The sources that updates have been reading until now."""

    @property
    def to_write(self) -> list[TablePlan]:
        return [table for table in self.tables if not table.is_stored_already]

    @cached_property
    def fingerprint(self) -> int:
        """A hash of what the plan would change. It can be compared only within one process."""
        frames = (frame for t in self.tables for frame in (t.changes.rows, t.changes.listed))
        contents = (frame.hash_rows().bitwise_xor() for frame in frames)
        dates = (self.earlier_extract_date, self.request.as_of)
        return hash((self.request.cohort, dates, frozenset(self.staying), *contents))

    @property
    def question(self) -> InputError | None:
        """The error that must be answered before this plan is stored, such as whether to remove the
        rows that the files lack."""
        shrinking = [each.changes for each in self.tables if each.changes.removed.height]
        warning = f" {UNRECOGNISABLE}" if self.withdrawn_unrecognisable else ""
        if shrinking and self.request.absent is Absent.ASK:
            return _rows_are_absent(shrinking, warning)
        if self.request.repeats:
            signs = [sign for table in self.to_write for sign in _signs_of_damage(table.changes)]
            remedy = f"The export may be cut short or damaged.{warning}"
            return InputError(" ".join(dict.fromkeys(signs)), remedy) if signs else None
        too_many = [t for t in shrinking if _is_too_many(t.removed.height, t.replaceable_rows)]
        if too_many and not self.request.allow_removals:
            return _too_many_removals(too_many, warning)
        return None


UNRECOGNISABLE = (
    "Most of the ids have changed, so the patients who withdrew from this cohort can no longer be "
    "recognised. Make sure that their rows are gone from the files."
)


def preview(delivery: Delivery, request: LoadRequest) -> Plan:
    with read() as db:
        return plan_load(db, delivery, request)


@named_step("Comparing with the stored rows")
def plan_load(db: Database, delivery: Delivery, request: LoadRequest) -> Plan:
    cohort = request.cohort
    if request.as_of and request.as_of > date.today():
        raise UserError(f"The extract date, {request.as_of}, is in the future.")
    ids = delivery.patient_ids
    existing = all_cohorts(db).get(cohort)
    simulated = are_simulated(ids) if ids or not existing else existing.simulated
    require_joinable(db, cohort, simulated=simulated)
    if existing and existing.frozen:
        require_the_same_file(db, cohort, delivery)
        return Plan(delivery, request, simulated, frozen=True)
    withdrawn = Withdrawn(in_warehouse(db), cohort)
    if existing:
        _require_ids(cohort, delivery)
    else:
        require_a_free_name(db, cohort, delivery, withdrawn)
    if request.absent is not Absent.REMOVE:
        require_no_ids_read_as_one(db, cohort)
    if simulated and not existing:
        require_no_real_decisions(cohort)
    require_one_kind_of_time(existing, cohort, delivery, request.as_of)
    stated = db.value("SELECT stated_extract_date FROM store.cohorts WHERE cohort = $c", c=cohort)
    is_redated = request.as_of not in (None, stated)
    among = patients_of_site(db, cohort, request.site, delivery) if request.site else None

    tables = []
    for whole in delivery.all_batches:
        screened = screen(db, withdrawn, whole, request.not_withdrawn)
        batch, beside_others = screened.batch, _shares_all_its_sheets(whole, delivery)
        changes = compare(db, cohort, batch, request.absent, among, beside_others=beside_others)
        if whole.rows.height or changes.removed.height or changes.kept.height:
            is_stored = changes.is_nothing and not is_redated and _already_loaded(db, cohort, batch)
            skipped_rows = whole.rows.height - batch.rows.height
            tables.append(TablePlan(changes, skipped_rows, screened.skipped_ids, is_stored))
    if not tables:
        raise delivery.nothing_usable()
    has_real_ids = not simulated and not any(batch.is_numbered for batch in delivery.batches)
    # An update would take a merged correction for the whole table.
    is_a_part = any(t.changes.kept.height and t.changes.is_whole_table for t in tables)
    can_be_repeated = not (delivery.is_frozen or (is_a_part and request.absent is Absent.KEEP))
    sources = request.sources if can_be_repeated else None
    return Plan(
        delivery,
        request,
        simulated,
        delivery.is_frozen,
        tables,
        stated,
        _patients_staying(db, cohort, [table.changes for table in tables]),
        bool(existing and withdrawn.all) and _are_mostly_new(db, cohort, ids),
        withdrawn_elsewhere(db, cohort, ids) if has_real_ids else {},
        _lacking_details(db, cohort, delivery),
        to_store(db, cohort, sources, request.site, delivery) if sources else None,
        updated_from(db, cohort),
    )


def named_rows(changes: TableChanges, rows: pl.DataFrame) -> list[str]:
    """Each row's key as text, such as `(a, 2020-01-05)`."""
    keys = rows.select("patient_id", row_key(changes.table)).rows()
    return [f"({id_}, {key.replace(' | ', ', ')})" if key else f"({id_})" for id_, key in keys]


def _shares_all_its_sheets(batch: Batch, delivery: Delivery) -> bool:
    others = (each for each in delivery.all_batches if each is not batch)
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


def _patients_staying(db: Database, cohort: str, tables: list[TableChanges]) -> set[str]:
    losing = {id_ for changes in tables for id_ in changes.removed["patient_id"]}
    if not losing:
        return set()
    held = [rows["patient_id"] for changes in tables for rows in (changes.rows, changes.kept)]
    for name in input_tables().keys() - {changes.table.name for changes in tables}:
        ids = f"SELECT DISTINCT patient_id FROM {name} WHERE cohort = $cohort AND load_id NOT NULL"
        held.append(db.frame(ids, cohort=cohort)["patient_id"])
    return losing.intersection(pl.concat(held).unique())


def _are_mostly_new(db: Database, cohort: str, ids: set[str]) -> bool:
    stored = db.frame("SELECT patient_id FROM patients WHERE cohort = $cohort", cohort=cohort)
    return 2 * len(ids.intersection(stored["patient_id"])) < min(len(ids), stored.height)


def _lacking_details(db: Database, cohort: str, delivery: Delivery) -> list[str]:
    stored = db.value(
        "SELECT flatten(list(columns_read)) FROM store.loads WHERE cohort = $cohort", cohort=cohort
    )
    read = {reading.match.column.name for reading in delivery.readings}.union(stored or ())
    if any(reading.match.source.counted_as == "age" for reading in delivery.readings):
        read.add("age")
    return [detail for detail, columns in PERSONAL_DETAILS.items() if read.isdisjoint(columns)]


def _require_ids(cohort: str, delivery: Delivery) -> None:
    for batch in (batch for batch in delivery.batches if batch.ids_made_up):
        raise InputError(
            f"It does not give each patient an id, so its rows cannot be matched to '{cohort}'.",
            "Name its id column patient_id, say which it is in a column map, or load it into "
            "another cohort.",
            file=str(batch.layouts[0].sheet),
            column="patient_id",
            setting=Setting.HEADER,
        )


def _is_too_many(lost: int, among: int) -> bool:
    return lost > max(MOST_REMOVED_ROWS, MOST_REMOVED_SHARE * among)


def _signs_of_damage(changes: TableChanges) -> Iterator[str]:
    """The reasons to stop an update. Nobody reads an update's report, so these checks are stricter
    than those of a load by hand."""
    table, removed, stored = changes.table.name, changes.removed.height, changes.replaceable_rows
    if _is_too_many(removed, stored) or removed > stored / 2:
        yield f"It would remove {removed:,} of {stored:,} rows of {table}."
    emptied = changes.listed.filter(pl.col("new_value").is_null(), action=UPDATED)
    for column, lost in emptied.group_by("column_name", maintain_order=True).len().rows():
        if _is_too_many(lost, had := lost + changes.rows[column].count()):
            yield f"It would empty {lost:,} of {had:,} values of {column} in {table}."
    for part, sheet in enumerate(layout.sheet for layout in changes.batch.layouts):
        # Some programs never end a file with a line break, so that alone is no sign of a cut.
        if sheet.lacks_final_line_break and (sheet.has_a_short_last_row or _lost_its_end(changes)):
            yield f"{sheet} seems to end in the middle of a row."
        elif removed and (lines := _lines_cut_off(changes, part)):
            yield f"{sheet} ends {lines:,} rows earlier than it did at the latest load."


def _lost_its_end(changes: TableChanges) -> bool:
    """Whether the last stored row of any of the table's files would be removed."""
    stored = pl.concat(
        rows.select(*PLACE, is_gone=pl.lit(rows is changes.removed))
        for rows in (changes.removed, changes.resent, changes.overwritten)
    )
    return stored.filter(pl.col("line") == pl.max("line").over("load_id"))["is_gone"].any()


def _lines_cut_off(changes: TableChanges, part: int) -> int:
    """How many stored lines followed what is now a text file's last line, if all are gone.

    It is 0 for the ordinary deletions of one last line, or of one last patient.
    """
    sheet, key = changes.batch.layouts[part].sheet, changes.table.key
    last_rows = changes.rows.filter(part=part, line=sheet.cells["line"][-1])
    staying = pl.concat(rows.select(*key, *PLACE) for rows in (changes.resent, changes.overwritten))
    was_at = staying.join(last_rows, on=key, how="semi")
    if sheet.widths is None or was_at.is_empty():
        return 0
    followed = (pl.col("load_id") == was_at["load_id"][0]) & (pl.col("line") > was_at["line"][0])
    gone = changes.removed.filter(followed)
    lines, patients = gone["line"].n_unique(), gone["patient_id"].unique()
    is_ordinary = lines == 1 or (len(patients) == 1 and patients[0] not in staying["patient_id"])
    return 0 if is_ordinary or staying.filter(followed).height else lines


def _too_many_removals(tables: list[TableChanges], warning: str) -> InputError:
    counts = (
        f"{t.removed.height:,} of {t.replaceable_rows:,} rows of {t.table.name}" for t in tables
    )
    return InputError(
        f"This load would remove {' and '.join(counts)}. The export may be cut short, or be of "
        f"only some sites.{warning}",
        "If it is one site's, add --site NAME. If those rows are to go, add --allow-removals.",
        table=tables[0].table.name,
        setting=Setting.ALLOW_REMOVALS,
    )


def _rows_are_absent(tables: list[TableChanges], warning: str) -> InputError:
    causes = (
        f"The new data lacks {counted(changes.removed.height, 'stored row')} of "
        f"{changes.table.name}, such as {named_rows(changes, changes.removed.head(1))[0]}."
        for changes in tables
    )
    return InputError(
        " ".join(causes) + warning,
        "If they were corrected or deleted, use --replace to remove them, with --site NAME if the "
        "files are one site's. If the new data is only a part, use --merge to keep them. --dry-run "
        "shows every change.",
        table=tables[0].table.name,
        setting=Setting.REPLACE_OR_MERGE,
    )
