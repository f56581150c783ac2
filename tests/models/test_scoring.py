import subprocess
import sys

import polars as pl
import pytest

from tests.support.commands import ROOT, attempt, ranvier, refused, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import open_page, text_of
from tests.support.studies import train_only

pytestmark = pytest.mark.slow

CURRENT = """SELECT patient_id, prediction_id, fold, probability FROM predictions
       WHERE is_champion ORDER BY 1"""
FIRST = pl.col("patient_id") == "SIM-000001"


def test_only_new_and_changed_records_are_scored_each_by_its_own_fold(simulated_workups, tmp_path):
    before, board = sql(CURRENT), sql("FROM leaderboard ORDER BY ALL")
    rows = workups(tmp_path, 300, real=False).with_columns(
        mri_periventricular=pl.col("mri_periventricular") ^ FIRST
    )
    rows = pl.concat([rows.head(299), rows[5].with_columns(patient_id=pl.lit("SIM-new"))])
    assert "out of date" in load_frame(rows, tmp_path, "cis", "sim", "--replace")
    assert "newer than its predictions" in text_of(open_page("patients", cohort="sim"))

    assert "scored 2 new or changed records; 298 unchanged, 1 no longer" in ranvier(
        "score", "cis", "--cohort", "sim"
    )
    after = sql(CURRENT)
    assert after[1:299].equals(before[1:299])
    assert (
        after["fold"][0] == before["fold"][0]
        and after["probability"][0] != before["probability"][0]
    )
    assert after.select("patient_id", "fold").row(-1) == ("SIM-new", 0)
    assert sql("FROM leaderboard ORDER BY ALL").equals(board)
    assert "newer than its predictions" not in text_of(open_page("patients", cohort="sim"))


def test_a_model_trained_on_simulated_data_refuses_a_real_cohort(simulated_workups, tmp_path):
    load_frame(workups(tmp_path), tmp_path, "cis", "real")
    assert "simulated" in refused("score", "cis", "--cohort", "real", "--using", "sim")
    assert "simulated" in refused("train", "cis", "--cohort", "sim", "--validate-on", "real")
    assert "has no cis champion" in refused("score", "cis", "--cohort", "real")


def test_a_cohort_without_most_inputs_is_refused(public_cohorts):
    assert "--validate-on lithuania" in refused(
        "score", "cis", "--cohort", "lithuania", "--using", "mexico"
    )


def test_a_model_that_cannot_be_loaded_says_train_again_and_its_results_still_open(
    simulated_workups, home, tmp_path
):
    next((home / "models").iterdir()).write_bytes(b"from another version")
    load_frame(workups(tmp_path, 40, real=False), tmp_path, "cis", "new")
    said = refused("score", "cis", "--cohort", "new", "--using", "sim")
    assert "cannot be loaded" in said and "ranvier train cis --cohort sim" in said
    assert "Two-stage model: AUC" in text_of(open_page("leaderboard", cohort="sim"))


def test_each_kind_of_doubt_is_flagged_and_contradictions_rank_first(simulated_workups, tmp_path):
    surest = scalar(
        """SELECT arg_max(patient_id, probability) FROM predictions
           WHERE is_champion AND label = 'converted'"""
    )
    rows = workups(tmp_path, 300, real=False).with_columns(
        converted=pl.col("converted") ^ (pl.col("patient_id") == surest),
        age=pl.when(FIRST).then(110).otherwise("age"),
        vep=pl.when(~FIRST).then("vep"),
    )
    load_frame(rows, tmp_path, "cis", "sim")
    ranvier("score", "cis", "--cohort", "sim")
    flags = sql("FROM flags")
    assert (surest, "contradicts the record") in flags.filter(rank=1).select(
        "patient_id", "reason"
    ).rows()
    odd = dict(flags.filter(FIRST).select("reason", "features").rows())
    assert odd["inputs outside the training range"] == ["age"] and "vep" in odd["inputs missing"]
    open_sets = scalar(
        """SELECT count(*) FROM (
               FROM conformal_p_values JOIN predictions USING (prediction_id)
               SELECT prediction_id WHERE is_champion GROUP BY 1 HAVING min(p_value) > 0.08
           )"""
    )
    assert flags.filter(reason="fits more than one class").height == open_sets > 0
    assert "disagrees with the plain baseline" in flags["reason"]


