import io
import zipfile
from datetime import timedelta
from unittest.mock import patch

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import download, every_tab, open_page, rerun, text_of
from tests.support.people import as_person
from tests.support.queries import (
    PATIENTS,
    VISITS,
    answered,
    load_export,
    open_queries,
    press_starting,
    send_back,
    statuses,
    workbook_of,
)
from tests.support.reviewing import give_verdict, press, start_reviewing
from warehouse.database import now
from warehouse.read.population import Population
from warehouse.read.quality.data_errors import PROBLEM
from warehouse.read.quality.data_queries import count_open_queries, data_queries
from warehouse.store.decisions.query_events import add_events, events_of

pytestmark = pytest.mark.slow
EARLY, UNREADABLE = "Visit before onset", "Not on the scale 0, 0.5, 1 … 10"
CONFIRMED = "confirmed as correct"


@pytest.fixture
def two_sites(prepared, tmp_path):
    def load_two_sites():
        load_export(tmp_path, patients=PATIENTS, visits=VISITS)

    return prepared(load_two_sites)


def tick(app, row=0):
    """AppTest forgets a table's selection after one run."""
    app.session_state[app.dataframe[1].key] = {"selection": {"rows": [row]}}
    return app


def downloaded_rows(**query):
    return pl.read_csv(download(open_page("data_quality", tab="Offending rows", **query), "CSV"))


def test_a_sites_download_and_workbook_hold_all_of_its_rows_and_no_others(two_sites):
    north = ["=1+1", "n1", "n1", "n2", "s1", "stranger"]
    rows = downloaded_rows(site="North")
    assert sorted(rows["Patient"].drop_nulls().str.strip_prefix("'")) == north and rows.height == 7
    app = open_queries()
    assert workbook_of(app)["Patient"].to_list() == [*north, ""]
    with zipfile.ZipFile(io.BytesIO(download(app, "Download 7 queries"))) as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")


def test_a_query_is_sent_answered_and_closed_and_survives_each_load(two_sites, tmp_path):
    app = press_starting(open_queries(), "Mark 7")
    assert statuses("n1") == {EARLY: "sent", UNREADABLE: "sent"}
    assert statuses("southerner").popitem()[1] == "open"
    workbook = answered(workbook_of(app), "n1", EARLY, "Correct as recorded", "=A first visit")
    send_back(app, answered(workbook, "n1", "Not on", "Corrected"))
    assert "2 answers loaded" in text_of(app)
    assert statuses("n1") == {EARLY: CONFIRMED, UNREADABLE: "sent"}

    mended = VISITS.replace("3.2", "3").replace("site\n", "site\nn1,2018-01-01,2,North\n")
    load_export(tmp_path, "--replace", visits=mended)
    assert statuses("n1") == {EARLY: CONFIRMED, UNREADABLE: "fixed"}
    assert scalar(f"SELECT note FROM data_queries WHERE status = '{CONFIRMED}'") == "=A first visit"
    assert "n1" not in downloaded_rows()["Patient"]
    assert count_open_queries(Population("c")) == 7

    # The fault returns, and the confirmed onset is no longer the one that was confirmed.
    load_export(tmp_path, "--replace", patients=PATIENTS.replace("2012", "2013"), visits=VISITS)
    assert statuses("n1") == {EARLY: "open", UNREADABLE: "open"}
    stale = answered(workbook, "=1+1", EARLY, "Correct as recorded")
    assert "1 about values that have since changed" in text_of(send_back(open_queries(), stale))


def test_answers_load_however_the_workbook_was_saved_and_only_once(two_sites):
    app = open_queries()
    workbook = answered(workbook_of(app), "n1", EARLY, " correct AS recorded ")
    workbook = answered(workbook, "=1+1", EARLY, "perhaps")
    resaved = (
        workbook.reverse()
        .with_columns(pl.col("Query").str.to_uppercase())
        .select(reversed(workbook.columns))
        .rename(str.upper)
    )
    said = text_of(send_back(app, resaved))
    assert "1 answer loaded" in said and "“perhaps” is neither" in said
    assert statuses("n1")[EARLY] == CONFIRMED and statuses("=1+1")[EARLY] == "open"

    app = open_queries(queries="Confirmed as correct")
    press(tick(rerun(tick(app))), "Reopen")
    assert "1 already loaded" in text_of(send_back(app, workbook))
    assert statuses("n1")[EARLY] == "open" and events_of("c").height == 2
    assert "no Query and Answer" in text_of(send_back(app, workbook.drop("Query")))


def test_a_value_that_could_not_be_stored_can_be_closed_but_never_confirmed(two_sites):
    app = open_queries()
    workbook = answered(workbook_of(app), "n1", "Not on", "Correct as recorded", "We use tenths")
    asked = dict(workbook.filter(Patient="n1").select("Problem", "What to do").rows())
    assert "Correct as recorded" in asked[EARLY] and "Correct as recorded" not in asked[UNREADABLE]
    assert "cannot store that value" in text_of(send_back(app, workbook))
    assert statuses("n1")[UNREADABLE] == "open"

    row = app.dataframe[1].value["Comment"].tolist().index("We use tenths")
    rerun(tick(app, row))
    assert next(button for button in app.button if button.label == "Confirm as correct").disabled
    press(tick(app, row), "Close")
    assert statuses("n1")[UNREADABLE] == "open"
    app.text_input(key="why").set_value("The site has no other score")
    press(tick(app, row), "Close")
    assert statuses("n1")[UNREADABLE] == "closed" and count_open_queries(Population("c")) == 8
    assert UNREADABLE in downloaded_rows()["Problem"]


