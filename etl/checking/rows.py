"""Turns the rows under a header into typed rows of a table, setting aside what is not one."""

import polars as pl

from etl.checking.problems import MADE_MISSING, SET_ASIDE, Problems
from etl.mapping.layout import Layout
from etl.reading.numbers import evident_decimal_mark
from etl.reading.spelling import without_missing_marks
from etl.reading.values import Values, expectation, meanings_of, read_values
from warehouse.errors import UserError
from warehouse.outcomes.checks import IMPOSSIBLE_VALUE, UNREADABLE_ROW
from warehouse.schema.inputs import InputTable, Number, Text

HEADER_AGAIN = "The header again"
FOOTER = "A legend, note or total under the data"
UNFILLED = "Nothing is filled in for any table"
NOT_DATA = (HEADER_AGAIN, FOOTER, UNFILLED)
SUMMARY_WORDS = r"(?i)^(grand )?(totals?|sum|summ[ae]|mean|median|average|count)\b\D*$"


def read_rows(layout: Layout, part: int, problems: Problems) -> pl.DataFrame:
    """`part`, `line`, and the stored form of each column that the sheet has."""
    body = layout.sheet.cells.filter(pl.col("line") > layout.header_line)
    cells = body.select(**{name: match.position for name, match in layout.matches.items()})
    values = _read_columns(layout, cells)
    rows = body.select("line", part=pl.lit(part, pl.Int64))
    rows = rows.hstack([series for column in values.values() for series in column.stored])
    if "patient_id" not in values:
        rows = rows.with_columns(patient_id=pl.lit(None, pl.String))
    rows = rows.with_columns(
        pl.lit(column.if_absent).alias(column.name)
        for column in layout.table.columns
        if column.if_absent and column.name not in values
    )

    remaining = ~(_lacks_its_own_columns(layout, values) & _feeds_some_table(layout, body))
    shifted = remaining & _has_more_cells_than_header(layout, body)
    # In a shifted row any cell may be a name, so none is quoted.
    unquoted = rows.filter(shifted).with_columns(patient_id=None)
    problems.add(unquoted, "More cells than the header has", SET_ASIDE, check=UNREADABLE_ROW)
    remaining &= ~shifted
    for problem, applies in _reasons_to_set_aside(layout, cells, values):
        chosen = remaining & applies
        content = cells.filter(chosen).select(
            pl.concat_str("*", separator=" | ", ignore_nulls=True)
        )
        problems.add(
            rows.filter(chosen), problem, SET_ASIDE, check=UNREADABLE_ROW, value=content.to_series()
        )
        remaining &= ~applies

    for name, column in values.items():
        # A required column's rejects were set aside above, but still count against it.
        judged = remaining | layout.table.column(name).required
        _refuse_if_mostly_unreadable(layout, name, cells[name], column, judged)
        rejected = remaining & column.rejected
        problem = f"Not {expectation(layout.table.column(name))}"
        problems.add(
            rows.filter(rejected),
            problem,
            MADE_MISSING,
            check=IMPOSSIBLE_VALUE,
            column=name,
            value=cells[name].filter(rejected),
        )

    rows = rows.filter(remaining)
    if "patient_id" not in values:
        rows = rows.with_columns(patient_id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    return rows


def apply_rules(rows: pl.DataFrame, table: InputTable, problems: Problems) -> pl.DataFrame:
    for rule in table.rules:
        absent = {name for name in rule.broken.meta.root_names() if name not in rows.columns}
        broken = rows.with_columns(**dict.fromkeys(absent)).select(rule.broken).to_series()
        broken = broken.fill_null(False)
        if rule.blanks is None:
            problems.add(rows.filter(broken), rule.problem, SET_ASIDE)
            rows = rows.filter(~broken)
        elif broken.any():
            blanked = pl.col(*table.column(rule.blanks).stored_as)
            problems.add(
                rows.filter(broken),
                rule.problem,
                MADE_MISSING,
                column=rule.blanks,
                value=pl.col(rule.blanks),
            )
            rows = rows.with_columns(pl.when(~broken).then(blanked).name.keep())
    return rows


def _read_columns(layout: Layout, cells: pl.DataFrame) -> dict[str, Values]:
    numeric = (name for name, m in layout.matches.items() if isinstance(m.column.kind, Number))
    evident_mark = evident_decimal_mark(cells[name] for name in numeric)
    values = {}
    for name, match in layout.matches.items():
        try:
            values[name] = read_values(cells[name], match, layout.column_map, evident_mark)
        except UserError as error:
            raise UserError(f"{layout.sheet}, column '{match.header}': {error}") from error
    return values


def _lacks_its_own_columns(layout: Layout, values: dict[str, Values]) -> pl.Series:
    own = (values[name].given for name in layout.own_columns)
    return ~_any(next(iter(values.values())).stored, *own) & (not layout.takes_every_row)


def _feeds_some_table(layout: Layout, body: pl.DataFrame) -> pl.Series:
    positions = layout.telling_positions if layout.feeds_several_tables else ()
    return _any(body, *(without_missing_marks(body[p]).is_not_null() for p in positions))


def _has_more_cells_than_header(layout: Layout, body: pl.DataFrame) -> pl.Series:
    """In a workbook, a cell to the right is a remark; in a text file it may have moved the rest."""
    widths = layout.sheet.widths
    if widths is None or body.is_empty():
        return _any(body)
    past_header = body.columns[int(max(layout.headers, key=int)) + 2 :]
    own_widths = widths.gather(body["line"] - 1)
    # Some programs end every row, but not the header, with a separator.
    usual = max(widths[layout.header_line - 1], own_widths.sort()[(body.height - 1) // 2])
    shifted = _any(body, own_widths > usual, *(body[p].is_not_null() for p in past_header))
    if shifted.sum() > max(body.height / 10, 2):
        raise UserError(
            f"{layout.sheet}: {shifted.sum()} rows, such as line "
            f"{body['line'].filter(shifted)[0]}, "
            "have more cells than the header. Give every column a header, and put quotes round "
            "any value that holds the separator, such as a decimal comma."
        )
    return shifted


def _reasons_to_set_aside(
    layout: Layout, cells: pl.DataFrame, values: dict[str, Values]
) -> list[tuple[str, pl.Series]]:
    differs = (cells[name].ne_missing(match.header) for name, match in layout.matches.items())
    reasons = [
        (HEADER_AGAIN, ~_any(cells, *differs)),
        (FOOTER, _is_footer(layout, cells, values)),
        (UNFILLED, _lacks_its_own_columns(layout, values)),
    ]
    for name, column in values.items():
        declared = layout.table.column(name)
        if declared.required:
            reasons.append((f"No {name}", ~column.given))
            reasons.append((f"The {name} is not {expectation(declared)}", column.rejected))
        elif declared.blank_is_a_value:
            # Words such as "ongoing" do mean blank; a mistyped date or number does not.
            mistyped = column.rejected & cells[name].str.contains(r"\d")
            reasons.append((f"The {name} is not {expectation(declared)}", mistyped))
    return reasons


def _is_footer(layout: Layout, cells: pl.DataFrame, values: dict[str, Values]) -> pl.Series:
    """The unbroken run of rows at the end that read as words about the data, not as data."""
    typed = [
        v for name, v in values.items() if not isinstance(layout.table.column(name).kind, Text)
    ]
    zero = pl.zeros(cells.height, pl.Int64, eager=True)
    rejected = sum((column.rejected.cast(pl.Int64) for column in typed), zero)
    read = sum((column.given.cast(pl.Int64) for column in typed), zero) - rejected
    if "patient_id" not in values:
        first_cells = layout.sheet.cells.filter(pl.col("line") > layout.header_line)["0"]
        is_summary = first_cells.str.contains(SUMMARY_WORDS).fill_null(False)
        looks_like_words = is_summary | (rejected > read) | (read == 0)
    else:
        ids = values["patient_id"].stored.to_series()
        gaps = ids.str.count_matches(r"[\s=:]")
        is_sentence = gaps > (gaps.filter(read > 0).max() or 0)
        looks_like_words = (
            ids.is_null() | ids.str.contains(SUMMARY_WORDS) | (is_sentence & (read == 0))
        )
    is_data = ~looks_like_words.fill_null(False)
    return (is_data.cum_sum(reverse=True) == 0) & is_data.any()


def _any(frame: pl.DataFrame, *conditions: pl.Series) -> pl.Series:
    result = pl.repeat(False, frame.height, eager=True)
    for condition in conditions:
        result |= condition.fill_null(False)
    return result


def _refuse_if_mostly_unreadable(
    layout: Layout, name: str, cells: pl.Series, values: Values, judged: pl.Series
) -> None:
    rejected = cells.filter(values.rejected & judged)
    given = (values.given & judged).sum()
    read = values.stored.to_series().filter(judged).drop_nulls()
    match = layout.matches[name]
    # In a column coded 1 and 2, reading 1 as "yes" and dropping every 2 would lose all the "no"s.
    has_two_values = len(set(meanings_of(match.column).values())) == 2
    is_coded_otherwise = has_two_values and read.n_unique() == 1 and rejected.is_duplicated().any()
    if len(rejected) > max(given / 2, 1) or is_coded_otherwise:
        examples = ", ".join(f"'{text}'" for text in rejected.unique(maintain_order=True).head(3))
        raise UserError(
            f"{layout.sheet}, column '{match.header}': {len(rejected)} of {given} values are not "
            f"{expectation(match.column)}, such as {examples}. A column map can translate codes."
        )
