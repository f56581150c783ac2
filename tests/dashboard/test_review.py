import json
from unittest.mock import patch

import polars as pl
import pytest

from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import follow, open_page, rerun, text_of
from tests.support.reviewing import give_verdict, press, start_reviewing
from warehouse.read.population import Scope
from warehouse.read.quality.queue import flagged_records
from warehouse.store.decisions.reviews import Verdict, add_reviews

pytestmark = pytest.mark.slow


def ranked(position):
    return scalar(f"SELECT DISTINCT patient_id FROM flags WHERE rank = {position}")


def test_a_verdict_records_who_when_and_what_was_on_screen_and_moves_on(simulated_workups):
    app = start_reviewing()
    assert f"Patient {ranked(1)}" in text_of(app) and "cis.csv, line" in text_of(app)
    give_verdict(app, "Data error", "Wrong outcome")
    assert f"Patient {ranked(2)}" in text_of(app)

    [review] = sql("FROM reviews").to_dicts()
    [shown] = sql(f"FROM predictions WHERE prediction_id = {review['prediction_id']}").to_dicts()
    assert (review["reviewer"], review["verdict"], review["note"]) == (
        "Dr Lind",
        "data error",
        "Wrong outcome",
    )
    assert shown["is_champion"] and shown["patient_id"] == ranked(1)
    assert all(
        review[name] == shown[name] for name in ("label", "predicted", "probability", "run_id")
    )
    assert json.loads(review["inputs"])["age"] == scalar(
        f"SELECT age FROM cis WHERE patient_id = '{ranked(1)}'"
    )
    assert "contradicts the record" in json.loads(review["reasons"])
    assert open_page("review", tab="History").dataframe[0].value["Note"].tolist() == [
        "Wrong outcome"
    ]


def test_twenty_verdicts_clear_the_priority_queue(simulated_workups):
    app = press(start_reviewing(), "Skip")
    give_verdict(app, "Needs follow-up")
    for _ in range(19):
        give_verdict(app)
    assert "Nothing is left to do" in text_of(app)
    assert scalar("SELECT count(DISTINCT patient_id) FROM reviews") == 20
    assert f"Patient {ranked(2)}" in text_of(open_page("review", status="Needs follow-up"))
    assert f"Patient {ranked(21)}" in text_of(open_page("review", all="true"))


def test_a_mistaken_verdict_is_corrected_and_both_are_kept(simulated_workups):
    app = press(give_verdict(start_reviewing(), "Data error", "Slipped"), "Back")
    assert f"Patient {ranked(1)}" in text_of(app) and "Dr Lind: Slipped" in text_of(app)
    assert f"Patient {ranked(2)}" in text_of(give_verdict(app, "Record is right"))

    history = open_page("review", tab="History").dataframe[0].value
    assert history[["Verdict", "Status"]].values.tolist() == [
        ["record is right", "stands"],
        ["data error", "replaced"],
    ]
    assert f"Patient {ranked(1)}" in text_of(follow(history["Patient"][0]))


def test_a_double_click_stores_one_verdict(simulated_workups):
    first, second = start_reviewing(), start_reviewing()
    give_verdict(first, note="Once")
    give_verdict(second)
    assert sql("SELECT note FROM reviews").rows() == [("Once",)]


def test_a_verdict_lands_on_what_was_shown_even_if_a_run_is_published_before_the_click(
    simulated_workups,
):
    app, patient = start_reviewing(), ranked(1)
    ranvier("train", "cis", "--cohort", "sim", "--quick", "--model", "decision_tree")
    assert ranked(1) != patient
    give_verdict(app)
    assert sql("SELECT patient_id, run_id, model FROM reviews").rows() == [
        (patient, 1, "two_stage")
    ]


def test_a_review_survives_reloading_and_retraining_and_reopens_when_its_record_changes(
    simulated_workups, tmp_path
):
    patient, rows = ranked(1), workups(tmp_path, 300, real=False)
    give_verdict(start_reviewing())
    load_frame(rows.reverse(), tmp_path, "cis", "sim", "--replace")
    ranvier("train", "cis", "--cohort", "sim", "--quick")
    assert f"Patient {patient}" in text_of(open_page("review", status="Done"))

    load_frame(
        rows.with_columns(age=pl.col("age") + (pl.col("patient_id") == patient)),
        tmp_path,
        "cis",
        "sim",
    )
    ranvier("score", "cis", "--cohort", "sim")
    reopened = text_of(open_page("review"))
    assert f"Patient {patient}" in reopened and "Reopened" in reopened


def test_the_queue_filters_by_reason_and_site(simulated_workups):
    app = open_page("review", reason="inputs missing", site="Riverside", all="true", tab="Queue")
    expected = scalar(
        """SELECT count(*) FROM flags JOIN cis USING (patient_id)
           WHERE reason = 'inputs missing' AND site = 'Riverside'"""
    )
    assert len(app.dataframe[0].value) == expected > 0


