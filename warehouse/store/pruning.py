"""Deletes old runs' models and predictions. Their metrics and reviewed predictions stay."""

from warehouse.database import Database
from warehouse.store.decisions.reviews import all_reviews

RUNS_KEPT_WHOLE = 5


def prune(db: Database, keep: int = RUNS_KEPT_WHOLE) -> list[int]:
    """Prune all but champions and the newest runs of each kind. Returns the runs' ids."""
    old = db.frame(
        """SELECT run_id FROM (
               FROM store.runs QUALIFY row_number() OVER (
                   PARTITION BY study, trained_on, protocol, validated_on ORDER BY run_id DESC
               ) > $keep
           )
           WHERE NOT pruned AND run_id NOT IN (SELECT run_id FROM store.champions)
           ORDER BY run_id""",
        keep=keep,
    )["run_id"].to_list()
    if old:
        with db.viewing("reviewed", all_reviews().select("prediction_id")):
            db.run(
                """DELETE FROM store.predictions
                   WHERE run_id IN $old AND prediction_id NOT IN (FROM reviewed)""",
                old=old,
            )
        db.run("DELETE FROM store.folds WHERE run_id IN $old", old=old)
        db.run(
            "UPDATE store.runs SET pruned = true, model_file = NULL WHERE run_id IN $old", old=old
        )
    return old
