"""Commands that look after the home folder."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ranvier.home import Home
from warehouse.progress import named_step

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]


def drop(
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    patient: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase only this patient, for good.")
    ] = None,
    unlisted: Annotated[
        bool, typer.Option("--unlisted", help="Record the withdrawal of an id that is not here.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Erase a cohort or a release, or one patient who withdrew consent."""
    whom = ... if patient is None else patient
    print(Home().drop(cohort, patient=whom, unlisted=unlisted, confirm=partial(_confirm, yes)))


def prune(
    keep: Annotated[
        int, typer.Option(min=0, help="How many recent runs of each kind to keep whole.")
    ] = 1,
) -> None:
    """Delete old runs' models and predictions, but keep their metrics and reviewed predictions."""
    print(f"Pruned runs: {', '.join(map(str, Home().prune(keep=keep))) or 'none'}.")


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write.")],
) -> None:
    """Copy the warehouse, reviews, models, settings and column maps into one file."""
    print(Home().backup(file))


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `backup` wrote.")],
    yes: Yes = False,
) -> None:
    """Replace the warehouse with a backup's."""
    print(Home().restore(file, confirm=partial(_confirm, yes)))


def _confirm(yes: bool, question: str) -> bool:
    *cautions, question = question.split("\n")
    with named_step(None):  # The spinner would draw over the question.
        for caution in cautions:
            print(caution)
        try:
            return yes or typer.confirm(question)
        except typer.Abort:
            return False
