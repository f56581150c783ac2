"""Keeps each patient under the id that the cohort has for them.

Ranvier 0.1.0 stored `3.0` as written, and it is now read as `3`. Their other tables, reviews and
groups go by the stored id.
"""

from dataclasses import replace

import polars as pl

from etl.checking.batch import Batch, Delivery
from etl.loading.changes import Absent
from etl.reading.values import read_ids
from warehouse.database import Database
from warehouse.errors import InputError, Setting


def with_stored_ids(db: Database, cohort: str, delivery: Delivery, absent: Absent) -> Delivery:
    ids = db.frame("SELECT patient_id AS stored FROM patients WHERE cohort = $c", c=cohort)
    ids = ids.with_columns(read=read_ids(ids["stored"])).sort("read", "stored")
    is_shared = pl.col("read").is_duplicated()
    if absent is not Absent.REMOVE and (shared := ids.filter(is_shared)).height:
        raise InputError(
            f"The cohort has the ids '{shared['stored'][0]}' and '{shared['stored'][1]}', which "
            "are now read as one.",
            "If they are two patients, give one another id in every file. Then, or if they are "
            "one, load all of the cohort's files together, with --replace.",
            setting=Setting.REPLACE,
        )
    respelt = ids.filter(~is_shared, pl.col("read") != pl.col("stored"))
    if respelt.is_empty():
        return delivery
    as_stored = pl.col("patient_id").replace(respelt["read"], respelt["stored"])

    def renamed(batch: Batch) -> Batch:
        return replace(
            batch,
            rows=batch.rows.with_columns(as_stored),
            problems=batch.problems.with_columns(as_stored),
            origins=batch.origins.with_columns(as_stored),
        )

    return replace(delivery, batches=list(map(renamed, delivery.batches)))
