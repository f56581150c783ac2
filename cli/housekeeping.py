"""Commands that look after the home folder."""

from pathlib import Path
from typing import Annotated

import typer

from warehouse.errors import UserError

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]


def drop(
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    patient: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase only this patient, for good.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Erase a cohort, or one patient who withdrew consent."""
    from warehouse.store import erasure

    ids = erasure.whom_to_erase(cohort, patient)
    whom = f"patient {' and '.join(ids)} of cohort '{cohort}'" if ids else f"cohort '{cohort}'"
    _confirm(f"Erase {whom}, with the predictions, reviews and models that rest on them?", yes)
    erasure.drop(cohort, patient)
    print(f"Erased {whom}. Backups, exports and the source files are untouched.")
    if patient is not None:
        print(
            "Later loads skip this patient. Models that were fitted on them are gone: train again."
        )


def prune(
    keep: Annotated[int, typer.Option(min=0, help="Runs of each kind to keep whole.")] = 1,
) -> None:
    """Free the models and predictions of old runs. Metrics and reviewed predictions stay."""
    from warehouse.store import pruning
    from warehouse.store.generations import publish

    with publish(rebuild=True) as db:
        pruned = pruning.prune(db, keep)
    print(f"Pruned runs: {', '.join(map(str, pruned)) or 'none'}.")


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write.")],
) -> None:
    """Copy the warehouse, reviews, models, settings and column maps into one file."""
    from warehouse.store.backup import back_up

    back_up(file)
    print(f"Wrote {file}. It holds patient data, unencrypted: keep it as safe as the registry.")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `backup` wrote.")],
    yes: Yes = False,
) -> None:
    """Replace the warehouse with a backup's."""
    from warehouse.store import backup
    from warehouse.store.generations import current_generation

    if not file.is_file():
        raise UserError(f"There is no file {file}.")
    if current_generation():
        _confirm("Replace every cohort and run here with the backup's?", yes)
    backup.restore(file)
    print(f"Restored {file}. Reviews and withdrawals made since the backup are kept.")


def _confirm(question: str, yes: bool) -> None:
    try:
        confirmed = yes or typer.confirm(question)
    except typer.Abort:
        confirmed = False
    if not confirmed:
        raise UserError("Not confirmed, so nothing was changed. Answer y, or pass --yes.")
