"""Resolves rows that share a natural key, in a way that does not depend on their order."""

import polars as pl

from etl.checking.losses import ACCEPT
from etl.checking.problems import KEPT, MADE_MISSING, SET_ASIDE, Problems
from etl.mapping.layout import Layout
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Column, InputTable, Number
from warehouse.store.checks import REPEATED_KEY


def drop_repeats(rows: pl.DataFrame, problems: Problems | None) -> pl.DataFrame:
    is_first = pl.struct(pl.exclude("part", "line")).is_first_distinct()
    if problems is not None:
        problems.add(
            rows.filter(~is_first),
            "An exact repeat of an earlier row",
            SET_ASIDE,
            check=REPEATED_KEY,
        )
    return rows.filter(is_first)


def suffix_conflicting_ids(
    rows: pl.DataFrame, table: InputTable, problems: Problems
) -> pl.DataFrame:
    """Treat rows with one id that contradict each other as different people: `217#1`, `217#2`."""
    disputed = pl.exclude("part", "line", "patient_id").drop_nulls().n_unique() > 1
    by_content = rows.sort(pl.exclude("part", "line"))
    shared = (
        _with_completed_dates(by_content, table)
        .select(pl.any_horizontal(False, disputed.over("patient_id")))
        .to_series()
    )
    position = pl.int_range(1, pl.len() + 1).over("patient_id")
    suffixed = by_content.with_columns(
        patient_id=pl.when(shared)
        .then(pl.format("{}#{}", "patient_id", position))
        .otherwise("patient_id"),
        original=pl.when(shared).then("patient_id"),
    ).sort("part", "line")
    problems.add(
        suffixed.drop_nulls("original"),
        "Different rows share this id, so each is kept under a suffixed id",
        KEPT,
        check=REPEATED_KEY,
        column="patient_id",
        value=pl.col("original"),
    )
    return suffixed.drop("original")


def combine_by_key(
    rows: pl.DataFrame, layouts: list[Layout], table: InputTable, problems: Problems
) -> pl.DataFrame:
    """Merge the rows that share a key. A value on which they disagree becomes missing."""
    is_shared = rows.select(table.key).is_duplicated()
    shared = _with_completed_dates(rows.filter(is_shared), table)
    if shared.is_empty():
        return rows
    unusable = pl.lit(False)
    combined = [pl.col("part", "line").first()]
    for column in (column for column in table.columns if column.name in rows.columns):
        stored = [name for name in column.stored_as if name not in table.key]
        conflict = pl.col(column.name).drop_nulls().n_unique() > 1
        disputed = shared.filter(conflict.over(table.key) & pl.col(column.name).is_not_null())
        if isinstance(column.kind, Number) and disputed.height >= max(10, rows.height / 5):
            _ask_how_to_combine(layouts[disputed["part"][0]], column, disputed, rows.height)
        problems.add(
            disputed,
            f"Rows for the same {' and '.join(table.key)} disagree",
            SET_ASIDE if column.required else MADE_MISSING,
            check=REPEATED_KEY,
            column=column.name,
            value=column.as_text,
        )
        combined += [pl.when(~conflict).then(pl.col(name).min()).alias(name) for name in stored]
        if column.required:
            unusable |= pl.col(column.name).is_null()
    merged = shared.group_by(table.key).agg(combined).filter(~unusable)
    return pl.concat([rows.filter(~is_shared), merged.select(rows.columns)]).sort("part", "line")


def _ask_how_to_combine(layout: Layout, column: Column, disputed: pl.DataFrame, rows: int) -> None:
    """Ask how to combine many numbers that disagree, since they are probably repeated measurements,
    such as two trials of a walk."""
    match = layout.matches[column.name]
    if match.source.accept_loss or layout.table.one_row_per_patient:
        return
    has_steps = isinstance(column.kind, Number) and column.kind.allowed
    ways = ("lowest", "highest") if has_steps else ("mean", "lowest", "highest", "sum")
    quoted = " or ".join(f'"{way}"' for way in ways)
    raise InputError(
        f"{disputed.height:,} of {rows:,} rows share their {' and '.join(layout.table.key)} with "
        "a row that has another number, as repeated measurements do.",
        f"Give the column combine = {quoted} in a column map. {ACCEPT}",
        file=str(layout.sheet),
        table=layout.table.name,
        column=column.name,
        header=match.header,
        line=disputed["line"][0],
        setting=Setting.COMBINE,
        choices=ways,
    )


def _with_completed_dates(rows: pl.DataFrame, table: InputTable) -> pl.DataFrame:
    """Give rows that share a key their most exact date, so that 1970 and 1970-03-04 agree."""
    names = [name for name in table.date_names if name in rows.columns and name not in table.key]
    if not names or not rows.select(table.key).is_duplicated().any():
        return rows
    for column in map(table.column, names):
        stated = pl.col("stated")
        finest = stated.str.len_chars().fill_null(0).arg_max()
        is_completed = stated.get(finest).over(table.key).str.starts_with(stated + "-")
        sharpened = (
            pl.when(is_completed).then(pl.col(name).get(finest).over(table.key)).otherwise(name)
            for name in column.stored_as
        )
        rows = rows.with_columns(stated=column.as_text).with_columns(sharpened).drop("stated")
    return rows
