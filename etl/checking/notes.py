"""Notes on how the sheets were read, such as an assumed encoding or a hidden sheet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from etl.mapping.column_map import ColumnSource
from etl.mapping.headers import find_matches, names_of
from etl.mapping.layout import Layout
from etl.mapping.shapes import blocks_for_tests
from etl.mapping.suggest import HEADERS, REMEMBERED, Suggestion
from etl.reading.spelling import quoted_examples
from warehouse.schema.inputs import Text
from warehouse.wording import counted


def notes_on(layouts: list[Layout], suggestions: Sequence[Suggestion]) -> list[str]:
    by_sheet = defaultdict(list)
    for layout in layouts:
        by_sheet[layout.sheet].append(layout)
    rules = (_hidden_sheets, _assumed_code_page, _rows_left_out, _tests_left_out)
    notes = (note for own in by_sheet.values() for rule in rules for note in rule(own))
    bases = (note for each in suggestions for note in _notes_on_basis(each, by_sheet[each.sheet]))
    return list(dict.fromkeys([*notes, *bases, *_tables_not_fed(layouts, suggestions)]))


def unused_headers(layouts: list[Layout]) -> dict[str, str]:
    """The headers of one sheet that none of its layouts stores, by position."""
    used = {position for layout in layouts for position in layout.positions}
    return {position: text for position, text in layouts[0].headers.items() if position not in used}


def _notes_on_basis(suggestion: Suggestion, layouts: list[Layout]) -> Iterator[str]:
    """Notes on the matches that came from an earlier load or from a hint, and on remembered headers
    that are gone."""
    sheet = suggestion.sheet
    if suggestion.basis == REMEMBERED:
        yield f"{sheet} is read with the column map of an earlier load."
    for lost in dict.fromkeys(suggestion.lost):
        yield (
            f"{sheet} no longer has '{lost.header}', which was read as {lost.column}. If it was "
            f'renamed, load again with {lost.table}.{lost.column} = "its new header" in a '
            "column map."
        )
    hinted = [
        f"'{match.header}' as {name}"
        + (f" ({match.source.counted_as})" if match.source.counted_as else "")
        for layout in layouts
        for name, match in layout.matches.items()
        if suggestion.basis == HEADERS and match.position and not layout.block.reshapes
        if not find_matches(match.column, layout.headers, ColumnSource(names_of(match.column)))
    ]
    if hinted:
        yield f"{sheet}: read {', '.join(dict.fromkeys(hinted))}."


def _tables_not_fed(layouts: list[Layout], suggestions: Sequence[Suggestion]) -> Iterator[str]:
    fed = {layout.table.name for layout in layouts}
    for table in (table for each in suggestions for table in each.expected_tables):
        if table not in fed:
            yield f"Nothing was read for {table}: no sheet has all its mapped headers."


def _hidden_sheets(layouts: list[Layout]) -> Iterator[str]:
    sheet = layouts[0].sheet
    for name in sheet.hidden_sheets:
        yield f"{sheet.file}: the sheet '{name}' is hidden, so it is left out."


def _assumed_code_page(layouts: list[Layout]) -> Iterator[str]:
    """A note on an assumed encoding. It quotes only stored columns, and so never a name."""
    sheet = layouts[0].sheet
    if not sheet.assumed_encoding:
        return
    positions = {
        m.position
        for each in layouts
        for m in each.matches.values()
        if m.position and isinstance(m.column.kind, Text)
    }
    texts = pl.concat(
        [
            pl.Series(dtype=pl.String),
            *(sheet.cells[p].unique(maintain_order=True) for p in sorted(positions)),
        ]
    )
    if len(accented := texts.filter(texts.str.contains(r"[^\x00-\x7f]"))):
        yield (
            f"{sheet} is not Unicode, so it was read as {sheet.assumed_encoding}, which gives "
            f"{quoted_examples(accented)}. If those letters are wrong, name the file's encoding, "
            "such as cp1250 for Central Europe."
        )


def _rows_left_out(layouts: list[Layout]) -> Iterator[str]:
    if not all(layout.block.where for layout in layouts):
        return
    taken = pl.concat(layout.body()["line"] for layout in layouts)
    rest = layouts[0].under_header().filter(~pl.col("line").is_in(taken.implode()))
    if rest.height:
        position = next(iter(layouts[0].filters()))
        yield (
            f"{layouts[0].sheet}: the column map leaves out {counted(rest.height, 'row')}, where "
            f"{layouts[0].headers[position]} is {quoted_examples(rest[position].fill_null(''))}"
            f"{' or the like' if rest[position].n_unique() > 3 else ''}."
        )


def _tests_left_out(layouts: list[Layout]) -> Iterator[str]:
    for block in blocks_for_tests(unused_headers(layouts)):
        header, test = block.sources["score"].headers[0], block.sources["test"].value
        yield (
            f"{layouts[0].sheet}: '{header}' is not stored. A column map can load it into "
            f'assessments, with test = {{ value = "{test}" }} and score = "{header}".'
        )
