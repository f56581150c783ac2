"""Reads files into checked batches, one for each table, without touching the warehouse."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from etl.checking.duplicates import combine_by_key, drop_repeats, suffix_shared_ids
from etl.checking.problems import Problems
from etl.checking.rows import NOT_DATA, apply_rules, read_rows
from etl.mapping.column_map import ColumnMap
from etl.mapping.layout import Layout, find_layouts, likeliest_header
from etl.reading.sheets import Sheet, find_files, read_sheets
from etl.reading.spelling import plain
from warehouse.errors import UserError
from warehouse.schema.inputs import InputTable
from warehouse.tables import input_tables
from warehouse.tables.common import PATIENT_ID


@dataclass(frozen=True)
class Batch:
    table: InputTable
    layouts: list[Layout]
    """The sheets that feed the table. A row's `part` is its sheet's position here."""
    rows: pl.DataFrame
    problems: pl.DataFrame
    ids_made_up: bool
    """Whether ids were numbered or suffixed, and so may name other people in the next file."""


@dataclass(frozen=True)
class Delivery:
    batches: list[Batch]
    skipped: list[str]
    """Sheets, such as a codebook, that fit no table in a workbook where others do, and why."""

    def ignored_headers(self, sheet: Sheet) -> list[str]:
        layouts = [lay for batch in self.batches for lay in batch.layouts if lay.sheet is sheet]
        used = {match.position for layout in layouts for match in layout.matches.values()}
        return [header for position, header in layouts[0].headers.items() if position not in used]


def read_delivery(
    paths: Iterable[Path], table: str | None = None, column_map: ColumnMap | None = None
) -> Delivery:
    column_map = column_map or ColumnMap()
    layouts: list[Layout] = []
    skipped: list[str] = []
    for path in find_files(paths):
        sheets = read_sheets(path, column_map.encoding)
        errors = []
        for sheet in sheets:
            try:
                layouts += find_layouts(sheet, table, column_map)
            except UserError as error:
                if _holds_patients(sheet) or plain(sheet.name or "") in input_tables():
                    raise
                errors.append(error)
        if len(errors) == len(sheets):
            raise errors[0]
        skipped += map(str, errors)
    return deliver(layouts, skipped)


def deliver(layouts: list[Layout], skipped: list[str]) -> Delivery:
    by_table = defaultdict(list)
    for layout in layouts:
        by_table[layout.table.name].append(layout)
    batches = [batch for batch in map(_batch, by_table.values()) if batch.rows.height]
    if not batches:
        raise UserError("None of the rows is usable.")
    return Delivery(batches, skipped)


def _holds_patients(sheet: Sheet) -> bool:
    """Whether its likeliest header has a patient id. Such a sheet is never skipped."""
    spellings = {plain(name) for name in (PATIENT_ID.name, PATIENT_ID.label, *PATIENT_ID.aliases)}
    return any(plain(header) in spellings for header in likeliest_header(sheet)[1].values())


def _batch(layouts: list[Layout]) -> Batch:
    table, problems = layouts[0].table, Problems()
    numbered = [layout for layout in layouts if "patient_id" not in layout.matches]
    if numbered and len(layouts) > 1:
        raise UserError(f"{numbered[0].sheet} has no patient ids, so it must be loaded on its own.")
    parts = [read_rows(layout, part, problems) for part, layout in enumerate(layouts)]
    rows = apply_rules(pl.concat(parts, how="diagonal"), table, problems)

    # A flat sheet repeats each patient's details on every visit, by design.
    is_flat = any(layout.feeds_several_tables for layout in layouts)
    rows = drop_repeats(rows, None if is_flat else problems)
    suffixed = (
        table.one_row_per_patient and not is_flat and rows["patient_id"].is_duplicated().any()
    )
    rows = suffix_shared_ids(rows, problems) if suffixed else combine_by_key(rows, table, problems)

    found = problems.frame()
    if table.comes_with_names:
        found = _without_quotations(found, pl.concat(part["patient_id"] for part in parts))
    # A flat sheet may have nothing for one of its tables.
    if rows.is_empty() and not (is_flat and found["problem"].is_in(NOT_DATA).all()):
        why = f" Line {found['line'][0]}: {found['problem'][0]}." if found.height else ""
        raise UserError(f"{layouts[0].sheet} has no usable rows under its header.{why}")
    return Batch(table, layouts, rows, found, ids_made_up=bool(numbered) or suffixed)


def _without_quotations(problems: pl.DataFrame, readable_ids: pl.Series) -> pl.DataFrame:
    is_an_id = pl.col("patient_id").is_in(readable_ids.implode())
    return problems.with_columns(
        patient_id=pl.when(is_an_id).then("patient_id"), value=pl.lit(None, pl.String)
    )
