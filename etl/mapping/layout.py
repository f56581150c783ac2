"""Applies a whole map: finds where each block's header and cells are in a sheet."""

from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import polars as pl

from etl.mapping.column_map import Block, ColumnMap
from etl.mapping.headers import Headers, Match, find_matches, likeliest_header, opening_rows
from etl.mapping.shapes import unrolled
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain, plain_code
from warehouse.errors import InputError, Setting, located
from warehouse.schema.inputs import InputTable


@dataclass(frozen=True)
class Layout:
    """One block of a map applied to a sheet: where its header and its columns are."""

    sheet: Sheet
    block: Block
    """The block or, if it is wide, the ordinary block for one of its endings."""
    block_number: int
    """The place of the block in its map."""
    header_line: int
    headers: Headers
    matches: dict[str, Match]
    shared_positions: frozenset[str] = frozenset()
    """The columns that also feed another block, as the id does in a flat sheet."""
    presence_positions: frozenset[str] = frozenset()
    """The positions of the `presence_columns` of all the sheet's layouts."""
    site: Match | None = None
    """The sheet's site column, whichever of its tables that feeds."""

    @property
    def table(self) -> InputTable:
        return self.block.declared

    @property
    def positions(self) -> set[str]:
        return {p for m in self.matches.values() for p in (m.position, m.unit_position) if p}

    @property
    def stored_names(self) -> set[str]:
        """The SQL columns that the layout fills."""
        columns = [match.column for match in self.matches.values()]
        flags = {column.unknown_sets for column in columns if column.unknown_sets}
        return flags.union(*(column.stored_as for column in columns))

    @property
    def is_flat(self) -> bool:
        """Whether the sheet holds records of several kinds, which share columns such as the id."""
        return bool(self.shared_positions)

    @property
    def own_columns(self) -> list[str]:
        own = self.positions - self.shared_positions
        return [name for name, match in self.matches.items() if match.position in own]

    @property
    def presence_columns(self) -> list[str] | None:
        """The columns of which a row must fill one to be this block's record. None means every row.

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


def layouts_for(sheet: Sheet, column_map: ColumnMap) -> list[Layout]:
    """One layout for each block of the map, and for each ending of a wide one."""
    rows, (_, likeliest) = opening_rows(sheet), likeliest_header(sheet)
    settled = enumerate(column_map.settled_blocks())
    blocks = [(number, each) for number, block in settled for each in unrolled(block, likeliest)]
    layouts = []
    for number, block in blocks:
        with located(str(sheet), block.table):
            layouts.append(_layout(sheet, rows, block, number))
            _require_columns(layouts[-1], alone=len(blocks) == 1)
    return _with_shared_columns(layouts)


def _with_shared_columns(layouts: list[Layout]) -> list[Layout]:
    """The layouts of one sheet, each with the shared, presence and site columns of the sheet."""
    sheet = layouts[0].sheet
    uses = Counter(position for layout in layouts for position in layout.positions)
    shared = {position for position, blocks_fed in uses.items() if blocks_fed > 1}
    if sheet.redcap:  # Rows of other forms share these columns, even if no block reads them.
        on_every_row = (sheet.redcap.id_header, sheet.redcap.group_header)
        shared |= {p for p, header in layouts[0].headers.items() if header in on_every_row}
    layouts = [replace(layout, shared_positions=frozenset(shared)) for layout in layouts]
    presence = {
        layout.matches[name].position or ""
        for layout in layouts
        for name in (layout.matches if layout.presence_columns is None else layout.presence_columns)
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
                "Add such a column, or choose their rows with `where` in a column map.",
                file=str(sheet),
                table=layout.table.name,
                header=date.header,
                setting=Setting.WHERE,
            )
    site = next((layout.matches["site"] for layout in layouts if "site" in layout.matches), None)
    return [
        replace(
            each, presence_positions=frozenset(presence - {""}), site=each.matches.get("site", site)
        )
        for each in layouts
    ]


def _fits(cell: str, pattern: str) -> bool:
    """Whether a cell matches a `where` pattern. `*` matches any text, and a leading `!` negates."""
    if pattern.startswith("!"):
        return not _fits(cell, pattern[1:])
    if "*" in pattern:
        return fnmatchcase(cell.casefold(), pattern.casefold())
    return plain_code(cell) == plain_code(pattern)


def _layout(sheet: Sheet, rows: dict[int, Headers], block: Block, number: int) -> Layout:
    """Find the block's columns. The header is the opening row that has the most of its headers."""
    columns = [column for column in block.declared.columns if column.name in block.sources]
    found = {}
    for line, row in rows.items():
        found[line] = [
            each for c in columns if (each := find_matches(c, row, block.sources[c.name]))
        ]
        if len(found[line]) == len(columns):
            break
    line = max(found, key=lambda line: len(found[line]))
    matches = {}
    for first, *others in found[line]:
        if others:
            raise _two_headers_error(first.column.name, first.header, others[0].header)
        matches[first.column.name] = _with_unit_position(first, rows[line])
    return Layout(sheet, block, number, line, rows[line], matches)


def _with_unit_position(match: Match, row: Headers) -> Match:
    """The match with the position of its unit column. Where several columns are headed "unit", each
    serves the values to its left."""
    if not (header := match.source.unit_from):
        return match
    positions = [position for position, text in row.items() if plain(text) == plain(header)]
    if not positions:
        cause = f"It has no column '{header}', which gives the units of {match.column.name}."
        raise InputError(cause, "Correct unit_from in the column map.", setting=Setting.HEADER)
    to_the_right = (position for position in positions if int(position) > int(match.position or 0))
    return replace(match, unit_position=next(to_the_right, positions[-1]))


def _two_headers_error(column: str, header: str, other: str) -> InputError:
    is_same = plain(header) == plain(other)
    choice = f'{{ from = "{header}", position = 1 }}' if is_same else f'"{header}"'
    return InputError(
        f"Both '{header}' and '{other}' could be {column}.",
        f"Remove or rename one, or choose in a column map, as in {column} = {choice}.",
        column=column,
        setting=Setting.POSITION if is_same else Setting.HEADER,
        choices=(header, other),
    )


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
