"""The rules of docs/evaluation.md that every study must keep."""

from datetime import date
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

from dashboard.study_views.views import views_of
from etl.simulators import simulators
from models.core.sample import Sample, answerable, read_records, recorded_features, trainable
from models.core.study import Settings
from models.studies import find_study
from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame
from tests.support.pages import every_tab, open_page, rerun, text_of
from tests.support.studies import train_only
from warehouse.read.population import Scope
from warehouse.read.results.predictions import current_predictions, findings_of
from warehouse.read.results.status import champion_of
from warehouse.read.results.waterfall import waterfall_of
from warehouse.store.generations import read
from warehouse.studies import record_sets

pytestmark = pytest.mark.slow

PATIENTS = dict.fromkeys(record_sets(), 300) | {
    "cis": 600,
    "ocb": 400,
    "oct": 120,
    "treatment": 900,
}


def simulate_every_study():
    for study, patients in PATIENTS.items():
        ranvier("simulate", study, "--cohort", study, "--patients", patients)


@pytest.fixture
def cohorts(prepared):
    prepared(simulate_every_study)


def records_of(study):
    with read() as db:
        return read_records(db, record_sets()[study], study)


def assert_waterfalls_end_at_the_stated_number(study, cohort):
    scope = Scope(cohort, study=study)
    patient = scalar(f"SELECT min(patient_id) FROM predictions WHERE cohort = '{cohort}'")
    predictions = current_predictions(scope, patient, 0.92)
    assert predictions
    for prediction in predictions:
        way = waterfall_of(prediction, findings_of(scope, prediction))
        assert way.probability_at(way.end) == pytest.approx(prediction.probability, abs=1e-5)


@pytest.mark.parametrize("name", PATIENTS)
def test_a_newly_recorded_feature_of_pure_noise_moves_nothing(cohorts, name):
    study, records = find_study(name), records_of(name).filter("scored")
    is_new = pl.col("date").rank("ordinal") > 0.75 * pl.len()
    if name == "treatment":  # Profiles have no dates.
        is_new = pl.col("line") > 0.75 * pl.len()
    noise = pl.Series(np.random.default_rng(1).normal(size=records.height))
    records = records.with_columns(noise=pl.when(is_new).then(noise))
    lead = next(c for c in study.candidates if c.name in study.own_models and not c.unavailable)
    features = lead.usable_features(recorded_features(records, study.records.feature_names))
    is_unseen = pl.col("patient_id").rank("dense") % 3 == 0
    fitting, recent = trainable(records.filter(~is_unseen)), records.filter(is_unseen, is_new)

    def mean_probabilities(*names):
        fitted, new = (Sample.of(r, names, study.records.classes) for r in (fitting, recent))
        return lead.build(Settings(quick=True)).fit(fitted).predict(new).probabilities.mean(axis=0)

    before = mean_probabilities(*features)
    assert mean_probabilities(*features, "noise") == pytest.approx(before, abs=0.03)


@pytest.mark.parametrize("name", PATIENTS)
def test_a_record_with_one_input_gets_no_number(cohorts, name):
    declared = record_sets()[name]
    records, inputs = records_of(name).filter("scored"), declared.feature_names
    inputs = recorded_features(records, inputs)
    assert answerable(records, declared, inputs).height > 0.95 * records.height
    emptied = records.with_columns(pl.lit(None).alias(feature) for feature in inputs[1:])
    assert answerable(emptied, declared, inputs).is_empty()


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("cis", ["lesion_count"]),
        ("ocb", ["igg_index"]),
        ("oct", ["gcipl_thickness"]),
        ("treatment", ["always_high_dose", "cart"]),
        ("treatment", ["logistic_regression", "cart"]),
    ],
)
def test_a_plain_model_can_be_champion_on_every_page(cohorts, name, models):
    train_only(name, name, *models, model=models[0])
    assert_waterfalls_end_at_the_stated_number(name, name)
    place = {"cohort": name, "study": name}
    every_tab("explanations", **place)
    open_page("robustness", **place)
    open_page("patient", patient="SIM-000001", eyes="Model's estimate", **place)
    for tab in views_of(name).leaderboard_tabs:
        open_page("leaderboard", tab=tab, **place)


def test_the_flag_and_the_pages_use_the_strongest_baseline(cohorts):
    train_only("oct", "oct", "lda", "age_only", "gcipl_thickness", model="lda")
    strongest, _ = champion_of(Scope("oct", study="oct")).run.against_baseline()
    assert strongest.model == "gcipl_thickness"
    gap = scalar(
        """SELECT max(abs(champion.baseline_probabilities[2] - plain.probability))
           FROM store.current_predictions champion JOIN predictions plain USING (record_id, split)
           WHERE plain.model = 'gcipl_thickness'"""
    )
    assert gap < 1e-12


