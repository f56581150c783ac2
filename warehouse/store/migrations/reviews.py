"""Stands in for what the reviews of formats 1 and 2 lack."""

from warehouse.store.cohorts import SIMULATED_PREFIX
from warehouse.store.decisions.durable_tables import (
    Transaction,
    declare_tables,
    drop_append_only_triggers,
    durable_tables,
)
from warehouse.store.migrations.loads_without_history import LOADS_WITHOUT_HISTORY

COMPLETE_SINCE_FORMAT = 3
"""A store of format 2 may still hold reviews as format 1 wrote them."""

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
"""A data error of these formats names no field, so any load that changes its record fixes it. A
setting or an upgrade can change a record too, so this finds the `given` reviews whose patient's
rows may since have been edited, other than by adding later ones."""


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
    """Fills in each review's record. An altered row keeps its checksum, and so is still found."""
    [reviews] = (table for table in durable_tables() if table.name == "reviews")
    store.execute(
        f"""UPDATE reviews
            SET recorded = printf('{{"label":%s, "features": %s}}', json_quote(label), inputs),
                checksum = nullif(checksum, checksum({reviews.listed}))
            WHERE recorded IS NULL"""
    )
