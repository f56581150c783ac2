"""Format 1 stored the id `3.0` as it was written, and it is now read as `3`."""

import polars as pl

from warehouse.database import Database
from warehouse.errors import InputError


def ids_as_stored(stored: pl.Series, as_read_now: pl.Series) -> dict[str, str]:
    """Maps each id as it is now read to the id that is stored, where the two differ.

    The patient's other tables, reviews and groups use the stored id. If the cohort has both `3` and
    `3.0`, then `3` is not mapped.
    """
    differs = (stored != as_read_now) & ~as_read_now.is_in(stored.implode())
    return dict(zip(as_read_now.filter(differs), stored.filter(differs), strict=True))


def require_no_ids_read_as_one(db: Database, cohort: str) -> None:
    """Refuses to keep the stored rows of a cohort with both spellings, since the files' rows for
    `3.0` would go to `3`."""
    both = """SELECT min(whole.patient_id) FROM patients AS whole JOIN patients AS other
                ON other.cohort = whole.cohort AND other.patient_id = whole.patient_id || '.0'
              WHERE whole.cohort = $cohort AND regexp_full_match(whole.patient_id, '[0-9]+')"""
    if id_ := db.value(both, cohort=cohort):
        raise InputError(
            f"The cohort has the ids '{id_}' and '{id_}.0', which are now read as one.",
            "If they are two patients, give one another id in every file. Then, or if they are "
            "one, load all of the cohort's files together, with --replace.",
        )
