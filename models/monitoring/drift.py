"""Whether a window of patients differs from its reference.

An alert needs an effect that matters and significance after correcting for the number of
comparisons. Either alone fails: small windows show large effects by chance, and large ones make
trivial effects significant.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import gammaln

from models.core.sample import Floats
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS
from warehouse.store.erasing.summaries import FEWEST_PATIENTS

PREDICTION = "prediction"
MAX_EFFECT = 5.0
FALSE_ALARM_RATE = 0.03
"""The false alarm rate for a whole window. It is under the promised 5%, to leave room for the rank
test's approximation."""
MOSTLY_ONE_VALUE = 0.8


class Series(NamedTuple):
    """A monitored quantity: a feature's `value`, its `missingness`, or the `prediction`."""

    kind: str
    feature: str


@dataclass(frozen=True)
class DistributionShift:
    """The comparison of one series between a group of patients and its reference."""

    kind: str
    feature: str
    n: int
    reference_n: int
    mean: float | None
    reference_mean: float | None
    spread: float | None
    """The reference's standard deviation."""
    effect: float | None = None
    p_value: float | None = None
    status: Literal["too_few", "ok", "alert", "ageing"] = "too_few"

    def corrected(self, comparisons: float) -> "DistributionShift":
        """The shift with Bonferroni's correction applied to its p-value, and its status set."""
        if self.effect is None or self.p_value is None:
            return self
        p_value = min(1.0, self.p_value * max(comparisons, 1))
        is_alert = p_value < FALSE_ALARM_RATE and abs(self.effect) >= MIN_EFFECT
        return replace(self, p_value=p_value, status="alert" if is_alert else "ok")


def series_of(columns: Mapping[str, Floats]) -> dict[Series, Floats]:
    series = {}
    for name, values in columns.items():
        kind = PREDICTION if name.partition(" ")[0] == PREDICTION else "value"
        series[Series(kind, name)] = values
        series[Series("missingness", name)] = np.isnan(values) * 1.0
    return series


def compare_all(
    window: Mapping[Series, Floats], reference: Mapping[Series, Floats]
) -> list[DistributionShift]:
    shifts = [
        compare(series, values, reference[series])
        for series, values in window.items()
        if series.kind != "missingness" or values.any() or reference[series].any()
    ]
    tests = sum(bool(shift.effect) for shift in shifts)
    return [shift.corrected(tests) for shift in shifts]


def compare(series: Series, values: Floats, reference: Floats) -> DistributionShift:
    """Compare the non-missing values with the reference. Each side must have one value per patient.

    The result has no final status until it is `corrected` for the number of comparisons.
    """
    values, reference = values[~np.isnan(values)], reference[~np.isnan(reference)]
    is_enough = min(len(values), len(reference)) >= MIN_PATIENTS
    effect, p_value = _test(values, reference) if is_enough else (None, None)
    return DistributionShift(
        *series,
        n=len(values),
        reference_n=len(reference),
        mean=float(values.mean()) if len(values) >= FEWEST_PATIENTS else None,
        reference_mean=float(reference.mean()) if len(reference) >= FEWEST_PATIENTS else None,
        spread=float(reference.std(ddof=1)) if len(reference) >= MIN_PATIENTS else None,
        effect=effect,
        p_value=p_value,
    )


def _test(values: Floats, reference: Floats) -> tuple[float, float]:
    levels, both = np.unique(np.concatenate([values, reference]), return_counts=True)
    if len(levels) == 1:
        return 0.0, 1.0
    here = np.bincount(np.searchsorted(levels, values), minlength=len(levels))
    effect, p_value = _rank_test(here.astype(float), (both - here).astype(float))
    if len(levels) == 2 or both.max() >= MOSTLY_ONE_VALUE * both.sum():
        p_value = _exact_test(here, both)
    return effect, p_value


def _rank_test(here: np.ndarray, there: np.ndarray) -> tuple[float, float]:
    """The standardised difference in mean ranks, and Mann-Whitney's p-value with ties.

    The arguments are each side's count at each value. Ranks keep one outlier from hiding a shift.
    """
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
    """The p-value of Fisher's exact test on the commonest value. With so many ties, the rank test's
    normal approximation is poor."""
    commonest, total, drawn = both.argmax(), both.sum(), here.sum()
    count, among = here[commonest], both[commonest]
    if count * total > among * drawn:  # Turn the upper tail into a lower one.
        count, among = drawn - count, total - among
    # The sum is written out because `hypergeom.cdf` took a quarter of all monitoring's time.
    tail = np.arange(max(0, drawn + among - total), count + 1)
    ways = _log_choose(among, tail) + _log_choose(total - among, drawn - tail)
    return min(1.0, 2 * float(np.exp(ways - _log_choose(total, drawn)).sum()))


def _log_choose(n: int, k: np.ndarray) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
