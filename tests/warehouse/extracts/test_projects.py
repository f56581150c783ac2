"""A project's pseudonyms over time, withdrawals, and extracts that fail."""

import io
import zipfile
from unittest.mock import patch

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from ranvier import open as open_home
from tests.support.commands import attempt, ranvier, refused
from tests.support.extracts import IDS, NOTE, extract, key_to, load_registry, write_registry
from tests.support.files import write
from tests.support.pages import open_page, press, text_of
from tests.support.people import as_person
from warehouse.extracts.making import ExtractRequest, earlier_extracts, zip_extract
from warehouse.outcomes.drugs import Drug, assign_drugs
from warehouse.read.groups import save_group
from warehouse.read.population import Population
from warehouse.selection.conditions import OneOf

COMMAND = ("extract", "--cohort", "ours", "--project", "relapses")


@pytest.fixture
def registry(prepared):
    prepared(load_registry)
    save_group(Population("ours"), "Women", [OneOf("sex", ("female",))], None)


@pytest.mark.slow
def test_pseudonyms_and_offsets_outlast_a_load_and_a_restore(registry, tmp_path, monkeypatch):
    key = key_to(extract(tmp_path / "first"))
    ranvier("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "new_home"))
    ranvier("restore", tmp_path / "backup.zip")
    ranvier("load", write_registry(tmp_path / "next", ["pt-050"]), "--cohort", "ours", "--merge")
    later = key_to(extract(tmp_path / "later", project=" Relapses"))
    assert later.height == key.height + 1 and later.head(-1).equals(key)


@pytest.mark.slow
def test_a_release_shares_its_cohorts_pseudonyms_even_once_that_is_dropped(registry, tmp_path):
    ranvier("release", "2026", "--cohort", "ours")
    tables = extract(tmp_path / "first", "--group", "Women")
    assign_drugs({NOTE: Drug("natalizumab", "second-line")})
    ranvier("drop", "ours", "--yes")
    released = extract(tmp_path / "released", "--group", "Women", cohort="ours@2026")
    assert tables.keys() == released.keys()
    assert all(rows.equals(released[name]) for name, rows in tables.items())

    pseudonyms = key_to(tables)["patient_id"]
    assert pseudonyms[0] in ranvier("drop", "ours@2026", "--patient", IDS[0], "--yes")
    ranvier("drop", "ours@2026", "--yes")
    assert pseudonyms[1] in ranvier("drop", "ours", "--patient", IDS[2], "--yes")


def test_a_group_gives_its_patients_and_the_flow(registry, tmp_path):
    tables = extract(tmp_path / "out", "--group", "Women")
    assert key_to(tables)["id"].to_list() == IDS[::2]
    assert all(
        set(t["patient_id"]) <= set(tables["patients"]["patient_id"]) for t in tables.values()
    )
    flow = pl.read_csv(tmp_path / "out" / "flow.csv").rows()
    assert flow == [("All patients", None, 40), ("Sex: female", 20, 20)]


@pytest.mark.slow
def test_a_withdrawal_names_each_project_that_had_the_patient(registry, tmp_path, home):
    everyone = key_to(extract(tmp_path / "all"))
    women = key_to(extract(tmp_path / "women", "--group", "Women", project="pregnancy"))
    man = ranvier("drop", "ours", "--patient", IDS[1], "--yes")
    assert "'relapses'" in man and everyone["patient_id"][1] in man and "pregnancy" not in man

    with patch("warehouse.store.erasing.unfinished.erase_from_store", side_effect=OSError("full")):
        assert attempt("drop", "ours", "--patient", IDS[0], "--yes").code == 1
    for _ in range(2):
        woman = str(open_home().drop("ours", patient=IDS[0]))
        assert everyone["patient_id"][0] in woman and women["patient_id"][0] in woman
    assert IDS[0].encode() not in (home / "reviews" / "reviews.sqlite").read_bytes()
    assert key_to(extract(tmp_path / "later")).equals(everyone[2:])


def test_two_rows_of_one_id_are_both_recalled(tmp_path):
    rows = "id,age,sex,vep\n7,30,F,yes\n7,41,M,no\n8,25,F,no\n"
    ranvier("load", write(tmp_path / "cis.csv", rows), "--cohort", "ours")
    given = extract(tmp_path / "out")["cis"]
    for _ in range(2):
        said = ranvier("drop", "ours", "--patient", "7", "--yes")
        assert {age for id_, age in given["patient_id", "age"].rows() if id_ in said} == {30, 41}


def test_a_refused_or_failed_extract_leaves_nothing(registry, tmp_path):
    save_group(Population("ours"), "Nobody", [OneOf("course", ("PPMS",))], None)
    kept = write(tmp_path / "files" / "taken" / "patients.parquet", "mine")
    out = ("--out", tmp_path / "files" / "new")
    assert "already exists" in refused(*COMMAND, "--out", kept.parent)
    assert "already exists" in refused(*COMMAND, "--out", kept)
    assert "could not be written" in refused(*COMMAND, "--out", kept / "below")
    assert "has no patients" in refused(*COMMAND, *out, "--group", "Nobody")
    assert "no group 'Men'" in refused(*COMMAND, *out, "--group", "Men")
    assert "Give the project a name" in refused(*COMMAND[:-1], " ", *out)
    full = OSError(28, "No space left on device")
    with patch("warehouse.extracts.making.sync", side_effect=[None, None, full]):
        assert "No space left" in refused(*COMMAND, *out)
    assert sorted((tmp_path / "files").rglob("*")) == [kept.parent, kept]
    assert kept.read_text() == "mine" and earlier_extracts("ours").is_empty()

    out[1].mkdir()
    assert "new project" in ranvier(*COMMAND, *out)


def test_a_zip_file_holds_what_the_folder_does(registry, tmp_path):
    extract(tmp_path / "out", "--format", "csv")
    archive = zipfile.ZipFile(
        io.BytesIO(zip_extract(ExtractRequest("ours", "relapses", None, "csv"))[1])
    )
    in_folder = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    assert {name: archive.read(name) for name in archive.namelist()} == in_folder


def test_only_a_manager_makes_an_extract_on_the_page(registry):
    with as_person(Person(Role.REVIEWER, "r@example.org")):
        app = open_page("extracts", cohort="ours")
        assert "manager role" in text_of(app) and not app.text_input
    with as_person(Person(Role.MANAGER, "m@example.org")):
        app = press(open_page("extracts", cohort="ours", group="Women"), "Make the extract")
        assert "Give the project a name" in text_of(app)
        app.text_input[0].set_value("pregnancy")
        app = press(app, "Make the extract")
    assert "Download 20 patients" in [button.label for button in app.download_button]
    made = earlier_extracts("ours").select("project", "patients", "made_by")
    assert made.rows() == [("pregnancy", 20, "m@example.org")]
