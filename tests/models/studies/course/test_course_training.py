import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from etl.simulators.course import SIMULATOR, clinic
from models.core.champion import NO_FOLDS
from models.core.folds import patient_strata
from models.core.sample import Sample, read_records, trainable
from models.core.storage import load_champion
from models.core.study import Settings
from models.evaluation.bootstrap import resampled_weights
from models.jobs.calculator import derive_records
from models.studies.course import STUDY, paper
from models.studies.course.candidates import (
    BOOSTER_FEATURES,
    CANDIDATES,
    PAPER_FEATURES,
    SIGNS_OF_PROGRESSION,
)
from tests.support.commands import ranvier, scalar, sql
from tests.support.course import BY_NAME, train_only
from tests.support.files import load_frame
from warehouse.store.generations import read

pytestmark = pytest.mark.slow

CLASSES = STUDY.records.classes


def train_a_booster():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 1200)
    train_only("sim", "history_booster", "random_forest", "edss_alone", "lorscheider")


@pytest.fixture
def trained(prepared):
    return prepared(train_a_booster)


def stored_records(cohort="sim"):
    with read() as db:
        return read_records(db, STUDY.records, cohort)


@pytest.fixture
def sample(trained):
    return Sample.of(trainable(stored_records()), PAPER_FEATURES, CLASSES)


def errors_and_margins(rows, confidence):
    """Each class's error rate, and how far below it the 95% interval over patients reaches."""
    errors, margins = [], []
    for position, name in enumerate(CLASSES):
        own = rows.filter(label=name)
        missed = (own["p_values"].list.get(position) <= round(1 - confidence, 9)).to_numpy()
        weights = np.vstack(list(resampled_weights(own["patient_id"].rank("dense").to_numpy(), 0)))
        errors.append(missed.mean())
        margins.append(missed.mean() - np.percentile(weights @ missed / weights.sum(axis=1), 2.5))
    return np.array(errors), np.array(margins)


def test_each_class_errs_no_more_than_the_confidence_allows(trained):
    cross_validated = sql("FROM store.current_predictions WHERE split = 'cv'")
    ranvier("simulate", "course", "--cohort", "new", "--patients", 1200, "--seed", 1)
    unseen = load_champion(1).apply(trainable(stored_records("new")), NO_FOLDS, lambda *_: None)
    for confidence in (0.95, 0.92, 0.80):
        own, own_margin = errors_and_margins(cross_validated, confidence)
        new, new_margin = errors_and_margins(unseen, confidence)
        print(f"At {confidence}: cross-validated {own.round(3)}, unseen {new.round(3)}")
        assert (own - own_margin).max() <= 1 - confidence
        # The promise is an average over calibrating patients too. They and the unseen ones are
        # independent samples, so their variances add. `benchmarks.conformal` measures the average.
        assert (new - np.hypot(new_margin, own_margin)).max() <= 1 - confidence
    for rows in (cross_validated, unseen):
        # Sets that always held both classes would pass too.
        is_single = (rows["p_values"].list.min() <= 0.08) & (rows["p_values"].list.max() > 0.08)
        assert is_single.mean() > 0.75


def test_the_booster_is_calibrated_and_makes_far_fewer_errors_than_the_forest(trained):
    rows = sql("FROM store.current_predictions WHERE split = 'cv'")
    for _, band in rows.group_by(pl.col("probability").cut([0.05, 0.5, 0.95])):
        rate = (band["label"] == "SPMS").mean()
        assert band["probability"].mean() == pytest.approx(rate, abs=0.04)

    def by_model(metric):
        return dict(sql(f"SELECT model, value FROM leaderboard WHERE metric = '{metric}'").rows())

    auc, brier = by_model("roc_auc"), by_model("brier")
    assert 1 - auc["history_booster"] < 0.6 * (1 - auc["random_forest"])
    assert brier["history_booster"] < 0.8 * brier["random_forest"]


def test_the_forests_probability_is_calibrated_where_its_class_weighted_vote_is_not(sample):
    seen, unseen = sample.rows(sample.patients % 2 == 0), sample.rows(sample.patients % 2 == 1)
    model = BY_NAME["random_forest"].build(Settings(quick=True)).fit(seen)
    assert model.predict(unseen).probability.mean() == pytest.approx(unseen.y.mean(), abs=0.025)
    assert model.forest.predict_proba(unseen.x)[:, 1].mean() > unseen.y.mean() + 0.03


