"""The checked rows that a delivery has for one table."""

from dataclasses import dataclass, replace

import polars as pl

from etl.checking.duplicates import combine_by_key, drop_repeats, suffix_conflicting_ids
from etl.checking.problems import Problems
from etl.checking.row_rules import apply_rules
from etl.checking.rows import BatchPart
from etl.mapping.layout import Layout
from warehouse.errors import InputError, located
from warehouse.schema.inputs import InputTable
from warehouse.schema.kept import kept_in, with_kept
from warehouse.store.checks import NOT_DATA, UNREADABLE_ROW


@dataclass(frozen=True)
class Batch:
    table: InputTable
    layouts: list[Layout]
    """The sheets, or blocks of sheets, that feed the table. A row's `part` indexes this list."""
    rows: pl.DataFrame
    problems: pl.DataFrame
    origins: pl.DataFrame
    """The key and `part` of every row that was read, before those with one key were combined."""
    ids_made_up: bool
    """Whether the ids are row numbers or have suffixes, and so would not match another file's."""

    @property
    def is_numbered(self) -> bool:
        return "patient_id" not in self.layouts[0].matches

    def has_column(self, stored_name: str) -> pl.Expr:
        """Whether each row came from a sheet that has the column. Only then does a blank cell erase
        a stored value."""
        sheets = {layout.sheet for layout in self.layouts if stored_name in layout.stored_names}
        parts = [part for part, layout in enumerate(self.layouts) if layout.sheet in sheets]
        if len(parts) in (0, len(self.layouts)):
            return pl.lit(bool(parts))
        keys = self.origins.filter(pl.col("part").is_in(parts)).drop("part").to_struct()
        return pl.struct(self.table.key).is_in(keys.implode())

    def problems_by_sheet(self) -> pl.DataFrame:
        sheets = pl.Series([str(layout.sheet) for layout in self.layouts])
        return self.problems.with_columns(sheet=sheets.gather(self.problems["part"]))


def batch_of(parts: list[BatchPart], spellings: dict[str, str], *, stands_alone: bool) -> Batch:
    """Combine one table's parts into one row for each key, respelling ids as `spellings` says.

    Where the table `stands_alone` in its cohort, rows that share an id and contradict each other
    are different people. Beside other tables they are one patient, whose other rows have that id.
    """
    layouts = [part.layout for part in parts]
    table = with_kept(layouts[0].table, [c for layout in layouts for c in kept_in(layout.table)])
    problems = Problems.of(part.problems for part in parts)
    respelt = pl.col("patient_id").replace(spellings) if spellings else pl.col("patient_id")
    readable = pl.concat([part.rows for part in parts], how="diagonal").with_columns(respelt)
    with located(str(layouts[0].sheet), table.name):
        rows = apply_rules(readable, layouts, problems)
    origins = rows.select(*table.key, "part")

    # A flat sheet repeats each patient's details on every visit, by design.
    is_flat = any(layout.is_flat for layout in layouts)
    rows = drop_repeats(rows, None if is_flat else problems)
    ids = rows["patient_id"]
    if stands_alone and table.one_row_per_patient and len(parts) == 1 and not is_flat:
        rows = suffix_conflicting_ids(rows, table, problems)
    suffixed = (rows["patient_id"] != ids).any()
    rows = combine_by_key(rows, layouts, table, problems)

    found = problems.frame().with_columns(respelt)
    if table.comes_with_names:
        found = _without_quoted_cells(found, readable)
    # A flat or filtered sheet may have nothing for one of its tables.
    may_be_empty = is_flat or all(layout.block.where for layout in layouts)
    had_no_rows = found.is_empty() or (may_be_empty and found["problem"].is_in(NOT_DATA).all())
    if rows.is_empty() and not had_no_rows:
        raise _no_usable_rows(layouts, found)
    batch = Batch(table, layouts, rows, found, origins, suffixed)
    return replace(batch, ids_made_up=True) if batch.is_numbered else batch


def _no_usable_rows(layouts: list[Layout], problems: pl.DataFrame) -> InputError:
    table = layouts[0].table.name
    first = problems.row(0, named=True)
    return InputError(
        f"{first['problem']}, and there are no usable rows.",
        file=str(layouts[first["part"]].sheet),
        table=table,
        line=first["line"],
    )


def _without_quoted_cells(problems: pl.DataFrame, readable: pl.DataFrame) -> pl.DataFrame:
    """Remove from the problems every cell that could be a person's name.

    An id or a site stays only if a readable row has it too.
    """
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
