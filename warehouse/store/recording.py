"""What a manager states about when a site recorded a kind of data."""

from dataclasses import dataclass
from datetime import date

from warehouse.database import Database, now
from warehouse.errors import UserError
from warehouse.schema.affected import EVERYONE
from warehouse.store.cohorts import find_changeable
from warehouse.store.generations import publish
from warehouse.store.refresh import refresh

STATEMENTS = "store.stated_recording"
KINDS = {
    "edss": "EDSS",
    "relapses": "Relapses",
    "treatments": "Treatments",
    "mri": "MRI scans",
    "events": "Events",
}
"""The title of each `kind` of data in the `observation` table."""
THE_SITE = "cohort = $cohort AND site IS NOT DISTINCT FROM $site AND kind = $kind"


@dataclass(frozen=True)
class Statement:
    recorded: bool
    from_date: date | None = None
    """The first day of recording. None if the site has always recorded this data, or never has."""
    to_date: date | None = None
    """The last day of recording. None if the site has not stopped."""


def state_recording(
    cohort: str, site: str | None, kind: str, statement: Statement | None, user: str | None = None
) -> None:
    """Stores a manager's statement about a site's recording, and recomputes the cohort.

    A statement of None removes the stored one, so that the days are again inferred from the data.
    """
    key = {"cohort": cohort, "site": site, "kind": kind}
    with publish() as db:
        find_changeable(db, cohort)
        if not db.value(f"FROM site_recording WHERE {THE_SITE}", **key):
            raise UserError(f"The cohort '{cohort}' has no patients at that site any more.")
        db.run(f"DELETE FROM {STATEMENTS} WHERE {THE_SITE}", **key)
        if statement:
            _require_possible_days(db, cohort, statement.from_date, statement.to_date)
            db.insert_row(STATEMENTS, **key, **vars(statement), stated_by=user, stated_at=now())
        refresh(db, cohort, {STATEMENTS: EVERYONE})


def _require_possible_days(db: Database, cohort: str, start: date | None, end: date | None) -> None:
    last = db.value("SELECT extract_date FROM extract_dates WHERE cohort = $name", name=cohort)
    if (start or end) and last is None:
        raise UserError(f"The cohort '{cohort}' has no calendar dates, so no day can be stated.")
    if start and start > last:
        raise UserError(
            f"{start} is after the extract date, {last}. If the site has not begun to record this "
            "yet, state that it is not recorded."
        )
    if start and end and end < start:
        raise UserError(f"The last day of recording, {end}, is before the first, {start}.")
