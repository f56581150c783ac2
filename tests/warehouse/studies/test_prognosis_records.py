from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from etl.simulators import simulators
from models.jobs.calculator import derive_records
from warehouse.studies.prognosis.left_out import differences, left_out_notes
from warehouse.studies.prognosis.records import FOLLOW_UP_ENDED, RECORDS, TOO_RECENT

START = date(2010, 1, 1)
# Each patient's EDSS by day, and what their first visit's record should say.
HISTORIES = {
    "steady": ({0: 2, 400: 2, 914: 2}, "not worsened"),
    "rises": ({0: 2, 300: 3, 500: 3, 1000: 2}, "worsened"),
    "rises on the last day": ({0: 2, 730: 3, 914: 3}, "worsened"),
    "rises a day late": ({0: 2, 731: 3, 1000: 3}, "not worsened"),
    "recovers in six months": ({0: 2, 300: 3, 400: 3, 500: 2, 1000: 2}, "not worsened"),
    "half a point from 2": ({0: 2, 300: 2.5, 1000: 2.5}, "not worsened"),
    "half a point from 6": ({0: 6, 300: 6.5, 1000: 6.5}, "worsened"),
    "a point from 0": ({0: 0, 300: 1, 1000: 1}, "not worsened"),
    "dies": ({0: 8, 600: 9, 950: 10}, "worsened"),
    "a day short": ({0: 2, 913: 2}, None),
    "rises and leaves": ({0: 2, 100: 4, 400: 4}, None),
    "relapses": ({0: 2, 500: 4, 501: 4, 1000: 2}, "not worsened"),
    "control": ({0: 0, 1000: 0}, None),
    "undated SPMS": ({0: 3, 1000: 3}, "not worsened"),
    "dated SPMS": ({0: 3, 1000: 3}, "not worsened"),
    "new": ({900: 2, 1000: 2}, None),
}


def day(number):
    return START + timedelta(number)


@pytest.fixture(scope="module")
def records():
    visits = pl.DataFrame(
        {"patient_id": name, "date": day(number), "edss": float(edss)}
        for name, (scores, _) in HISTORIES.items()
        for number, edss in scores.items()
    )
    courses = {"control": "control", "undated SPMS": "SPMS", "dated SPMS": "SPMS"}
    patients = pl.DataFrame(
        {"patient_id": name, "course": courses.get(name)} for name in HISTORIES
    ).with_columns(spms_date=pl.when(pl.col("patient_id") == "dated SPMS").then(day(500)))
    relapses = pl.DataFrame({"patient_id": ["relapses"], "date": [day(471)]})
    return derive_records(RECORDS, {"patients": patients, "visits": visits, "relapses": relapses})


def column_of(records, patient, column):
    return records.filter(patient_id=patient)[column].to_list()


def test_the_label_is_a_rise_within_two_years_that_lasts_six_months(records):
    first = records.unique("patient_id", keep="first")
    expected = {name: label for name, (_, label) in HISTORIES.items() if name != "control"}
    assert dict(first.select("patient_id", "label").rows()) == expected


def test_a_visit_without_enough_follow_up_is_predicted_but_has_no_label(records):
    assert records["scored"].all()
    assert records["label"].is_null().equals(records["exclusion"].is_not_null())
    left = records.filter(patient_id="rises and leaves").row(0, named=True)
    assert (left["exclusion"], left["worsened_on"]) == (FOLLOW_UP_ENDED, day(100))
    assert column_of(records, "new", "exclusion") == [TOO_RECENT] * 2


def test_neither_a_relapse_nor_death_is_a_baseline(records):
    assert column_of(records, "relapses", "date") == [day(0), day(501), day(1000)]
    assert column_of(records, "dies", "edss") == [8, 9]


def test_a_worsening_and_a_course_count_only_once_they_are_known(records):
    assert column_of(records, "rises", "worsened_before") == [False, False, True, True]
    assert column_of(records, "dated SPMS", "known_spms") == [False, True]
    assert column_of(records, "undated SPMS", "known_spms") == [False, False]


def test_later_rows_change_no_feature():
    cut, tables = date(2012, 6, 30), simulators()["course"].draw(150, np.random.default_rng(0))

    def until_then(*columns):
        return [pl.when(pl.col(name) <= cut).then(name) for name in columns]

    now = {name: tables[name] for name in ("visits", "relapses", "mri", "assessments")}
    then = {name: rows.filter(pl.col("date") <= cut) for name, rows in now.items()}
    now |= {"patients": tables["patients"].drop("exit_reason")}
    now |= {"treatments": tables["treatments"].drop("stop_reason")}
    not_yet_spms = pl.when(pl.col("spms_date") > cut).then(pl.lit("RRMS")).otherwise("course")
    then["patients"] = now["patients"].with_columns(
        *until_then("spms_date", "exit_date"), course=not_yet_spms
    )
    then["treatments"] = (
        now["treatments"].filter(pl.col("start_date") <= cut).with_columns(until_then("end_date"))
    )
    # When each site began to record is a fact about the site, so it is held fixed.
    recording = pl.DataFrame({"kind": ["relapses", "treatments"], "recorded": True}).join(
        now["patients"].select("site").unique(), how="cross"
    )
    before, after = (
        derive_records(RECORDS, each | {"store.stated_recording": recording})
        .filter(pl.col("date") <= cut)
        .select("record_id", *RECORDS.feature_names)
        for each in (then, now)
    )
    assert all(before[name].drop_nulls().n_unique() > 1 for name in RECORDS.feature_names)
    assert_frame_equal(after, before)


def test_the_report_finds_how_those_who_left_differ_and_compares_no_small_group():
    rng, left = np.random.default_rng(0), np.arange(4000) < 2000
    made = pl.DataFrame({name: rng.normal(size=4000) for name in RECORDS.feature_names})
    made = made.with_columns(
        patient_id=pl.int_range(4000),
        edss=pl.col("edss") + left,
        exclusion=pl.Series([FOLLOW_UP_ENDED] * 2000 + [TOO_RECENT] * 9 + [None] * 1991),
    )
    edss = differences(made).filter(feature="edss", group=FOLLOW_UP_ENDED)
    assert edss["difference"].item() == pytest.approx(1, abs=0.1)
    recent, ended = left_out_notes(made)
    assert recent == f"{TOO_RECENT}: 9 eligible visits, left out."
    assert "2,000 eligible visits" in ended and ended.endswith("in: EDSS (+1.0 SD).")
