"""The numbers that stand for patients in files without ids, or tell apart those who share one.

A number is given once, even if its load is undone, its cohort dropped or a backup restored. A row
whose values change gets a new one, since nothing says that it is still the same person.
"""

import math
from collections.abc import Collection, Iterable

from warehouse.database import Database
from warehouse.store.erasing.identity import unsuffixed


def highest_number(db: Database, cohort: str) -> int:
    counted = db.value("SELECT last FROM store.counters WHERE name = $name", name=_counter(cohort))
    # Format 1 kept no count, and numbered each file from 1.
    longest_file = db.value(
        """SELECT max(added + updated + unchanged + set_aside) FROM store.loads
           WHERE cohort = $cohort AND NOT list_contains(columns_read, 'patient_id')""",
        cohort=cohort,
    )
    return counted or longest_file or 0


def count_as_given(db: Database, cohort: str, numbers: Iterable[str]) -> None:
    highest = max([highest_number(db, cohort), *map(int, numbers)])
    db.reserve_ids_up_to(_counter(cohort), highest)


def numbers_in_use(db: Database, cohort: str) -> set[str]:
    """Those of the latest file's rows, the ones that were set aside too."""
    rows = db.frame(
        """SELECT patient_id FROM patients WHERE cohort = $cohort
           UNION SELECT patient_id FROM store.problems WHERE cohort = $cohort""",
        cohort=cohort,
    )
    return set(rows["patient_id"].drop_nulls())


def other_possible_numbers(db: Database, cohort: str, number: str) -> set[str]:
    """What this patient may have been numbered with other values: each number that is out of use,
    unless it was in the cohort together with theirs."""
    in_use = numbers_in_use(db, cohort)
    spans = db.frame(
        """SELECT patient_id, coalesce(min(load_id) FILTER (action = 'added'), 0),
                  coalesce(max(load_id) FILTER (action = 'removed'), 0)
           FROM store.changes WHERE cohort = $cohort GROUP BY patient_id""",
        cohort=cohort,
    ).rows()
    came, left = next((span[1:] for span in spans if span[0] == number), (0, 0))
    if number in in_use:
        left = math.inf
    given = {*map(str, range(1, highest_number(db, cohort) + 1)), *(span[0] for span in spans)}
    beside = {other for other, start, end in spans if start < left and came < end}
    return given - in_use - beside - {number} if number in given else set()


def other_possible_suffixes(
    db: Database, cohort: str, patient_ids: Collection[str], known: Iterable[str]
) -> set[str]:
    """What these patients may have been stored as with other values: each of the `known` forms of
    their id, such as `217` and `217#2` for `217#3`, that is out of use."""
    shared = {unsuffixed(id_) for id_ in patient_ids if id_ != unsuffixed(id_)}
    forms = {id_ for id_ in known if unsuffixed(id_) in shared}.difference(patient_ids)
    return forms - numbers_in_use(db, cohort) if forms else set()


def _counter(cohort: str) -> str:
    return f"rows of {cohort}"
