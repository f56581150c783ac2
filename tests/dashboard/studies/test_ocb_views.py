from urllib.parse import unquote

import polars as pl
import pytest

from tests.support.commands import ranvier, scalar, sql
from tests.support.csf import (
    WORKED_EXAMPLE,
    simulated_samples,
    train_on_simulated_samples,
    written,
)
from tests.support.pages import open_page, rerun, text_of

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(prepared):
    return prepared(train_on_simulated_samples)


def listed_patients(app):
    return [unquote(link.rpartition("=")[2]) for link in app.dataframe[0].value["Patient"]]


def calculate(values, **units):
    app = open_page("calculator", study="ocb")
    for name, value in values.items():
        app.text_input(f"ocb_{name}").set_value(str(value))
    for name, unit in units.items():
        app.selectbox(f"ocb_{name}_unit").set_value(unit)
    return text_of(rerun(app))


def test_triage_lists_the_waiting_samples_likeliest_first(lab):
    waiting = sql("FROM predictions WHERE is_champion AND label IS NULL ORDER BY probability DESC")
    app = open_page("triage")
    assert listed_patients(app) == waiting["patient_id"].to_list()
    assert app.dataframe[0].value["Chance of bands"][0] == pytest.approx(
        100 * waiting["probability"][0], abs=1
    )
    assert f"{waiting.height} samples waiting" in text_of(app)
    oldest_first = waiting.sort("date")["patient_id"].to_list()
    assert listed_patients(open_page("triage", rank="Longest wait")) == oldest_first


def test_triage_ranks_by_the_index_until_a_model_is_trained_and_empties_with_results(tmp_path):
    samples = simulated_samples()
    ranvier("load", written(samples, tmp_path), "--cohort", "lab")
    waiting = sql("FROM ocb_records WHERE label IS NULL ORDER BY igg_index DESC")
    app = open_page("triage")
    assert listed_patients(app) == waiting["patient_id"].to_list()
    assert "ranvier train ocb --cohort lab" in text_of(app)

    reported = samples.with_columns(pl.col("ocb_pattern").fill_null(1))
    ranvier("load", written(reported, tmp_path), "--cohort", "lab")
    assert "No sample awaits a result" in text_of(open_page("triage"))


def test_the_cohorts_reiber_readings_follow_the_filters(lab):
    app = open_page("cohort", study="ocb", tab="Reiber diagram", sex="female")
    readings = app.dataframe[0].value.set_index("Reading")["Samples"]
    women = "SELECT count(*) FROM ocb_records WHERE sex = 'female'"
    assert readings.sum() == scalar(women)
    assert readings["IgG above the limit, intact barrier"] == scalar(
        f"{women} AND igg_quotient > igg_limit AND albumin_quotient <= 4 + age / 15"
    )


def test_the_reiber_diagram_says_what_it_lacks(tmp_path):
    ranvier("load", written(simulated_samples(20).drop("serum_igg"), tmp_path), "--cohort", "lab")
    assert "has all four" in text_of(open_page("cohort", study="ocb", tab="Reiber diagram"))


def test_a_patients_page_reads_their_latest_sample(lab):
    latest = sql("FROM ocb_records ORDER BY date DESC LIMIT 1").row(0, named=True)
    text = text_of(open_page("patient", cohort="lab", patient=latest["patient_id"]))
    assert f"IgG index: {latest['igg_index']:.2f}" in text


def test_the_calculator_gives_the_worked_example_without_a_model():
    text = calculate(WORKED_EXAMPLE)
    for expected in ("IgG index: 1.20", "fraction: 42.0%", "limit of 3.478", "ranvier train ocb"):
        assert expected in text
    assert "intact" not in text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"csf_albumin": 2250, "csf_protein": 45}, "CSF albumin exceeds total protein"),
        ({"csf_igg": 9000, "serum_igg": 8}, "More IgG in the CSF than in the serum"),
        ({"csf_igg": "1,020"}, "could mark decimals or thousands"),
        ({"csf_igg": "high"}, "is not a number"),
        ({"age": 300}, "Age cannot be 300 years"),
    ],
)
def test_the_calculator_gives_no_number_from_what_cannot_be_right(typed, message):
    text = calculate(WORKED_EXAMPLE | typed)
    assert message in text and "IgG index" not in text


def test_the_calculator_questions_albumin_in_the_wrong_unit():
    assert "Please check" not in calculate(WORKED_EXAMPLE)
    too_low = calculate(WORKED_EXAMPLE | {"csf_albumin": WORKED_EXAMPLE["csf_albumin"] / 10})
    assert "Is CSF albumin in the right unit?" in too_low
    assert "in the right units?" in calculate(WORKED_EXAMPLE, csf_albumin="mg/dL")


def test_the_calculator_reads_a_decimal_comma():
    with_comma = calculate(WORKED_EXAMPLE | {"csf_igg": "58,7"})
    assert "IgG index" in with_comma and with_comma == calculate(WORKED_EXAMPLE | {"csf_igg": 58.7})


def test_the_calculator_gives_one_answer_in_any_unit(lab):
    entered = WORKED_EXAMPLE | {"age": 30, "csf_protein": 45}
    text = calculate(entered)
    assert "Chance of bands: " in text
    assert "Unknown: " in text
    other = entered | {"csf_igg": 6, "serum_igg": 1000, "csf_protein": 0.45}
    assert calculate(other, csf_igg="mg/dL", serum_igg="mg/dL", csf_protein="g/L") == text


def test_the_calculator_gives_no_chance_from_impossible_or_scant_values(lab):
    impossible = calculate(WORKED_EXAMPLE | {"serum_igg": 8800})
    assert "Serum IgG cannot be 8,800 g/L" in impossible
    assert "IgG index" not in impossible
    scant = calculate(WORKED_EXAMPLE)
    assert "Fill in at least half" in scant
    assert "Chance of bands" not in scant


@pytest.mark.parametrize("run", ["Run 1", "Run 2: paper protocol"])
def test_the_leaderboard_shows_both_tests_and_three_thresholds(lab, run):
    tests = open_page("leaderboard", run=run, tab="IgG index").dataframe[0].value
    assert list(tests["Test"]) == ["DeLong", "Paired bootstrap"]
    _, thresholds = open_page("leaderboard", run=run, tab="Ensemble").dataframe
    assert list(thresholds.value["Rule"]) == ["Best F1", "Best Youden index", "Conventional"]


def test_another_champion_trains_and_shows_in_a_cohort_without_serum_igg(tmp_path):
    ranvier("load", written(simulated_samples(60).drop("serum_igg"), tmp_path), "--cohort", "lab")
    ranvier("train", "ocb", "--cohort", "lab", "--quick", "--model", "xgboost")
    assert "not an ensemble" in text_of(open_page("leaderboard", tab="Ensemble"))
    assert "Too few held-out samples" in text_of(open_page("leaderboard", tab="IgG index"))
