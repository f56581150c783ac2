"""Fills in what the reviews of formats 1 and 2 lack."""

from warehouse.store.cohorts import SIMULATED_PREFIX
from warehouse.store.decisions.durable_tables import (
    Transaction,
    declare_tables,
    drop_append_only_triggers,
    durable_tables,
)
from warehouse.store.migrations.loads_without_history import LOADS_WITHOUT_HISTORY

COMPLETE_SINCE_FORMAT = 3
"""The first format whose reviews are complete. A store of format 2 may hold reviews of format 1."""

EDITED_SINCE_REVIEW = f"""
    SELECT review_id FROM given LEFT JOIN {{records}} record USING (patient_id, record_id)
    WHERE EXISTS (
        FROM changes JOIN store.loads USING (load_id)
        WHERE changes.patient_id = given.patient_id AND loaded_at >= reviewed_at
          AND (action = 'added'
               AND try_cast(regexp_extract(row_key, '[0-9]+-[0-9]+-[0-9]+') AS DATE) > record.date
          ) IS NOT true
    )
    OR reviewed_at <= (SELECT max(undone_at) FROM store.deliveries)
    OR reviewed_at <= (SELECT max(loaded_at) FROM {LOADS_WITHOUT_HISTORY})"""
"""SQL for the `given` reviews whose patient's rows may have been edited since the review.

A data error of formats 1 and 2 names no field, so it counts as fixed once a load changes its
record. A setting or an upgrade can also change a record, and must not count. Neither does a load
that only added rows dated after the record.
"""


def complete_reviews(store: Transaction, version: int) -> None:
    if version < COMPLETE_SINCE_FORMAT:
        drop_append_only_triggers(store)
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
    """Fills in each review's `recorded` from its prediction's label and inputs.

    A damaged row keeps its old checksum, so that the damage is still detected.
    """
    [reviews] = (table for table in durable_tables() if table.name == "reviews")
    store.execute(
        f"""UPDATE reviews
            SET recorded = printf('{{"label":%s, "features": %s}}', json_quote(label), inputs),
                checksum = nullif(checksum, checksum({reviews.listed}))
            WHERE recorded IS NULL"""
    )
