import numpy as np
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier

from models.core.boosters import BOOSTERS, MonotoneBooster
from models.core.formulas import TreeFormula
from models.core.sample import Sample
from models.core.tree_reading import trees_of
from models.explain.tree_shap import BLOCK, USUAL_POINTS
from tests.support.formulas import assert_survives_storage


def as_sample(x, y=None):
    return Sample(x, tuple(map(str, range(x.shape[1]))), y, None)


def explain_forest(forest, x):
    return TreeFormula(trees_of(forest), "probability").explain(as_sample(x))


def data(rows=600, features=8, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features))
    return x, x[:, 0] + x[:, 1] * x[:, -1] + rng.logistic(size=rows) > 1


def fitted(x, y, **parameters):
    return RandomForestClassifier(5, random_state=0, **parameters).fit(x, y)


def assert_agrees_with_shap(forest, x):
    ours, explainer = explain_forest(forest, x), shap.TreeExplainer(forest)
    assert ours.shap == pytest.approx(explainer.shap_values(x)[:, :, 1], abs=1e-5)
    assert ours.output == pytest.approx(forest.predict_proba(x)[:, 1])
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
    assert forest.estimators_[0].get_depth() > 2 * USUAL_POINTS
    assert_agrees_with_shap(forest, x)


def test_trees_without_a_split_and_a_single_feature_are_explained():
    x, y = data()
    assert not explain_forest(fitted(x, y, min_samples_leaf=600), x[:3]).shap.any()
    assert_agrees_with_shap(fitted(x[:, :1], y), x[:20, :1])


def test_a_rows_values_do_not_depend_on_the_other_rows():
    x, y = data()
    forest = fitted(x, y)
    assert (explain_forest(forest, x[300:301]).shap == explain_forest(forest, x).shap[300]).all()


@pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
@pytest.mark.parametrize("library", BOOSTERS)
def test_a_boosters_values_equal_those_of_shap(library):
    x, y = data()
    booster = BOOSTERS[library](0, n_estimators=20, max_depth=6).fit(x[:200], y[:200])
    ours = TreeFormula(trees_of(booster), "log-odds").explain(as_sample(x)).shap
    assert ours == pytest.approx(shap.TreeExplainer(booster).shap_values(x), abs=1e-4)


@pytest.mark.parametrize("seen_in_training", [True, False])
def test_gaps_and_ties_go_the_way_that_lightgbm_sends_them(seen_in_training):
    x, y = data()
    x = (x * 5).round() / 10
    gappy = np.where(np.random.default_rng(1).random(x.shape) < 0.3, np.nan, x)
    booster = BOOSTERS["LightGBM"](0, n_estimators=20).fit(gappy if seen_in_training else x, y)
    asked = np.vstack([gappy, x + 0.05])
    ours = TreeFormula(trees_of(booster), "log-odds").explain(as_sample(asked)).shap
    assert ours == pytest.approx(booster.predict(asked, pred_contrib=True)[:, :-1], abs=1e-5)
    monotone = MonotoneBooster(0, {}).fit(as_sample(gappy if seen_in_training else x, y))
    assert_survives_storage(monotone, as_sample(asked))


def test_values_of_three_classes_are_about_the_predicted_one():
    x, y = data()
    forest = fitted(x, y + (x[:, 2] > 0.5).astype(int))
    theirs = shap.TreeExplainer(forest).shap_values(x)[np.arange(len(x)), :, forest.predict(x)]
    assert explain_forest(forest, x).shap == pytest.approx(theirs, abs=1e-5)