def test_an_earlier_releases_confirmation_of_a_lost_value_only_closes_its_query(two_sites):
    lost = data_queries(Population("c")).filter(problem=UNREADABLE)
    add_events(lost.with_columns(status=pl.lit(CONFIRMED)), "Dr Lind")
    assert statuses("n1")[UNREADABLE] == "closed"
    assert UNREADABLE in downloaded_rows()["Problem"]


def test_each_site_has_its_open_queries_and_their_age(two_sites):
    later = now() + timedelta(days=40)
    with patch("warehouse.read.quality.data_queries.now", lambda: later):
        sites = open_page("data_quality", tab="Data queries").dataframe[0].value
    assert sites[["Site", "Open", "Longest wait (days)"]].values.tolist() == [
        ["North", 7, 40],
        ["South", 2, 40],
    ]


def test_queries_are_in_backups_and_are_erased_with_their_patient(two_sites, tmp_path, monkeypatch):
    press_starting(open_queries(), "Mark 7")
    ranvier("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "elsewhere"))
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert set(statuses("stranger").values()) == {"sent"}
    ranvier("drop", "c", "--patient", "stranger", "--yes")
    assert statuses("stranger") == {}
    files = (file for file in (tmp_path / "elsewhere").rglob("*") if file.is_file())
    assert not any(b"stranger" in file.read_bytes() for file in files)


def test_someone_limited_to_a_site_sees_its_set_aside_rows_and_no_other_sites_id(tmp_path):
    twins = """patient_id,site,sex,birth_date,onset_date
        n2,North,F,1970-02-03,2001-04-05
        s1,South,F,1970-02-03,2001-04-05"""
    load_export(tmp_path, patients=twins, visits=VISITS)
    assert "It is s1." in "".join(downloaded_rows()["Details"])
    app = open_queries()
    assert "It is" not in "".join(workbook_of(app)["Details"])
    press_starting(app, "Mark")
    assert "It is" not in "".join(events_of("c")["details"].drop_nulls())
    with as_person(Person(Role.VIEWER, "a@example.org", ("North",))):
        pages = every_tab("data_quality")
    shown = "".join(table.value.to_csv() for app in pages.values() for table in app.dataframe)
    assert "stranger" in shown and "Another id has" in shown
    assert not any(other in shown for other in ("s1", "southerner", "South"))
    assert not pages["Data queries"].file_uploader


def test_a_data_error_is_a_query_until_an_export_changes_its_field(simulated_workups, tmp_path):
    app = give_verdict(start_reviewing(), "Data error", "The age is wrong")
    press(give_verdict(app, "Data error", "A slip"), "Back")
    give_verdict(app, "Record is right")
    [query] = sql("FROM data_queries WHERE problem LIKE '%reviewer%'").to_dicts()
    patient = query["patient_id"]
    assert query["site"] and "The age is wrong" in query["details"]
    assert "from reviewers" in text_of(open_page("overview"))

    rows = workups(tmp_path, 300, real=False)
    another_field = rows.reverse().with_columns(schooling_years=7)
    load_frame(another_field, tmp_path, "cis", "sim", "--replace")
    assert statuses(patient)[query["problem"]] == "open"
    older = rows.with_columns(age=pl.col("age") + (pl.col("patient_id") == patient))
    load_frame(older, tmp_path, "cis", "sim")
    assert statuses(patient)[query["problem"]] == "fixed"

    # The prediction is now stale, and its inputs are not the record's.
    give_verdict(start_reviewing(patient=patient), "Data error", "Still wrong")
    assert statuses(patient)[query["problem"]] == "open"


def test_a_query_that_was_sent_outlasts_the_next_verdict(simulated_workups):
    give_verdict(start_reviewing(), "Data error", "The outcome is wrong")
    asked = data_queries(Population("sim")).filter(problem=PROBLEM)
    add_events(asked.with_columns(status=pl.lit("sent")), "Dr Lind")
    patient = asked["patient_id"].item()
    give_verdict(start_reviewing(patient=patient), "Model is right")
    assert statuses(patient)[PROBLEM] == "sent"


@pytest.mark.parametrize(("next_reviewer", "status"), [("Dr Lind", None), ("Dr Berg", "open")])
def test_only_its_own_reviewer_takes_back_an_unsent_query(simulated_workups, next_reviewer, status):
    give_verdict(start_reviewing("Dr Lind"), "Data error", "The outcome is wrong")
    patient = data_queries(Population("sim")).filter(problem=PROBLEM)["patient_id"].item()
    give_verdict(start_reviewing(next_reviewer, patient=patient), "Model is right")
    assert statuses(patient).get(PROBLEM) == status
