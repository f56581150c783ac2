import numpy as np
import pytest

from warehouse.read.disclosure import EXACT, ROUNDED, RedactedShare
from warehouse.read.registry.annual_relapses import RelapseCounts
from warehouse.read.registry.indicators import Share


@pytest.mark.parametrize(
    ("count", "text"),
    [(0, "≤7"), (1, "≤7"), (7, "≤7"), (8, "10"), (12, "10"), (13, "15"), (1233, "1,235")],
)
def test_seven_or_fewer_are_redacted_and_the_rest_rounded_to_five(count, text):
    assert ROUNDED.text(count) == text
    assert EXACT.text(count) == f"{count:,}"


@pytest.mark.parametrize(
    ("exact", "printed"),
    [
        (Share(14, 22), Share(15, 20)),
        (Share(8, 8), Share(10, 10)),
        (Share(7, 33), RedactedShare("≤7 of 35")),
        (Share(0, 33), RedactedShare("≤7 of 35")),
        (Share(3, 7), RedactedShare("≤7 patients")),
    ],
)
def test_a_share_is_made_from_the_rounded_counts(exact, printed):
    assert ROUNDED.share(exact) == printed
    assert EXACT.share(exact) == exact


def test_a_rate_is_per_year_and_has_the_exact_poisson_interval_if_nobody_relapses_twice():
    """The tabulated limits for 10 events are 4.795 and 18.390, and for none 0 and 3.689."""
    assert f"{RelapseCounts(200, 10, 10, years=0.5).rate:.4f}" == "0.1000 (0.0480 to 0.1839)"
    assert f"{RelapseCounts(100, 0, 0).rate:.4f}" == "0.0000 (0.0000 to 0.0369)"
    assert RelapseCounts(200, None, 10).rate is None


@pytest.mark.parametrize("disclosure", [ROUNDED, EXACT], ids=["rounded", "exact"])
@pytest.mark.parametrize("frailty_variance", [0.01, 1, 2])
@pytest.mark.parametrize(("patients", "rate"), [(100, 0.3), (1000, 0.1), (500, 0.6)])
def test_a_rates_interval_covers_the_true_rate(patients, rate, frailty_variance, disclosure):
    rng = np.random.default_rng(0)
    frailty = rng.gamma(1 / frailty_variance, frailty_variance, (1000, patients))
    covered = []
    for relapses in rng.poisson(rate * frailty):
        counts = (patients, int((relapses > 0).sum()), int(relapses.sum()))
        if found := RelapseCounts(*map(disclosure.count, counts)).rate:
            covered.append(found.ci_low <= rate <= found.ci_high)
    assert 0.93 <= np.mean(covered) <= 0.985
