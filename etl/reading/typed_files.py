"""Opens files whose columns have types: Parquet, and those of SPSS, Stata and SAS."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs
import pyarrow.parquet
import pyreadstat

from etl.reading.date_formats import SAS, SPSS, STATA, DateFormat, DateFormats, date_format
from etl.reading.grids import BYTES_PER_CELL, Grid, MissingLabel, grid_of, limit_bytes, limit_shape


class Package(NamedTuple):
    read: Callable[..., Any]
    date_formats: DateFormats


STATISTICS_READERS = {
    ".sav": Package(partial(pyreadstat.read_sav, user_missing=True), SPSS),
    ".zsav": Package(partial(pyreadstat.read_sav, user_missing=True), SPSS),
    ".dta": Package(partial(pyreadstat.read_dta, user_missing=True), STATA),
    ".sas7bdat": Package(partial(pyreadstat.read_sas7bdat, user_missing=True), SAS),
    ".xpt": Package(pyreadstat.read_xport, SAS),
}
TRANSPORT_ROWS_HEADER = re.compile(
    rb"HEADER RECORD\*{7}OBS(?:V8|  ) {3}HEADER RECORD.{39}", re.DOTALL
)
"""The 80 bytes after which a SAS transport file's rows begin."""


def read_parquet(content: bytes) -> list[Grid]:
    stated = pyarrow.parquet.read_metadata(io.BytesIO(content))
    limit_shape(stated.num_rows, stated.num_columns)
    groups = map(stated.row_group, range(stated.num_row_groups))
    limit_bytes(sum(group.total_byte_size for group in groups), "Unpacked, it")
    table = pl.scan_parquet(content).drop(cs.nested() | cs.binary() | cs.duration())
    # A repeated text is stored once, so the stated sizes do not show what it comes to.
    lengths = table.select(
        cs.string().str.len_bytes().cast(pl.Int64).sum(),
        (cs.categorical() | cs.enum()).cat.len_bytes().cast(pl.Int64).sum(),
    )
    texts = sum(column.sum() for column in lengths.collect(engine="streaming"))
    limit_bytes(int(texts) + stated.num_rows * stated.num_columns * BYTES_PER_CELL, "Unpacked, it")
    return [Grid(grid_of(table.collect()))]


def read_statistics_file(suffix: str, content: bytes) -> list[Grid]:
    """One grid, with dates as their formats state them, and a label for each missing value."""
    read, date_formats = STATISTICS_READERS[suffix]
    _, stated = read(io.BytesIO(content), metadataonly=True, output_format="dict")
    rows = stated.number_rows or 0
    limit_shape(rows, stated.number_columns)
    limit_bytes(rows * sum(stated.variable_storage_width.values()), "Unpacked, it")
    # The library knows only some formats of days and times, and none of longer periods.
    table, stated = read(
        io.BytesIO(content), output_format="dict", disable_datetime_conversion=True
    )
    if suffix == ".xpt":
        _restore_special_missing_values(table, stated, content)
    columns, labels = [], {}
    for position, (name, cells) in enumerate(table.items()):
        dates = date_format(stated.original_variable_types[name], date_formats)
        value_labels = stated.variable_value_labels.get(name, {})
        values = set(cells) - {None}
        missing = {value for value in values if _is_declared_missing(value, name, stated)}
        texts = {value: _text(value, None if value in missing else dates) for value in values}
        columns.append(pl.Series(name, list(map(texts.get, cells)), pl.String))
        labels[str(position)] = {
            **{texts.get(code) or _text(code, dates): text for code, text in value_labels.items()},
            **{texts[code]: MissingLabel(value_labels.get(code, "")) for code in missing},
        }
    return [Grid(grid_of(pl.DataFrame(columns)), labels=labels)]


def _restore_special_missing_values(
    table: dict[str, list[Any]], stated: Any, content: bytes
) -> None:
    """Put back a transport file's `.A` to `.Z` and `._`, which the library gives as empty cells.

    The rows have a fixed width, and a missing number's first byte is its letter (SAS, TS-140).
    """
    widths = stated.variable_storage_width
    header = TRANSPORT_ROWS_HEADER.search(content)
    start, row_width = header.end() if header else len(content), sum(widths.values())
    for name, cells in table.items():
        if stated.readstat_variable_types[name] != "string":
            first_bytes = content[start::row_width][: len(cells)].decode("latin-1")
            for row, letter in enumerate(first_bytes):
                if cells[row] is None and (letter.isupper() or letter == "_"):
                    cells[row] = letter
            stated.missing_user_values[name] = {cell for cell in cells if isinstance(cell, str)}
        start += widths[name]


def _is_declared_missing(value: float | str, column: str, stated: Any) -> bool:
    """Stata and SAS tag a missing value with a letter, and SPSS declares ranges."""
    return value in stated.missing_user_values.get(column, ()) or any(
        each["lo"] <= value <= each["hi"] for each in stated.missing_ranges.get(column, ())
    )


def _text(value: float | str, dates: DateFormat | None) -> str:
    if isinstance(value, str):
        return value.strip()
    return dates.write(value) if dates else str(value).removesuffix(".0")
