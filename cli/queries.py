"""Commands that only read."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from cli.output import print_table


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def status() -> None:
    """Say what the warehouse holds, and what to do next."""
    from warehouse.status import STUDY_STATUS, metric_name, next_step, with_interval
    from warehouse.store.generations import read
    from warehouse.store.home import home

    with read() as db:
        cohorts, studies = db.rows("FROM cohorts ORDER BY cohort"), db.rows(STUDY_STATUS)
    print(f"Home: {home()}\n")
    if not cohorts:
        print("The warehouse is empty. Next: ranvier demo, or ranvier load FILE --cohort NAME")
        return
    print_table(
        ("Cohort", "Data", "Patients"),
        ((c["cohort"], "simulated" if c["simulated"] else "real", c["patients"]) for c in cohorts),
    )
    print()
    print_table(
        ("Cohort", "Study", "Records", "Champion", "Cross-validated"),
        (
            (row["cohort"], row["study"], row["records"], "none", None)
            if row["run_id"] is None
            else (
                row["cohort"],
                row["study"],
                row["records"],
                f"{row['title']}, run {row['run_id']}" + (" (stale)" if row["stale"] else ""),
                f"{metric_name(row['metric'])} {with_interval(row)} in {row['trained_on']}",
            )
            for row in studies
        ),
    )
    steps = [step for row in studies if (step := next_step(row))] or ["ranvier serve"]
    print("", *(f"Next: {step}" for step in steps), sep="\n")


def sql(
    query: Annotated[str, typer.Argument(help="One DuckDB query. SHOW TABLES lists the tables.")],
    output: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.TABLE,
) -> None:
    """Run a read-only query."""
    from warehouse.export import to_csv
    from warehouse.read.adhoc import run_query

    result = run_query(query)
    if output is Format.CSV:
        print(to_csv(result), end="")
    elif output is Format.JSON:
        print(json.dumps(result.fill_nan(None).to_dicts(), default=str))
    else:
        print_table(result.columns, result.iter_rows())
