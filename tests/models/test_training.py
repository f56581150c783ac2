import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from models.core.model import Explainable
from models.core.sample import Sample, read_records, trainable
from models.core.study import Settings
from models.jobs.results import Results, store_run, take_snapshot
from models.studies import find_study
from models.studies.cis.two_stage import TwoStage
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.formulas import assert_survives_storage
from warehouse.store.generations import read
from warehouse.studies.cis.records import RECORDS

pytestmark = pytest.mark.slow

CIS = find_study("cis")


def records(cohort="sim"):
    with read() as db:
        return read_records(db, RECORDS, cohort)


def test_each_patient_is_predicted_by_a_model_that_never_saw_them(simulated_workups):
    stored = sql("FROM predictions WHERE is_champion AND split = 'cv' ORDER BY patient_id")
    sample, folds = (
        Sample.of(trainable(records()), RECORDS.feature_names, RECORDS.classes),
        stored["fold"].to_numpy(),
    )
    assert set(folds) == {1, 2, 3, 4, 5}
    for fold in range(1, 6):
        refitted = TwoStage().fit(sample.rows(folds != fold)).predict(sample.rows(folds == fold))
        assert refitted.probability == pytest.approx(
            stored.filter(fold=fold)["probability"].to_numpy()
        )


def test_the_leaderboard_follows_from_the_stored_predictions(simulated_workups):
    board = sql("FROM leaderboard WHERE metric = 'roc_auc'")
    assert "baseline" in board["role"]
    for row in board.to_dicts():
        folds = sql(f"FROM predictions WHERE model = '{row['model']}' AND split = 'cv'")
        folds = folds.partition_by("fold")
        aucs = [roc_auc_score(fold["label"] == "converted", fold["probability"]) for fold in folds]
        assert row["ci_low"] < row["value"] == pytest.approx(np.mean(aucs))
        assert row["value"] < row["ci_high"]


def test_the_same_data_in_any_row_order_gives_the_same_numbers(simulated_workups, tmp_path):
    load_frame(workups(tmp_path, 300, real=False).reverse(), tmp_path, "cis", "reversed")
    ranvier("train", "cis", "--cohort", "reversed", "--quick")
    first, second = (
        sql(
            f"""SELECT model, metric, value, ci_low FROM leaderboard
                WHERE run_id = {run} ORDER BY ALL"""
        )
        for run in (1, 2)
    )
    assert first.equals(second)


@pytest.mark.parametrize(
    "candidate",
    [
        c
        for c in CIS.candidates
        if isinstance(c.build(Settings()), Explainable) and c.role == "candidate"
    ],
    ids=lambda candidate: candidate.name,
)
def test_every_explainable_candidate_adds_up_and_survives_storage(simulated_workups, candidate):
    sample = Sample.of(trainable(records()), RECORDS.feature_names, RECORDS.classes)
    model = candidate.build(Settings()).fit(sample.rows(slice(200)))
    assert_survives_storage(model, sample)


def test_another_model_can_be_champion_and_the_first_promoted_back(simulated_workups):
    ranvier("train", "cis", "--cohort", "sim", "--quick", "--model", "xgboost")
    shown = """SELECT DISTINCT run_id, model
           FROM flags JOIN predictions USING (prediction_id) WHERE is_champion"""
    assert sql(shown).rows() == [(2, "xgboost")]
    ranvier("promote", 1)
    assert sql(shown).rows() == [(1, "two_stage")]


def test_only_a_default_run_can_be_promoted(public_cohorts):
    assert "share" in refused("promote", 2)
    assert "paper" in refused("promote", 3)
    assert "no run 9" in refused("promote", 9)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.head(10), "too small: it has 10"),
        (lambda rows: rows.with_columns(converted=True), "only one class"),
        (lambda rows: rows.drop("converted"), "usable label"),
        (lambda rows: rows.with_columns(vep="converted"), "vep (VEP) leaks the label. Its value"),
        (
            lambda rows: rows.with_columns(baep=pl.when("converted").then("baep")),
            "baep (BAEP) leaks the label. Whether it is missing",
        ),
    ],
)
def test_an_unfit_cohort_is_refused_by_cause(tmp_path, change, cause):
    load_frame(change(workups(tmp_path).drop("date")), tmp_path, "cis", "c")
    assert cause in refused("train", "cis", "--cohort", "c")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("cis", "--cohort", "nowhere"), "no cohort 'nowhere'. The cohorts are: sim"),
        (("flu", "--cohort", "sim"), "no study 'flu'"),
        (("course", "--cohort", "sim"), "needs the visits table"),
        (("cis", "--cohort", "sim", "--model", "knn"), "cannot explain"),
        (("cis", "--cohort", "sim", "--model", "oracle"), "no such model"),
        (("cis", "--cohort", "sim", "--validate-on", "sim"), "other than"),
        (("cis", "--cohort", "sim", "--protocol", "paper", "--model", "svm"), "is fixed"),
    ],
)
def test_a_wrong_request_is_refused_by_cause(simulated_workups, arguments, cause):
    assert cause in refused("train", *arguments)


def test_repeated_training_keeps_metrics_and_prunes_the_bulk(simulated_workups, home):
    with read() as db:
        run = db.rows("SELECT * EXCLUDE (run_id, model_file, pruned) FROM store.runs")[0]
        rows = db.frame(
            """SELECT * EXCLUDE (run_id, prediction_id) FROM store.predictions
               WHERE scale IS NOT NULL"""
        )
        again = Results(run, [take_snapshot(db, CIS.records, "sim")], {}, [rows], b"models")
    for _ in range(6):
        store_run(again)
    assert sql("SELECT run_id FROM runs WHERE pruned ORDER BY 1")["run_id"].to_list() == [1, 2]
    assert scalar("SELECT min(run_id) FROM predictions") == 3
    assert scalar("SELECT count(*) FROM leaderboard WHERE run_id = 1") > 0
    assert len(list((home / "models").iterdir())) == 5
    assert "pruned" in refused("promote", 1)
