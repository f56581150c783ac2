"""What an erasure could not reach, in words for the command line and the Import page."""

from collections.abc import Collection, Iterator

from warehouse.store.cohorts import releases_of
from warehouse.store.decisions import dropped_cohorts
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.extracts import recalls
from warehouse.store.generations import read
from warehouse.store.leftovers import undeleted_files
from warehouse.store.recovery.backup import backups_holding
from warehouse.wording import command_line

UNTOUCHED = "Backups, exports and the source files are untouched."


def was_dropped(cohort: str) -> bool:
    return cohort in dropped_cohorts.names(DurableStore())


def describe_remaining_copies(
    cohort: str, patient_ids: Collection[str] | None = None
) -> Iterator[str]:
    """A sentence for each file that may still hold the erased cohort, or these patients of it."""
    with read() as db:
        undeleted, releases = undeleted_files(db), releases_of(db, cohort)
    yield from map(str, recalls(cohort, patient_ids or ()))
    for release in releases if patient_ids is None else ():
        yield (
            f"The release '{release}' still holds these patients. To erase it too: "
            f"{command_line('drop', release)}"
        )
    for path in undeleted:
        yield (
            f"The old file {path} could not be deleted, and may still hold their data. Close the "
            "dashboard and any other program that has it open, then delete it."
        )
    backups = backups_holding(cohort, patient_ids)
    for path in backups.holding:
        yield f"The backup {path} still holds their data. Make a new backup, and delete that one."
    for path in backups.unreadable:
        yield (
            f"The backup {path} is no longer there. If it was moved, it may still hold their data."
        )
