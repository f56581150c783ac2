"""Turns the rows under a header into typed rows of a table, setting aside what is not one."""

import polars as pl

from etl.checking.kept import refuse_personal
from etl.checking.losses import ACCEPT, refuse_codes_read_as_numbers, refuse_loss
from etl.checking.problems import MADE_MISSING, SET_ASIDE, Problems
from etl.checking.strays import (
    any_of,
    has_fewer_cells,
    has_more_cells,
    is_footer,
    is_header_again,
)
from etl.mapping.headers import Match
from etl.mapping.layout import Layout
from etl.mapping.shapes import MOST_ITEMS
from etl.reading.labels import labelled
from etl.reading.numbers import evident_decimal_mark
from etl.reading.spelling import without_missing_marks
from etl.reading.values import Values, expectation, read_values
from warehouse.errors import InputError, Setting, located
from warehouse.outcomes.checks import (
    FOOTER,
    HEADER_AGAIN,
    IMPOSSIBLE_VALUE,
    UNFILLED,
    UNREADABLE_ROW,
)
from warehouse.schema.inputs import Rule


def read_rows(layout: Layout, body: pl.DataFrame, part: int, problems: Problems) -> pl.DataFrame:
    """`part`, `line`, and the stored form of each column that the sheet has."""
    values = _read_columns(layout, body)
    rows = _typed_rows(layout, body, values, part)
    remaining = _set_aside_strays(layout, body, values, rows, problems)
    _note_whereabouts(layout, body, values, rows, remaining, problems)
    _refuse_patterns(layout, values, rows, remaining)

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

    rows = _added_up(layout, rows.filter(remaining), body.filter(remaining))
    if "patient_id" not in values:
        rows = rows.with_columns(patient_id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    return rows


def apply_rules(rows: pl.DataFrame, layouts: list[Layout], problems: Problems) -> pl.DataFrame:
    table = layouts[0].table
    for rule in table.rules:
        broken = _breaking(rule, rows)
        _refuse_if_often_broken(rule, rows, broken, layouts)
        if rule.blanks is None:
            judged = [
                f"{column.label} " + column.as_text
                for column in table.columns
                if column.name in (*table.key[1:], *rule.broken.meta.root_names())
                and column.name in rows.columns
            ]
            quoted = pl.concat_str(pl.lit(None), *judged, separator=", ", ignore_nulls=True)
            problems.add(rows.filter(broken), rule.problem, SET_ASIDE, value=quoted)
            rows = rows.filter(~broken)
        elif broken.any():
            blanked = pl.col(*table.column(rule.blanks).stored_as)
            problems.add(
                rows.filter(broken),
                rule.problem,
                MADE_MISSING,
                column=rule.blanks,
                value=table.column(rule.blanks).as_text,
            )
            rows = rows.with_columns(pl.when(~broken).then(blanked).name.keep())
    return rows


def _breaking(rule: Rule, rows: pl.DataFrame) -> pl.Series:
    absent = {name for name in rule.broken.meta.root_names() if name not in rows.columns}
    return (
        rows.with_columns(**dict.fromkeys(absent)).select(rule.broken).to_series().fill_null(False)
    )


def _cells(layout: Layout, body: pl.DataFrame, match: Match) -> pl.Series:
    if match.position is None:
        return pl.repeat(match.source.value, body.height, dtype=pl.String, eager=True)
    labels = layout.sheet.labels.get(match.position)
    cells = body[match.position]
    return labelled(cells, labels, match.column, match.source) if labels else cells


def _read_columns(layout: Layout, body: pl.DataFrame) -> dict[str, Values]:
    cells = {name: _cells(layout, body, match) for name, match in layout.matches.items()}
    numeric = (name for name, m in layout.matches.items() if m.holds_numbers)
    evident_mark = evident_decimal_mark(cells[name] for name in numeric)
    values = {}
    for name, match in layout.matches.items():
        with located(str(layout.sheet), column=name, header=match.header):
            values[name] = read_values(
                cells[name], match, stated_mark=layout.column_map.decimal, evident_mark=evident_mark
            )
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
    return rows


def _set_aside_strays(
    layout: Layout,
    body: pl.DataFrame,
    values: dict[str, Values],
    rows: pl.DataFrame,
    problems: Problems,
) -> pl.Series:
    """Returns which rows are records of this block."""
    telling = layout.telling_columns
    is_empty = ~any_of(body, *(values[name].given for name in telling or ())) & (
        telling is not None
    )
    is_anothers = any_of(
        body, *(without_missing_marks(body[p]).is_not_null() for p in layout.telling_positions)
    ) | bool(layout.sheet.redcap or layout.block.where)
    remaining = ~(is_empty & is_anothers)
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


def _note_whereabouts(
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
        site = read_values(cells, layout.site, stated_mark=None, evident_mark=None).read
    parts = [
        pl.coalesce(column.as_text, values[name].cells if name in values else None, pl.lit(""))
        for name in layout.table.key
        if name != "patient_id" and (column := layout.table.column(name)).name in rows.columns
    ]
    if parts:
        key = rows.select(pl.concat_str(parts, separator=" | ")).to_series()
    problems.locate(rows.select("part", "line", site=site, row_key=key).filter(records))


def _refuse_patterns(
    layout: Layout, values: dict[str, Values], rows: pl.DataFrame, records: pl.Series
) -> None:
    """A row that is set aside for its key says nothing about its other columns."""
    required = [name for name, match in layout.matches.items() if match.column.required]
    keyed = records & ~any_of(rows, *(values[name].read.is_null() for name in required))
    for name, match in layout.matches.items():
        with located(str(layout.sheet), column=name, header=match.header):
            if match.source.kept_as:
                own = values[name].among(keyed)
                whose = rows.filter(keyed)["patient_id" if "patient_id" in values else "line"]
                refuse_personal(match, own.cells.filter(own.given), whose.filter(own.given))
            refuse_loss(match, values[name].among(records if name in required else keyed))
    kept = keyed & ~any_of(rows, *(_breaking(rule, rows) for rule in layout.table.rules))
    kept &= ~rows.select(layout.table.holds_known_code).to_series().fill_null(False)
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


def _added_up(layout: Layout, rows: pl.DataFrame, body: pl.DataFrame) -> pl.DataFrame:
    names = [name for name, match in layout.matches.items() if match.source.add_up]
    if not names:
        return rows
    parts, key = pl.col(names), layout.table.key
    distinct = rows.filter(
        body.select(pl.struct(pl.exclude("line")).is_first_distinct()).to_series()
    )
    return distinct.with_columns(pl.when(parts.count() > 0).then(parts.sum()).over(key).name.keep())


def _refuse_if_often_broken(
    rule: Rule, rows: pl.DataFrame, broken: pl.Series, layouts: list[Layout]
) -> None:
    if rule.is_routine or broken.sum() < max(5, rows.height / 5):
        return
    first = rows.filter(broken).row(0, named=True)
    layout = layouts[first["part"]]
    matches = [m for name, m in layout.matches.items() if name in rule.broken.meta.root_names()]
    if matches and not any(match.source.accept_loss for match in matches) and not broken.all():
        raise InputError(
            f"{rule.problem}, here and in {broken.sum() - 1:,} more of {rows.height:,} rows.",
            f"Correct them if you can. {ACCEPT}",
            file=str(layout.sheet),
            column=matches[-1].column.name,
            header=matches[-1].header,
            line=first["line"],
            setting=Setting.ACCEPT_LOSS,
        )
