"""Commands that bring data in."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import CohortName, Seed, StudyName
from warehouse.errors import UserError

if TYPE_CHECKING:
    from etl.checking.batch import Delivery
    from etl.loading.load import Absent


def load(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    cohort: CohortName,
    table: Annotated[str | None, typer.Option(help="The table, if no name or map says.")] = None,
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
    not_withdrawn: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="An id, or a file without ids, that a load asked about."),
    ] = None,
) -> None:
    """Load CSV, Excel, Parquet, SPSS, Stata or SAS files into a cohort, all or nothing."""
    from etl.checking.batch import read_delivery
    from etl.loading.load import Absent
    from etl.mapping.map_files import read_map

    if replace and merge:
        raise UserError("Choose either --replace or --merge.")
    delivery = read_delivery(paths, table, read_map(map_file) if map_file else None)
    absent = Absent.REMOVE if replace else Absent.KEEP if merge else Absent.ASK
    _store(delivery, cohort, absent, not_withdrawn or ())


def simulate(
    study: StudyName,
    cohort: Annotated[str | None, typer.Option(metavar="NAME", help="The cohort to fill.")] = None,
    patients: Annotated[
        int | None, typer.Option(help="By default, as many as the paper had.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Only write the files, to this folder.")] = None,
) -> None:
    """Simulate a cohort for a study, and load it."""
    from etl.loading.load import Absent
    from etl.loading.simulate import simulated_delivery
    from etl.simulators import write_simulation

    if out:
        print("\n".join(f"Wrote {path}" for path in write_simulation(study, out, patients, seed)))
    elif cohort:
        _store(simulated_delivery(study, patients, seed), cohort, Absent.REMOVE)
    else:
        raise UserError("Give --cohort to load the simulation, or --out to write its files.")


def _store(
    delivery: "Delivery", cohort: str, absent: "Absent", not_withdrawn: Sequence[str] = ()
) -> None:
    from etl.loading.load import load
    from etl.loading.report import describe_load

    report = load(delivery, cohort, absent, not_withdrawn=not_withdrawn)
    done = describe_load(delivery, report, cohort)
    print(*done.stored, *done.problems, *done.next_steps, sep="\n")
