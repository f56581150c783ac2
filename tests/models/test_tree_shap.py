import numpy as np
import pytest
import shap
from models.explain.forest_shap import BLOCK, explain_forest
from sklearn.ensemble import RandomForestClassifier

from models.explain import forest_shap


def data(rows=600, features=8, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features))
    return x, x[:, 0] + x[:, 1] * x[:, -1] + rng.logistic(size=rows) > 1


def fitted(x, y, **parameters):
    return RandomForestClassifier(5, random_state=0, **parameters).fit(x, y)


def assert_agrees_with_shap(forest, x):
    ours, explainer = explain_forest(forest, x), shap.TreeExplainer(forest)
    assert ours.shap == pytest.approx(explainer.shap_values(x)[:, :, 1], abs=1e-5)
    assert ours.base_value == pytest.approx(explainer.expected_value[1])
    assert ours.base_value + ours.shap.sum(axis=1) == pytest.approx(ours.output, abs=1e-5)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"class_weight": "balanced", "min_samples_leaf": 5},
        {"class_weight": {False: 1, True: 200}, "bootstrap": False},
        {"max_depth": 1},
        {"max_leaf_nodes": 30},
    ],
    ids=str,
)
def test_values_equal_those_of_shap(parameters):
    x, y = data()
    assert_agrees_with_shap(fitted(x, y, **parameters), x[: BLOCK + 3])


@pytest.mark.parametrize("seen_in_training", [True, False])
def test_missing_values_go_the_way_that_the_forest_sends_them(seen_in_training):
    x, y = data()
    gappy = np.where(np.random.default_rng(1).random(x.shape) < 0.3, np.nan, x)
    gappy[y, 2] = np.nan
    gappy[0] = np.nan
    assert_agrees_with_shap(fitted(gappy if seen_in_training else x, y), gappy[:100])


def test_a_value_on_a_threshold_or_next_to_it_takes_the_forests_side():
    x, y = data()
    x[:, :4] = x[:, :4].round()
    forest = fitted(x, y)
    tree = forest.estimators_[0].tree_
    rows = []
    for node in np.flatnonzero(tree.children_left >= 0)[:40]:
        tie = np.float32(tree.threshold[node])
        for value in (np.nextafter(tie, -np.inf), tie, np.nextafter(tie, np.inf)):
            rows.append(np.where(np.arange(x.shape[1]) == tree.feature[node], value, x[node]))
    assert_agrees_with_shap(forest, np.array(rows))


def test_a_path_through_many_features_is_still_exact():
    # Only the row with all forty findings is positive, so its path splits on every one.
    x = np.vstack([np.ones(40), 1 - np.eye(40)])
    weights = np.r_[1, 1.5 ** np.arange(40)]
    forest = RandomForestClassifier(1, bootstrap=False, max_features=None, random_state=0)
    forest.fit(x, x.all(axis=1), sample_weight=weights)
    assert forest.estimators_[0].get_depth() > 2 * forest_shap.USUAL_POINTS
    assert_agrees_with_shap(forest, x)


def test_trees_without_a_split_and_a_single_feature_are_explained():
    x, y = data()
    assert not explain_forest(fitted(x, y, min_samples_leaf=600), x[:3]).shap.any()
    assert_agrees_with_shap(fitted(x[:, :1], y), x[:20, :1])


def test_a_rows_values_do_not_depend_on_the_other_rows():
    x, y = data()
    forest = fitted(x, y)
    assert (explain_forest(forest, x[300:301]).shap == explain_forest(forest, x).shap[300]).all()
