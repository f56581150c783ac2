import subprocess
import sys

import numpy as np
import pytest

from models.core.model import Explainable
from models.core.sample import Sample
from models.core.study import Settings
from models.studies.treatment import STUDY, tree_models
from tests.support.commands import ROOT, ranvier, scalar, sql
from tests.support.formulas import assert_survives_storage
from tests.support.treatment import needs_solver, profile_sample, train_on_simulated_profiles

pytestmark = pytest.mark.slow

CLASSES = {"high dose", "low dose", "none"}
WITHOUT_SOLVER = (
    "import sys; sys.modules['pystreed'] = None; from ranvier.cli.main import main; main()"
)


@pytest.fixture
def trained(prepared):
    return prepared(train_on_simulated_profiles)


def without_solver(*arguments):
    command = [sys.executable, "-c", WITHOUT_SOLVER, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@needs_solver
def test_the_optimal_tree_is_champion_calls_every_class_and_beats_the_baseline(trained):
    called = sql("SELECT DISTINCT model, predicted FROM predictions WHERE is_champion")
    assert set(called.rows()) == {("optimal_tree", name) for name in CLASSES}
    assert (
        scalar(
            """SELECT ci_low FROM comparisons
           WHERE model = 'optimal_tree' AND against = 'always_high_dose' AND metric = 'accuracy'"""
        )
        > 0
    )


def test_shap_values_are_about_the_called_class_and_add_up_to_its_probability(trained):
    gaps = sql(
        """SELECT abs(base_value + sum(shap) - probability) AS gap
           FROM predictions JOIN shap_values USING (prediction_id) WHERE class = predicted
           GROUP BY prediction_id, base_value, probability"""
    )["gap"]
    assert len(gaps) == 1500 and gaps.max() < 1e-6


def test_conformal_sets_cover_each_of_the_three_classes(trained):
    covered = sql(
        """SELECT label, avg(in_conformal_set(p_value, 0.8)::INT)
           FROM predictions JOIN conformal_p_values USING (prediction_id)
           WHERE class = label GROUP BY label"""
    )
    assert set(covered["label"]) == CLASSES
    assert all(0.76 < share < 0.92 for _, share in covered.rows())


def test_a_relabelled_profile_is_flagged_and_shifted_utilities_drift(trained, tmp_path):
    changed = sql(
        """SELECT * EXCLUDE (cohort, load_id, line) REPLACE (
               reduced_seizure_persistent / 2 AS reduced_seizure_persistent,
               if(standard_no_effect = min(standard_no_effect) OVER (), 'none', best_treatment)
                   AS best_treatment)
           FROM utilities ORDER BY standard_no_effect LIMIT 1000"""
    )
    changed.write_csv(tmp_path / "utilities.csv")
    ranvier("load", tmp_path / "utilities.csv", "--cohort", "other")
    ranvier("score", "treatment", "--cohort", "other", "--using", "sim")
    assert changed["patient_id"][0] in sql("FROM flags WHERE cohort = 'other'")["patient_id"]
    status = dict(
        sql(
            """SELECT feature, status FROM drift
               WHERE cohort = 'other' AND site IS NULL AND period IS NULL"""
        ).rows()
    )
    assert status["reduced_seizure_persistent"] == "alert"
    assert status["prediction none"] == "alert"
    assert status["reduced_seizure_lethal"] == "ok"


@needs_solver
def test_robust_training_is_reported_against_plain_training_with_intervals(trained):
    rows = sql("FROM robustness_comparisons WHERE comparison = 'Robust training'")
    for noise_sd in (0, 3):
        plain, robust = (
            rows.filter(model=model, noise_sd=noise_sd).row(0, named=True)
            for model in ("optimal_tree", "robust_tree")
        )
        assert robust["difference"] == pytest.approx(robust["value"] - plain["value"])
        assert robust["difference_low"] < robust["difference"] < robust["difference_high"]
        own = f"SELECT value FROM robustness WHERE curve = 'all' AND noise_sd = {noise_sd}"
        assert plain["value"] == scalar(own)


@needs_solver
def test_no_noisy_copy_of_a_held_out_profile_is_trained_on(monkeypatch):
    trained_on, grow = [], tree_models.OptimalTree.grow

    def spy(model, x, y, min_leaf):
        if model.robust:
            trained_on.append(x)
        return grow(model, x, y, min_leaf)

    monkeypatch.setattr(tree_models.OptimalTree, "grow", spy)
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 200)
    ranvier("train", "treatment", "--cohort", "sim", "--quick")
    records = sql("FROM treatment_records JOIN store.folds USING (patient_id)")
    x = Sample.of(records, STUDY.records.feature_names, STUDY.records.classes).x
    assert len(trained_on) == 6
    for fold, rows in enumerate(trained_on):
        # A copy keeps 53 of its original's 56 utilities, which identifies it.
        copies = ((rows[:, None] == x).sum(axis=2) >= 53).sum(axis=0)
        assert (copies == np.where(records["fold"] == fold, 0, 4)).all()


@needs_solver
def test_a_stored_optimal_tree_scores_without_the_solver(trained):
    ranvier("simulate", "treatment", "--cohort", "new", "--patients", 50, "--seed", 1)
    without_solver("score", "treatment", "--cohort", "new", "--using", "sim")
    scored = "SELECT model, count(*) FROM predictions WHERE cohort = 'new' GROUP BY model"
    assert sql(scored).rows() == [("optimal_tree", 50)]


def test_without_the_solver_cart_is_champion_and_the_run_says_why():
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 200)
    without_solver("train", "treatment", "--cohort", "sim", "--quick")
    assert scalar("SELECT model FROM champions") == "cart"
    assert "Optimal tree was left out: it needs pystreed" in scalar("SELECT notes[1] FROM runs")
    against = "SELECT DISTINCT against FROM robustness_comparisons WHERE model = 'robust_tree'"
    assert scalar(against) == "cart"


@needs_solver
def test_the_paper_protocol_tests_every_model_on_three_tenths_and_makes_no_champion():
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 400)
    ranvier("train", "treatment", "--cohort", "sim", "--protocol", "paper", "--quick")
    tested = sql("SELECT model, split, records FROM leaderboard WHERE metric = 'recall_low_dose'")
    assert set(tested.rows()) == {(c.name, "test", 120) for c in STUDY.candidates}
    assert sql("FROM champions").is_empty()


@pytest.mark.parametrize(
    "candidate",
    [c for c in STUDY.candidates if isinstance(c.build(Settings()), Explainable)],
    ids=lambda candidate: candidate.name,
)
def test_any_champion_predicts_and_explains_the_same_once_reloaded(candidate):
    sample = profile_sample(300)
    sample.x[::7, 28] = np.nan
    model = candidate.build(Settings(quick=True)).fit(sample)
    assert_survives_storage(model, sample.rows(slice(0, 20)))
