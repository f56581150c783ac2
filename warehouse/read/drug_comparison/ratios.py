"""Weighted rate ratios and hazard ratios of one arm over the other, with robust errors."""

from dataclasses import dataclass

import numpy as np

from warehouse.intervals import Z_95, Estimate


@dataclass(frozen=True)
class LogRatio:
    value: float
    influence: np.ndarray
    """Each patient's influence on the value, like R's weighted `dfbeta`."""

    @property
    def robust_error(self) -> float:
        return float(np.linalg.norm(self.influence))

    @property
    def ratio(self) -> Estimate:
        margin = Z_95 * self.robust_error
        return Estimate(*np.exp([self.value, self.value - margin, self.value + margin]).tolist())


def poisson(
    in_first_arm: np.ndarray, events: np.ndarray, days: np.ndarray, weights: np.ndarray
) -> LogRatio:
    """Poisson regression on the arm, with one row per patient. Both arms must have an event.

    With one binary predictor, the fitted rate of each arm is its weighted events over its days.
    """
    value, influence = 0.0, np.zeros(len(days))
    for sign, arm in ((1, in_first_arm), (-1, ~in_first_arm)):
        total = weights[arm] @ events[arm]
        rate = total / (weights[arm] @ days[arm])
        value += sign * np.log(rate)
        influence[arm] = sign * weights[arm] * (events[arm] - rate * days[arm]) / total
    return LogRatio(value, influence)


def cox(
    in_first_arm: np.ndarray, events: np.ndarray, days: np.ndarray, weights: np.ndarray
) -> LogRatio | None:
    """Cox regression on the arm, with Breslow's ties and the score residuals of Lin and Wei.

    None if the ratio is zero or infinite: one arm had no event while the other was still at risk.
    """
    from scipy.optimize import brentq

    _, day = np.unique(days, return_inverse=True)
    arms = in_first_arm, ~in_first_arm
    at_risk = [np.bincount(day, weights * arm)[::-1].cumsum()[::-1] for arm in arms]
    failed = np.bincount(day, weights * events)

    def first_share(log_ratio: float) -> np.ndarray:
        """The first arm's share of the hazard on each day."""
        return at_risk[0] / (at_risk[0] + at_risk[1] * np.exp(-log_ratio))

    def score(log_ratio: float) -> float:
        return weights @ (events * in_first_arm) - failed @ first_share(log_ratio)

    limit = 15
    if score(-limit) <= 0 or score(limit) >= 0:
        return None
    value = brentq(score, -limit, limit)
    share, hazard = first_share(value), failed / (at_risk[0] * np.exp(value) + at_risk[1])
    expected = in_first_arm * hazard.cumsum()[day] - (hazard * share).cumsum()[day]
    residuals = events * (in_first_arm - share[day]) - np.exp(value * in_first_arm) * expected
    return LogRatio(value, weights * residuals / (failed @ (share * (1 - share))))


def e_value(ratio: float, *, of_common_event: bool = False) -> float:
    """How strongly an unrecorded confounder would have to go with both the arm and the outcome, as
    a risk ratio, to explain a ratio away (VanderWeele and Ding, Ann Intern Med 2017;167:268).

    The hazard ratio of a common event is first converted to a risk ratio.
    """
    if of_common_event:
        ratio = (1 - 0.5**ratio**0.5) / (1 - 0.5**ratio**-0.5)
    ratio = max(ratio, 1 / ratio)
    return ratio + (ratio * (ratio - 1)) ** 0.5
