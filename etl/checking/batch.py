"""Reads files into checked batches, one for each table, without touching the warehouse."""

import os
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from etl.checking.duplicates import combine_by_key, drop_repeats, suffix_conflicting_ids
from etl.checking.mixed import refuse_mixed_rows
from etl.checking.notes import notes_on, unused_headers
from etl.checking.problems import Problems
from etl.checking.rows import apply_rules, read_rows
from etl.mapping.column_map import ColumnMap
from etl.mapping.headers import likeliest_header, names_of
from etl.mapping.layout import Layout, find_layouts
from etl.reading.sheets import FORMATS, Sheet, find_files, read_sheets
from etl.reading.spelling import plain
from warehouse.errors import InputError, Setting, located
from warehouse.outcomes.checks import NOT_DATA, UNREADABLE_ROW
from warehouse.schema.inputs import InputTable
from warehouse.schema.kept import kept_in, with_kept
from warehouse.tables import input_tables
from warehouse.tables.common import PATIENT_ID


@dataclass(frozen=True)
class Batch:
    table: InputTable
    layouts: list[Layout]
    """The sheets, or blocks of a sheet, that feed the table. A row's `part` is its place here."""
    rows: pl.DataFrame
    problems: pl.DataFrame
    ids_made_up: bool
    """Whether ids were numbered or suffixed, and so may name other people in the next file."""
    origins: pl.DataFrame
    """The key and `part` of every row that was read, before those with one key were combined."""

    @property
    def is_numbered(self) -> bool:
        return "patient_id" not in self.layouts[0].matches

    def has_column(self, stored_name: str) -> pl.Expr:
        """Whether a row is from a sheet that has this column. If not, its blank says nothing."""
        sheets = {layout.sheet for layout in self.layouts if stored_name in layout.stored_names}
        parts = [part for part, layout in enumerate(self.layouts) if layout.sheet in sheets]
        if len(parts) in (0, len(self.layouts)):
            return pl.lit(bool(parts))
        keys = self.origins.filter(pl.col("part").is_in(parts)).drop("part").to_struct()
        return pl.struct(self.table.key).is_in(keys.implode())

    def problems_by_sheet(self) -> pl.DataFrame:
        sheets = pl.Series([str(layout.sheet) for layout in self.layouts])
        return self.problems.with_columns(sheet=sheets.gather(self.problems["part"]))


@dataclass(frozen=True)
class Delivery:
    batches: list[Batch]
    skipped: list[str]
    """Files and sheets, such as a codebook, that fit no table where others do, and why."""
    notes: list[str] = field(default_factory=list)
    """What was assumed or left out, such as a code page or a hidden sheet."""
    empty: list[Batch] = field(default_factory=list)
    """For the tables whose columns the sheets have, but no row. Replacing empties those."""

    def nothing_usable(self) -> InputError:
        cause = " ".join(["There are no usable rows.", *self.notes])
        return InputError(cause, file=str(self.empty[0].layouts[0].sheet))

    def ignored_headers(self, sheet: Sheet) -> list[str]:
        batches = (*self.batches, *self.empty)
        layouts = [lay for batch in batches for lay in batch.layouts if lay.sheet is sheet]
        return list(unused_headers(layouts).values())


def read_delivery(
    paths: Iterable[Path], table: str | None = None, column_map: ColumnMap | None = None
) -> Delivery:
    files, others = find_files(paths)
    encoding = column_map.encoding if column_map else None
    sheets = [sheet for path in files for sheet in read_sheets(path, encoding)]
    delivery = deliver_sheets(sheets, table, column_map)
    unread = [f"{path.name} is not a {FORMATS} file." for path in others]
    return replace(delivery, skipped=delivery.skipped + unread)


def deliver_sheets(
    sheets: list[Sheet], table: str | None = None, column_map: ColumnMap | None = None
) -> Delivery:
    layouts: list[Layout] = []
    misfits: list[tuple[Sheet, InputError]] = []
    for sheet in sheets:
        try:
            layouts += find_layouts(sheet, table, column_map or ColumnMap())
        except InputError as error:
            misfits.append((sheet, error))
    for sheet, misfit in misfits:
        if not _may_be_skipped(sheet, misfit, layouts):
            raise misfit
    return deliver(layouts, [misfit.worded("") for _, misfit in misfits])


