"""A backup may hold a patient who withdrew since under another spelling, suffix or values.

A load would ask who such a row is. A restore leaves it out: the next load brings back anyone else.
"""

from warehouse.database import Database
from warehouse.store.decisions.withdrawals import Withdrawn
from warehouse.store.erasing.erasure import known_patients
from warehouse.store.erasing.identity import has_numbered_rows, stored_contents, unsuffixed


def identities(db: Database, cohort: str) -> dict[str, str]:
    """What each patient is known by: their id or, if a load made that up, their values."""
    ids = db.frame("SELECT patient_id FROM patients WHERE cohort = $cohort", cohort=cohort)
    return {id_: id_ for id_ in ids["patient_id"]} | stored_contents(db, cohort)


def lookalikes(backup: Database, withdrawn: Withdrawn, staying: set[str]) -> set[str]:
    """The ids like that of someone whom the backup does not hold as they were when they withdrew.

    `staying` has the `identities` of those who are known to be someone else.
    """
    cohort = withdrawn.cohort
    if has_numbered_rows(backup, cohort):
        return set()
    held = identities(backup, cohort)
    found = set(map(withdrawn.known_by, {*held.values(), *map(unsuffixed, held), *held}))
    return {
        id_
        for id_ in known_patients(backup, cohort)
        if withdrawn.resembling(id_).difference(found)
        and held.get(id_, id_) not in staying
        and not withdrawn.covers(id_)
    }
