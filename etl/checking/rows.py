"""Turns the rows under a header into typed rows of a table, and sets aside the unusable rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from etl.checking.laboratory_units import refuse_unlikely_units, with_unit_of_column
from etl.checking.losses import refuse_loss
from etl.checking.misreadings import (
    refuse_codes_read_as_numbers,
    refuse_misreading,
    refuse_years_written_as_days,
)
from etl.checking.mixed_rows import refuse_mixed_rows
from etl.checking.non_records import (
    any_of,
    has_fewer_cells,
    has_more_cells,
    is_footer,
    is_header_again,
    is_label_row,
)
from etl.checking.personal_data import refuse_personal
from etl.checking.problems import MADE_MISSING, SET_ASIDE, Problems
from etl.checking.readings import ColumnReading, reading_of
from etl.checking.row_rules import rows_where
from etl.mapping.column_map import Precision
from etl.mapping.headers import Match
from etl.mapping.layout import Layout
from etl.mapping.shapes import MOST_ITEMS
from etl.reading.labels import labelled
from etl.reading.numbers import evident_decimal_mark
from etl.reading.spelling import without_missing_marks
from etl.reading.values import Values, expectation, read_values
from warehouse.errors import Questions, located
from warehouse.store.checks import (
    FOOTER,
    HEADER_AGAIN,
    IMPOSSIBLE_VALUE,
    LABELS,
    UNFILLED,
    UNREADABLE_ROW,
)

COMBINATIONS = {
    "mean": pl.Expr.mean,
    "lowest": pl.Expr.min,
    "highest": pl.Expr.max,
    "sum": pl.Expr.sum,
}


@dataclass(frozen=True)
class BatchPart:
    """The typed rows and the problems that one layout contributes to a batch."""

    layout: Layout
    rows: pl.DataFrame
    """`part`, `line`, and the stored form of each column that the sheet has."""
    problems: Problems
    readings: list[ColumnReading]


def read_part(
    layout: Layout, part: int, age_precisions: Mapping[tuple[str, str], Precision]
) -> BatchPart:
    """Read and check one layout's rows. All its columns' questions are raised in one InputError."""
    problems, questions = Problems(), Questions()
    with located(str(layout.sheet), layout.table.name):
        body = layout.body()
        refuse_mixed_rows(layout, body)
        values = _read_columns(layout, body, age_precisions, questions)
        # A column that has raised a question is left out, so that the others can raise theirs.
        readable = replace(layout, matches={name: layout.matches[name] for name in values})
        rows = _typed_rows(readable, body, values, part)
        with questions.collecting():
            remaining = _set_aside_non_records(readable, body, values, rows, problems)
            _ask_about_patterns(readable, values, rows, remaining, questions)
        questions.raise_any()
    _note_sites_and_keys(layout, body, values, rows, remaining, problems)

    for problem, applies in _reasons_to_set_aside(layout, values):
        _set_aside(rows, values, remaining & applies, problem, problems)
        remaining &= ~applies
    for name, column in values.items():
        rejected = remaining & column.rejected
        problems.add(
            rows.filter(rejected),
            f"Not {expectation(layout.matches[name])}",
            MADE_MISSING,
            check=IMPOSSIBLE_VALUE,
            column=name,
            value=column.cells.filter(rejected),
        )

    rows = _combined(layout, rows.filter(remaining), body.filter(remaining))
    if "patient_id" not in values:
        rows = rows.with_columns(patient_id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    readings = [
        reading_of(
            layout, match, values[name].among(remaining), body[match.position].filter(remaining)
        )
        for name, match in layout.matches.items()
        if match.position
    ]
    return BatchPart(layout, rows, problems, readings)


def _cells(layout: Layout, body: pl.DataFrame, match: Match) -> pl.Series:
    if match.position is None:
        return pl.repeat(match.source.value, body.height, dtype=pl.String, eager=True)
    labels = layout.sheet.labels.get(match.position)
    cells = body[match.position]
    return labelled(cells, labels, match.column, match.source) if labels else cells


def _read_columns(
    layout: Layout,
    body: pl.DataFrame,
    age_precisions: Mapping[tuple[str, str], Precision],
    questions: Questions,
) -> dict[str, Values]:
    cells = {name: _cells(layout, body, match) for name, match in layout.matches.items()}
    numeric = (name for name, m in layout.matches.items() if m.holds_numbers)
    evident_mark = evident_decimal_mark(cells[name] for name in numeric)
    values = {}
    for name, match in layout.matches.items():
        # A whole age means what the cohort's stored ones mean, or the same row would get a new key.
        precision = match.source.precision or age_precisions.get((layout.table.name, name))
        settled = replace(match, source=replace(match.source, precision=precision))
        units = body[match.unit_position] if match.unit_position else None
        with questions.collecting(), located(str(layout.sheet), column=name, header=match.header):
            values[name] = read_values(cells[name], settled, evident_mark, units)
    return values


def _typed_rows(
    layout: Layout, body: pl.DataFrame, values: dict[str, Values], part: int
) -> pl.DataFrame:
    rows = body.select("line").with_columns(part=pl.lit(part, pl.Int64))
    rows = rows.hstack([series for column in values.values() for series in column.stored])
    for column in layout.table.columns:
        if column.name not in values and (column.if_absent or column.name == "patient_id"):
            rows = rows.with_columns(pl.lit(column.if_absent, pl.String).alias(column.name))
        if column.name in values and (flag := column.unknown_sets):
            stated = pl.col(flag) if flag in values else pl.lit(None, pl.Boolean)
            is_set = pl.when(values[column.name].unknown).then(True).otherwise(stated)
            rows = rows.with_columns(is_set.alias(flag))
    if (
        (score := layout.matches.get("score"))
        and score.unit
        and (test := layout.matches.get("test"))
    ):
        rows = with_unit_of_column(rows, score.unit, is_one_test=test.position is None)
    is_whole = all(c.name in rows.columns for c in layout.table.columns if c.required)
    return layout.table.standardise(rows) if is_whole else rows


def _set_aside_non_records(
    layout: Layout,
    body: pl.DataFrame,
    values: dict[str, Values],
    rows: pl.DataFrame,
    problems: Problems,
) -> pl.Series:
    """Set aside headers, footers, shifted and empty rows, and return a mask of the block's
    records."""
    presence = layout.presence_columns
    is_empty = ~any_of(body, *(values[name].given for name in presence or ())) & (
        presence is not None
    )
    others = layout.presence_positions if is_empty.any() else ()
    is_for_another_block = any_of(
        body, *(without_missing_marks(body[p]).is_not_null() for p in others)
    ) | bool(layout.sheet.redcap or layout.block.where)
    remaining = ~(is_empty & is_for_another_block)
    in_footer = is_footer(layout, body, values)
    for problem, applies in (
        ("More cells than the header has", has_more_cells(layout, body)),
        ("Fewer cells than the header has", has_fewer_cells(layout, body, values, in_footer)),
    ):
        # In a shifted row any cell may be a name, so none is quoted.
        unquoted = rows.filter(remaining & applies).with_columns(patient_id=None)
        problems.add(unquoted, problem, SET_ASIDE, check=UNREADABLE_ROW)
        remaining &= ~applies
    for problem, applies, whose in (
        (HEADER_AGAIN, is_header_again(layout, body), None),
        (LABELS, is_label_row(layout, body, values), None),
        (FOOTER, in_footer, None),
        (UNFILLED, is_empty, pl.col("patient_id")),
    ):
        _set_aside(
            rows.with_columns(patient_id=whose), values, remaining & applies, problem, problems
        )
        remaining &= ~applies
    return remaining


def _set_aside(
    rows: pl.DataFrame,
    values: dict[str, Values],
    chosen: pl.Series,
    problem: str,
    problems: Problems,
) -> None:
    if not chosen.any():
        return
    content = _joined([column.cells.filter(chosen) for column in values.values()])
    problems.add(rows.filter(chosen), problem, SET_ASIDE, check=UNREADABLE_ROW, value=content)


def _joined(columns: list[pl.Series]) -> pl.Series:
    cells = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    return cells.select(pl.concat_str("*", separator=" | ", ignore_nulls=True)).to_series()


def _note_sites_and_keys(
    layout: Layout,
    body: pl.DataFrame,
    values: dict[str, Values],
    rows: pl.DataFrame,
    records: pl.Series,
    problems: Problems,
) -> None:
    site = key = pl.Series([None], dtype=pl.String).new_from_index(0, body.height)
    if layout.site:
        cells = _cells(layout, body, layout.site)
        site = read_values(cells, layout.site).read
    parts = [
        pl.coalesce(column.as_text, values[name].cells if name in values else None, pl.lit(""))
        for name in layout.table.key
        if name != "patient_id" and (column := layout.table.column(name)).name in rows.columns
    ]
    if parts:
        key = rows.select(pl.concat_str(parts, separator=" | ")).to_series()
    problems.locate(rows.select("part", "line", site=site, row_key=key).filter(records))


def _ask_about_patterns(
    layout: Layout,
    values: dict[str, Values],
    rows: pl.DataFrame,
    records: pl.Series,
    questions: Questions,
) -> None:
    """Run the checks that look at a whole column, and collect their questions.

    A row whose required values are unreadable will be set aside anyway, so its other cells are not
    counted as lost.
    """
    required = [name for name, match in layout.matches.items() if match.column.required]
    keyed = records & ~any_of(rows, *(values[name].read.is_null() for name in required))
    whose = rows["patient_id" if "patient_id" in values else "line"]
    for name, match in layout.matches.items():
        with questions.collecting(), located(str(layout.sheet), column=name, header=match.header):
            if match.source.kept_as:
                own = keyed & values[name].given
                refuse_personal(match, values[name].cells.filter(own), whose.filter(own))
            judged = values[name].among(records if name in required else keyed)
            refuse_misreading(match, judged)
            refuse_loss(match, judged)
            refuse_years_written_as_days(match, rows, whose)
            if name == "score" and "test" in values:
                refuse_unlikely_units(rows.filter(keyed))
    kept = keyed & ~any_of(rows, *(rows_where(rule.broken, rows) for rule in layout.table.rules))
    kept &= ~rows_where(layout.table.holds_known_code, rows)
    # Each test has a scale of its own, on which a code may stand out.
    tests = values["test"].read if "test" in values else None
    scales = (
        [kept]
        if tests is None
        else [kept & (tests == t) for t in tests.unique().sort().drop_nulls().head(MOST_ITEMS)]
    )
    refuse_codes_read_as_numbers(
        [
            (m, values[n].among(own))
            for n, m in layout.matches.items()
            if m.holds_numbers
            for own in scales
        ]
    )


def _reasons_to_set_aside(layout: Layout, values: dict[str, Values]) -> list[tuple[str, pl.Series]]:
    reasons = []
    for name, column in values.items():
        declared = layout.table.column(name)
        unreadable = f"The {name} is not {expectation(layout.matches[name])}"
        if declared.required:
            reasons += [(f"No {name}", ~column.given), (unreadable, column.rejected)]
        elif declared.blank_is_a_value:
            reasons.append((unreadable, column.rejected & ~column.unknown))
    return reasons


def _combined(layout: Layout, rows: pl.DataFrame, body: pl.DataFrame) -> pl.DataFrame:
    """Combine the numbers of rows that share a key, in the columns for which the map has
    `combine`."""
    ways = {name: m.source.combine for name, m in layout.matches.items() if m.source.combine}
    if not ways:
        return rows
    is_first = body.select(pl.struct(pl.exclude("line")).is_first_distinct()).to_series()
    # A code, such as the 777 of a peg test, is kept only if the key has no real measurement.
    measured = {name: pl.when(~layout.table.holds_known_code).then(name) for name in ways}
    numbers = {
        name: pl.when(measured[name].count() > 0)
        .then(COMBINATIONS[way](measured[name]).round(9))
        .otherwise(pl.col(name).max())
        .over(layout.table.key)
        for name, way in ways.items()
    }
    # A sign such as `<` is kept only if its own row's number is the result.
    signs = (
        pl.when(pl.col(name) == number).then(sign).max().over(layout.table.key).alias(sign)
        for name, number in numbers.items()
        if (sign := f"{name}_sign") in rows.columns
    )
    # The rows that went into one number were used, and are not repeats to be reported.
    combined = rows.filter(is_first).with_columns(*signs, **numbers)
    return combined.filter(pl.struct(pl.exclude("line")).is_first_distinct())
