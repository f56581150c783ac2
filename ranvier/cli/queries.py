"""Commands that only read."""

import json
import math
import sys
from enum import StrEnum
from typing import Annotated

import typer

from ranvier.cli.output import print_table
from ranvier.home import Home
from ranvier.terminal import unguarded


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def status() -> None:
    """Say what the warehouse holds, and what to do next."""
    home = Home()
    found = home.status()
    print(f"Home: {home.path}\n")
    if found.cohorts.is_empty():
        print("The warehouse is empty. Next: ranvier demo, or ranvier load FILE --cohort NAME")
        return
    print_table(
        ("Cohort", "Data", "Patients"),
        (
            (name, "simulated" if simulated else "real", n)
            for name, simulated, n in found.cohorts.rows()
        ),
    )
    print()
    print_table(("Cohort", "Study", "Records", "Champion", "Result"), found.studies.rows())
    print("", *(f"Next: {step}" for step in found.next_steps or ["ranvier serve"]), sep="\n")


def sql(
    query: Annotated[str, typer.Argument(help="One DuckDB query. SHOW TABLES lists the tables.")],
    output: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.TABLE,
) -> None:
    """Run a read-only query."""
    from warehouse.export import to_csv

    result = Home().sql(query)
    if output is Format.CSV:
        # A file or another program gets the values as they are stored.
        print(to_csv(result), end="", file=None if sys.stdout.isatty() else unguarded(sys.stdout))
    elif output is Format.JSON:
        print(json.dumps(_finite(result.to_dicts()), default=str))
    else:
        print_table(result.columns, result.iter_rows(), "Laying out the table")


def _finite(value: object) -> object:
    """The value with None for each NaN or infinity at any depth, as JSON has neither."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
