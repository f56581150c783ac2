"""Opens files whose columns have types: Parquet, and those of SPSS, Stata and SAS."""

import io
from collections.abc import Callable
from typing import Any

import polars as pl
import polars.selectors as cs
import pyarrow.parquet
import pyreadstat

from etl.reading.grids import Grid, grid_of, limit_bytes, limit_shape

STATISTICS_READERS: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}
BYTES_PER_CELL = 16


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
    """Values that the file declares missing are empty."""
    read = STATISTICS_READERS[suffix]
    _, stated = read(io.BytesIO(content), metadataonly=True, output_format="polars")
    rows = stated.number_rows or 0
    limit_shape(rows, stated.number_columns)
    limit_bytes(rows * sum(stated.variable_storage_width.values()), "Unpacked, it")
    table, stated = read(io.BytesIO(content), output_format="polars")
    labels = {
        str(table.columns.index(name)): {
            str(code).removesuffix(".0"): label for code, label in labelled.items()
        }
        for name, labelled in stated.variable_value_labels.items()
    }
    return [Grid(grid_of(table), labels=labels)]
