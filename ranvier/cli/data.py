"""Commands that bring data in."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ranvier.cli.options import CohortName, Seed, StudyName
from ranvier.home import Home
from ranvier.progress import progress_display
from warehouse.errors import UserError


def load(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders or database URLs.")
    ],
    cohort: CohortName,
    schema: Annotated[
        str | None, typer.Option(metavar="NAME", help="The database's schema, if not its default.")
    ] = None,
    source_table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Read this table or view of the database. * is any text."
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="The table to fill, if the file's name does not say.")
    ] = None,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", help="A TOML column map, or a built-in one: msbase, swedish."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove stored rows that the files lack.")
    ] = False,
    merge: Annotated[
        bool, typer.Option("--merge", help="Keep stored rows that the files lack.")
    ] = False,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="Limit --replace to this site's patients.")
    ] = None,
    allow_removals: Annotated[
        bool, typer.Option("--allow-removals", help="Let --replace remove over a tenth of a table.")
    ] = False,
    write_map: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the whole column map, and load nothing."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would change, and store nothing.")
    ] = False,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="The extract date, such as 2024-06-30."
        ),
    ] = None,
    not_withdrawn: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Load this id, although it resembles a withdrawn patient's."
        ),
    ] = None,
) -> None:
    """Load CSV, Excel, Parquet, SPSS, Stata or SAS files, or a database, all or nothing."""
    result = Home().load(
        paths,
        cohort,
        schema=schema,
        source_tables=source_table or (),
        table=table,
        map=map_file,
        replace=replace,
        merge=merge,
        site=site,
        allow_removals=allow_removals,
        write_map=write_map,
        dry_run=dry_run,
        as_of=as_of.date() if as_of else None,
        not_withdrawn=not_withdrawn or (),
    )
    print(result)


def update(
    cohort: CohortName,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Read the latest load's files or database again, as the whole tables, then score."""
    try:
        result = Home().update(cohort, progress=progress_display())
    except (UserError, OSError) as error:
        if as_json:
            print(json.dumps({"cohort": cohort, "ok": False, "error": str(error)}))
        raise
    tables = {counts.pop("table"): counts for counts in result.counts.to_dicts()}
    done = {"stored": result.stored, "tables": tables, "scored": result.scored}
    print(json.dumps({"cohort": cohort, "ok": True, **done}) if as_json else result)


def simulate(
    study: StudyName,
    cohort: Annotated[
        str | None, typer.Option(metavar="NAME", help="The cohort to create.")
    ] = None,
    patients: Annotated[
        int | None, typer.Option(help="By default, as many as the paper had.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Only write the files, to this folder.")] = None,
) -> None:
    """Simulate a cohort for a study, and load it."""
    if out:
        for path in Home().write_simulation(study, out, patients=patients, seed=seed):
            print(f"Wrote {path}")
    elif cohort:
        print(Home().simulate(study, cohort, patients=patients, seed=seed))
    else:
        raise UserError("Give --cohort to load the simulation, or --out to write its files.")


def undo(cohort: CohortName) -> None:
    """Undo a cohort's latest load."""
    print(Home().undo(cohort))