def test_a_sample_with_only_an_esr_gets_no_chance_of_bands(tmp_path):
    samples = simulators()["ocb"].draw(150, np.random.default_rng(0))["csf"].drop("crp")
    only_esr = pl.DataFrame(
        {"patient_id": ["SIM-a", "SIM-b"], "date": date(2020, 1, 1), "esr": 12.0, "age": 40}
    ).with_columns(ocb_positive=pl.Series([None, True]))
    load_frame(pl.concat([samples, only_esr], how="diagonal_relaxed"), tmp_path, "csf", "lab")
    train_only("ocb", "lab", "lightgbm_eight", "igg_index", model="lightgbm_eight")
    assert not {"SIM-a", "SIM-b"} & set(sql("FROM predictions WHERE is_champion")["patient_id"])
    evaluated = sql("SELECT count(*) FROM predictions WHERE split = 'cv' GROUP BY model")
    assert evaluated.n_unique() == 1
    page = open_page("triage", cohort="lab")
    assert "Too few values were measured" in text_of(page)
    listed = page.dataframe[0].value
    assert listed[listed["Patient"].str.endswith("SIM-a")]["Chance of bands"].isna().tolist() == [
        True
    ]


def load_a_clinic_where_only_edss_tells(folder, patients=400):
    """Seen yearly from 2012 to 2022."""
    rng = np.random.default_rng(0)
    is_spms = np.arange(patients) % 4 == 0
    people = pl.DataFrame(
        {
            "patient_id": range(patients),
            "sex": rng.choice(["F", "M"], patients),
            "birth_date": np.datetime64("1950-01-01") + rng.integers(0, 9000, patients),
            "onset_date": np.datetime64("1995-01-01") + rng.integers(0, 5000, patients),
            "course": np.where(is_spms, "SPMS", "RRMS"),
        }
    ).with_columns(spms_date=pl.when(pl.Series(is_spms)).then(date(2011, 1, 1)))
    levels = people.select("patient_id", level=rng.normal(3 + 2.0 * is_spms, 1.2))
    days = pl.DataFrame({"date": [date(year, 3, 1) for year in range(2012, 2023)]})
    visits = levels.join(days, how="cross")
    edss = np.clip(np.round(2 * rng.normal(visits["level"], 0.4)) / 2, 1, 9)
    visits = visits.select("patient_id", "date", edss=edss)
    people.write_csv(folder / "patients.csv")
    visits.write_csv(folder / "visits.csv")
    ranvier("load", folder / "patients.csv", folder / "visits.csv", "--cohort", "clinic")
    return visits


@pytest.mark.parametrize("model", ["history_booster", "random_forest"])
def test_a_test_that_a_clinic_has_just_begun_to_record_changes_no_watchlist(tmp_path, model):
    def watchlist():
        train_only("course", "clinic", model)
        return sql("SELECT patient_id, tier, probability FROM course_watchlist('clinic', 0.92)")

    recent = load_a_clinic_where_only_edss_tells(tmp_path).filter(pl.col("date").dt.year() >= 2021)
    before = watchlist()
    scores = np.random.default_rng(1).integers(30, 70, recent.height)
    tests = recent.select("patient_id", "date", test=pl.lit("sdmt"), score=scores)
    load_frame(tests, tmp_path, "assessments", "clinic")
    assert before.height and watchlist().equals(before)
    assert_waterfalls_end_at_the_stated_number("course", "clinic")


def test_a_baseline_that_beats_the_studys_model_takes_its_place(tmp_path):
    load_a_clinic_where_only_edss_tells(tmp_path)
    train_only("course", "clinic", "random_forest", "edss_alone", "lorscheider")
    assert scalar("SELECT model FROM champions") == "edss_alone"
    assert_waterfalls_end_at_the_stated_number("course", "clinic")
    place = {"cohort": "clinic", "study": "course"}
    listed = open_page("watchlist", tab="Looks progressive", **place)
    assert "is only a plain rule (EDSS alone)" in text_of(listed)
    open_page("patient", patient="1", **place)
    page = open_page("leaderboard", **place)
    assert "Random forest is worse than the plain baseline (EDSS alone)" in text_of(page)
    page.selectbox(key="new_lead").set_value("random_forest")
    rerun(page).button(key="train_new_lead").click()
    with patch("dashboard.importing.jobs.subprocess") as processes:
        rerun(page)
    command = processes.Popen.call_args.args[0]
    assert command[3:7] == ["train", "course", "--cohort=clinic", "--model=random_forest"]
    train_only("course", "clinic", "random_forest", "edss_alone", model="random_forest")
    assert scalar("SELECT model FROM champions") == "random_forest"
