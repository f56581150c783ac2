import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from models.studies.ocb.delong import delong


def from_every_pair(y, first, second):
    """The 1988 paper's definition, with its covariance matrices."""
    wins = np.array([(np.sign(s[y == 1, None] - s[None, y == 0]) + 1) / 2 for s in (first, second)])
    covariance = sum(np.cov(wins.mean(axis)) / wins.shape[3 - axis] for axis in (1, 2))
    contrast = np.array([1, -1])
    return contrast @ wins.mean(axis=(1, 2)), np.sqrt(contrast @ covariance @ contrast)


@given(seed=st.integers(0, 10_000), records=st.integers(20, 80), decimals=st.integers(0, 3))
def test_it_agrees_with_the_definition_with_and_without_ties(seed, records, decimals):
    y = (np.arange(records) % 3 == 0).astype(int)
    first, second = (y + np.random.default_rng(seed).normal(size=(2, records))).round(decimals)
    difference, error = from_every_pair(y, first, second)
    result = delong(y, first, second)
    assert result.difference == pytest.approx(difference)
    assert result.ci_high == pytest.approx(difference + 1.959964 * error, abs=1e-6)
    assert result.p_value == pytest.approx(2 * norm.sf(abs(difference) / error))


def test_equally_good_scores_differ_at_the_stated_rate():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    p_values = [
        delong(y, *(y + rng.normal(size=200) + rng.normal(size=(2, 200)))).p_value
        for _ in range(600)
    ]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.05, abs=0.025)


def test_a_score_does_not_differ_from_itself():
    scores = np.arange(6.0)
    assert delong(np.arange(6) % 2, scores, scores).p_value == 1


def test_it_gives_the_p_value_that_mlstatkit_0_1_91_gave():
    n = np.arange(60)
    y = (n % 3 == 0).astype(int)
    result = delong(y, n * 7 % 11 + 6 * y, n * 5 % 13 + 3 * y)
    assert (result.difference, result.p_value) == pytest.approx((0.215, 0.006700281646023422))
