from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import shap

from models.core.boosters import BOOSTERS
from models.core.sample import Sample
from models.core.study import Settings
from models.core.tree_reading import trees_of
from models.studies.ocb.ensemble import Ensemble, best_thresholds
from models.studies.ocb.shapley import Leaves, probability_shap
from models.studies.ocb.tuning import budget_for

pytestmark = pytest.mark.slow


def opposing_effects(records, features, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(records, features))
    y = (x[:, 0] - x[:, 1] + 0.3 * rng.normal(size=records) > 0).astype(np.int64)
    return Sample(x, tuple("abcdefghij"[:features]), y, np.arange(records))


def by_definition(probability, record, background):
    """Each feature's mean gain over every order in which the record's values could arrive."""
    gains = []
    for order in permutations(range(len(record))):
        hybrids, gain = background.copy(), np.zeros(len(record))
        for feature in order:
            before = probability(hybrids).mean()
            hybrids[:, feature] = record[feature]
            gain[feature] = probability(hybrids).mean() - before
        gains.append(gain)
    return np.mean(gains, axis=0)


@pytest.fixture(scope="module")
def fitted():
    sample = opposing_effects(200, 4)
    return Ensemble(Settings(quick=True)).fit(sample), sample


@pytest.mark.parametrize("library", BOOSTERS)
def test_each_boosters_values_are_the_shapley_values_of_its_probability(library):
    sample = opposing_effects(300, 4)
    x = (3 * sample.x).round()
    booster = BOOSTERS[library](0, n_estimators=40, max_depth=4).fit(x, sample.y)
    base, values = probability_shap(Leaves.of(trees_of(booster), 4), x[:2], x[-20:])

    def probability(rows):
        return booster.predict_proba(rows)[:, 1].astype(float)

    assert base == pytest.approx(probability(x[-20:]).mean(), abs=1e-6)
    expected = [by_definition(probability, record, x[-20:]) for record in x[:2]]
    np.testing.assert_allclose(values, expected, atol=1e-6)


def test_tree_explainers_probability_scale_is_still_no_substitute():
    sample = opposing_effects(300, 4)
    x = (3 * sample.x).round()
    booster = BOOSTERS["LightGBM"](0).fit(x, sample.y)
    theirs = shap.TreeExplainer(booster, x[-20:], model_output="probability").shap_values(x[:20])
    _, exact = probability_shap(Leaves.of(trees_of(booster), 4), x[:20], x[-20:])
    np.testing.assert_allclose(theirs.sum(axis=1), exact.sum(axis=1), atol=1e-5)
    assert np.abs(theirs - exact).max() > 0.05


AWKWARD = {
    "apart only in double precision": lambda x: 1 + x * 1e-9,
    "beyond single precision": lambda x: x * 1e60,
    "mostly tied": lambda x: np.round(x) / 10,
    "with gaps and a constant": lambda x: np.where(x > 1, np.nan, x) * [*[1] * 9, 0],
}


@pytest.mark.parametrize(
    ("records", "values"), [(24, "mostly tied"), *((120, name) for name in AWKWARD)]
)
def test_values_add_up_to_the_probability_on_awkward_data(records, values):
    sample = opposing_effects(records + 20, 10)
    sample = replace(sample, x=AWKWARD[values](sample.x))
    model = Ensemble(Settings(quick=True)).fit(sample.rows(slice(records)))
    seen_and_unseen = sample.rows(slice(-40, None))
    explanation = model.formula().explain(seen_and_unseen)
    probability = model.predict(seen_and_unseen).probability
    assert np.ptp(probability) > 0.1
    np.testing.assert_allclose(
        explanation.base_value + explanation.shap.sum(axis=1), probability, atol=1e-6, rtol=0
    )


def test_members_vote_in_proportion_to_their_auc(fitted):
    members = fitted[0].details()["members"]
    assert [member["library"] for member in members] == ["CatBoost", "XGBoost", "LightGBM"]
    aucs = np.array([member["auc"] for member in members])
    assert [member["weight"] for member in members] == pytest.approx(aucs / aucs.sum())


def test_the_base_value_is_close_to_the_mean_prediction(fitted):
    model, sample = fitted
    mean = model.predict(sample).probability.mean()
    assert model.formula().explain(sample.rows(slice(1))).base_value == pytest.approx(
        mean, abs=0.01
    )


def test_the_same_seed_gives_the_same_model(fitted):
    model, sample = fitted
    again = Ensemble(Settings(quick=True)).fit(sample)
    assert again.details() == model.details()
    assert (again.predict(sample).probability == model.predict(sample).probability).all()


def test_the_final_model_gets_the_papers_budget():
    final, in_a_fold = budget_for(Settings()), budget_for(Settings(final=False))
    assert (final.trials, final.folds, in_a_fold.trials) == (50, 5, 10)


def test_the_best_cuts_for_f1_and_for_youdens_index_can_differ():
    y = np.array([0, 1, 1, 0, 0, 1, 1, 1])
    assert best_thresholds(y, np.arange(1, 9) / 10) == {"f1": 0.2, "youden": 0.6}
