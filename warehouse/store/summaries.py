"""What a stored summary may say. It outlives a withdrawal, so it must give nobody's own value."""

import math

FEWEST_PATIENTS = 5
"""No mean, median or range of fewer is stored."""


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """A range widened to round numbers, as an axis is: each exact end was one patient's value."""
    if low == high:
        return low, high
    tenth = (high - low) / 10
    power = 10.0 ** math.floor(math.log10(tenth))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= tenth)
    # Rounding undoes the error of binary fractions, by which 0.3 / 0.1 is less than 3.
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    return min(low, round(first * step, 12)), max(high, round(last * step, 12))
