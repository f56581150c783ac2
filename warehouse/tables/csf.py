"""Paired samples of cerebrospinal fluid and serum.

The units in the SYNAPSI paper's Table 2 are impossible. These follow from physiological ranges.
"""

from dataclasses import replace

from warehouse.schema.inputs import Check, Choice, Column, InputTable, Number, YesNo
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import AGE, KAPPA_INDEX, PATIENT_ID, SEX, SITE, event_date

MG_PER_LITRE = {"mg/L": 1.0, "mg/dL": 10.0, "g/L": 1000.0, "g/dL": 10_000.0, "µg/mL": 1.0}
GLUCOSE_MG_PER_MMOL = 180.16
LACTATE_MG_PER_MMOL = 90.08

# The consensus patterns of isoelectric focusing. These two have bands that the serum lacks.
POSITIVE_PATTERNS = ("2", "3")
PATTERN_IS_POSITIVE = f"ocb_pattern IN {POSITIVE_PATTERNS}"


def _by_mass(
    unit: str,
    possible: tuple[float, float],
    usual_median: tuple[float, float] | None,
    molar: dict[str, float] | None = None,
) -> Number:
    """A concentration that is accepted in any unit of mass per volume, and in the `molar` units.

    `usual_median` must span less than a factor of ten, so that mg/dL is never taken for mg/L.
    """
    others = {name: mg / MG_PER_LITRE[unit] for name, mg in MG_PER_LITRE.items() if name != unit}
    return Number(
        unit,
        *possible,
        other_units=others | (molar or {}),
        usual_median=usual_median,
        needs_unit=usual_median is None,
        detection_limit=True,
    )


def _electrolyte(low: float, high: float) -> Number:
    return Number("mmol/L", low, high, other_units={"mEq/L": 1})


def _cells(high: float) -> Number:
    same = dict.fromkeys(("/µL", "cells/µL", "/mm3", "cells/mm3", "10^6/L", "x10^6/L"), 1.0)
    billions = dict.fromkeys(("10^9/L", "x10^9/L"), 1000.0)
    return Number("per µL", 0, high, other_units=same | billions, detection_limit=True)


def _no_more_than_in_serum(protein: str, name: str) -> Check:
    return Check(
        f"More {name} in the CSF than in the serum",
        fails=f"csf_{protein} > serum_{protein} * {MG_PER_LITRE['g/L']}",
        applies=f"csf_{protein} IS NOT NULL AND serum_{protein} IS NOT NULL",
        says=f"The sample of {{this.date:date}} has {{this.csf_{protein}:g}} mg/L in the CSF, "
        f"and {{this.serum_{protein}:g}} g/L in the serum.",
    )


