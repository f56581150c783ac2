from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.svm import SVC

from models.studies.oct.classifiers import Recipe


def fitted(features, gamma, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, features)) + rng.normal(size=(80, 1))
    y = (x @ np.linspace(0, 1, features) + x[:, 0] ** 2 + rng.normal(size=80) > 1).astype(int)
    return x, y, Recipe("svm_rbf", {"C": 5, "gamma": gamma}).fit(x, y)


def brute_force(score, record, background):
    count = len(record)
    worth = {
        known: score(np.where(known, record, background)).mean()
        for known in product((False, True), repeat=count)
    }
    return [
        sum(
            (worth[(*known[:j], True, *known[j + 1 :])] - value)
            / (count * comb(count - 1, sum(known)))
            for known, value in worth.items()
            if not known[j]
        )
        for j in range(count)
    ]


@pytest.mark.parametrize(("features", "gamma"), [(8, 0.1), (8, 1.0), (7, 0.3), (1, 0.5)])
def test_rbf_shap_equals_brute_force_over_scikit_learns_decision_function(features, gamma):
    x, y, machine = fitted(features, gamma)
    svm = SVC(C=5, gamma=gamma).fit(x, y)
    expected = [brute_force(svm.decision_function, record, x[10:20]) for record in x[:3]]
    assert np.abs(machine.shap(x[:3], x[10:20]) - expected).max() < 1e-9


@given(st.integers(1, 48), st.floats(0.002, 2), st.sampled_from([1, 10, 1000]))
def test_values_add_up_to_the_score_even_for_wild_records(features, gamma, wildness):
    x, _, machine = fitted(features, gamma)
    records, background = x[:4] * wildness, x[4:8]
    total = machine.score(background).mean() + machine.shap(records, background).sum(axis=1)
    assert total == pytest.approx(machine.score(records), abs=1e-9)


def test_the_quick_ranking_agrees_with_the_exact_one():
    x, _, machine = fitted(20, 0.02)
    exact, quick = (np.abs(f(x, x)).mean(axis=0) for f in (machine.shap, machine.ranking_shap))
    assert spearmanr(exact, quick).statistic > 0.9
