"""A home or a backup stored by any release must open, whole, in this one.

When the format changes, keep the old files and add the new format's with
`python -m tests.warehouse.store.test_stored_formats`. Everything in them is simulated.
"""

import json
import os
import shutil
import tempfile
import zipfile
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

from models.core.sample import Sample
from models.core.storage import load_champion
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import write
from tests.support.pages import open_page, page_names, text_of
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.read.asking import each
from warehouse.read.groups import save_group
from warehouse.read.population import Population, Scope
from warehouse.read.results.predictions import ExplainedPrediction, findings_of
from warehouse.read.results.waterfall import waterfall_of
from warehouse.selection.conditions import OneOf
from warehouse.store.migrate import FORMAT_VERSION
from warehouse.store.recording import Statement, state_recording
from warehouse.tables import input_tables

pytestmark = pytest.mark.slow

HOMES = Path(__file__).with_name("homes")
CURRENT = "FROM store.current_predictions"
PATIENTS = {"cis": 120, "course": 100, "ocb": 90, "oct": 40, "treatment": 300}
RESULTS = (
    *("cohorts", "loads", "runs", "leaderboard", "subgroup_metrics", "comparisons", "predictions"),
    *("shap_values", "conformal_p_values", "robustness", "flags", "drift", "window_metrics"),
    "reviews",
)
SINCE_FORMAT_2 = ("changes", "data_queries")
SINCE_FORMAT_3 = ("store.stated_recording", "releases")


def rows_as_text(table, columns):
    selection = ", ".join(f'"{column}"' for column in columns)
    return sorted(
        json.dumps(row, default=str) for row in sql(f"SELECT {selection} FROM {table}").rows()
    )


