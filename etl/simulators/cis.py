"""CIS work-ups, drawn around the frequencies of the Mexican cohort.

A hidden disease burden raises the chance of each finding and of conversion.
"""

import numpy as np
import polars as pl
from scipy.stats import norm

from etl.simulators import Simulator, simulated_ids

SITES = ("Northgate", "Riverside", "St Anne")

# Each finding's frequency, and our assumption of its correlation with the hidden burden.
FINDINGS = {
    "symptom_visual": (0.40, 0.0),
    "symptom_sensory": (0.55, 0.1),
    "symptom_motor": (0.55, 0.4),
    "symptom_other": (0.40, 0.2),
    "oligoclonal_bands": (0.29, 0.6),
    "llssep": (0.42, 0.35),
    "ulssep": (0.37, 0.3),
    "vep": (0.31, 0.35),
    "baep": (0.07, 0.2),
    "mri_periventricular": (0.51, 0.8),
    "mri_cortical": (0.43, 0.35),
    "mri_infratentorial": (0.29, 0.65),
    "mri_spinal_cord": (0.32, 0.2),
    "breastfed": (0.70, 0.0),
    "varicella": (0.54, 0.05),
    "converted": (0.46, 0.9),
}
UNKNOWN_SHARE = {"breastfed": 0.31, "varicella": 0.16, "oligoclonal_bands": 0.04}


def draw_workups(burden: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
    """Findings and outcome for people with the given standard normal burdens."""
    count = len(burden)

    def present(frequency: float, correlation: float) -> np.ndarray:
        liability = correlation * burden + np.sqrt(1 - correlation**2) * rng.normal(size=count)
        return liability > norm.isf(frequency)

    symptoms = pl.sum_horizontal(pl.col("^symptom_.*$"))
    return (
        pl.DataFrame({name: present(*finding) for name, finding in FINDINGS.items()})
        .with_columns(symptom_other=pl.col("symptom_other") | (symptoms == 0))
        .with_columns(
            *(
                pl.when(pl.Series(rng.random(count) > share)).then(name).alias(name)
                for name, share in UNKNOWN_SHARE.items()
            ),
            polysymptomatic=symptoms > 1,
            schooling_years=rng.choice([9, 12, 15, 20], count, p=[0.14, 0.22, 0.31, 0.33]),
        )
    )


def draw(patients: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    burden = rng.normal(size=patients)
    is_male = 0.3 * burden + 0.95 * rng.normal(size=patients) > norm.isf(0.38)
    people = pl.DataFrame(
        {
            "patient_id": simulated_ids(patients),
            "date": np.datetime64("2016-01-01") + rng.integers(0, 5 * 365, patients),
            "site": rng.choice(SITES, patients),
            "age": np.clip(rng.lognormal(np.log(32), 0.32, patients), 15, 77).round(),
            "sex": np.where(is_male, "male", "female"),
        }
    )
    return {"cis": people.hstack(draw_workups(burden, rng))}


SIMULATOR = Simulator(draw, default_patients=273, demo_patients=400)
