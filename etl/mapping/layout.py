"""Where a block's header and cells are in a sheet."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import polars as pl

from etl.mapping.blocks import blocks_fed, with_built_in_map
from etl.mapping.column_map import Block, ColumnMap, Source
from etl.mapping.headers import Headers, Match, find_matches, likeliest_header, opening_rows
from etl.mapping.shapes import unrolled
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain, plain_code
from warehouse.errors import InputError, Setting, located
from warehouse.schema.inputs import InputTable, Number

ANOTHER_ID = re.compile(r"mrn|(pat|subj|person|participant)\w*(id|no|nr|num|number|code|key)")


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    block: Block
    column_map: ColumnMap
    header_line: int
    headers: Headers
    matches: dict[str, Match]
    shared_positions: frozenset[str] = frozenset()
    """The columns that also feed another block, as the id does in a flat sheet."""
    telling_positions: frozenset[str] = frozenset()
    """The columns of a flat sheet in which a value makes one of its blocks take the row."""
    site: Match | None = None
    """The sheet's site column, whichever of its tables that feeds."""

    @property
    def table(self) -> InputTable:
        return self.block.declared

    @property
    def positions(self) -> set[str]:
        return {match.position for match in self.matches.values() if match.position}

    @property
    def stored_names(self) -> set[str]:
        """The SQL columns that it fills."""
        columns = [match.column for match in self.matches.values()]
        flags = {column.unknown_sets for column in columns if column.unknown_sets}
        return flags.union(*(column.stored_as for column in columns))

    @property
    def is_flat(self) -> bool:
        """Whether a patient's rows hold things of several kinds, and repeat what they share."""
        return bool(self.shared_positions)

    @property
    def own_columns(self) -> list[str]:
        own = self.positions - self.shared_positions
        return [name for name, match in self.matches.items() if match.position in own]

    @property
    def telling_columns(self) -> list[str] | None:
        """Those in which a row needs a value, for this block to take it. None if it takes all.

        In a flat sheet, a visit without a relapse or a scan leaves those columns empty.
        """
        own = self.own_columns
        lists_everyone = self.sheet.redcap and self.table.name == "patients"
        if not self.is_flat or lists_everyone or (self.block.where and not own):
            return None
        if self.table.needs_one_of or any(self.table.column(name).required for name in own):
            return own
        keys = (name for name in self.table.key if name != "patient_id" and name in self.matches)
        return [*own, *(name for name in keys if self.matches[name].position)]

    def under_header(self) -> pl.DataFrame:
        filled = {m.position for m in self.matches.values() if m.position and m.source.fill_down}
        rows = self.sheet.cells.filter(pl.col("line") > self.header_line)
        return rows.with_columns(pl.col(position).forward_fill() for position in filled)

    def body(self) -> pl.DataFrame:
        """The rows under the header that the block's `where` lets through."""
        rows = self.under_header()
        for position, patterns in self.filters().items():
            cells = rows[position].fill_null("")
            labels = self.sheet.labels.get(position, {})
            passing = [
                cell
                for cell in cells.unique()
                if any(_fits(text, p) for text in (cell, labels.get(cell, cell)) for p in patterns)
            ]
            rows = rows.filter(cells.is_in(passing))
        return rows

    def filters(self) -> dict[str, tuple[str, ...]]:
        """The block's `where`, by position."""
        positions = {plain(header): position for position, header in reversed(self.headers.items())}
        if absent := [header for header in self.block.where if plain(header) not in positions]:
            raise _no_column(self, [f"'{absent[0]}', by which rows are chosen"])
        return {positions[plain(header)]: each for header, each in self.block.where.items()}


def find_layouts(sheet: Sheet, table: str | None, column_map: ColumnMap) -> list[Layout]:
    """One layout for each block that the sheet feeds, and for each ending of a wide one."""
    if not column_map.blocks:
        column_map = with_built_in_map(sheet, table, column_map)
    with located(str(sheet)):
        return layouts_for(sheet, blocks_fed(sheet, table, column_map), column_map)


def layouts_for(sheet: Sheet, blocks: list[Block], column_map: ColumnMap) -> list[Layout]:
    rows, (_, likeliest) = opening_rows(sheet), likeliest_header(sheet)
    blocks = [each for block in blocks for each in unrolled(block, likeliest)]
    layouts = []
    for block in blocks:
        with located(str(sheet), block.table):
            layouts.append(_layout(sheet, rows, block, column_map))
            _require_columns(layouts[-1], alone=len(blocks) == 1)
    return _side_by_side(layouts)