@pytest.fixture(params=sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
def release(request):
    return request.param


@pytest.fixture
def stored(release, tmp_path):
    """A folder with `home`, `expected.json`, and `backup.zip` from before the withdrawal."""
    with zipfile.ZipFile(release) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def opened(release, stored, prepared):
    """The same once it has been brought up to date, which is slow and so is done only once."""

    def open_it():
        sql("FROM cohorts")

    open_it.__name__ = f"opened_{release.stem}"
    prepared(open_it)
    return stored


def only_format(version):
    """Run a test on the home of this format alone."""
    return pytest.mark.parametrize(
        "release", [HOMES / f"format_{version}.zip"], ids=[f"format_{version}"]
    )


def unpack(version, folder, change):
    """The home of that format, after a change that its own release could have made."""
    with zipfile.ZipFile(HOMES / f"format_{version}.zip") as archive:
        archive.extractall(folder)
    [file] = (folder / "home" / "warehouse").glob("*.duckdb")
    with duckdb.connect(file) as then:
        then.execute(change)


def studies_with_champions():
    """A stored home has only the studies of its own release."""
    studies = sql("SELECT DISTINCT study FROM champions ORDER BY 1")["study"].to_list()
    assert set(studies) >= set(PATIENTS)
    return studies


def assert_whole(stored, tables=None):
    for table, expected in json.loads((stored / "expected.json").read_text("utf-8")).items():
        if tables is None or table in tables:
            assert rows_as_text(table, expected["columns"]) == expected["rows"], table


def test_there_is_a_home_of_every_format():
    stored = {path.stem for path in HOMES.glob("*.zip")}
    assert stored == {f"format_{n + 1}" for n in range(FORMAT_VERSION)}


def test_a_stored_home_opens_whole(opened):
    assert_whole(opened)
    for page in page_names():
        assert not open_page(page, cohort="cis", patient="SIM-000001").error
    assert "1 done" in open_page("review", cohort="cis").get("progress")[0].proto.text
    assert "Two-stage model" in text_of(open_page("leaderboard", cohort="cis"))
    assert "1 skipped as withdrawn" in ranvier(
        "simulate", "course", "--cohort", "registry", "--patients", 8
    )
    ranvier("simulate", "cis", "--cohort", "new", "--patients", 5)
    assert "scored 5" in ranvier("score", "cis", "--cohort", "new", "--using", "cis")


def test_stored_champions_of_every_study_give_the_numbers_that_they_gave(opened):
    for study in studies_with_champions():
        run_id = scalar(f"SELECT run_id FROM champions WHERE study = '{study}'")
        champion = load_champion(run_id)
        then = sql(
            f"""FROM store.predictions WHERE run_id = {run_id} AND inputs IS NOT NULL
                ORDER BY patient_id, date, record_id"""
        )
        inputs = {name: pl.col("inputs").list.get(n) for n, name in enumerate(champion.features)}
        records = sql(f"FROM {study}_records").join(
            then.select("cohort", "record_id", **inputs), on=["cohort", "record_id"], suffix="!"
        )
        records = records.with_columns(pl.col(f"{name}!").alias(name) for name in inputs)
        folds = then.select("patient_id", "fold").unique()
        now = champion.apply(records, folds, lambda done, total: None)
        # XGBoost, which stored these numbers, adds in single precision.
        for column in ("probabilities", "p_values", "shap"):
            np.testing.assert_allclose(now[column].to_list(), then[column].to_list(), atol=1e-6)


@only_format(2)
def test_a_stored_champion_survives_a_new_version_of_scikit_learn(opened, monkeypatch):
    monkeypatch.setattr("sklearn.base.__version__", "9.9.9")
    for run_id in sql("SELECT run_id FROM champions")["run_id"]:
        assert load_champion(run_id).models


def test_stored_waterfalls_start_where_the_model_does_and_end_at_the_stated_number(opened):
    for study in studies_with_champions():
        scope = Scope(study, simulated=True, study=study)
        for prediction in each(
            ExplainedPrediction, sql(f"{CURRENT} WHERE study = '{study}' LIMIT 40")
        ):
            way = waterfall_of(prediction, findings_of(scope, prediction))
            assert way.probability_at(way.end) == pytest.approx(prediction.probability, abs=1e-5)
            assert (way.steps["shap"].sum() > 0) == (sum(prediction.shap) > 0)
    then = sql(f"{CURRENT} WHERE study = 'course' ORDER BY patient_id, date")
    champion = load_champion(then["run_id"][0])
    for (fold,), rows in then.partition_by("fold", as_dict=True).items():
        sample = Sample(np.array(rows["inputs"].to_list(), float), champion.features, None, None)
        explanation = champion.models[fold].explain(sample)
        np.testing.assert_allclose(rows["base_value"], explanation.base_value, atol=1e-6)
        # A forest's vote needs a probability beside it, and a booster's log-odds must have none.
        typical = np.array(explanation.base_probability, float)
        np.testing.assert_allclose(rows["base_probability"], typical, atol=1e-9)


@only_format(1)
def test_a_course_champion_that_learnt_from_the_calendar_must_be_trained_again(opened):
    again = "ranvier train course --cohort course"
    run = scalar("SELECT run_id FROM champions WHERE study = 'course'")
    assert again in refused("score", "course", "--cohort", "course")
    assert again in refused("score", "course", "--cohort", "registry", "--using", "course")
    assert again in refused("promote", run)
    status = ranvier("status")
    assert f"run {run} (train again)" in status and f"Next: {again}" in status
    page = text_of(open_page("leaderboard", cohort="course", study="course"))
    assert "must be trained again" in page and "Train the model again" in page
    ranvier("train", "course", "--cohort", "course", "--quick")
    assert "train again" not in ranvier("status")


@only_format(1)
def test_the_demo_replaces_its_own_champion_if_that_must_be_trained_again(opened, monkeypatch):
    monkeypatch.setattr("ranvier.interface.demo.DEMO_PREFIX", "")
    assert "(train again)" in ranvier("status")
    ranvier("demo", "--no-serve")
    status = ranvier("status")
    assert "(train again)" not in status and "(stale)" not in status


def test_a_stored_backup_restores_without_whoever_withdrew_since(stored, monkeypatch):
    ranvier("restore", stored / "backup.zip", "--yes")
    assert_whole(stored)
    monkeypatch.setenv("RANVIER_HOME", str(stored / "new"))
    ranvier("restore", stored / "backup.zip")
    assert_whole(stored, RESULTS[1:])
    assert scalar("SELECT patients FROM cohorts WHERE cohort = 'registry'") == 8


@pytest.mark.parametrize(
    "as_it_was_loaded",
    ["columns_read = list_filter(columns_read, lambda c: c <> 'patient_id')", "ids_made_up = true"],
    ids=["numbered", "suffixed"],
)
def test_a_cohort_whose_ids_were_made_up_opens_frozen_and_whole(tmp_path, as_it_was_loaded):
    unpack(2, tmp_path, f"UPDATE store.loads SET {as_it_was_loaded} WHERE cohort = 'cis'")
    assert sql("SELECT cohort FROM cohorts WHERE frozen").rows() == [("cis",)]
    assert_whole(tmp_path, ("cis", "patients", "predictions", "reviews"))
    assert "is frozen" in refused("simulate", "cis", "--cohort", "cis", "--patients", 5)


def test_a_mixed_cohort_from_format_1_counts_as_real_and_is_not_overwritten(tmp_path):
    mixed = "INSERT INTO patients (cohort, patient_id) VALUES ('registry', 'AB12')"
    unpack(1, tmp_path, mixed)
    assert sql("SELECT cohort FROM cohorts WHERE NOT simulated").rows() == [("registry",)]
    again = ("simulate", "course", "--cohort", "registry", "--patients", 3)
    assert "holds real patients" in refused(*again)


@only_format(2)
def test_a_load_that_format_2_stored_can_be_undone(opened):
    added = "SELECT count(*) FROM visits WHERE cohort = 'registry' AND date = '2022-06-01'"
    assert scalar(added) == 1
    ranvier("undo", "--cohort", "registry")
    assert scalar(added) == 0
    assert "SIM-000002" not in sql("FROM patients WHERE cohort = 'registry'")["patient_id"]


@only_format(3)
def test_a_stored_release_and_extract_are_reached_by_a_later_withdrawal(opened):
    released = "SELECT count(*) FROM patients WHERE cohort = 'registry@2022'"
    assert scalar(released) == 7
    assert "Trial" in ranvier("drop", "registry", "--patient", "SIM-000003", "--yes")
    assert scalar(released) == 6


def test_laboratory_values_that_format_2_did_not_know_stay_whole_and_load_once(tmp_path):
    rows = [
        ("2019-01-01", "Lymphocyte count", 450, "cells/µL"),
        ("2019-01-01", "Lymphocytes", 8, "%"),
        ("2019-01-01", "IgG", 6.2, "g/l"),
        ("2019-02-01", "igg", 35, "mg/L"),
    ]
    unpack(
        2,
        tmp_path,
        f"""INSERT INTO assessments (cohort, patient_id, date_precision, date, test, score, unit,
                                     load_id, line)
            SELECT 'registry', 'SIM-000001', 'day', *,
                   (SELECT max(load_id) FROM assessments WHERE cohort = 'registry'), 2
            FROM (VALUES {", ".join(map(str, rows))})""",
    )
    stored = "SELECT test, score, unit FROM assessments WHERE unit NOT NULL ORDER BY test"
    expected = [
        ("Lymphocytes %", 8, "%"),
        ("igg", 6.2, "g/L"),
        ("igg (as recorded)", 35, "mg/L"),
        ("lymphocytes", 0.45, "10⁹/L"),
    ]
    assert sql(stored).rows() == expected
    lines = ["id,date,test,score,unit", *(f"SIM-000001,{','.join(map(str, r))}" for r in rows)]
    again = write(tmp_path / "assessments.csv", "\n".join(lines))
    assert "0 added, 0 updated, 3 unchanged" in ranvier(
        "load", again, "--cohort", "registry", "--merge"
    )
    assert sql(stored).rows() == expected


def store_a_home():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["RANVIER_HOME"], os.environ["LOGNAME"] = str(folder / "home"), "analyst"
        for study, patients in PATIENTS.items():
            ranvier("simulate", study, "--cohort", study, "--patients", patients)
            ranvier("train", study, "--cohort", study, "--quick")
        ranvier("simulate", "course", "--cohort", "registry", "--patients", 8)
        give_verdict(start_reviewing(cohort="cis"), note="Checked against the chart")
        give_verdict(start_reviewing(cohort="course", study="course"), "Needs follow-up")
        save_group(Population("cis", simulated=True), "Women", [OneOf("sex", ("female",))], None)
        later = write(folder / "visits.csv", "patient_id,date,edss\nSIM-000001,2022-06-01,3\n")
        ranvier("load", later, "--cohort", "registry", "--merge")
        site = scalar("SELECT min(site) FROM patients WHERE cohort = 'registry'")
        state_recording("registry", site, "relapses", Statement(True, date(2015, 1, 1)))
        ranvier("release", "2022", "--cohort", "registry")
        ranvier("extract", "--cohort", "registry", "--project", "Trial", "--out", folder / "trial")
        shutil.rmtree(folder / "trial")
        ranvier("backup", folder / "backup.zip")
        ranvier("drop", "registry", "--patient", "SIM-000002", "--yes")
        columns = {
            table: sql(f"FROM {table} LIMIT 0").columns
            for table in (*input_tables(), *RESULTS, *SINCE_FORMAT_2, *SINCE_FORMAT_3)
        }
        expected = {t: {"columns": c, "rows": rows_as_text(t, c)} for t, c in columns.items()}
        write(folder / "expected.json", json.dumps(expected))
        with zipfile.ZipFile(
            HOMES / f"format_{FORMAT_VERSION}.zip", "x", zipfile.ZIP_LZMA
        ) as archive:
            for path in filter(Path.is_file, sorted(folder.rglob("*"))):
                archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    store_a_home()
