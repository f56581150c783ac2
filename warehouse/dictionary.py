"""The data dictionary and blank templates, from the tables' declarations.

`python -m warehouse.dictionary` prints docs/dictionary.md.
"""

import math

import polars as pl

from warehouse.schema.inputs import Choice, Column, Date, InputTable, Number, YesNo
from warehouse.schema.records import RECORD_COLUMNS
from warehouse.tables import input_tables, oct


def accepted_values(column: Column) -> str:
    match column.kind:
        case YesNo(words=words):
            return " or ".join(dict.fromkeys(("yes/no", "/".join(reversed(words)))))
        case Choice(spellings=spellings, open=takes_others):
            return ", ".join([*spellings, "or any other"] if takes_others else spellings)
        case Date():
            return "date"
        case Number(high=math.inf):
            return "a number"
        case Number() as number:
            limits = f"{number.low:g} to {number.high:g} {number.unit}".strip()
            others = f" (or {', '.join(number.other_units)})" if number.other_units else ""
            return limits + others + (", or a band" if number.bands else "")
    return "text"


def dictionary(table: InputTable) -> pl.DataFrame:
    """One row for each column, or for each family of like columns."""
    rows = (_entry(column) for column in table.columns)
    return pl.DataFrame(rows).unique("Column", keep="first", maintain_order=True)


def _entry(column: Column) -> dict[str, str | bool]:
    alone = (column.name, f"{column.label}. {column.meaning}".strip())
    name, meaning = oct.FAMILIES.get(column.name, alone)
    return {
        "Column": name,
        "Required": column.required and not column.if_absent,
        "Values": accepted_values(column),
        "Meaning": meaning,
    }


def template(table: InputTable) -> pl.DataFrame:
    """An empty table with the table's headers. A header names its unit where laboratories
    differ."""
    headers = (
        f"{c.name} ({c.kind.unit})" if isinstance(c.kind, Number) and c.kind.other_units else c.name
        for c in table.columns
    )
    return pl.DataFrame(schema=dict.fromkeys(headers, pl.String))


def as_markdown() -> str:
    lines = [
        "# Data dictionary",
        "",
        "Generated from the table declarations by `python -m warehouse.dictionary`.",
        "Required columns are in bold. [Your own data](your-data.md) says how files are read.",
    ]
    for table in input_tables().values():
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += ["", f"## {table.name}", "", f"One row is {table.one_row_is} Key: {key}.", ""]
        lines += ["| Column | Values | Meaning |", "|---|---|---|"]
        for name, required, values, meaning in dictionary(table).rows():
            lines.append(
                f"| {f'**`{name}`**' if required else f'`{name}`'} | {values} | {meaning} |"
            )
    lines += ["", "## Records", "", "Beside its features, each `<study>_records` table has:", ""]
    lines += ["| Column | Meaning |", "|---|---|"]
    lines += [f"| `{name}` | {meaning} |" for name, meaning in RECORD_COLUMNS.items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_markdown())
