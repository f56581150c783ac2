from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from models.core.model import Model, Prediction, both_classes
from models.core.sample import Sample
from models.core.study import Settings
from models.evaluation import robustness
from models.evaluation.noise import Noise
from models.evaluation.robustness import Disturbance, Trial
from models.studies.cis import STUDY
from tests.support.commands import ranvier, scalar, sql

pytestmark = pytest.mark.slow

FEATURES = ("age", "female", "stage")


def visits(patients, each=1, seed=0):
    rng, count = np.random.default_rng(seed), patients * each
    x = np.column_stack([rng.normal(40, 10, count), *rng.integers([[2], [4]], size=(2, count))])
    return Sample(x, FEATURES, (x[:, 0] > 40).astype(int), np.arange(count) // each)


class Witness(Model):
    """Calls everyone over 40, and remembers what it was shown."""

    def fit(self, sample):
        return self

    def predict(self, sample):
        self.shown = sample
        return Prediction.likeliest(both_classes(1.0 * (sample.column("age") > 40)))


def trial_on(sample):
    evaluation = SimpleNamespace(sample=sample, folds=sample.patients % 2 + 1, settings=Settings())
    return Trial.of(STUDY, evaluation)


@given(seed=st.integers(0, 1000), size=st.floats(0, 3))
def test_noise_leaves_gaps_levels_and_ranges_as_they_were(seed, size):
    sample, rng = visits(200, seed=seed), np.random.default_rng(seed + 1)
    sample.x[rng.random(sample.x.shape) < 0.2] = np.nan
    errors = size * rng.normal(size=sample.x.shape)
    noisy = Noise.of(sample, ["female", "stage"]).added_to(sample.x, errors)
    assert (np.isnan(noisy) == np.isnan(sample.x)).all()
    assert set(noisy[:, 1][~np.isnan(noisy[:, 1])]) <= {0, 1}
    assert set(noisy[:, 2][~np.isnan(noisy[:, 2])]) <= {0, 1, 2, 3}
    assert (np.nanmin(noisy, axis=0) >= np.nanmin(sample.x, axis=0)).all()
    assert (np.nanmax(noisy, axis=0) <= np.nanmax(sample.x, axis=0)).all()


@pytest.mark.parametrize("size", [0.5, 1, 3])
def test_a_yes_no_input_flips_when_its_error_passes_halfway(size):
    sample = visits(20_000)
    errors = size * np.random.default_rng(1).normal(size=sample.x.shape)
    noisy = Noise.of(sample, ["female"]).added_to(sample.x, errors)
    assert np.mean(noisy[:, 1] != sample.x[:, 1]) == pytest.approx(norm.sf(1 / size), abs=0.01)


def test_the_loss_under_noise_is_what_theory_says():
    trial = trial_on(visits(5000))
    disturbances = [Disturbance(), Disturbance.of(["age"], 1), Disturbance.of(["female"], 3)]
    clean, noisy, unused = trial.score(trial.predict([Witness()] * 3, FEATURES, disturbances))
    assert clean[0] == unused[0] == 1
    # A normal value and the same plus equal noise agree in sign three times in four.
    assert noisy[0] == pytest.approx(0.75, abs=0.015)


def test_each_folds_model_sees_only_its_own_patients_and_each_copy_as_another_patient():
    sample, models = visits(10, each=3), [Witness() for _ in range(3)]
    trial_on(sample).predict(models, FEATURES, [Disturbance(), Disturbance.of(["female"], 1)])
    assert not hasattr(models[0], "shown")
    for fold in (1, 2):
        own, shown = sample.rows(sample.patients % 2 + 1 == fold), models[fold].shown
        assert (shown.column("age") == np.tile(own.column("age"), 2 * 5)).all()
        assert (shown.patients == np.arange(len(shown)) // 3).all()


def test_a_large_cohort_is_subsampled_by_whole_patients():
    trial = trial_on(visits(4000, each=10))
    assert (trial.patients, len(trial.rows) // trial.draws) == (1000, robustness.RECORDS)


def test_repeating_a_patients_records_does_not_narrow_the_intervals():
    def spread(sample):
        trial, guess = trial_on(sample), (sample.column("stage") > 1) * 1.0
        return trial.score([Prediction.likeliest(both_classes(guess[trial.rows]))])[0][1:].std()

    once = visits(100)
    assert spread(once.rows(np.repeat(np.arange(100), 9))) == pytest.approx(spread(once), rel=0.15)


def test_without_noise_the_curves_start_from_the_leaderboard(simulated_workups):
    board = scalar("SELECT value FROM leaderboard WHERE model = 'two_stage' AND metric = 'roc_auc'")
    starts = sql("FROM robustness WHERE noise_sd = 0 OR features = []")
    assert starts.height == 5
    assert starts["value"].to_list() == pytest.approx([board] * 5)
    assert starts["changed_share"].sum() == 0
    assert scalar("SELECT difference_high FROM robustness WHERE curve = 'all' AND noise_sd = 3") < 0


def test_the_top_three_are_the_most_important_features(simulated_workups):
    ranked = sql("FROM store.importance ORDER BY importance DESC")["feature"].to_list()
    groups = dict(sql("SELECT curve, features FROM robustness WHERE noise_sd = 3").rows())
    assert groups == {"all": ranked, "top": ranked[:3], "rest": ranked[3:]}


def test_training_again_gives_the_same_curves(simulated_workups):
    ranvier("train", "cis", "--cohort", "sim", "--quick")
    first, second = (
        sql(f"SELECT * EXCLUDE (run_id) FROM robustness WHERE run_id = {run} ORDER BY ALL")
        for run in (1, 2)
    )
    assert first.height and first.equals(second)
