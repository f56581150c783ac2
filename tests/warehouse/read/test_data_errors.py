import json
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import polars as pl
import pytest

from tests.support.commands import ranvier, sql
from tests.support.queries import load_export, statuses
from tests.support.reviewing import report_error
from warehouse.database import now
from warehouse.home import folder
from warehouse.outcomes.drugs import SHIPPED_CLASSES
from warehouse.read.population import Population, Scope
from warehouse.read.quality.data_errors import PROBLEM
from warehouse.read.quality.data_queries import data_queries
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import declare_tables, drop_append_only_triggers
from warehouse.store.decisions.query_events import CLOSED, add_events
from warehouse.store.decisions.reviews import (
    MODEL_IS_RIGHT,
    ReviewedPrediction,
    Verdict,
    add_reviews,
)

SCOPE = Scope("c", study="course")
VISITS = "patient_id,date,edss\na,2021-01-01,2\nb,2021-01-01,3"
PATIENTS = "patient_id,birth_date,course,spms_date\na,1970-02-03,SPMS,2020-01-01\nb,1980,RRMS,"
DRUGS = "patient_id,drug,start_date\na,Newzumab,2020-01-01"


@pytest.fixture
def seen(prepared, tmp_path):
    """Patient a's visit as a reviewer sees it, a day after a load corrected its EDSS."""

    def load_two_exports():
        with patch("etl.loading.load.now", lambda: now() - timedelta(1)):
            first = VISITS.replace(",2\n", ",1\n")
            load_export(tmp_path, patients=PATIENTS, visits=first, treatments=DRUGS)
            load_export(tmp_path, visits=VISITS)

    prepared(load_two_exports)
    [visit] = sql("FROM course_records WHERE patient_id = 'a'").to_dicts()
    features = {name: visit[name] for name in ("edss", "on_second_line")}
    shown = ("model", 1, "SPMS", "RRMS", 0.1, "[]", json.dumps(features), "{}", None, None)
    recorded = json.dumps({"label": "SPMS", "features": features})
    return ReviewedPrediction("course", "c", "a", visit["record_id"], 1, *shown, recorded)


def query():
    return sql(f"FROM data_queries WHERE problem = '{PROBLEM}'").row(0, named=True)


def test_a_query_about_the_course_is_fixed_by_the_course_alone(seen, tmp_path):
    report_error(SCOPE, seen, "visits.course", "Still relapsing")
    said = "Course: “Still relapsing”. Recorded as SPMS for the visit of 1 Jan 2021."
    assert query()["details"] == said
    moved = PATIENTS.replace("02-03", "02-04")
    load_export(tmp_path, patients=moved, visits=VISITS.replace(",2\n", ",6\n"))
    assert query()["status"] == "open"

    # The visit has no course of its own, so the site corrects the date of conversion.
    load_export(tmp_path, patients=moved.replace("2020-01-01", "2021-06-01"))
    assert query()["status"] == "fixed"
    ranvier("undo", "--cohort", "c")
    assert query()["status"] == "open"


def test_a_query_about_another_table_names_that_row_and_ignores_later_rows(seen, tmp_path):
    report_error(SCOPE, seen, "treatments.drug", "It was natalizumab")
    assert query()["source"] == "treatments.csv, line 2"
    load_export(tmp_path, treatments=DRUGS + "\na,ocrelizumab,2021-05-01")
    assert query()["status"] == "open"
    load_export(tmp_path, "--replace", treatments=DRUGS.replace("Newzumab", "natalizumab"))
    assert query()["status"] == "fixed"


@pytest.mark.parametrize("covers_both", [True, False])
@pytest.mark.parametrize(("field", "status"), [("visits.course", "open"), ("visits.date", "fixed")])
def test_redating_a_visit_fixes_only_a_query_about_the_date(
    seen, tmp_path, field, status, covers_both
):
    visits = VISITS + "\na,2021-06-01,2"
    load_export(tmp_path, visits=visits)
    later = replace(seen, record_id="a|2021-06-01")
    report_error(SCOPE, later, field, "Wrong", *[seen] * covers_both)
    load_export(tmp_path, "--replace", visits=visits.replace("06-01", "06-02"))
    assert query()["status"] == status


def test_a_verdict_on_a_changed_record_does_not_take_back_its_query(seen):
    report_error(SCOPE, seen, "visits.course", "Still relapsing")
    agreement = Verdict("Dr Lind", False, MODEL_IS_RIGHT, "")
    add_reviews(agreement, [replace(seen, recorded=seen.recorded.replace("2.0", "2.5"))])
    assert query()["status"] == "open"
    add_reviews(replace(agreement, note="A correction"), [seen])
    assert statuses("a").get(PROBLEM) is None


def test_a_new_data_error_opens_a_closed_query_again(seen):
    report_error(SCOPE, seen, "visits.course", "Still relapsing")
    asked = data_queries(Population("c")).filter(problem=PROBLEM)
    add_events(asked.with_columns(status=pl.lit(CLOSED)), "Dr Lind")
    assert query()["status"] == "closed"
    with patch("warehouse.store.decisions.reviews.now", lambda: now() + timedelta(1)):
        report_error(SCOPE, seen, "visits.course", "The discharge letter says RRMS")
    assert query()["status"] == "open" and "discharge letter" in query()["details"]


def test_a_questioned_value_is_backed_up_and_erased_with_its_patient(seen, tmp_path, monkeypatch):
    report_error(SCOPE, seen, "patients.birth_date", "Born in 1907?")
    asked = query()
    assert "1970-02-03" in asked["details"]
    ranvier("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "elsewhere"))
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert query() == asked
    ranvier("drop", "c", "--patient", "a", "--yes")
    assert statuses("a") == {} and b"1970-02-03" not in DurableStore().path.read_bytes()


@pytest.fixture(params=[1, 2], ids="format {}".format)
def without_a_field(seen, request):
    """A data error in a store of a format that had no column for its field."""
    report_error(SCOPE, seen, "visits.edss", "The EDSS is wrong")
    with DurableStore().writing() as store:
        drop_append_only_triggers(store)
        lacking = ["field", "field_digest", "details", *["recorded"] * (request.param == 1)]
        store.execute(f"UPDATE reviews SET checksum = NULL, {' = NULL, '.join(lacking)} = NULL")
        declare_tables(store)
        drop_append_only_triggers(store)
        for column in lacking:
            store.execute(f"ALTER TABLE reviews DROP COLUMN {column}")
        store.execute(f"PRAGMA user_version = {request.param}")
    DurableStore().verify()


def test_an_older_query_is_fixed_only_by_an_export_that_changes_its_record(
    without_a_field, tmp_path
):
    edited = SHIPPED_CLASSES.read_text().replace("[second-line]", "[second-line]\nnewzumab = []")
    (folder("settings") / SHIPPED_CLASSES.name).write_text(edited)
    assert sql("SELECT on_second_line FROM course_records WHERE patient_id = 'a'").item()
    assert query()["status"] == "open" and "The EDSS is wrong" in query()["details"]

    next_month = VISITS.replace(",3", ",4") + "\na,2021-02-01,2"
    load_export(tmp_path, visits=next_month)
    assert query()["status"] == "open"

    load_export(tmp_path, visits=next_month.replace("01-01,2", "01-01,6"))
    assert query()["status"] == "fixed"


def test_undoing_the_load_that_brought_an_older_error_fixes_its_query(without_a_field):
    ranvier("undo", "--cohort", "c")
    assert query()["status"] == "fixed"
