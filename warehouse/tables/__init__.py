"""The input tables. Each module here declares one, as `TABLE`."""

from functools import cache

from warehouse.discovery import declared_in
from warehouse.errors import UserError
from warehouse.schema.inputs import InputTable


@cache
def input_tables() -> dict[str, InputTable]:
    return {table.name: table for table in declared_in(__name__, "TABLE").values()}


def input_table(name: str) -> InputTable:
    tables = input_tables()
    if name.lower() not in tables:
        raise UserError(f"There is no table '{name}'. The tables are: {', '.join(tables)}.")
    return tables[name.lower()]