def test_more_of_a_sign_of_progression_never_lowers_the_probability(trained):
    champion = load_champion(1)
    visits = stored_records().sample(500, seed=0)

    def probability(records):
        return (
            champion.models[0].predict(Sample.of(records, champion.features, CLASSES)).probability
        )

    for name in SIGNS_OF_PROGRESSION:
        assert (probability(visits.with_columns(pl.col(name) + 1.5)) >= probability(visits)).all()


def test_an_input_that_training_always_had_is_not_read_as_zero_when_unknown(trained):
    champion = load_champion(1)
    model, visits = champion.models[0], stored_records().sample(200, seed=0)
    typical = trainable(stored_records())["disease_duration"].median()
    unknown, median, zero = (
        model.predict(
            Sample.of(visits.with_columns(disease_duration=years), champion.features, CLASSES)
        ).probability.tolist()
        for years in (None, typical, 0)
    )
    assert unknown == median != zero


@pytest.fixture
def quarterly(monkeypatch):
    """Unseen simulated patients who come four times a year, and stay RRMS throughout."""
    monkeypatch.setattr(clinic, "YEARS_BETWEEN_VISITS", 0.25)
    tables = SIMULATOR.draw(900, np.random.default_rng(3))
    relapsing = tables["patients"].filter(course="RRMS").select("patient_id")
    tables = {
        name: tables[name].join(relapsing, on="patient_id", how="semi")
        for name in ("patients", "visits", "relapses", "treatments")
    }
    # The last three years may hide a conversion.
    is_settled = pl.col("date") < pl.col("date").max().over("patient_id").dt.offset_by("-3y")
    return tables | {"visits": tables["visits"].filter(is_settled)}


def test_a_longer_or_denser_history_or_a_new_test_is_not_taken_for_spms(trained, quarterly):
    champion, visits = load_champion(1), quarterly["visits"]
    visits_ago = pl.col("date").rank(descending=True).over("patient_id") - 1
    yearly, last = visits.filter(visits_ago % 4 == 0), visits.filter(visits_ago == 0)

    def at_last_visit(**tables):
        records = derive_records(STUDY.records, quarterly | tables).filter("is_latest")
        sample = Sample.of(records, champion.features, CLASSES)
        return records, champion.models[0].predict(sample).probability

    records, usual = at_last_visit(visits=yearly)
    # The simulator's average score for this age and EDSS, which says nothing new about the patient.
    expected = 72 - 2.6 * pl.col("edss") - 0.28 * pl.col("age")
    sdmt = records.select("patient_id", "date", test=pl.lit("sdmt"), score=expected.round())
    _, tested = at_last_visit(visits=yearly, assessments=sdmt)
    _, dense = at_last_visit(visits=visits)
    _, short = at_last_visit(visits=yearly.filter(visits_ago < 3))
    _, single = at_last_visit(visits=last)
    print(
        [
            (p.mean().round(4), (p > 0.5).sum(), len(p))
            for p in (single, short, usual, dense, tested)
        ]
    )
    assert len(usual) > 300
    for more, less in ((usual, single), (usual, short), (dense, usual), (tested, usual)):
        assert more.mean() < less.mean() + 0.01
        assert (more > 0.5).mean() < (less > 0.5).mean() + 0.01


def mistype_mild_patients(folder, visits_ago, edss):
    """Score again with this `edss` at some visits of the mild patients who were always called RRMS.

    Returns the ids of those patients.
    """
    calls = sql(
        """SELECT patient_id, date, max(visit_number) OVER own - visit_number AS visits_ago
           FROM course_calls('sim', 0.92) WINDOW own AS (PARTITION BY patient_id)
           QUALIFY count(*) OVER own >= 6 AND max(edss) OVER own <= 3
               AND bool_and(call = 'RRMS' AND still_relapsing) OVER own"""
    )
    wrong = calls.filter(pl.col("visits_ago").is_in(visits_ago))
    load_frame(wrong.select("patient_id", "date", edss=edss), folder, "visits", "sim", "--merge")
    ranvier("score", "course", "--cohort", "sim")
    patients = set(calls["patient_id"])
    assert len(patients) > 100
    return patients


