"""Finds patients in a backup who have since withdrawn under another spelling of their id.

A load would ask the user about such an id. A restore leaves its rows out instead. If they belong to
someone else, the next load brings them back.
"""

from warehouse.database import Database
from warehouse.store.cohorts import releases_of
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.erasure import known_patients, present_patients
from warehouse.store.erasing.identity import unsuffixed


def similar_ids_in_backup(backup: Database, withdrawn: Withdrawn, staying: set[str]) -> set[str]:
    """The backup's ids that resemble a withdrawn id which the backup does not hold exactly.

    `staying` has the ids that are known to belong to other patients.
    """
    names = (withdrawn.cohort, *releases_of(backup, withdrawn.cohort))
    return {id_ for name in names for id_ in _similar_ids_in(backup, name, withdrawn) - staying}


def _similar_ids_in(backup: Database, cohort: str, withdrawn: Withdrawn) -> set[str]:
    held = present_patients(backup, cohort)
    found = set(map(withdrawn.known_by, {*held, *map(unsuffixed, held)}))
    return {
        id_
        for id_ in known_patients(backup, cohort)
        if withdrawn.resembling(id_).difference(found) and not withdrawn.covers(id_)
    }


def may_hold_withdrawn_row(backup: Database, withdrawn: Withdrawn) -> bool:
    """Whether the backup has the cohort, but not the row number under which someone withdrew.

    The backup was then loaded from another file, and any of its rows could be that patient's.
    """
    held = present_patients(backup, withdrawn.cohort)
    return bool(held) and any(each.numbers and not each.numbers & held for each in withdrawn.all)
