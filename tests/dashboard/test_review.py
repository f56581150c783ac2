import json

import polars as pl

from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import follow, open_page, text_of
from tests.support.reviewing import give_verdict, press, start_reviewing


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
    assert "has no flag" in text_of(open_page("review", patient=first))
