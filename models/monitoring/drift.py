"""Whether a window of patients differs from its reference.

An alert needs an effect that matters and significance after correcting for the number of
comparisons. Either alone fails: small windows show large effects by chance, and large ones make
trivial effects significant.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from models.core.sample import Floats
from models.monitoring.windows import PREDICTION
from warehouse.store.summaries import FEWEST_PATIENTS

MIN_PATIENTS = 20
MIN_EFFECT = 0.2
"""In standard deviations; Cohen's "small"."""
MAX_EFFECT = 5.0
FALSE_ALARM_RATE = 0.03
"""For a whole window. It leaves room, under the promised 5%, for the rank test's approximation."""
MOSTLY_ONE_VALUE = 0.8

Row = dict[str, Any]


def drift_rows(window: Mapping[str, Floats], reference: Mapping[str, Floats]) -> list[Row]:
    """A row for each column's values and, if any is missing, for its missingness."""
    rows: list[Row] = []
    for feature, values in window.items():
        gaps, reference_gaps = np.isnan(values), np.isnan(reference[feature])
        kind = PREDICTION if feature.partition(" ")[0] == PREDICTION else "value"
        rows.append(
            {"kind": kind, "feature": feature}
            | _compare(values[~gaps], reference[feature][~reference_gaps])
        )
        if gaps.any() or reference_gaps.any():
            rows.append(
                {"kind": "missingness", "feature": feature}
                | _compare(gaps * 1.0, reference_gaps * 1.0)
            )
    tests = sum(bool(row["effect"]) for row in rows)
    for row in rows:
        if row["p_value"] is not None:
            row["p_value"] = min(1.0, row["p_value"] * max(tests, 1))  # Bonferroni.
            is_alert = row["p_value"] < FALSE_ALARM_RATE and abs(row["effect"]) >= MIN_EFFECT
            row["status"] = "alert" if is_alert else "ok"
    return rows


def _compare(values: Floats, reference: Floats) -> Row:
    row = {
        "n": len(values),
        "reference_n": len(reference),
        "mean": float(values.mean()) if len(values) >= FEWEST_PATIENTS else None,
        "reference_mean": float(reference.mean()) if len(reference) >= FEWEST_PATIENTS else None,
    }
    if min(len(values), len(reference)) < MIN_PATIENTS:
        return row | {"effect": None, "p_value": None, "status": "too_few"}
    levels, both = np.unique(np.concatenate([values, reference]), return_counts=True)
    if len(levels) == 1:
        return row | {"effect": 0.0, "p_value": 1.0}
    here = np.bincount(np.searchsorted(levels, values), minlength=len(levels))
    effect, p_value = _rank_test(here, both - here)
    if len(levels) == 2 or both.max() >= MOSTLY_ONE_VALUE * both.sum():
        p_value = _exact_test(here, both)
    return row | {"effect": effect, "p_value": p_value}


def _rank_test(here: np.ndarray, there: np.ndarray) -> tuple[float, float]:
    """From each side's count at each value: the standardised difference in ranks, and
    Mann-Whitney's p-value with ties. Ranks keep one wild value from hiding a shift."""
    both = here + there
    ranks = both.cumsum() - (both - 1) / 2

    def moments(counts: np.ndarray) -> tuple[float, float]:
        mean = counts @ ranks / counts.sum()
        return mean, counts @ (ranks - mean) ** 2 / (counts.sum() - 1)

    (mean, variance), (other_mean, other_variance) = moments(here), moments(there)
    difference, spread = mean - other_mean, math.sqrt((variance + other_variance) / 2)
    z = difference / math.sqrt(moments(both)[1] * (1 / here.sum() + 1 / there.sum()))
    effect = difference / max(spread, abs(difference) / MAX_EFFECT)
    return float(effect), math.erfc(abs(z) / math.sqrt(2))


def _exact_test(here: np.ndarray, both: np.ndarray) -> float:
    """Fisher's test of the commonest value. With so many ties, the normal curve's tails mislead."""
    commonest, total, drawn = both.argmax(), both.sum(), here.sum()
    count, among = here[commonest], both[commonest]
    if count * total > among * drawn:  # Turn the upper tail into a lower one.
        count, among = drawn - count, total - among
    return min(1.0, 2 * float(hypergeom.cdf(count, total, among, drawn)))
