"""Commands that make and apply models."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ranvier.cli.options import CohortName, Seed, StudyName
from ranvier.cli.output import print_table
from ranvier.home import Home
from ranvier.interface.modelling import TrainingResult
from ranvier.progress import progress_display
from warehouse.wording import metric_name, split_name


class Protocol(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


def train(
    study: StudyName,
    cohort: CohortName,
    protocol: Annotated[
        Protocol, typer.Option(help="`paper` repeats the paper, flaws included.")
    ] = Protocol.DEFAULT,
    model: Annotated[str | None, typer.Option(help="The candidate to make champion.")] = None,
    validate_on: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Also test on another cohort.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Tune less, and skip the slowest models.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Evaluate every candidate of a study, and store its champion's predictions."""
    result = Home().train(
        study,
        cohort,
        protocol=protocol.value,
        model=model,
        validate_on=validate_on,
        quick=quick,
        seed=seed,
        progress=progress_display(),
    )
    _print_run(result)


def export_model(
    study: StudyName,
    cohort: CohortName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
) -> None:
    """Write a champion and its model card to one file, for another registry to import."""
    print(Home().export_model(study, cohort, out))


def import_model(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that export-model wrote.")],
    cohort: CohortName,
    recalibrate: Annotated[
        bool, typer.Option("--recalibrate", help="Refit the intercept and slope on local labels.")
    ] = False,
) -> None:
    """Make another registry's model the champion, and validate it on the cohort's labels."""
    result = Home().import_model(file, cohort, recalibrate=recalibrate, progress=progress_display())
    _print_run(result)


def _print_run(result: TrainingResult) -> None:
    from warehouse.intervals import Estimate

    for scores in result.leaderboard.partition_by("split"):
        best = scores.row(0, named=True)
        print(f"\n{split_name(best['split'])}: {best['cohort']}, {best['patients']:,} patients")
        rows = (
            scores.select("model", "role", "value", "ci_low", "ci_high").fill_null(math.nan).rows()
        )
        print_table(
            ("Model", "Role", f"{metric_name(best['metric'])} (95% interval)"),
            ((model, role, Estimate(*estimate)) for model, role, *estimate in rows),
        )
    print(f"\n{result}")


def score(
    cohort: CohortName,
    study: Annotated[
        str | None,
        typer.Argument(metavar="[STUDY]", help="By default, every study that has a champion."),
    ] = None,
    using: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Use that cohort's champion.")
    ] = None,
) -> None:
    """Update the predictions of records that are new or have changed."""
    result = Home().score(cohort, study, using=using, progress=progress_display())
    print(result)


def promote(
    run: Annotated[int, typer.Argument(metavar="RUN", min=1, max=2**62, help="The run's number.")],
) -> None:
    """Make an earlier run the champion again."""
    print(Home().promote(run))
