import json
from unittest.mock import patch

import polars as pl
import pytest

from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import follow, open_page, rerun, text_of
from tests.support.reviewing import (
    field_pickers,
    give_verdict,
    press,
    report_error,
    start_reviewing,
)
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
    give_verdict(start_reviewing(), note="Seen")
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
    age = rows.filter(patient_id=patient)["age"].item()
    assert f"Patient {patient}" in reopened and "Reopened" in reopened
    assert f"Age from {age:.3g} years to {age + 1:.3g} years" in reopened
    assert (
        "Earlier verdict: :blue-badge[Model is right]" in reopened and "Dr Lind: Seen" in reopened
    )


def test_a_new_model_reopens_only_the_verdicts_whose_predicted_class_it_changes(simulated_workups):
    scope = Scope("sim", study="cis")
    for patient in set(sql("SELECT patient_id FROM flags WHERE rank <= 40")["patient_id"]):
        [record] = flagged_records(scope, patient)
        add_reviews(Verdict("Dr Lind", False, "record is right", "Seen"), [record.seen])
    ranvier("train", "cis", "--cohort", "sim", "--quick", "--model", "decision_tree")
    flipped = sql(
        """SELECT patient_id, r.predicted, p.predicted AS now
           FROM reviews r JOIN predictions p USING (patient_id) SEMI JOIN flags USING (patient_id)
           WHERE is_champion AND p.predicted <> r.predicted"""
    )
    assert 0 < flipped.height < 20
    assert f"{40 - flipped.height} done" in open_page("review").get("progress")[0].proto.text
    patient, before, now = flipped.row(0)
    card = text_of(open_page("review", patient=patient))
    assert f"now predicts “{now}” instead of “{before}”" in card and "Dr Lind: Seen" in card


def test_a_data_error_needs_a_field_and_a_note(simulated_workups):
    app = start_reviewing()
    for note, field in (("", "cis.age"), ("  ", "cis.age"), ("Too old", None)):
        assert "needs the field" in text_of(give_verdict(app, "Data error", note, field))
    assert verdicts() == []
    age = scalar(f"SELECT age FROM cis WHERE patient_id = '{ranked(1)}'")
    assert f"Age ({age:g})" in field_pickers(app)[0].options
    give_verdict(app, "Data error", "Too old")
    assert sql("SELECT field, details FROM reviews").rows() == [("cis.age", f"{age:g}")]


def test_verdicts_are_totalled_by_reason_and_site(simulated_workups):
    scope = Scope("sim", study="cis")
    flags = sql("FROM flags JOIN predictions USING (prediction_id, patient_id) ORDER BY rank")
    contradicted = flags.filter(reason="contradicts the record")["patient_id"].to_list()
    agreed = flags.filter(pl.col("label") == pl.col("predicted"))["patient_id"]
    given = [
        (contradicted[0], "model is right"),  # The next verdict corrects this one.
        (contradicted[0], "record is right"),
        (contradicted[1], "record is right"),
        (contradicted[2], "model is right"),
        (min(set(agreed) - set(contradicted)), "model is right"),
    ]
    for patient, verdict in given:
        [record] = flagged_records(scope, patient)
        add_reviews(Verdict("Dr Lind", False, verdict, ""), [record.seen])
    report_error(scope, flagged_records(scope, contradicted[3])[0].seen, "cis.age", "Too old")
    app = open_page("review", tab="What was wrong")
    assert "5 verdicts, reviewers found the model wrong in 2, the record wrong in 1" in text_of(app)
    by_reason, by_site = (table.value.set_index(table.value.columns[0]) for table in app.dataframe)
    counts = [4, "2 (50%)", "1 (25%)", "1 (25%)", "0 (0%)", "0 (0%)"]
    assert by_reason.loc["Contradicts the record"].tolist() == counts
    sites = sql("SELECT site, count(*) FROM cis SEMI JOIN reviews USING (patient_id) GROUP BY 1")
    assert by_site["Verdicts"].to_dict() == dict(sites.rows())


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
    assert "Also being reviewed by Dr Lind" in text_of(berg)
    give_verdict(lind, "Needs follow-up", "Ask the site")

    assert "Dr Lind: Ask the site" in give_verdict(holm).warning[0].value.replace("\\", "")
    assert f"Patient {patient}" not in text_of(press(holm, "Keep theirs"))
    assert "yours was not stored" in text_of(give_verdict(rerun(berg), note="Sure of it"))
    assert len(verdicts()) == 1
    press(berg, "Replace with “model is right”")
    assert verdicts()[1:] == [(patient, "Dr Berg", "model is right", "Sure of it")]


