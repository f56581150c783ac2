"""A release is its cohort as it was, until a patient withdraws."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ranvier as interface
from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.pages import every_tab, open_page, press, text_of
from tests.support.people import as_person
from tests.support.registry import load_texts
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.outcomes.drugs import Drug, assign_drugs
from warehouse.read.groups import find_population
from warehouse.read.population import Population
from warehouse.read.quality.data_queries import data_queries
from warehouse.read.registry.indicators import targets_of
from warehouse.store.decisions.query_events import add_events
from warehouse.store.recording import Statement, state_recording
from warehouse.store.refresh import derived_tables
from warehouse.store.targets import set_target
from warehouse.tables import input_tables

pytestmark = pytest.mark.slow
RELEASE = "ours@2021"
PATIENTS = """patient_id,site,sex,course,onset_date
    QZ-anna,North,F,RRMS,2015-01-01
    QZ-bert,North,M,RRMS,2016-01-01
    QZ-cleo,South,F,SPMS,2001-01-01"""
VISITS = """patient_id,date,edss
    QZ-anna,2019-03-01,1
    QZ-anna,2021-12-31,2
    QZ-bert,2014-03-01,2
    QZ-bert,2021-03-01,3
    QZ-cleo,2020-03-01,6
    QZ-cleo,2021-03-01,3.2"""
TREATMENTS = """patient_id,drug,start_date
    QZ-anna,Study drug 7,2019-03-01
    QZ-bert,Rebif,2018-01-01"""


def make_a_release():
    files = folder("..") / "files"
    files.mkdir(exist_ok=True)
    load_texts(files, "ours", patients=PATIENTS, visits=VISITS, treatments=TREATMENTS)
    interface.open().save_group("Named", "ours", ids=["QZ-anna", "QZ-cleo"])
    assign_drugs({"Study drug 7": Drug("fingolimod", "second-line")})
    set_target("edss_recorded", 90)
    ranvier("release", 2021, "--cohort", "ours")


@pytest.fixture
def registry(prepared):
    prepared(make_a_release)
    return interface.open()


def contents(cohort):
    tables = (*input_tables(), *derived_tables(), "problems", "checks", "loads")
    rows = "SELECT COLUMNS(lambda c: c NOT IN ('cohort', 'load_id')) FROM {} WHERE cohort = '{}'"
    return {name: sql(f"{rows.format(name, cohort)} ORDER BY ALL") for name in tables}


def assert_same(found, expected):
    for name in expected:
        assert_frame_equal(found[name], expected[name])


def holds_anywhere(home, text):
    return [path for path in home.rglob("*.*") if text.encode() in path.read_bytes()]


def test_later_loads_settings_and_groups_leave_a_release_as_it_was(registry, tmp_path, monkeypatch):
    frozen = contents("ours")
    assert frozen["problems"].height and frozen["treatment_periods"].height
    assert_same(contents(RELEASE), frozen)

    load_texts(tmp_path, "ours", visits=VISITS + "\nQZ-dirk,2023-01-01,1")
    assign_drugs({"Study drug 7": None})
    set_target("edss_recorded", 50)
    (folder("settings") / "rules.toml").write_text("edss_recorded = { enabled = false }")
    registry.remove_group("Named", "ours")
    assert (
        scalar("SELECT count(*) FROM indicators WHERE cohort = 'ours' AND indicator LIKE 'edss%'")
        == 0
    )
    assert_same(contents(RELEASE), frozen)
    assert targets_of(Population(RELEASE)) == {"edss_recorded": 0.9}
    assert registry.table("patients", RELEASE, group="Named").height == 2

    # An upgrade that changes how tables are computed still uses the release's own settings.
    monkeypatch.setattr("warehouse.store.definitions._shipped_definitions", lambda: b"newer")
    monkeypatch.setattr("warehouse.store.definitions._code", lambda table: [b"newer"])
    ranvier("drop", "ours", "--yes")
    assert_same(contents(RELEASE), frozen)


def test_nothing_else_may_change_a_release(registry, tmp_path):
    (tmp_path / "visits.csv").write_text("patient_id,date,edss\nQZ-anna,2022-01-01,3")
    assert "is a release" in refused("load", tmp_path / "visits.csv", "--cohort", RELEASE)
    assert "name of a release" in refused("load", tmp_path / "visits.csv", "--cohort", "ours@2022")
    assert "is a release" in refused("undo", "--cohort", RELEASE)
    assert "already a release" in refused("release", 2021, "--cohort", "ours")
    assert "frozen already" in refused("release", "again", "--cohort", RELEASE)
    assert "such as 2026" in refused("release", "a@b", "--cohort", "ours")
    with pytest.raises(UserError, match="is a release"):
        state_recording(RELEASE, "North", "mri", Statement(recorded=False))
    with pytest.raises(UserError, match="part of the release"):
        registry.remove_group("Named", RELEASE)
    registry.save_group("Later", RELEASE, where={"sex": ["male"]})
    registry.remove_group("Later", RELEASE)


@pytest.mark.parametrize("named", ["ours", RELEASE])
def test_a_withdrawal_reaches_every_release_and_its_reports_say_so(registry, home, tmp_path, named):
    def report(cohort):
        registry.report(cohort, tmp_path / "report.html", exact=True)
        return (tmp_path / "report.html").read_text("utf-8")

    assert "after load 3" in report("ours") and "Made by Ranvier 0." in report("ours")
    assert f"release {RELEASE}" in report(RELEASE) and "removed" not in report(RELEASE)
    registry.backup(tmp_path / "backup.zip")
    registry.release("later", "ours")
    said = ranvier("drop", named, "--patient", "QZ-cleo", "--yes")
    assert f"release '{RELEASE}' and release 'ours@later'" in said and "backup.zip" in said
    assert "still holds QZ" not in said and not holds_anywhere(home, "QZ-cleo")
    assert "have since been removed" in report(RELEASE)
    assert_same(contents(RELEASE), contents("ours"))

    assert "'ours@later' is not in the backup" in str(registry.restore(tmp_path / "backup.zip"))
    assert sql("SELECT cohort, patients_removed FROM releases").rows() == [(RELEASE, 1)]
    assert not holds_anywhere(home, "QZ-cleo")
    # The restore took the later release away, but not the groups that were copied into it.
    registry.drop("ours", patient="QZ-anna")
    assert not holds_anywhere(home, "QZ-anna")


def test_a_patient_who_is_only_in_a_release_can_still_withdraw(registry, home):
    assert f"release '{RELEASE}' still holds" in ranvier("drop", "ours", "--yes")
    ranvier("drop", "ours", "--patient", "QZ-anna", "--yes")
    assert not holds_anywhere(home, "QZ-anna") and holds_anywhere(home, "QZ-bert")
    ranvier("drop", RELEASE, "--yes")
    assert not holds_anywhere(home, "QZ-bert")


def test_a_release_counts_as_its_cohort_for_models_and_freezes_its_queries(home):
    registry = interface.open()
    registry.simulate("cis", "ours", patients=120)
    registry.train("cis", "ours", model="logistic_regression", quick=True)
    flagged = registry.table("flags", "ours")["record_id"].unique(maintain_order=True)
    error = {"verdict": "data error", "reviewer": "B", "note": "Wrong", "field": "cis.age"}
    registry.review("cis", "ours", flagged[0], **error)
    sent = data_queries(find_population("ours")).with_columns(status=pl.lit("sent"))
    add_events(sent, "B")
    registry.release("2021", "ours")
    queries = registry.table("data_queries", "ours").drop("cohort")
    assert "A reviewer found a data error" in queries["problem"]
    assert_frame_equal(registry.table("data_queries", RELEASE).drop("cohort"), queries)

    with pytest.raises(UserError, match="same patients"):
        registry.train("cis", "ours", validate_on=RELEASE)
    registry.score(RELEASE, "cis", using="ours")
    held_out = "SELECT DISTINCT record_id, fold, round(probability, 6) FROM predictions"
    held_out += " WHERE is_champion AND cohort = ? ORDER BY ALL"
    assert_frame_equal(registry.sql(held_out, RELEASE), registry.sql(held_out, "ours"))

    registry.review("cis", RELEASE, flagged[1], "record is right", reviewer="B")
    with pytest.raises(UserError, match="is a release"):
        registry.review("cis", RELEASE, flagged[1], **error)
    with pytest.raises(UserError, match="is a release"):
        add_events(data_queries(find_population(RELEASE)), "B")


def test_a_manager_makes_a_release_whose_pages_obey_site_limits(registry):
    app = open_page("import_files", tab="Releases")
    app.text_input[0].set_value("2022")
    assert "“ours@2022” has been made" in text_of(press(app, "Make the release"))
    assert open_page("overview").selectbox[0].value == "ours"
    with as_person(Person(Role.VIEWER, "a@b", ("South",))):
        for page in ("overview", "cohort", "indicators", "data_quality", "watchlist", "rules"):
            for tab in every_tab(page, cohort="ours@2022").values():
                tables = [pl.from_pandas(each.value.astype(str)) for each in tab.dataframe]
                assert "QZ-bert" not in text_of(tab) + "".join(t.write_csv() for t in tables)
        assert "QZ-cleo" in str(open_page("patients", cohort="ours@2022").dataframe[0].value.values)