def test_one_mistyped_score_seldom_puts_a_patient_on_the_watchlist(trained, tmp_path):
    patients = mistype_mild_patients(tmp_path, [1], 7.0)
    listed = patients.intersection(sql("FROM course_watchlist('sim', 0.92)")["patient_id"])
    assert len(listed) < 0.02 * len(patients)


def test_a_spell_of_mistyped_scores_is_mostly_flagged_as_the_boosters_reversal(trained, tmp_path):
    patients = mistype_mild_patients(tmp_path, [2, 3], 8.0)
    flagged = sql("FROM flags WHERE reason = 'course reversal'")["patient_id"]
    assert len(patients.intersection(flagged)) > 0.7 * len(patients)


def test_every_scored_visit_is_explained_by_the_boosters_features(trained):
    rows = sql("FROM store.current_predictions")
    assert set(rows["record_id"]) == set(stored_records().filter("scored")["record_id"])
    assert set(rows["features"][0]) == set(BOOSTER_FEATURES)
    gap = rows["base_value"] + rows["shap"].list.sum() - rows["output"]
    assert gap.abs().max() < 1e-5
    recent = rows.filter(exclusion="In the last two years of follow-up")
    assert set(recent["split"]) == {"scored"}
    assert set(recent["label"]) == set(CLASSES)
    assert f"{recent.height:,} visits lie in the last two" in " ".join(
        scalar("SELECT notes FROM runs")
    )


def test_only_the_paper_protocol_keeps_recent_spms_visits(trained):
    records = stored_records()
    as_published = STUDY.paper.as_published(records)
    added = trainable(as_published).join(trainable(records), on="record_id", how="anti")
    assert "SPMS" in added["label"] and not added["unsettled"].any()
    assert as_published.filter("unsettled")["exclusion"].null_count() == 0


def test_the_flag_marks_every_single_call_that_is_not_the_recorded_class(trained):
    contradicting = sql(
        """FROM course_calls('sim', 0.92) JOIN predictions USING (prediction_id, label)
           WHERE call IN ('RRMS', 'SPMS') AND call <> label"""
    )
    flagged = sql("FROM flags WHERE reason = 'contradicts the record'")
    assert set(flagged["prediction_id"]) == set(contradicting["prediction_id"])
    assert (contradicting["predicted"] == contradicting["label"]).any()


def test_the_reloaded_champion_predicts_the_same(trained):
    records = stored_records().filter("scored").head(100)
    folds = sql("SELECT patient_id, fold::BIGINT AS fold FROM store.folds")
    again = load_champion(1).apply(records, folds, lambda *_: None)
    stored = sql("FROM store.current_predictions ORDER BY patient_id, date LIMIT 100")
    for column in ("probability", "p_values", "shap", "baseline_probabilities"):
        assert again[column].to_list() == stored[column].to_list()


def test_the_watchlist_holds_only_patients_recorded_as_rrms(trained):
    listed = sql("FROM course_watchlist('sim', 0.92) JOIN patients USING (patient_id)")
    assert set(listed["course"]) == {"RRMS"}
    chance = sql("FROM course_watchlist_chance('sim', 0.92)")
    assert chance["listed"].sum() == listed.height


def write_small_clinic(folder, patients=250):
    rng, people, visits = np.random.default_rng(0), [], []
    for patient in range(patients):
        is_spms = patient % 4 == 0
        born = 1975 - 12 * is_spms + rng.integers(-12, 13)
        people.append({"patient_id": patient, "sex": "FM"[patient % 3 == 0], "birth_date": born})
        level = rng.normal(5.5 if is_spms else 2.2, 1.2)
        visits += [
            {
                "patient_id": patient,
                "date": date(2018, 1, 1) + timedelta(200 * visit),
                "edss": np.clip(round(2 * rng.normal(level, 0.4)) / 2, 1, 9),
                "course": CLASSES[is_spms],
            }
            for visit in range(rng.integers(1, 7))
        ]
    pl.DataFrame(people).write_csv(folder / "patients.csv")
    pl.DataFrame(visits).write_csv(folder / "visits.csv")
    ranvier("load", folder / "patients.csv", folder / "visits.csv", "--cohort", "clinic")
    return len(visits)