def test_the_rest_of_a_double_click_does_not_reach_the_next_patient(simulated_workups):
    app = give_verdict(start_reviewing())
    with patch("dashboard.review.session.DOUBLE_CLICK_SECONDS", 1000):
        assert "nothing was stored" in text_of(press(app, "Model is right"))
    assert f"Patient {ranked(2)}" in text_of(app) and len(verdicts()) == 1


def test_the_stale_url_of_a_double_click_does_not_bring_the_patient_back(simulated_workups):
    app = start_reviewing()
    before = dict(app.query_params)
    give_verdict(app).query_params.update(before)
    with patch("dashboard.review.session.DOUBLE_CLICK_SECONDS", 1000):
        assert f"Patient {ranked(2)}" in text_of(rerun(app))
    # Later, the same URL is the browser's Back button.
    app.query_params.update(before)
    with patch("dashboard.review.session.DOUBLE_CLICK_SECONDS", 0):
        assert f"Patient {ranked(1)}" in text_of(rerun(app))


def most_flagged():
    return sql(
        """SELECT patient_id, count(DISTINCT record_id) FROM flags
           GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT 1"""
    ).row(0)


def train_on_a_small_registry():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 80)
    ranvier("train", "course", "--cohort", "sim", "--quick", "--model", "logistic_regression")


def test_a_correction_covers_only_the_visits_of_the_verdict_that_it_corrects(prepared):
    prepared(train_on_a_small_registry)
    patient, flagged = most_flagged()
    assert flagged > 2
    app = start_reviewing(patient=patient)
    app.checkbox[0].uncheck()
    give_verdict(app, "Needs follow-up")
    progress = open_page("review", status="Needs follow-up")
    assert f"Patient {patient}" in text_of(progress)

    give_verdict(press(app, "Back"), "Record is right")
    assert sql("SELECT count(*), count(DISTINCT record_id) FROM reviews").row(0) == (2, 1)

    give_verdict(start_reviewing(patient=patient), "Data error", "Too high", "visits.edss")
    assert sql("FROM data_queries").height == 1
    history = open_page("review", tab="History").dataframe[0].value
    assert history["Visits"].tolist() == [flagged - 1, 1, 1]
    assert "Record is right" in text_of(follow(history["Patient"][1]))


def test_history_opens_the_judged_visit_and_its_correction_covers_them_all(prepared, tmp_path):
    prepared(train_on_a_small_registry)
    patient, flagged = most_flagged()
    app = start_reviewing(patient=patient)
    card = next(line for line in text_of(app).splitlines() if "· visit of" in line)
    give_verdict(app, "Model is right")
    # One of the visits changes, which reopens that visit alone.
    day = scalar("SELECT record_id FROM reviews WHERE position = 2").partition("|")[2]
    edit = pl.DataFrame({"patient_id": [patient], "date": day, "edss": 9.5})
    load_frame(edit, tmp_path, "visits", "sim", "--merge")

    history = open_page("review", tab="History").dataframe[0].value
    assert history["Status"].tolist() == ["record or prediction changed"]
    assert f"visit of {history['Visit shown'][0]} " in card
    app = follow(history["Patient"][0])
    assert card in text_of(app)
    app.text_input(key="reviewer_name").set_value("Dr Lind")
    give_verdict(press(app, "Start reviewing"), "Record is right")
    assert scalar("SELECT count(*) FROM reviews WHERE verdict = 'record is right'") == flagged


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
