"""What each role is offered. A page that draws no button has no callback to run."""

import io

import polars as pl
import pytest

from dashboard.shell.access.people import GUEST, Person, Role
from tests.support.commands import ranvier, refused
from tests.support.files import load_frame, workups
from tests.support.pages import download, open_page, text_of
from tests.support.people import as_person
from tests.support.stored import load_command, review
from tests.support.studies import train_only

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("role", "reviews", "manages"),
    [(Role.VIEWER, False, False), (Role.REVIEWER, True, False), (Role.MANAGER, True, True)],
)
def test_a_role_is_offered_its_own_actions_alone(simulated_workups, role, reviews, manages):
    with as_person(Person(role, "lind@example.org")):
        queue, upload = open_page("review"), open_page("import_files")
        jobs = open_page("import_files", tab="Train and score")
    assert "20 to do" in queue.get("progress")[0].proto.text
    assert ("Model is right" in [button.label for button in queue.button]) == reviews
    assert bool(upload.file_uploader) == manages
    assert ("Train again" in [button.label for button in jobs.button]) == manages
    assert ("You need the manager role" in text_of(upload)) != manages


def test_without_the_key_import_says_where_it_is():
    with as_person(GUEST):
        page = open_page("import_files")
    assert "ranvier serve" in text_of(page) and not page.file_uploader


def test_someone_with_a_site_gets_its_patients_alone(tmp_path):
    rows = workups(tmp_path).with_columns(site=pl.Series(["Lund", "Malmö", None] * 40))
    load_frame(rows, tmp_path, "cis", "clinic")
    with as_person(Person(Role.VIEWER, "berg@example.org", ("Malmö",))):
        listed = pl.read_csv(io.BytesIO(download(open_page("patients"), "CSV")))
    assert set(listed["Patient"]) == set(rows.filter(site="Malmö")["patient_id"])


def test_without_the_key_a_real_cohorts_results_do_not_show_through_a_simulated_one(tmp_path):
    load_frame(workups(tmp_path), tmp_path, "cis", "clinic")
    train_only("cis", "clinic", "logistic_regression")
    for cohort in ("borrows", "plain"):
        ranvier("simulate", "cis", "--cohort", cohort, "--patients", 40)
    ranvier("score", "cis", "--cohort", "borrows", "--using", "clinic")
    with as_person(GUEST):
        page = open_page("leaderboard", cohort="borrows")
    assert page.selectbox(key="choose_cohort").options == ["plain"]
    assert "no cohort “borrows”" in text_of(page) and not page.dataframe


def test_a_simulated_cohort_cannot_inherit_what_was_decided_about_real_patients(tmp_path):
    ranvier(*load_command(tmp_path, "trial", {"QZ-anna": 2}))
    review("trial", "QZ-anna")
    ranvier("undo", "--cohort", "trial")
    simulate = ("simulate", "cis", "--cohort", "trial", "--patients", 5)
    assert "about real patients" in refused(*simulate)
    ranvier("drop", "trial", "--yes")
    ranvier(*simulate)
