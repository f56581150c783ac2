"""Whether each work-up meets the McDonald criteria."""

from pathlib import Path

import polars as pl

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.outcomes.mcdonald_rules import (
    CRITERIA,
    FINDINGS,
    MORE_EVIDENCE_FROM_AGE,
    McDonaldVerdict,
    judge,
)
from warehouse.schema.derived import DerivedTable
from warehouse.settings import editable

SHIPPED_SETTINGS = Path(__file__).with_suffix(".toml")
# The differences between eyes that show an optic nerve lesion. Saidha, Lancet Neurol 2025;24:880.
MCDONALD_GCIPL_DIFFERENCE_UM = 4.0
MCDONALD_PRNFL_DIFFERENCE_UM = 6.0
WORK_UP_DAYS = 90
"""Tests within this many days of a work-up's date are part of the work-up, which takes weeks. The
limit is ours."""


def kappa_index_limit() -> float:
    file = editable(SHIPPED_SETTINGS)
    limit = file.toml().get("kappa_index_limit")
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit > 0:
        raise UserError(f"{file} needs a line like kappa_index_limit = 6.1. Add it, or remove it.")
    return float(limit)


def verdicts(workups: pl.DataFrame) -> pl.DataFrame:
    """Judges rows with the columns of `cis`. Returns `patient_id` and the fields of
    `McDonaldVerdict`."""
    findings = workups.with_columns(
        kappa_raised=pl.col("kappa_index").cast(pl.Float64) >= kappa_index_limit(),
        is_older=pl.col("age").cast(pl.Float64) >= MORE_EVIDENCE_FROM_AGE,
    ).select("patient_id", pl.col(*FINDINGS, "is_older").cast(pl.Boolean))
    # However large a cohort is, it has few patterns of findings.
    patterns = findings.group_by(pl.exclude("patient_id")).agg("patient_id")
    judged = pl.DataFrame(
        [
            (number, *judge(criteria, pattern))
            for number, pattern in enumerate(patterns.drop("patient_id").to_dicts())
            for criteria in CRITERIA
        ],
        {"pattern": pl.UInt32} | dict.fromkeys(McDonaldVerdict._fields, pl.String),
        orient="row",
    )
    patients = patterns.select("patient_id").with_row_index("pattern").explode("patient_id")
    return patients.join(judged, on="pattern").drop("pattern").sort("patient_id", "criteria")


def mcdonald(db: Database, cohort: str) -> pl.DataFrame:
    workups = db.frame(
        Path(__file__).with_suffix(".sql").read_text("utf-8"),
        cohort=cohort,
        days=WORK_UP_DAYS,
        prnfl=MCDONALD_PRNFL_DIFFERENCE_UM,
        gcipl=MCDONALD_GCIPL_DIFFERENCE_UM,
    )
    return verdicts(workups)


DERIVED = (
    DerivedTable(
        "mcdonald",
        "one work-up by the McDonald `criteria` of one year: `met`, `not met` or `cannot tell`.",
        needs=("cis", "cis_records", "csf", "ocb_records", "oct_records"),
        source=mcdonald,
        settings=(SHIPPED_SETTINGS.name,),
    ),
)