@pytest.mark.parametrize(
    "change", [{"mri_spinal_cord": True}, {"site": "Elsewhere"}, {"converted": None}]
)
def test_the_same_correction_to_two_records_makes_predictions_stale(
    simulated_workups, tmp_path, change
):
    two = workups(tmp_path, 300, real=False).filter(~pl.col("mri_spinal_cord")).head(2)
    corrected = two.with_columns(pl.lit(value).alias(name) for name, value in change.items())
    load_frame(corrected, tmp_path, "cis", "sim", "--merge")
    assert scalar("SELECT stale FROM champions")


def test_the_training_cohort_is_refused_too_once_most_inputs_are_gone(simulated_workups, tmp_path):
    rows = workups(tmp_path, 300, real=False)
    emptied = set(rows.columns) - {"patient_id", "age", "vep", "converted"}
    load_frame(rows.with_columns(**dict.fromkeys(emptied)), tmp_path, "cis", "sim")
    assert "inputs are missing" in refused("score", "cis", "--cohort", "sim")


def test_without_a_study_every_champion_is_updated_with_a_line_a_step(simulated_workups, tmp_path):
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 300)
    train_only("treatment", "sim", "always_high_dose")
    for name in ("cis", "treatment"):
        ranvier("simulate", name, "--out", tmp_path / name, "--patients", 305)
        ranvier("load", tmp_path / name, "--cohort", "sim", "--replace")
    assert sql("FROM champions")["stale"].to_list() == [True, True]
    result = attempt("score", "--cohort", "sim")
    assert result.out.endswith("Every champion of sim is up to date.\n")
    assert result.err.splitlines() == ["Scoring cis...", "Scoring treatment..."]
    assert sql("FROM champions")["stale"].to_list() == [False, False]
    ranvier("simulate", "cis", "--cohort", "untrained", "--patients", 5)
    assert "has no champion" in refused("score", "--cohort", "untrained")


def test_borrowing_one_champion_does_not_call_another_up_to_date(simulated_workups):
    ranvier("simulate", "treatment", "--cohort", "new", "--patients", 300)
    train_only("treatment", "new", "always_high_dose")
    ranvier("simulate", "treatment", "--cohort", "new", "--patients", 305)
    ranvier("simulate", "cis", "--cohort", "new", "--patients", 40)
    said = ranvier("score", "--cohort", "new", "--using", "sim")
    assert "up to date" not in said
    assert said.endswith("Next: ranvier score treatment --cohort new\n")


def test_a_record_that_loses_its_mri_loses_its_prediction_and_says_why(simulated_workups, tmp_path):
    rows = workups(tmp_path, 300, real=False)
    without = (pl.when(~FIRST).then(name).alias(name) for name in rows.columns if "mri" in name)
    load_frame(rows.with_columns(without), tmp_path, "cis", "sim", "--replace")
    assert "too few inputs to predict 1 record" in ranvier("score", "cis", "--cohort", "sim")
    assert "SIM-000001" not in sql(CURRENT)["patient_id"]
    page = open_page("patient", cohort="sim", patient="SIM-000001", study="cis")
    assert "no estimate for this work-up. No MRI finding is known." in text_of(page)


def test_a_champion_imports_its_study_only_for_a_formula_of_the_studys_own():
    ranvier("simulate", "cis", "--cohort", "sim", "--patients", 150)
    runs = [train_only("cis", "sim", name) for name in ("logistic_regression", "two_stage")]
    script = f"""
import sys
from models.jobs.scoring import load_champion
for run in {runs}:
    print(type(load_champion(run).models[0]).__name__, "sklearn" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.splitlines() == ["LinearFormula False", "TwoStageFormula True"]
