"""One patient's files in a calculator, read by the same code as any load, and never stored."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

from dashboard.widgets.forms import DECIMAL_ADVICE
from warehouse.errors import InputError, Setting, UserError

if TYPE_CHECKING:
    from etl.checking.delivery import Delivery

Entered = tuple[dict[str, pl.DataFrame], list[str]]
"""One patient's input tables, and a sentence for each problem in their rows."""

# A calculator has no options and no column map, so the remedy is always to change the file.
REMEDIES = {
    Setting.DATE_ORDER: "Write dates as 2024-03-15.",
    Setting.DECIMAL: DECIMAL_ADVICE,
    Setting.UNIT: "Put the unit in the header, in brackets.",
    Setting.MISSING: "Leave a cell empty if its value is unknown.",
}
AS_THE_TEMPLATE = "Write the file as its template on the Import page shows."


def read_files(files: Mapping[str, bytes], wanted: Sequence[str]) -> Entered:
    """Read the `wanted` tables from files. If only one is wanted, its file may have any name."""
    try:
        delivery = delivery_of(files, wanted[0] if len(wanted) == 1 else None)
    except InputError as error:
        remedy = REMEDIES.get(error.setting, AS_THE_TEMPLATE) if error.setting else error.remedy
        raise UserError(error.worded(remedy)) from error
    problems = [
        f"{batch.table.name.capitalize()}, line {row['line']}: {row['problem']}"
        + (f" ({row['value']})" if row["column_name"] and row["value"] else "")
        + f"; {row['action']}."
        for batch in delivery.batches
        for row in batch.problems.to_dicts()
    ]
    return one_patient(delivery, wanted), [*delivery.notes, *problems]


def delivery_of(files: Mapping[str, bytes], table: str | None = None) -> "Delivery":
    from etl.checking.delivery import deliver
    from etl.mapping.suggest import suggest_maps
    from etl.reading.sheets import parse_sheets

    sheets = [sheet for file in sorted(files.items()) for sheet in parse_sheets(*file)]
    return deliver(suggest_maps(sheets, table))


def one_patient(delivery: "Delivery", wanted: Collection[str]) -> dict[str, pl.DataFrame]:
    """Return the delivery's `wanted` tables and `patients`. Several patients are an error."""
    tables = {
        batch.table.name: batch.rows.drop("part", "line")
        for batch in delivery.batches
        if batch.table.name in wanted
    }
    none = pl.Series("patient_id", dtype=pl.String)
    ids = pl.concat([none, *(rows["patient_id"] for rows in tables.values())]).unique()
    if len(ids) > 1:
        raise UserError(
            f"These files hold {len(ids):,} patients, and the calculator takes one. To see them "
            "all, load them as a cohort."
        )
    return {"patients": ids.to_frame()} | tables
