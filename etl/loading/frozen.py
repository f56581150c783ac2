"""A file whose patients have no ids of their own gives a frozen cohort, which takes no more loads.

Nothing in another file could say which of its rows is which stored patient, so any matching would
be a guess, and a wrong guess hands one patient's reviews or withdrawal to another.
"""

from etl.checking.delivery import Delivery
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.cohorts import releases_of
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.identity import unsuffixed
from warehouse.wording import command_line


def require_the_same_file(db: Database, cohort: str, delivery: Delivery) -> None:
    """Refuses every file but the one that gave the frozen cohort."""
    file, sha256, table = db.frame(
        """SELECT file, sha256, table_name FROM store.loads WHERE cohort = $cohort
           ORDER BY load_id DESC LIMIT 1""",
        cohort=cohort,
    ).row(0)
    batches = delivery.all_batches
    given = {(lay.sheet.sha256, batch.table.name) for batch in batches for lay in batch.layouts}
    if given != {(sha256, table)}:
        raise UserError(
            f"The cohort '{cohort}' is frozen, because {file} did not give each patient an id of "
            "their own, and so no other file can be matched to its patients. Load into another "
            f"cohort, or first erase this one and its reviews: {command_line('drop', cohort)}. "
            "To get a cohort that can be updated, give every patient an id of their own."
        )


def require_a_free_name(
    db: Database, cohort: str, delivery: Delivery, withdrawn: Withdrawn
) -> None:
    """Refuse a new cohort's name if stored decisions under that name could pass to other patients.

    Reviews, groups and withdrawals outlive a cohort, and a row's number or suffix meant someone
    else when they were made.
    """
    made_up = {
        id_
        for batch in delivery.batches
        for id_ in (batch.rows["patient_id"] if batch.ids_made_up else ())
        if batch.is_numbered or id_ != unsuffixed(id_)
    }
    is_numbered = any(batch.is_numbered for batch in delivery.batches)
    if (
        withdrawn.numbers
        or (is_numbered and withdrawn.all)
        or any(map(withdrawn.resembling, made_up))
    ):
        raise UserError(
            f"Patients withdrew from an earlier cohort called '{cohort}', and without ids of their "
            "own they cannot be recognised in these files. Make sure that their rows are gone, "
            "and load into a cohort of another name."
        )
    if made_up and releases_of(db, cohort):
        raise UserError(
            f"Releases of an earlier cohort called '{cohort}' are still kept, and this file's "
            "patients would be taken for theirs, since they have no ids. Use another name."
        )
    if made_up and not made_up.isdisjoint(DurableStore().patient_ids(cohort)):
        raise UserError(
            f"Reviews, groups or data queries are still kept for an earlier cohort called "
            f"'{cohort}', and would pass to other patients, since this file does not give each an "
            "id of their own. Use another name, or erase them first: "
            f"{command_line('drop', cohort)}"
        )
