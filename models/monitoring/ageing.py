"""Estimates how much of a change arises only because the same patients are followed for longer."""

import math
from dataclasses import replace

import numpy as np

from models.core.sample import Floats
from models.monitoring.drift import DistributionShift
from models.monitoring.panel import NONE, YearlyPanel
from warehouse.intervals import Z_95
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS

LEAST_SHARE = 0.25
"""The share of a change that ageing must explain before the change is put down to ageing."""


def yearly_ageing(panel: YearlyPanel, values: Floats) -> float:
    """How much a patient's own value typically changes in one year of follow-up.

    This is a weighted median over calendar years, so that a jump in one year is not taken for
    ageing.
    """
    steps = values - values[panel.previous]
    known = (panel.previous != NONE) & ~np.isnan(steps)
    if known.sum() < MIN_PATIENTS:
        return 0.0
    counts, gained = panel.by_period(steps, known)
    _, waited = panel.by_period(panel.followed - panel.followed[panel.previous], known)
    seen = counts > 0
    rates = gained[seen] / waited[seen]
    return float(np.quantile(rates, 0.5, weights=counts[seen], method="inverted_cdf"))


def allowing_for_ageing(shift: DistributionShift, aged: float) -> DistributionShift:
    """Change an alert to `ageing` if the difference that remains after subtracting `aged` is small
    or could be chance."""
    if shift.status != "alert" or shift.mean is None or shift.reference_mean is None:
        return shift
    gap = shift.mean - shift.reference_mean
    explained = aged * np.sign(gap)
    chance = Z_95 * math.sqrt(1 / shift.n + 1 / shift.reference_n)
    tolerated = max(MIN_EFFECT, chance) * (shift.spread or 0)
    if explained > LEAST_SHARE * abs(gap) and abs(gap) - explained < tolerated:
        return replace(shift, status="ageing")
    return shift
