"""Adds to the reviews of format 1 what later formats store with each decision."""

from warehouse.store.cohorts import SIMULATED_PREFIX
from warehouse.store.decisions.durable_tables import (
    Transaction,
    declare_tables,
    drop_guards,
    durable_tables,
)

COMPLETE_SINCE_FORMAT = 3
"""A store of format 2 may still hold reviews as format 1 wrote them."""


def complete_reviews(store: Transaction, version: int) -> None:
    if version < COMPLETE_SINCE_FORMAT:
        drop_guards(store)
        _note_real_cohorts(store)
        _take_records_from_predictions(store)
        declare_tables(store)


def _note_real_cohorts(store: Transaction) -> None:
    store.execute(
        """INSERT OR IGNORE INTO real_cohorts (cohort)
           SELECT cohort FROM reviews WHERE instr(patient_id, ?) <> 1""",
        [SIMULATED_PREFIX],
    )


def _take_records_from_predictions(store: Transaction) -> None:
    """Only a sound row gets a new checksum, so that an altered row is still found."""
    [reviews] = (table for table in durable_tables() if table.name == "reviews")
    store.execute(
        f"""UPDATE reviews
            SET recorded = printf('{{"label":%s, "features": %s}}', json_quote(label), inputs),
                checksum = nullif(checksum, checksum({reviews.listed}))
            WHERE recorded IS NULL"""
    )