def deliver(layouts: list[Layout], skipped: list[str]) -> Delivery:
    by_table = defaultdict(list)
    for layout in layouts:
        by_table[layout.table.name].append(layout)
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # polars works on one column with one core.
        batches = list(pool.map(_batch, by_table.values()))
    filled = [batch for batch in batches if batch.rows.height]
    empty = [batch for batch in batches if batch.rows.is_empty()]
    return Delivery(filled, skipped, notes_on(layouts), empty)


def _may_be_skipped(sheet: Sheet, misfit: InputError, layouts: list[Layout]) -> bool:
    """A file that the map leaves out by name may be, and a workbook's sheet without patients."""
    if misfit.setting is Setting.TABLE and layouts and all(each.block.file for each in layouts):
        return True
    ids = set(map(plain, names_of(PATIENT_ID)))
    holds_patients = not ids.isdisjoint(map(plain, likeliest_header(sheet)[1].values()))
    is_named = plain(sheet.name or "") in input_tables()
    has_others = any(layout.sheet.sha256 == sheet.sha256 for layout in layouts)
    return has_others and not holds_patients and not is_named


def _batch(layouts: list[Layout]) -> Batch:
    table, problems = _table_of(layouts), Problems()
    numbered = [layout for layout in layouts if "patient_id" not in layout.matches]
    if numbered and len(layouts) > 1:
        cause = "It has no patient ids, so it must be loaded on its own."
        raise InputError(cause, file=str(numbered[0].sheet), table=table.name)
    parts = []
    for part, layout in enumerate(layouts):
        with located(str(layout.sheet), table.name):
            body = layout.body()
            refuse_mixed_rows(layout, body)
            parts.append(read_rows(layout, body, part, problems))
    with located(str(layouts[0].sheet), table.name):
        rows = apply_rules(pl.concat(parts, how="diagonal"), layouts, problems)
    origins = rows.select(*table.key, "part")

    # A flat sheet repeats each patient's details on every visit, by design.
    is_flat = any(layout.is_flat for layout in layouts)
    rows = drop_repeats(rows, None if is_flat else problems)
    ids = rows["patient_id"]
    if table.one_row_per_patient and not is_flat:
        rows = suffix_conflicting_ids(rows, table, problems)
    suffixed = (rows["patient_id"] != ids).any()
    rows = combine_by_key(rows, table, problems)

    found = problems.frame()
    if table.comes_with_names:
        found = _without_quotations(found, pl.concat(parts, how="diagonal"))
    # A flat or filtered sheet may have nothing for one of its tables.
    may_be_empty = is_flat or all(layout.block.where for layout in layouts)
    had_no_rows = found.is_empty() or (may_be_empty and found["problem"].is_in(NOT_DATA).all())
    if rows.is_empty() and not had_no_rows:
        raise _no_usable_rows(layouts, found)
    return Batch(table, layouts, rows, found, bool(numbered) or suffixed, origins)


def _table_of(layouts: list[Layout]) -> InputTable:
    kept = [column for layout in layouts for column in kept_in(layout.table)]
    return with_kept(layouts[0].table, kept)


def _no_usable_rows(layouts: list[Layout], problems: pl.DataFrame) -> InputError:
    table = layouts[0].table.name
    first = problems.row(0, named=True)
    return InputError(
        f"{first['problem']}, and there are no usable rows.",
        file=str(layouts[first["part"]].sheet),
        table=table,
        line=first["line"],
    )


def _without_quotations(problems: pl.DataFrame, readable: pl.DataFrame) -> pl.DataFrame:
    """Keeps of an unreadable row only an id or a site that readable rows have too."""
    sites = readable.get_column("site", default=pl.Series(dtype=pl.String))
    was_read = pl.col("check_name") != UNREADABLE_ROW
    return problems.with_columns(
        patient_id=pl.when(pl.col("patient_id").is_in(readable["patient_id"].implode())).then(
            "patient_id"
        ),
        site=pl.when(pl.col("site").is_in(sites.implode())).then("site"),
        row_key=pl.when(was_read).then("row_key"),
        value=pl.lit(None, pl.String),
    )
