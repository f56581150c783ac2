"""Methods that look after the home folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING

from ranvier.interface.base import Folder, Result, in_home
from warehouse.errors import UserError
from warehouse.wording import command_line, counted

if TYPE_CHECKING:
    from warehouse.store.recovery.restoring import Restored

Confirm = Callable[[str], bool]
"""A function that is given a question, and says whether to go on."""


class Housekeeping(Folder):
    @in_home("Erasing")
    def drop(
        self,
        cohort: str,
        *,
        patient: str | EllipsisType = ...,
        unlisted: bool = False,
        confirm: Confirm | None = None,
    ) -> Result:
        """Erase a cohort or a release, or one patient who withdrew consent. This is for good."""
        if patient is ...:
            return Result(messages=[*_drop_cohort(cohort, confirm)])
        if not isinstance(patient, str):  # A missing id must never mean the whole cohort.
            raise UserError(f"Give the patient's id as text, not {patient!r}. Nothing was erased.")
        return Result(messages=[*_drop_patient(cohort, patient.strip(), unlisted, confirm)])

    @in_home("Pruning old runs")
    def prune(self, *, keep: int = 1) -> list[int]:
        """Delete old runs' models and unreviewed predictions, and return those runs' numbers."""
        from warehouse.store import pruning
        from warehouse.store.generations import publish

        if keep < 0:
            raise UserError("The number of runs to keep cannot be negative.")
        with publish(rebuild=True) as db:
            return pruning.prune(db, keep)

    @in_home("Writing the backup")
    def backup(self, file: str | Path) -> Result:
        """Copy the warehouse, reviews, models, settings and column maps into one zip file."""
        from warehouse.store.recovery.backup import back_up

        back_up(Path(file).expanduser())
        caution = "It holds patient data, unencrypted: keep it as safe as the registry."
        return Result(messages=[f"Wrote {file}. {caution}"])

    @in_home("Restoring the backup")
    def restore(self, file: str | Path, *, confirm: Confirm | None = None) -> Result:
        """Replace the warehouse with a backup's."""
        from warehouse.store.leftovers import own_files
        from warehouse.store.recovery.backup import releases_missing_from
        from warehouse.store.recovery.health import find_damage
        from warehouse.store.recovery.restoring import restore

        file = Path(file).expanduser()
        if not file.is_file():
            raise UserError(f"There is no file {file}.")
        lost = [
            f"The release '{name}' is not in the backup, so restoring erases it."
            for name in releases_missing_from(file)
        ]
        if any(path.suffix == ".duckdb" for path in own_files("warehouse")):
            question = "Replace every cohort and run here with the backup's?"
            _require(confirm, "\n".join([*lost, question]))
        described = [*(() if confirm else lost), *_describe(restore(file))]
        return Result(messages=[f"Restored {file}.", *described, *find_damage()])


def _drop_cohort(cohort: str, confirm: Confirm | None) -> Iterator[str]:
    from warehouse.store.erasing import dropping
    from warehouse.store.erasing.remaining_copies import UNTOUCHED, describe_remaining_copies

    dropping.require_cohort(cohort)
    _confirm_erasure(f"cohort '{cohort}'", confirm)
    dropping.drop_cohort(cohort)
    yield f"Erased cohort '{cohort}'. {UNTOUCHED}"
    yield from describe_remaining_copies(cohort)


def _drop_patient(
    cohort: str, patient: str, unlisted: bool, confirm: Confirm | None
) -> Iterator[str]:
    from warehouse.store.erasing import dropping
    from warehouse.store.erasing.remaining_copies import UNTOUCHED, describe_remaining_copies

    found = dropping.find_patient(cohort, patient, unlisted=unlisted)
    cohort = found.cohort
    whom = f"patient {' and '.join(found.stored_as or [patient])} of cohort '{cohort}'"
    whom += "".join(f" and release '{release}'" for release in found.releases)
    _confirm_erasure(whom, confirm)
    dropping.drop_patient(cohort, patient, unlisted=unlisted)
    if found.stored_as:
        yield f"Erased {whom}. {UNTOUCHED}"
        yield "Models that were fitted on this patient have been deleted. Make them again."
    else:
        yield f"Recorded the withdrawal of {whom}. No table held that id."
    yield "Later loads skip this patient, and the loads so far can no longer be undone."
    yield from describe_remaining_copies(cohort, found.stored_as or [patient])
    for id_ in found.paired_with:
        again = command_line("drop", cohort, "--patient", id_)
        yield f"A duplicate check found that {id_} may be the same person. If so, run: {again}"
    for other, id_ in found.similar_ids:
        again = command_line("drop", other, "--patient", id_)
        yield f"Cohort '{other}' still holds {id_}. If that is the same person: {again}"


def _confirm_erasure(whom: str, confirm: Confirm | None) -> None:
    from warehouse.store.leftovers import own_files

    damaged = "".join(
        f"{path} will be deleted too, because a damaged file cannot be edited.\n"
        for path in own_files("reviews")
    )
    question = f"Erase {whom}, with the predictions, reviews and models that depend on them?"
    _require(confirm, damaged + question)


def _require(confirm: Confirm | None, question: str) -> None:
    if confirm and not confirm(question):
        raise UserError("Not confirmed, so nothing was changed. Answer y, or pass --yes.")


def _describe(restored: Restored) -> Iterator[str]:
    for path in restored.set_aside:
        yield (
            f"The reviews here were damaged, so the backup's reviews are in use. The damaged file "
            f"was moved to {path}"
        )
    if restored.knows_every_withdrawal:
        yield ("Reviews and withdrawals made since the backup are kept.")
    else:
        yield (
            "This home was new or damaged, so it knows of "
            f"{counted(restored.withdrawals, 'withdrawal')} of consent. Those patients stay "
            "erased. If there is a newer backup, restore that one and then this one again, which "
            "keeps its withdrawals. If anyone else has withdrawn, erase them again with "
            "`ranvier drop`."
        )
    for cohort in restored.with_similar_ids:
        yield (
            f"Rows of '{cohort}' were left out, as their id is like that of a patient who "
            "withdrew. If they were someone else's, load the latest files again."
        )
    for cohort in restored.may_hold_withdrawn_rows:
        yield (
            f"A patient who withdrew from cohort '{cohort}' was known only by a row number, and "
            "the backup was loaded from a different file, so it may hold them under another "
            f"number. Drop that patient again, or the whole cohort: {command_line('drop', cohort)}"
        )
    for cohort in restored.dropped_cohorts_back:
        again = command_line("drop", cohort)
        yield (f"Cohort '{cohort}' had been dropped, and is back. To erase it again: {again}")
    for cohort in restored.simulated_over_real:
        yield (
            f"Cohort '{cohort}' is simulated now, but decisions about real patients are kept under "
            "its name. It opens only from the link that `ranvier serve` prints, until `ranvier "
            "drop` erases the cohort and the decisions."
        )
