import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import shap

from models.core.sample import Sample, read_records
from models.core.study import Settings
from models.jobs.calculator import derive_records
from models.jobs.training import Request, train
from models.studies.cis import STUDY, built_in, paper
from models.studies.cis.two_stage import BASELINE, TwoStage
from tests.support.commands import public_data, ranvier, scalar, sql
from tests.support.files import load_frame, stored
from warehouse.errors import UserError
from warehouse.store.generations import read
from warehouse.studies.cis.examples import MAN_OF_55, WOMAN_OF_25
from warehouse.studies.cis.records import RECORDS

pytestmark = pytest.mark.slow

PAPERS_PATIENTS = pl.DataFrame([MAN_OF_55 | {"patient_id": "1"}, WOMAN_OF_25 | {"patient_id": "2"}])


def results(run, split, metric="roc_auc"):
    found = sql(
        f"""SELECT model, value FROM leaderboard
            WHERE run_id = {run} AND split = '{split}' AND metric = '{metric}'"""
    )
    return dict(found.rows())


def mexican_records():
    with read() as db:
        return read_records(db, RECORDS, "mexico")


def test_the_paper_protocol_gives_the_papers_figures(public_cohorts):
    printed = {
        "two_stage": 0.909,
        "demographics_only": 0.659,
        "neural_network": 0.906,
        "random_forest": 0.894,
        "logistic_regression": 0.891,
        "svm": 0.891,
        "naive_bayes": 0.881,
        "gradient_boosting": 0.844,
        "knn": 0.827,
        "decision_tree": 0.781,
    }
    assert {model: round(results(3, "test")[model], 3) for model in printed} == printed
    assert round(results(3, "cv")["two_stage"], 3) == 0.838
    assert round(results(3, "cv", "roc_auc_fold_sd")["two_stage"], 3) == 0.095
    confusion = sql(
        """SELECT count(*) FROM predictions
           WHERE run_id = 3 AND split = 'test' AND model = 'two_stage'
           GROUP BY label, predicted ORDER BY label DESC, predicted DESC"""
    )
    assert confusion.to_series().to_list() == [13, 3, 4, 16]
    details = scalar(
        """SELECT details FROM store.model_details
           WHERE run_id = 3 AND model = 'two_stage' AND fold = 0"""
    )
    weights = {
        row["feature"]: round(row["value"], 3) for row in json.loads(details)["coefficients"]
    }
    assert [weights[name] for name in (BASELINE, "mri_periventricular", "oligoclonal_bands")] == [
        1.368,
        1.242,
        0.963,
    ]


def test_the_paper_protocol_gives_the_papers_two_example_patients(public_cohorts):
    training, _ = paper.split(STUDY.paper.as_published(mexican_records()))
    model = TwoStage().fit(Sample.of(training, paper.FEATURES, RECORDS.classes))
    examples = paper.with_symptom_codes(derive_records(RECORDS, {"cis": PAPERS_PATIENTS}))
    prediction = model.predict(Sample.of(examples, paper.FEATURES, RECORDS.classes))
    assert prediction.steps[BASELINE].round(3).tolist() == [0.877, 0.491]
    assert prediction.probability.round(3).tolist() == [0.027, 0.999]


def test_the_champion_is_good_in_mexico_and_falls_in_lithuania(public_cohorts):
    assert sql("SELECT run_id, model FROM champions").rows() == [(1, "two_stage")]
    assert scalar("SELECT count(*) FROM predictions WHERE is_champion") == 273
    assert results(1, "cv")["two_stage"] >= 0.87
    assert results(1, "cv")["lesion_count"] == pytest.approx(0.85, abs=0.005)
    assert scalar("SELECT len(features) FROM runs WHERE run_id = 2") == 8
    assert results(2, "cv")["logistic_regression"] == pytest.approx(0.865, abs=0.005)
    assert results(2, "external")["logistic_regression"] == pytest.approx(0.638, abs=0.002)


def test_shuffled_labels_score_near_chance(tmp_path):
    ranvier("load", public_data("cis/mexico.xlsx"), "--cohort", "mexico")
    two_stage_alone = replace(STUDY, candidates=STUDY.candidates[:1])
    aucs = []
    for seed in range(8):  # One shuffle's AUC has a standard deviation of about 0.05.
        shuffled = stored("cis", "mexico").with_columns(pl.col("converted").shuffle(seed=seed))
        load_frame(shuffled, tmp_path, "cis", "shuffled")
        run = train(Request(two_stage_alone, "shuffled", settings=Settings(quick=True)))
        aucs.append(results(run, "cv")["two_stage"])
    print(f"Mean AUC {np.mean(aucs):.3f}")
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


def test_lithuania_alerts_on_age_baep_and_cortical_lesions(public_cohorts):
    alerts = sql(
        """SELECT feature FROM drift
           WHERE cohort = 'lithuania' AND reference_cohort = 'mexico' AND status = 'alert'"""
    )
    assert {"age", "baep", "mri_cortical"} <= set(alerts["feature"])
    assert "vep" not in alerts["feature"]


def test_the_built_in_model_is_what_a_refit_gives(public_cohorts):
    shipped = json.loads(built_in.FILE.read_text("utf-8"))
    with read() as db:
        refitted = built_in.refit(db)
    assert refitted["ranges"] == shipped["ranges"]
    for name, numbers in refitted["model"].items():
        assert numbers == pytest.approx(shipped["model"][name], abs=1e-6)
    for name, result in refitted["results"].items():
        assert result == pytest.approx(shipped["results"][name], abs=1e-3)


def test_an_unknown_finding_predicts_exactly_like_its_assumed_value():
    def risk(bands):
        entered = PAPERS_PATIENTS[1].with_columns(oligoclonal_bands=pl.lit(bands, pl.Boolean))
        return built_in.built_in().calculate(derive_records(RECORDS, {"cis": entered})).probability

    assert risk(None) == risk(False) < risk(True)


def test_one_symptom_entered_gives_the_risk_of_that_symptom_alone():
    def risk(entered):
        return built_in.built_in().calculate(derive_records(RECORDS, {"cis": entered})).probability

    alone = PAPERS_PATIENTS[0].with_columns(mri_periventricular=True)
    others = ("symptom_sensory", "symptom_motor", "symptom_other", "polysymptomatic")
    assert risk(alone.drop(others)) == risk(alone) != risk(alone.with_columns(polysymptomatic=True))


def test_with_most_findings_unknown_the_calculator_gives_no_number():
    entered = PAPERS_PATIENTS[0].select("patient_id", "age", "vep")
    with pytest.raises(UserError, match="unknown"):
        built_in.built_in().calculate(derive_records(RECORDS, {"cis": entered}))


def test_two_stage_shap_values_are_the_exact_shapley_values():
    features = ("age", "female", "schooling_years", "breastfed", "varicella", "vep", "baep")
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, len(features)))
    sample = Sample(
        x, features, (x.sum(axis=1) + rng.normal(size=200) > 0).astype(int), np.arange(200)
    )
    model = TwoStage().fit(sample)

    def log_odds(rows):
        p = model.predict(Sample(rows, features, sample.y, sample.patients)).probability
        return np.log(p / (1 - p))

    exact = shap.KernelExplainer(log_odds, x.mean(axis=0, keepdims=True)).shap_values(
        x[:5], l1_reg=0, silent=True
    )
    assert model.formula().explain(sample.rows(slice(5))).shap == pytest.approx(exact, abs=1e-8)