PROTEINS = (
    Column(
        "csf_igg",
        "CSF IgG",
        _by_mass("mg/L", (0.5, 10_000), (12, 115)),
        "IgG in the CSF comes from the blood, or is made inside the central nervous system.",
    ),
    Column(
        "serum_igg",
        "Serum IgG",
        _by_mass("g/L", (0.2, 150), (3, 28)),
        "More IgG in the blood means that more of it reaches the CSF.",
    ),
    Column(
        "csf_albumin",
        "CSF albumin",
        _by_mass("mg/L", (10, 30_000), (75, 720)),
        "Albumin is made only in the liver, so all of it has crossed the blood-CSF barrier.",
    ),
    Column(
        "serum_albumin",
        "Serum albumin",
        _by_mass("g/L", (5, 80), (15, 60)),
        "Albumin in the serum that was drawn with the CSF.",
    ),
)
CHEMISTRY = (
    Column(
        "csf_protein",
        "CSF protein",
        _by_mass("mg/dL", (2, 5000), (15, 140)),
        "Total protein in the CSF.",
        aliases=("csf total protein",),
    ),
    Column(
        "csf_microalbumin",
        "CSF microalbumin",
        _by_mass("mg/L", (1, 30_000), (75, 720)),
        "Albumin in the CSF, measured by a second assay.",
    ),
    Column(
        "csf_glucose",
        "CSF glucose",
        _by_mass("mg/dL", (1, 600), (25, 160), {"mmol/L": GLUCOSE_MG_PER_MMOL / 10}),
        "CSF glucose follows blood glucose, and falls in bacterial infection.",
    ),
    Column("csf_sodium", "CSF sodium", _electrolyte(100, 200), "Sodium in the CSF."),
    Column("csf_potassium", "CSF potassium", _electrolyte(1, 10), "Potassium in the CSF."),
    Column("csf_chloride", "CSF chloride", _electrolyte(70, 180), "Chloride in the CSF."),
    Column(
        "csf_lactate",
        "CSF lactate",
        Number(
            "mmol/L",
            0.1,
            40,
            other_units={"mg/dL": 10 / LACTATE_MG_PER_MMOL, "mg/L": 1 / LACTATE_MG_PER_MMOL},
            usual_median=(0.7, 6),
            detection_limit=True,
        ),
        "CSF lactate rises in bacterial infection.",
        aliases=("csf lactic acid",),
    ),
)
CELLS = (
    Column(
        "csf_wbc",
        "CSF white cells",
        _cells(100_000),
        "Inflammation raises the number of white cells in the CSF.",
        aliases=("csf leukocytes",),
    ),
    Column(
        "csf_rbc",
        "CSF red cells",
        _cells(5_000_000),
        "Red cells show blood in the sample, which adds IgG and albumin.",
        aliases=("csf erythrocytes",),
    ),
)
INFLAMMATION = (
    Column(
        "crp",
        "CRP",
        _by_mass("mg/L", (0, 700), None),
        "C-reactive protein in serum. State the unit, since the values do not show whether it is "
        "mg/dL or mg/L.",
        aliases=("serum crp", "c-reactive protein"),
    ),
    Column(
        "esr",
        "ESR",
        Number("mm/h", 0, 200, other_units={"mm/hr": 1, "mm": 1}, detection_limit=True),
        "Erythrocyte sedimentation rate.",
    ),
)
MEASUREMENTS = (*PROTEINS, *CHEMISTRY, *CELLS, *INFLAMMATION)
KAPPA_CHAINS = (
    Column(
        "csf_kappa",
        "CSF kappa chains",
        replace(_by_mass("mg/L", (0.001, 1000), None), keeps_sign=True),
        "Free kappa light chains, which plasma cells shed as they make antibodies.",
        aliases=("csf kflc", "kflc csf", "csf kappa flc", "csf kappa free light chains"),
    ),
    Column(
        "serum_kappa",
        "Serum kappa chains",
        _by_mass("mg/L", (0.1, 50_000), (5, 48)),
        "Free kappa light chains in the serum that was drawn with the CSF.",
        aliases=("serum kflc", "kflc serum", "serum kappa flc", "serum kappa free light chains"),
    ),
)

TABLE = InputTable(
    name="csf",
    one_row_is="a lumbar puncture, with the serum that was drawn beside it.",
    key=("patient_id", "date"),
    columns=(
        PATIENT_ID,
        event_date("The day of the lumbar puncture.", "sample date", "collection date"),
        AGE,
        SEX,
        SITE,
        Column(
            "ocb_pattern",
            "Band pattern",
            Choice(
                {
                    str(n): (f"type {n}", f"pattern {n}", roman, f"type {roman}")
                    for n, roman in enumerate(("I", "II", "III", "IV", "V"), start=1)
                }
            ),
            "The pattern on isoelectric focusing. 2 and 3 are positive; 1, 4 and 5 are negative.",
            aliases=("ocb type",),
        ),
        Column(
            "ocb_positive",
            "Oligoclonal bands",
            YesNo(("negative", "positive")),
            "Bands in the CSF that the serum lacks. A sample with neither this value nor a band "
            "pattern counts as awaiting its result.",
            aliases=("ocb", "ocb result", "ocb status"),
        ),
        *MEASUREMENTS,
        *KAPPA_CHAINS,
        KAPPA_INDEX,
    ),
    needs_one_of=(
        *(column.name for column in (*MEASUREMENTS, *KAPPA_CHAINS, KAPPA_INDEX)),
        *("ocb_pattern", "ocb_positive"),
    ),
    checks=(
        Check(
            "The band pattern and the result disagree",
            fails=f"({PATTERN_IS_POSITIVE}) <> ocb_positive",
            applies="ocb_pattern IS NOT NULL AND ocb_positive IS NOT NULL",
            says="The sample of {this.date:date} has pattern {this.ocb_pattern}, "
            "and for CSF-specific bands it says {this.ocb_positive:yes}.",
        ),
        Check(
            "CSF albumin exceeds total protein",
            fails=f"csf_albumin > csf_protein * {MG_PER_LITRE['mg/dL']}",
            applies="csf_albumin IS NOT NULL AND csf_protein IS NOT NULL",
            says="The sample of {this.date:date} has {this.csf_albumin:g} mg/L of albumin, "
            "and {this.csf_protein:g} mg/dL of protein.",
        ),
        _no_more_than_in_serum("igg", "IgG"),
        _no_more_than_in_serum("albumin", "albumin"),
        *within_life(Event("CSF sample")),
    ),
)
