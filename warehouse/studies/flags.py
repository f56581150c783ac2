"""Flags and the review queue. A study adds flags of its own in its `flags.sql`."""

from pathlib import Path

from warehouse.database import Database
from warehouse.schema.records import RecordSet

FLAG_CONFIDENCE = 0.92
CONTRADICTS_THE_RECORD = "contradicts the record"
# A low risk that was followed by the event is no error, and neither is an uncertain future or a
# short history. So a forecast is flagged only for unusual inputs at a patient's latest record.
FORECAST_FLAGS = """reason = 'inputs outside the training range' AND (patient_id, record_id) IN (
    SELECT (patient_id, record_id) FROM {table} WHERE cohort = $cohort AND is_latest)"""


def rebuild_flags(db: Database, records: RecordSet, cohort: str) -> None:
    """Flag the champion's current predictions, and rank the flagged patients."""
    params = {"study": records.study, "cohort": cohort, "confidence": FLAG_CONFIDENCE}
    current = "(FROM store.current_predictions WHERE study = $study AND cohort = $cohort)"
    for table in ("store.flags", "store.queue"):
        db.run(f"DELETE FROM {table} WHERE study = $study AND cohort = $cohort", **params)
    scripts = (Path(__file__).parent / folder / "flags.sql" for folder in ("", records.study))
    kept = FORECAST_FLAGS.format(table=records.table) if records.is_forecast else "true"
    for script in filter(Path.exists, scripts):
        db.run(
            f"""INSERT INTO store.flags BY NAME
                SELECT study, cohort, run_id, patient_id, found.*
                FROM (\n{script.read_text("utf-8")}\n) found
                JOIN {current} USING (prediction_id)
                WHERE {kept}""",
            **params,
        )
    # Dividing by the root of the patient's records keeps long follow-up alone from ranking high.
    db.run(
        f"""INSERT INTO store.queue BY NAME
            WITH flagged AS (
                SELECT patient_id, prediction_id, list(reason ORDER BY reason) AS reasons,
                       sum(weight) AS weight
                FROM store.flags WHERE study = $study AND cohort = $cohort GROUP BY ALL
            ), ranked AS (
                SELECT patient_id, row_number() OVER (
                    ORDER BY round(sum(weight) / sqrt(count(*)), 9) DESC, patient_id
                ) AS rank
                FROM {current} LEFT JOIN flagged USING (patient_id, prediction_id)
                GROUP BY patient_id HAVING count(weight) > 0
            )
            SELECT study, cohort, run_id, patient_id, record_id, prediction_id, site, reasons,
                   weight, rank
            FROM {current} p
            JOIN flagged USING (patient_id, prediction_id)
            JOIN ranked USING (patient_id)
            LEFT JOIN {records.table} USING (cohort, patient_id, record_id)
            ORDER BY rank""",
        **params,
    )