def _side_by_side(layouts: list[Layout]) -> list[Layout]:
    """Tells the layouts of one sheet about each other."""
    sheet = layouts[0].sheet
    uses = Counter(position for layout in layouts for position in layout.positions)
    shared = {position for position, blocks_fed in uses.items() if blocks_fed > 1}
    if sheet.redcap:  # Its other rows are other forms', whether or not a block reads them.
        on_every_row = (sheet.redcap.id_header, sheet.redcap.group_header)
        shared |= {p for p, header in layouts[0].headers.items() if header in on_every_row}
    layouts = [replace(layout, shared_positions=frozenset(shared)) for layout in layouts]
    telling = {
        layout.matches[name].position or ""
        for layout in layouts
        for name in (layout.matches if layout.telling_columns is None else layout.telling_columns)
    }
    for layout in layouts:
        date = layout.matches.get("date")
        if (
            layout.table.needs_own_date
            and not layout.block.where
            and date
            and date.position in shared
        ):
            raise InputError(
                f"{layout.table.name.capitalize()} need a date column of their own. Sharing this "
                "one with another table would make one of every row.",
                "Or say with `where` in a column map which rows they are.",
                file=str(sheet),
                table=layout.table.name,
                header=date.header,
                setting=Setting.WHERE,
            )
    site = next((layout.matches["site"] for layout in layouts if "site" in layout.matches), None)
    return [
        replace(
            each, telling_positions=frozenset(telling - {""}), site=each.matches.get("site", site)
        )
        for each in layouts
    ]


def _fits(cell: str, pattern: str) -> bool:
    """`*` stands for any text, and a leading `!` for anything but what follows."""
    if pattern.startswith("!"):
        return not _fits(cell, pattern[1:])
    if "*" in pattern:
        return fnmatchcase(cell.casefold(), pattern.casefold())
    return plain_code(cell) == plain_code(pattern)


def _layout(sheet: Sheet, rows: dict[int, Headers], block: Block, column_map: ColumnMap) -> Layout:
    found = {line: _match_row(sheet, row, block, column_map) for line, row in rows.items()}
    line = max(found, key=lambda line: len(found[line]))
    matches = {}
    for name, (first, *others) in found[line].items():
        if others:
            raise _either(name, first.header, others[0].header)
        source = column_map.settle(first.source, is_number=isinstance(first.column.kind, Number))
        matches[name] = replace(first, source=source)
    chosen = matches["patient_id"].header if "patient_id" in matches else ""
    rivals = [header for header in rows[line].values() if ANOTHER_ID.fullmatch(plain(header))]
    if plain(chosen) == "id" and rivals and "patient_id" not in block.sources:  # A row number?
        raise _either("patient_id", chosen, rivals[0])
    return Layout(sheet, block, column_map, line, rows[line], matches)


def _either(column: str, header: str, other: str) -> InputError:
    is_same = plain(header) == plain(other)
    choice = f'{{ from = "{header}", position = 1 }}' if is_same else f'"{header}"'
    return InputError(
        f"Both '{header}' and '{other}' could be {column}.",
        f"Remove or rename one, or choose in a column map, as in {column} = {choice}.",
        column=column,
        setting=Setting.POSITION if is_same else Setting.HEADER,
        choices=(header, other),
    )


def _match_row(
    sheet: Sheet, row: Headers, block: Block, column_map: ColumnMap
) -> dict[str, list[Match]]:
    claimed = {plain(header) for source in block.sources.values() for header in source.headers}
    unclaimed = {position: text for position, text in row.items() if plain(text) not in claimed}
    redcap = sheet.redcap
    implied = {"patient_id": redcap.id_header, "site": redcap.group_header} if redcap else {}
    matches = {}
    for column in block.declared.columns:
        if source := block.sources.get(column.name):
            matches[column.name] = find_matches(column, row, source)
        elif not column_map.only_listed:
            own = [(column.name,), (column.label, *column.aliases)]
            spellings = [(header,), *own] if (header := implied.get(column.name)) else own
            found = (find_matches(column, unclaimed, Source(names)) for names in spellings)
            matches[column.name] = next(filter(None, found), [])
    return {name: found for name, found in matches.items() if found}


def _require_columns(layout: Layout, *, alone: bool) -> None:
    table, matches = layout.table, layout.matches
    can_be_numbered = table.one_row_per_patient and alone
    mapped = [
        f"'{source.headers[0]}' ({name})"
        for name, source in layout.block.sources.items()
        if name not in matches and not source.optional
    ]
    required = [
        f"'{column.name}'"
        for column in table.columns
        if column.required and column.name not in matches
        if not (can_be_numbered or column.if_absent)
    ]
    if missing := mapped or required:
        raise _no_column(layout, missing)
    if table.needs_one_of and not matches.keys() & set(table.needs_one_of):
        raise InputError(
            f"It does not look like a {table.name} table: it has none of the columns "
            f"{', '.join(table.needs_one_of[:15])}.{_headers_seen(layout)}",
            "A column map can rename them.",
            setting=Setting.HEADER,
        )
    layout.filters()


def _no_column(layout: Layout, missing: list[str]) -> InputError:
    return InputError(
        f"It has no column {' or '.join(missing)}.{_headers_seen(layout)}",
        "Rename the column, or name it in a column map.",
        setting=Setting.HEADER,
    )


def _headers_seen(layout: Layout) -> str:
    # With no match at all, the first row may be a patient's rather than a header.
    if not layout.positions:
        return ""
    return f" Its headers are: {', '.join(list(layout.headers.values())[:30])}."
