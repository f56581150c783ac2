"""Records of the `ocb` study: one for each paired sample."""

import polars as pl

from warehouse.database import Database
from warehouse.schema.records import Feature, RecordSet
from warehouse.studies.ocb.reiber import albumin_limit, igg_limit
from warehouse.tables import csf

AWAITING = "Awaiting a result"
THOUSANDTHS = "×10⁻³"
DECIMALS = 9
"""Derived values are rounded to this many decimals, so that an index of 0.70 is not just under the
cut-off."""

MEASURED = ", ".join(column.name for column in csf.MEASUREMENTS)
SAMPLES = f"""
    WITH samples AS (
        SELECT *, coalesce(({csf.PATTERN_IS_POSITIVE}) <> ocb_positive, false) AS disagrees,
               coalesce({csf.PATTERN_IS_POSITIVE}, ocb_positive) AS is_positive,
               coalesce({MEASURED}) IS NOT NULL AS scored
        FROM csf WHERE cohort = $cohort
    )
    SELECT
        patient_id || '|' || day_text(date, 'day') AS record_id,
        patient_id,
        date,
        samples.site,
        coalesce(samples.sex, patients.sex) AS sex,
        coalesce(age, years_between(birth_date, date)) AS age,
        CASE WHEN disagrees THEN NULL WHEN is_positive THEN 'positive'
             WHEN NOT is_positive THEN 'negative' END AS label,
        CASE WHEN disagrees THEN 'Band pattern and result disagree'
             WHEN is_positive IS NULL THEN '{AWAITING}'
             WHEN NOT scored THEN 'No laboratory values' END AS exclusion,
        scored,
        samples.load_id,
        samples.line,
        {MEASURED},
        csf_kappa, serum_kappa, kappa_index
    FROM samples LEFT JOIN patients USING (cohort, patient_id)"""


def _records(db: Database, cohort: str) -> pl.DataFrame:
    column = pl.col
    albumin_quotient = column("csf_albumin") / column("serum_albumin")
    igg_quotient = column("csf_igg") / column("serum_igg")
    kappa_quotient = 1000 * column("csf_kappa") / column("serum_kappa")
    protein_mg_per_litre = column("csf_protein") * csf.MG_PER_LITRE["mg/dL"]
    derived = {
        "protein_albumin_ratio": protein_mg_per_litre / column("csf_albumin"),
        "glucose_protein_ratio": column("csf_glucose") / column("csf_protein"),
        "albumin_quotient": albumin_quotient,
        "igg_quotient": igg_quotient,
        "sodium_minus_potassium": column("csf_sodium") - column("csf_potassium"),
        "log_csf_igg": column("csf_igg").log1p(),
        "log_serum_igg": (column("serum_igg") * csf.MG_PER_LITRE["g/L"]).log1p(),
        "igg_index": igg_quotient / albumin_quotient,
        "intrathecal_fraction": 100 * (1 - igg_limit(albumin_quotient) / igg_quotient).clip(0),
        "kappa_index": pl.coalesce("kappa_index", kappa_quotient / albumin_quotient),
        "igg_limit": igg_limit(albumin_quotient),
        "albumin_limit": albumin_limit(column("age")),
    }
    return db.frame(SAMPLES, cohort=cohort).with_columns(
        female=column("sex") == "female",
        **{name: value.round(DECIMALS) for name, value in derived.items()},
    )


RECORDS = RecordSet(
    study="ocb",
    title="Oligoclonal bands",
    question="Which CSF samples will show oligoclonal bands?",
    record="sample",
    classes=("negative", "positive"),
    probability_of="Chance of bands",
    features=(
        Feature("age", "Age", "demographics", "years", meaning="Age at the lumbar puncture."),
        Feature("female", "Sex", "demographics", levels=("male", "female")),
        *(Feature.of(column, "proteins") for column in csf.PROTEINS),
        *(Feature.of(column, "chemistry") for column in csf.CHEMISTRY),
        *(Feature.of(column, "cells") for column in csf.CELLS),
        *(Feature.of(column, "inflammation") for column in csf.INFLAMMATION),
        Feature(
            "protein_albumin_ratio",
            "CSF protein/albumin",
            "ratios",
            meaning="Rises when the CSF holds protein other than albumin. Both are in mg/L.",
        ),
        Feature(
            "glucose_protein_ratio", "CSF glucose/protein", "ratios", meaning="Both are in mg/dL."
        ),
        Feature(
            "albumin_quotient",
            "Albumin quotient",
            "ratios",
            THOUSANDTHS,
            meaning="CSF over serum albumin. It rises as the blood-CSF barrier leaks.",
        ),
        Feature(
            "igg_quotient", "IgG quotient", "ratios", THOUSANDTHS, meaning="CSF over serum IgG."
        ),
        Feature("sodium_minus_potassium", "CSF sodium − potassium", "ratios", "mmol/L"),
        Feature("log_csf_igg", "CSF IgG, log", "ratios", meaning="ln(1 + CSF IgG in mg/L)."),
        Feature("log_serum_igg", "Serum IgG, log", "ratios", meaning="ln(1 + serum IgG in mg/L)."),
        Feature(
            "igg_index",
            "IgG index",
            "indices",
            meaning="The IgG quotient over the albumin quotient.",
        ),
        Feature(
            "intrathecal_fraction",
            "Intrathecal fraction",
            "indices",
            "%",
            meaning="The share of CSF IgG that lies above Reiber's limit.",
        ),
    ),
    needs=("csf", "patients"),
    source=_records,
    label_column="ocb_positive",
)
