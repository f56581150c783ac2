"""Records of the `treatment` study: utility profiles, labelled by a decision model."""

import polars as pl

from warehouse.database import Database
from warehouse.schema.records import Feature, RecordSet
from warehouse.tables.utilities import ADVERSE_OUTCOMES, OPTIONS, RELAPSES, UTILITIES


def profiles(db: Database, cohort: str) -> pl.DataFrame:
    return db.frame(
        f"""SELECT
                patient_id AS record_id, patient_id, NULL::DATE AS date, site, sex,
                NULL::DOUBLE AS age,
                best_treatment AS label,
                CASE WHEN best_treatment IS NULL THEN 'Best option not recorded' END AS exclusion,
                true AS scored,
                utilities.load_id, utilities.line,
                {", ".join(column.name for column in UTILITIES)}
            FROM utilities LEFT JOIN patients USING (cohort, patient_id)
            WHERE cohort = $cohort""",
        cohort=cohort,
    )


RECORDS = RecordSet(
    study="treatment",
    title="Steroid decision model",
    question="Which option for a relapse does a decision model rank first, and on which utilities?",
    record="utility profile",
    classes=tuple(OPTIONS.spellings),
    probability_of="Chance of ranking first",
    features=tuple(
        Feature.of(outcome.column(relapse), outcome.severity)
        for relapse in RELAPSES
        for outcome in ADVERSE_OUTCOMES
    ),
    needs=("utilities", "patients"),
    source=profiles,
    label_column="best_treatment",
    caveat=(
        "This is decision analysis: it shows which option a decision model ranks first, and is "
        "not a prescription."
    ),
)