def test_a_flagged_patient_whom_a_load_removed_leaves_the_queue(simulated_workups, tmp_path):
    first, second = sql("SELECT DISTINCT patient_id, rank FROM flags ORDER BY rank")[:2, 0]
    rows = workups(tmp_path, 300, real=False)
    load_frame(rows.remove(patient_id=first), tmp_path, "cis", "sim", "--replace")
    assert f"Patient {second}" in text_of(open_page("review"))
    gone = open_page("review", patient=first)
    assert "has no flag" in text_of(gone) and second not in text_of(gone)
    assert f"Patient {second}" in text_of(press(gone, "Open the queue"))


def verdicts():
    return sql("SELECT patient_id, reviewer, verdict, note FROM reviews ORDER BY position").rows()


def test_two_reviewers_get_different_patients_until_a_claim_lapses(simulated_workups):
    lind, berg = start_reviewing(), start_reviewing("Dr Berg")
    assert f"Patient {ranked(2)}" in text_of(berg)
    assert f"Patient {ranked(3)}" in text_of(give_verdict(lind))
    assert f"Patient {ranked(2)}" in text_of(rerun(berg))
    assert f"Patient {ranked(3)}" in text_of(start_reviewing())
    with patch("dashboard.review.claims.CLAIM_SECONDS", 0):
        assert f"Patient {ranked(2)}" in text_of(start_reviewing("Dr Holm"))


def test_replacing_an_unseen_verdict_takes_a_choice(simulated_workups):
    patient, lind = ranked(1), start_reviewing()
    berg, holm = (start_reviewing(name, patient=patient) for name in ("Dr Berg", "Dr Holm"))
    assert "Also open with Dr Lind" in text_of(berg)
    give_verdict(lind, "Needs follow-up", "Ask the site")

    assert "Dr Lind: Ask the site" in give_verdict(holm).warning[0].value.replace("\\", "")
    assert f"Patient {patient}" not in text_of(press(holm, "Keep theirs"))
    assert "yours was not stored" in text_of(give_verdict(rerun(berg), note="Sure of it"))
    assert len(verdicts()) == 1
    press(berg, "Replace with “model is right”")
    assert verdicts()[1:] == [(patient, "Dr Berg", "model is right", "Sure of it")]


def test_the_rest_of_a_double_click_does_not_reach_the_next_patient(simulated_workups):
    app = give_verdict(start_reviewing())
    with patch("dashboard.review.form.GLANCE_SECONDS", 1000):
        assert "was not stored" in text_of(press(app, "Model is right"))
    assert f"Patient {ranked(2)}" in text_of(app) and len(verdicts()) == 1


def train_on_a_small_registry():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 80)
    ranvier("train", "course", "--cohort", "sim", "--quick", "--model", "logistic_regression")


def test_a_correction_covers_only_the_visits_of_the_verdict_that_it_corrects(prepared):
    prepared(train_on_a_small_registry)
    patient, flagged = sql(
        """SELECT patient_id, count(DISTINCT record_id) FROM flags
           GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT 1"""
    ).row(0)
    assert flagged > 2
    app = start_reviewing(patient=patient)
    app.checkbox[0].uncheck()
    give_verdict(app, "Needs follow-up")
    progress = open_page("review", status="Needs follow-up")
    assert f"Patient {patient}" in text_of(progress)

    give_verdict(press(app, "Back"), "Record is right")
    assert sql("SELECT count(*), count(DISTINCT record_id) FROM reviews").row(0) == (2, 1)

    give_verdict(start_reviewing(patient=patient), "Data error")
    assert sql("FROM data_queries").height == 1
    history = open_page("review", tab="History").dataframe[0].value
    assert history["Visits"].tolist() == [flagged - 1, 1, 1]
    assert "Record is right" in text_of(follow(history["Patient"][1]))


def test_a_follow_up_stays_until_someone_closes_it(simulated_workups):
    flagged = set(sql("SELECT patient_id FROM flags")["patient_id"])
    for patient in flagged:
        records = flagged_records(Scope("sim", study="cis"), patient)
        add_reviews(Verdict("Dr Lind", False, "needs follow-up", ""), [r.seen for r in records])
    ranvier("train", "cis", "--cohort", "sim", "--quick", "--model", "logistic_regression")
    unflagged = min(flagged - set(sql("SELECT patient_id FROM flags")["patient_id"]))

    def to_follow_up():
        return len(open_page("review", status="Needs follow-up", tab="Queue").dataframe[0].value)

    assert to_follow_up() == len(flagged)
    app = start_reviewing(patient=unflagged)
    assert f"Patient {unflagged}" in text_of(app) and "does not flag" in text_of(app)
    give_verdict(app, "Record is right")
    assert verdicts()[-1][0] == unflagged and to_follow_up() == len(flagged) - 1


def test_the_studys_notices_are_drawn_once(simulated_workups, tmp_path):
    older = workups(tmp_path, 300, real=False).with_columns(pl.col("age") + 1)
    load_frame(older, tmp_path, "cis", "sim")
    review = open_page("review", tab="Timeline and results")
    patient = open_page("patient", cohort="sim", patient=ranked(1))
    assert [text_of(app).count("newer than its predictions") for app in (review, patient)] == [1, 1]
