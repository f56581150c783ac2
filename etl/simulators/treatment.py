"""Draws from a decision model of methylprednisolone for a relapse.

The model is after Caster and Edwards, BMC Neurology 2015;15:206. Each draw has its own utilities
and its own view of the uncertain risks and benefits. Only the utilities are written out, so they
do not settle the label by themselves.
"""

import numpy as np
import polars as pl

from etl.simulators import Simulator, simulated_ids
from warehouse.tables.utilities import (
    EVERY_SEVERITY,
    LETHAL,
    OPTIONS,
    SERIOUS,
    UTILITIES,
)

# Caster and Edwards: upper limits of risk in percent, on a low and on a high dose, for a lethal,
# a persistent and a life-threatening outcome.
RISK_LIMITS_PERCENT = {
    "allergy": ((0.24, 0.24), None, (2.65, 1.18)),
    "cardiopulmonary": ((0.33, 0.79), (0.02, 0.39), (0.86, 1.71)),
    "diabetes": ((0.02, 0.53), (0.86, 1.05), (0.07, 0.13)),
    "haemorrhage": ((0.26, 0.39), (0.13, 0.13), (0.37, 0.79)),
    "hepatotoxicity": ((0.11, 0.13), (0.11, 0.53), (0.29, 0.66)),
    "myopathy": (None, (0.46, 0.79), (0.07, 0.13)),
    "osteonecrosis": (None, (0.57, 1.58), None),
    "pancreatitis": ((0.04, 0.13), None, None),
    "psychosis": (None, (0.04, 0.13), (0.07, 0.13)),
    "seizure": ((0.09, 0.39), (0.13, 0.13), (0.13, 0.13)),
    "arrhythmia": ((0.55, 1.05), (0.09, 0.13), (0.86, 1.18)),
}
# Caster and Edwards, pooled trials: patients whose relapse was reduced, and patients treated.
REDUCED_ON_HIGH_DOSE, REDUCED_ON_PLACEBO = (34, 50), (12, 43)

# Our assumptions, each the range of a uniform draw. They are set so that a high dose is best in
# about 64% of draws, as in the paper's data, and a low dose least often.
LOW_DOSE_SHARE_OF_BENEFIT = (0.2, 0.8)
NON_SERIOUS_RISK_ON_HIGH_DOSE = (0.4, 0.8)
LOW_DOSE_SHARE_OF_NON_SERIOUS_RISK = (0.3, 0.8)
BEST_UTILITY = (0.8, 1.0)
LOSS_FROM_STANDARD_RELAPSE = (0.05, 0.63)
"""This loss and the next are shares of the utility that the patient would otherwise have."""
LOSS_FROM_NON_SERIOUS_EFFECTS = (0.01, 0.15)
SERIOUS_SHARE = (0.25, 0.9)
"""This share and the next are of the utility of non-serious effects with the same relapse."""
LETHAL_SHARE = (0.0, 0.1)
DECIMALS = 3


def draw_utilities(count: int, rng: np.random.Generator) -> np.ndarray:
    """Utilities by draw, relapse outcome and adverse outcome, in the order of the table's
    columns."""
    best = rng.uniform(*BEST_UTILITY, (count, 1))
    non_serious = best * (1 - rng.uniform(*LOSS_FROM_NON_SERIOUS_EFFECTS, (count, 1)))
    least, most = np.transpose(
        [LETHAL_SHARE if how == LETHAL else SERIOUS_SHARE for _, how in SERIOUS]
    )
    serious = non_serious * rng.uniform(least, most, (count, len(SERIOUS)))
    reduced = np.hstack([best, non_serious, serious])
    standard = reduced * (1 - rng.uniform(*LOSS_FROM_STANDARD_RELAPSE, (count, 1)))
    return np.stack([reduced, standard], axis=1).round(DECIMALS)


def draw_chances(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The chances of each relapse outcome and of each adverse outcome, by draw and option."""
    high, placebo = (
        rng.beta(1 + reduced, 1 + treated - reduced, count)
        for reduced, treated in (REDUCED_ON_HIGH_DOSE, REDUCED_ON_PLACEBO)
    )
    low = placebo + (high - placebo) * rng.uniform(*LOW_DOSE_SHARE_OF_BENEFIT, count)
    reduced = np.column_stack([high, low, placebo])

    on_low, on_high = np.transpose(
        [
            RISK_LIMITS_PERCENT[effect][EVERY_SEVERITY.index(severity)]
            for effect, severity in SERIOUS
        ]
    )
    limits = np.array([on_high, on_low, np.zeros(len(SERIOUS))]) / 100
    serious = limits * rng.random((count, *limits.shape))
    mild_on_high = rng.uniform(*NON_SERIOUS_RISK_ON_HIGH_DOSE, count)
    mild_on_low = mild_on_high * rng.uniform(*LOW_DOSE_SHARE_OF_NON_SERIOUS_RISK, count)
    mild = np.column_stack([mild_on_high, mild_on_low, np.zeros(count)])
    spared = 1 - serious.sum(axis=2)
    adverse = np.dstack([spared * (1 - mild), spared * mild, serious])
    return np.dstack([reduced, 1 - reduced]), adverse


def draw(patients: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    utilities = draw_utilities(patients, rng)
    relapse, adverse = draw_chances(patients, rng)
    expected_utility = np.einsum("dor,doa,dra->do", relapse, adverse, utilities)
    profiles = pl.DataFrame(
        utilities.reshape(patients, -1), [column.name for column in UTILITIES], orient="row"
    )
    return {
        "utilities": profiles.select(
            pl.Series("patient_id", simulated_ids(patients)),
            pl.all(),
            best_treatment=pl.Series(list(OPTIONS.spellings))[expected_utility.argmax(axis=1)],
        )
    }


SIMULATOR = Simulator(draw, default_patients=10_000, demo_patients=1_500)
