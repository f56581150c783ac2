from itertools import combinations
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.core.sample import Sample
from models.studies.treatment import optimal
from models.studies.treatment.tree import COSTS, Tree
from models.studies.treatment.tree_models import (
    MIN_LEAF,
    PRIOR_RECORDS,
    Cart,
    HyperplaneTree,
    OptimalTree,
    TopThreeCart,
)
from tests.support.treatment import needs_solver, profile_sample


def sample_of(x, y):
    return Sample(x, tuple(f"f{i}" for i in range(x.shape[1])), y, np.arange(len(y)))


def cost_of(model, sample):
    return COSTS[sample.y, model.predict(sample).predicted].mean()


@pytest.mark.parametrize(("seed", "depth"), [(0, 2), (1, 3), (2, 4)])
@needs_solver
def test_the_optimal_tree_costs_less_than_cart_at_the_same_depth_and_splits(seed, depth):
    sample = profile_sample(1200, seed)
    model = OptimalTree(depth, seed, splits=20).fit(sample)
    search = model.details()["search"]
    answers = np.column_stack([sample.column(f) > at for f, at in search["candidate_splits"]])
    binary = sample_of(answers.astype(float), sample.y)
    assert search["proved_optimal"]
    assert search["cart_cost"] == pytest.approx(cost_of(Cart(depth, seed).fit(binary), binary))
    assert cost_of(model, sample) == pytest.approx(search["cost"])
    assert search["cost"] <= search["cart_cost"]
    assert search["cost"] <= cost_of(Cart(depth, seed).fit(sample), sample)
    assert model.counts.sum(axis=1).min() >= MIN_LEAF
    assert max(map(len, model.tree.paths())) <= depth + 1


@needs_solver
def test_the_optimal_tree_finds_a_pair_of_splits_that_cart_is_lured_from():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(800, 3)).astype(float)
    y = 2 * (x[:, 0] != x[:, 1])
    x[:, 2] = np.where(rng.random(800) < 0.3, y // 2, x[:, 2])
    sample = sample_of(x, y)
    assert cost_of(OptimalTree(2, 0, splits=8).fit(sample), sample) == 0
    assert cost_of(Cart(2, 0).fit(sample), sample) > 0.2


@needs_solver
def test_a_search_that_runs_out_of_time_says_so_and_gives_cart(monkeypatch):
    monkeypatch.setattr(optimal, "TIME_LIMIT_SECONDS", 1e-9)
    sample = profile_sample(1500)
    model = OptimalTree(5, 0, splits=40).fit(sample)
    assert model.details()["search"]["proved_optimal"] is False
    assert model.details()["tree"] == Cart(5, 0).fit(sample).details()["tree"]


def test_probabilities_are_calibrated_while_calls_follow_the_costs():
    unseen = profile_sample(20_000, seed=1)
    prediction = Cart(4, 0).fit(profile_sample(6000)).predict(unseen)
    assert (prediction.predicted == (prediction.probabilities @ COSTS).argmin(axis=1)).all()
    assert (prediction.predicted != prediction.probabilities.argmax(axis=1)).any()
    for call in range(3):
        called = prediction.predicted == call
        observed = np.mean(unseen.y[called] == call)
        assert prediction.probability[called].mean() == pytest.approx(observed, abs=0.06)


def expected_output(model, x, known, class_, node=0):
    """With the unknown features averaged over the training records, split by split."""
    tree = model.tree
    if tree.is_leaf[node]:
        return model.frequencies()[node, class_]
    feature, children = tree.weights[node].argmax(), tree.children[node]
    outputs = [expected_output(model, x, known, class_, child) for child in children]
    if feature in known:
        return outputs[int(x[feature] > tree.thresholds[node])]
    leaves = [[path[-1] for path in tree.paths(child)] for child in children]
    return np.average(outputs, weights=[(model.counts[at] + PRIOR_RECORDS).sum() for at in leaves])


@given(seed=st.integers(0, 1000), depth=st.integers(1, 5))
def test_shap_values_are_shapley_values_by_their_definition(seed, depth):
    rng = np.random.default_rng(seed)
    x = rng.random((500, 4))
    sample = sample_of(x, np.digitize(x @ rng.random(4) + rng.random(500), [1.2, 1.6]))
    model, record = Cart(depth, 0).fit(sample), sample.rows(slice(0, 1))
    explanation, class_ = model.formula().explain(record), model.predict(record).predicted[0]

    def worth(*known):
        return expected_output(model, x[0], known, class_)

    shapley = [
        sum(
            factorial(size) * factorial(3 - size) / 24 * (worth(feature, *known) - worth(*known))
            for size in range(4)
            for known in combinations(set(range(4)) - {feature}, size)
        )
        for feature in range(4)
    ]
    assert explanation.shap[0] == pytest.approx(shapley, abs=1e-6)  # Single precision.
    assert explanation.base_value[0] == pytest.approx(worth())


@pytest.mark.parametrize("model", [Cart(4, 0), OptimalTree(4, 0, splits=8)])
def test_too_few_records_to_split_give_one_leaf(model):
    sample = profile_sample(40)
    explanation = model.fit(sample).formula().explain(sample)
    assert len(model.details()["tree"]) == 1
    assert explanation.base_value == pytest.approx(explanation.output)


def test_local_search_finds_a_slanted_boundary():
    x = np.random.default_rng(0).random((1000, 6))
    sample = sample_of(x, 2 * (x[:, 1] > x[:, 4]))
    model = HyperplaneTree(Cart(1, 0)).fit(sample)
    weights = model.details()["tree"][0]["weights"]
    assert weights.keys() == {"f1", "f4"}
    assert weights["f1"] == pytest.approx(-weights["f4"], abs=0.05)
    assert cost_of(model, sample) < 0.02 < 0.2 < model.details()["search"]["starting_cost"]


def test_the_small_cart_asks_about_three_utilities_at_most():
    def asked(model):
        nodes = model.fit(profile_sample(2000)).details()["tree"]
        return {name for node in nodes for name in node.get("weights", ())}

    assert "standard_no_effect" in asked(TopThreeCart(6, 0))
    assert len(asked(TopThreeCart(6, 0))) <= 3 < len(asked(Cart(6, 0)))


def test_pruning_keeps_the_split_that_pays_and_drops_those_on_noise():
    rng = np.random.default_rng(0)
    x = rng.random((2000, 5))
    sample = sample_of(x, 2 * ((x[:, 2] > 0.5) != (rng.random(2000) < 0.1)))
    assert len(Cart(5, 0).fit(sample).details()["tree"]) > 3
    root, *leaves = Cart(5, 0, complexity=0.0025).fit(sample).details()["tree"]
    assert (root["weights"], len(leaves)) == ({"f2": 1}, 2)


def test_robust_training_adds_three_ever_noisier_copies_of_three_features():
    class Spy(Cart):
        def grow(self, x, y, min_leaf):
            self.seen = x, y
            return Tree.of(None, x.shape[1]), {}

    sample = profile_sample(1500)
    model = Spy(4, 0, robust=True).fit(sample)
    errors = (model.seen[0].reshape(4, 1500, -1) - sample.x) / sample.x.std(axis=0)
    assert (model.seen[1] == np.tile(sample.y, 4)).all()
    assert errors.any(axis=1).sum(axis=1).tolist() == [0, 3, 3, 3]
    typical = np.median(np.abs(errors[:, :, sample.features.index("standard_no_effect")]), axis=1)
    assert typical / 0.6745 == pytest.approx([0, 0.5, 1, 1.5], rel=0.2)
    assert model.counts[0].sum() == 1500
