"""An extract's tables as Parquet, CSV or Stata files."""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from warehouse.export import to_csv
from warehouse.extracts.tables import Table, Variable

STATA_LONGEST_NAME, STATA_LONGEST_LABEL = 32, 80
STATA_LONGEST_VALUE_LABELS = 32_000
"""The most bytes that all of a column's value labels may take. A column with more stays text."""
STATA_14 = 118
"""The first version of the format that holds Unicode."""


@dataclass(frozen=True)
class FileFormat:
    title: str
    suffix: str
    write: Callable[[Table], bytes]
    column_name: Callable[[str], str] = str


def _parquet(table: Table) -> bytes:
    file = io.BytesIO()
    table.rows().write_parquet(file)
    return file.getvalue()


def _csv(table: Table) -> bytes:
    """The table as CSV. Yes and no are written as 1 and 0, since R would read `true` as text."""
    return to_csv(table.rows().cast({pl.Boolean: pl.Int8})).encode()


def _stata_name(name: str) -> str:
    """A column's name in Stata. A long name is cut, and ends in a checksum that keeps it unique."""
    if len(name) <= STATA_LONGEST_NAME:
        return name
    return f"{name[: STATA_LONGEST_NAME - 5]}_{zlib.crc32(name.encode()) % 10_000:04}"


def _stata(table: Table) -> bytes:
    """The table as a Stata file. Categories become labelled numbers, which are far quicker to write
    than text."""
    rows, labels = table.rows(), {}
    for variable in table.variables:
        name, dtype = variable.values.name, variable.values.dtype
        if dtype == pl.Boolean:
            labels[_stata_name(name)] = {0: "no", 1: "yes"}
        elif dtype == pl.String and name != "patient_id":
            numbers = _stata_numbers(variable)
            if sum(len(text.encode()) + 1 for text in numbers) > STATA_LONGEST_VALUE_LABELS:
                rows = rows.with_columns(pl.col(name).fill_null(""))
                continue
            rows = rows.with_columns(pl.col(name).replace_strict(numbers, return_dtype=pl.Int32))
            labels[_stata_name(name)] = {number: text for text, number in numbers.items()}
    rows, file = rows.rename(_stata_name), io.BytesIO()
    rows.to_pandas().astype(dict.fromkeys(labels, "Int32")).to_stata(
        file,
        version=STATA_14,
        write_index=False,
        data_label=table.name,
        convert_dates={name: "td" for name, dtype in rows.schema.items() if dtype == pl.Date},
        variable_labels={
            _stata_name(variable.values.name): variable.label[:STATA_LONGEST_LABEL]
            for variable in table.variables
        },
        value_labels={name: texts for name, texts in labels.items() if texts},
    )
    return file.getvalue()


def _stata_numbers(variable: Variable) -> dict[str, int]:
    """The number that stands for each text of a column.

    A fixed list is numbered from 1. Other text is numbered by its checksum, so that a new drug or
    site in a later extract changes no other number.
    """
    if variable.fixed_values:
        return {text: number for number, text in enumerate(variable.fixed_values, start=1)}
    numbers: dict[int, str] = {}
    for text in variable.values.drop_nulls().unique().sort():
        number = zlib.crc32(text.encode()) % 10**9
        while number in numbers:
            number += 1
        numbers[number] = text
    return {text: number for number, text in numbers.items()}


FORMATS = {
    "parquet": FileFormat("Parquet", "parquet", _parquet),
    "csv": FileFormat("CSV", "csv", _csv),
    "stata": FileFormat("Stata", "dta", _stata, _stata_name),
}
