import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from models.core.model import Explainable
from models.core.sample import Sample, trainable
from models.core.study import Settings
from models.jobs.calculator import derive_records
from models.studies.ocb import STUDY
from models.studies.ocb.candidates import ENSEMBLE_FEATURES, SCREENED
from models.studies.ocb.paper import split
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.csf import simulated_samples, train_on_simulated_samples, written
from tests.support.formulas import assert_survives_storage

pytestmark = pytest.mark.slow

MG_PER_LITRE = {"g/L": 1000, "mg/dL": 10, "mg/L": 1}
OWN_UNITS = {
    **dict.fromkeys(("csf_igg", "csf_albumin", "csf_microalbumin", "crp"), "mg/L"),
    **dict.fromkeys(("serum_igg", "serum_albumin"), "g/L"),
    **dict.fromkeys(("csf_protein", "csf_glucose"), "mg/dL"),
}
QUICK = Settings(quick=True)


@pytest.fixture
def lab(prepared):
    return prepared(train_on_simulated_samples)


def analysis(run, name):
    stored = sql(f"FROM analyses WHERE run_id = {run} AND name = '{name}' ORDER BY position")
    return pl.DataFrame(list(map(json.loads, stored["row"])))


def held_out(run, model, split):
    return sql(
        f"""SELECT r.*, probability, predicted FROM predictions
            JOIN ocb_records r USING (cohort, record_id)
            WHERE run_id = {run} AND model = '{model}' AND split = '{split}' ORDER BY record_id"""
    )


def simulated_records(patients):
    return derive_records(STUDY.records, {"csf": simulated_samples(patients)})


def test_every_samples_shap_values_add_up_to_its_probability(lab):
    gaps = sql(
        """SELECT abs(base_value + sum(shap) - probability) AS gap, count(*) AS features, scale
           FROM predictions JOIN shap_values USING (prediction_id) WHERE is_champion
           GROUP BY prediction_id, base_value, probability, scale"""
    )
    assert gaps.height == scalar("SELECT count(*) FROM csf")
    assert gaps["gap"].max() < 1e-5
    assert gaps.select("features", "scale").unique().rows() == [(8, "probability")]


def test_the_screening_uses_the_papers_24_features():
    assert len(SCREENED) == 24
    assert set(ENSEMBLE_FEATURES) < set(SCREENED)


def test_the_plain_baselines_call_as_a_laboratory_would(lab):
    is_called = pl.col("predicted") == "positive"
    for model, rule in {
        "igg_index": pl.col("igg_index") >= 0.7,
        "reiber_limit": pl.col("igg_quotient") > pl.col("igg_limit"),
    }.items():
        calls = held_out(1, model, "cv").select(called=is_called, rule=rule)
        assert sorted(calls.unique().rows()) == [(False, False), (True, True)]


def test_the_same_samples_in_any_unit_give_the_same_predictions(lab, tmp_path):
    samples, predicted = simulated_samples(40, seed=1), []
    for unit, mg in MG_PER_LITRE.items():
        converted = samples.with_columns(
            (pl.col(name) * MG_PER_LITRE[own] / mg).round(9) for name, own in OWN_UNITS.items()
        ).rename({name: f"{name} ({unit})" for name in OWN_UNITS})
        ranvier("load", written(converted, tmp_path), "--cohort", f"in_{mg}")
        ranvier("score", "ocb", "--cohort", f"in_{mg}", "--using", "lab")
        predicted.append(
            sql(
                f"""SELECT record_id, probability FROM predictions
                    WHERE cohort = 'in_{mg}' ORDER BY 1"""
            )
        )
    assert predicted[0].height == samples.height
    assert predicted[0].equals(predicted[1])
    assert predicted[0].equals(predicted[2])


def test_the_paper_protocol_tests_on_a_fifth_and_then_on_the_latest_samples(lab):
    development, test, later = (held_out(2, "ensemble", s) for s in ("cv", "test", "external"))
    main = pl.concat([development, test])
    assert main["date"].max() < later["date"].min()
    assert test.height == np.ceil(main.height / 5)
    assert main["record_id"].n_unique() + later.height == scalar(
        "SELECT count(label) FROM ocb_records"
    )
    assert scalar("SELECT run_id FROM champions") == 1


def test_with_one_date_there_is_no_later_period():
    records = trainable(simulated_records(100)).with_columns(date=date(2020, 7, 2))
    assert list(split(records)) == ["development", "test"]


def test_the_paper_protocol_names_the_features_that_it_lacks(tmp_path):
    ranvier("load", written(simulated_samples(80).drop("crp"), tmp_path), "--cohort", "x")
    assert "CRP" in refused("train", "ocb", "--cohort", "x", "--protocol", "paper")


@pytest.mark.parametrize(("run", "split"), [(1, "cv"), (2, "test")])
def test_delong_and_the_bootstrap_compare_one_sample_of_each_patient(lab, run, split):
    first = held_out(run, "ensemble", split).unique("patient_id", keep="first")
    model, index = (
        roc_auc_score(first["label"] == "positive", first[s]) for s in ("probability", "igg_index")
    )
    delong, bootstrap = analysis(run, "against_index").to_dicts()
    assert delong["patients"] == first.height
    assert delong["difference"] == pytest.approx(model - index)
    assert bootstrap["difference"] == pytest.approx(model - index)
    assert delong["ci_low"] == pytest.approx(bootstrap["ci_low"], abs=0.03)


def test_each_sample_is_cut_at_its_own_folds_threshold(lab):
    sensitivity = scalar(
        """SELECT avg((probability >= (details->>'$.thresholds.youden')::DOUBLE)::INTEGER)
           FROM predictions JOIN store.model_details USING (run_id, model, fold)
           WHERE is_champion AND label = 'positive'"""
    )
    stored = analysis(1, "thresholds").filter(rule="youden", metric="sensitivity")
    assert stored["value"].item() == pytest.approx(sensitivity)


def test_calibration_and_correlations_describe_the_right_samples(lab):
    test, bins = held_out(2, "ensemble", "test"), analysis(2, "calibration")
    assert bins["records"].sum() == test.height
    assert bins["records"].dot(bins["observed"]) == pytest.approx(
        (test["label"] == "positive").sum()
    )
    assert bins.select(pl.col("predicted").is_between("bin_from", "bin_to").all()).item()
    development = held_out(2, "ensemble", "cv")
    stored = analysis(2, "correlations").filter(feature="crp", other="csf_igg")["rho"].item()
    assert stored == pytest.approx(spearmanr(development["crp"], development["csf_igg"])[0])


@pytest.mark.parametrize(
    "candidate",
    [c for c in STUDY.candidates if isinstance(c.build(QUICK), Explainable)],
    ids=lambda candidate: candidate.name,
)
def test_a_reloaded_champion_predicts_and_explains_the_same(candidate):
    records = trainable(simulated_records(70))
    sample = Sample.of(records, candidate.features, STUDY.records.classes)
    assert_survives_storage(candidate.build(QUICK).fit(sample), sample.rows(slice(20)))