def test_a_small_clinic_with_short_follow_up_trains_and_is_told_so(tmp_path):
    visits = write_small_clinic(tmp_path)
    printed = ranvier("train", "course", "--cohort", "clinic", "--quick")
    assert "Follow-up is short" in printed
    assert "would repeat another model: Forest, basic and relapses only." in printed
    auc = sql(
        """FROM leaderboard
           WHERE metric = 'roc_auc' AND model IN ('history_booster', 'random_forest')"""
    )
    assert auc["records"].to_list() == [visits, visits]
    assert auc["value"].min() > 0.9
    transitions = sql("FROM course_transitions('clinic', 0.92)")
    assert set(transitions["recorded_as"]) == {"RRMS throughout", "SPMS throughout"}


@pytest.mark.parametrize("name", ["random_forest", "logistic_regression", "gradient_boosting"])
def test_other_candidates_can_be_champion(tmp_path, name):
    write_small_clinic(tmp_path, patients=60)
    run = train_only("clinic", name, "edss_alone", model=name)
    again = load_champion(run).apply(
        stored_records("clinic"),
        sql("SELECT patient_id, fold::BIGINT AS fold FROM store.folds"),
        lambda *_: None,
    )
    stored = sql("SELECT probability FROM store.current_predictions ORDER BY patient_id, date")
    assert again["probability"].to_list() == stored["probability"].to_list()


@pytest.mark.parametrize("name", [c.name for c in CANDIDATES if not c.in_quick])
def test_each_slow_candidate_tells_the_classes_apart_in_unseen_patients(trained, name):
    candidate = BY_NAME[name]
    if candidate.unavailable:
        pytest.skip(candidate.unavailable)
    sample = Sample.of(trainable(stored_records()), candidate.features, CLASSES)
    model = candidate.build(Settings(quick=True)).fit(sample.rows(sample.patients < 120))
    unseen = sample.rows(sample.patients >= 600)
    probability = model.predict(unseen).probability
    assert probability[unseen.y == 1].mean() > probability[unseen.y == 0].mean() + 0.3


def test_the_lstm_reads_earlier_visits_and_never_later_ones(sample):
    pytest.importorskip("torch")
    model = BY_NAME["lstm"].build(Settings()).fit(sample.rows(sample.patients < 30))
    some = sample.rows(sample.patients >= 700)
    longest = np.flatnonzero(some.patients == np.bincount(some.patients).argmax())
    whole = model.predict(some).probability[longest]
    assert model.predict(some.rows(longest[:3])).probability == pytest.approx(whole[:3], abs=1e-5)
    assert model.predict(some.rows(longest[2:3])).probability != pytest.approx(whole[2], abs=1e-5)


def test_the_papers_split_keeps_patients_whole_and_each_kind_in_proportion(sample):
    strata, position = patient_strata(sample)
    parts = [np.unique(position[rows]) for rows in paper.split(sample, seed=0)]
    assert sum(map(len, parts)) == len(strata)
    for part, share in zip(parts, (0.775, 0.15, 0.075), strict=True):
        expected = share * np.bincount(strata)
        assert np.bincount(strata[part]) == pytest.approx(expected, abs=2)


def test_the_randomisation_test_is_exact():
    scores = np.linspace(0.8, 0.9, 10)
    mixed = scores + np.tile([0.125, -0.125], 5)
    tests = paper.randomisation_tests({"a": scores, "worse": scores - 0.01, "mixed": mixed})
    assert tests.filter(model="a")["p_value"].to_list() == [2 / 2**10, 1]


def test_the_paper_protocol_stores_inductive_sets_and_leaves_no_champion(tmp_path):
    write_small_clinic(tmp_path)
    printed = ranvier("train", "course", "--cohort", "clinic", "--protocol", "paper", "--quick")
    assert "Follow-up is short" in printed
    assert "paired randomisation test" in printed
    assert scalar("SELECT count(*) FROM champions") == 0
    assert scalar("SELECT count(DISTINCT fold) FROM predictions WHERE split = 'cv'") == 10
    assert (
        scalar(
            """SELECT max(n)
               FROM (SELECT count(DISTINCT split) n FROM predictions GROUP BY patient_id)"""
        )
        == 1
    )
    correct = scalar(
        """SELECT avg((conformal_set(p_values, ['RRMS', 'SPMS'], 0.92) = label)::INT)
           FROM store.predictions WHERE split = 'test' AND model = 'random_forest'"""
    )
    first = scalar("SELECT row FROM analyses WHERE name = 'conformal_sets' AND position = 0")
    assert json.loads(first)["share"] == pytest.approx(correct)
