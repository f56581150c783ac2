"""The grid of text that every format's reader returns, and the limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from warehouse.errors import InputError

HEADER_SEARCH_ROWS = 50
MAX_BYTES = 1024**3
"""The largest file. A national registry's largest file is about a hundredth of this."""
BYTES_PER_CELL = 16
MAX_COLUMNS = 10_000
MAX_CELLS = 50_000_000
"""The most cells in a sheet. Empty cells count, since each takes memory."""
MAX_CELL_CHARACTERS = 32_767
"""The most characters that a cell holds in Excel."""


class MissingLabel(str):
    """The label, which may be empty, of a code that its file declares to be a missing value."""


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    """`line`, then the file's columns, with its header as an ordinary row."""
    name: str | None = None
    widths: pl.Series | None = None
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    assumed_encoding: str | None = None
    is_hidden: bool = False


def grid_of(table: pl.DataFrame) -> pl.DataFrame:
    """A typed table as text, under a row that holds its column names."""
    # pandas stores whole numbers, ids among them, as floats as soon as one is missing.
    rows = table.with_columns(
        pl.selectors.float().cast(pl.String).str.strip_suffix(".0"),
    ).cast(pl.String)
    header = pl.DataFrame([rows.columns], schema=rows.schema, orient="row")
    grid = pl.concat([header, rows])
    grid.columns = [str(position) for position in range(grid.width)]
    return grid.with_row_index("line", offset=1)


def limit_bytes(size: int, what: str = "It") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is {size / 1024**3:.1f} GiB, over the limit of {MAX_BYTES / 1024**3:g} GiB.",
            "Split it into several files.",
        )


def limit_shape(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS or rows * columns > most_cells:
        raise InputError(
            f"It spans {rows:,} rows and {columns:,} columns, over the limit of "
            f"{MAX_COLUMNS:,} columns or {most_cells:,} cells.",
            "Delete any stray cell far from the data, or split it into several files.",
        )


def limit_cell_length(cells: pl.DataFrame) -> None:
    is_too_long = pl.any_horizontal(False, pl.exclude("line").str.len_chars() > MAX_CELL_CHARACTERS)
    if len(lines := cells.select(pl.col("line").filter(is_too_long))):
        raise cell_too_long(lines.item(0, 0))


def cell_too_long(line: int | None = None) -> InputError:
    return InputError(
        f"A cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters.",
        "Shorten it, or leave its column out. In a text file, look also for an unclosed quote.",
        line=line,
    )
