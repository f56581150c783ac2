"""`ranvier update`, night after night."""

import json
import shutil

import pytest

import ranvier as library
from dashboard.shell.access.people import Person, Role
from etl.loading import update as updating
from tests.support.commands import attempt, ranvier, refused, scalar, sql
from tests.support.databases import (
    CLINIC,
    CLINIC_VISITS,
    copy_to_sqlite,
    files_holding,
    in_sqlite,
    visits,
)
from tests.support.files import write
from tests.support.pages import open_page, press, rerun, text_of
from tests.support.people import as_person
from warehouse.errors import UserError
from warehouse.store.generations import current_generation

pytestmark = pytest.mark.slow

UPDATE = ("update", "--cohort", "c")
NEW_VISIT = "INSERT INTO visits VALUES ('007', '2022-05-19', 4)"
VISITS = "patient_id,date,edss\n" + "".join(f"P{n},2020-01-15,2.5\n" for n in range(30))


@pytest.fixture
def clinic(tmp_path):
    file = in_sqlite(tmp_path / "clinic.sqlite", CLINIC)
    ranvier("load", file, "--cohort", "c")
    return file


@pytest.fixture
def export(tmp_path):
    folder = tmp_path / "export"
    folder.mkdir()
    write(folder / "visits_2024-01-30.csv", VISITS)
    write(folder / "relapses.csv", "patient_id,date\nP1,2019-03-14\n")
    ranvier("load", folder, "--cohort", "c")
    return folder


def failure():
    """Run an update that must fail, load nothing and keep its reason. Returns what it printed."""
    before = visits(), scalar("SELECT count(*) FROM loads")
    result = attempt(*UPDATE)
    assert result.code == 1, result.out
    assert (visits(), scalar("SELECT count(*) FROM loads")) == before
    assert scalar("SELECT summary FROM store.failed_updates") in result.err
    return result.err


def test_an_update_adds_corrects_and_removes_from_any_working_directory(tmp_path, monkeypatch):
    file = in_sqlite(tmp_path / "clinic.sqlite", CLINIC)
    monkeypatch.chdir(tmp_path)
    ranvier("load", file.name, "--cohort", "c")
    monkeypatch.chdir(tmp_path.parent)
    in_sqlite(file, f"{NEW_VISIT}; UPDATE visits SET edss = 2 WHERE edss = 1")
    in_sqlite(file, "DELETE FROM visits WHERE edss IS NULL; CREATE TABLE visits_2 (patient_id)")
    answer = json.loads(ranvier(*UPDATE, "--json"))
    assert answer["ok"] and answer["stored"]
    assert answer["tables"]["visits"] == {"added": 1, "updated": 1, "unchanged": 2, "removed": 1}
    assert [edss for *_, edss in visits()] == [2.5, 3, 4, 2]

    before = current_generation()
    assert not library.open().update("c").stored
    assert current_generation() == before
    ranvier("undo", "--cohort", "c")
    assert visits() == CLINIC_VISITS


def test_tonights_file_is_read_with_the_stored_map_and_its_date_order(tmp_path):
    folder = tmp_path / "export"
    folder.mkdir()
    first = write(folder / "dump_20240130.csv", "nr;dag;funktion\n1;14/01/2020;2\n2;03/02/2020;3\n")
    text = '[visits]\npatient_id = "nr"\ndate = "dag"\nedss = "funktion"'
    ranvier("load", folder, "--cohort", "c", "--map", write(tmp_path / "map.toml", text))
    for file in (first, tmp_path / "map.toml"):
        file.unlink()
    write(folder / "dump_20240131.csv", "nr;dag;funktion\n1;04/01/2020;2\n2;03/02/2020;3\n")
    ranvier(*UPDATE)
    assert visits() == [("1", "2020-01-04", 2), ("2", "2020-02-03", 3)]


def test_a_doubtful_export_is_not_loaded(export):
    whole = {file: file.read_text() for file in export.iterdir()}
    for name, content, said in (
        ("visits_2024-01-30.csv", VISITS[:100], "cut short"),
        ("visits_2024-01-30.csv", VISITS.partition("P27")[0], "ends 3 rows earlier"),
        ("visits_2024-01-30.csv", VISITS[:-22], "middle of a row"),
        ("visits_2024-01-30.csv", VISITS[:-9], "middle of a row"),
        ("visits_2024-01-30.csv", f"{VISITS}P30,2020-01-1", "middle of a row"),
        ("visits_2024-01-30.csv", VISITS.replace("2.5", "", 25), "empty 25 of 30 values of edss"),
        ("visits_2024-01-31.csv", VISITS, "Delete the older export"),
        ("visits_2024-01-30.csv", VISITS.replace("edss", "score"), "no column 'edss'"),
        ("visits_2024-01-30.csv", "", "It is empty"),
        ("relapses.csv", "patient_id,date\n", "1 of 1 rows of relapses"),
        ("relapses.csv", None, "read into relapses is now missing"),
        ("visits copy.csv", VISITS, "not part of the latest load"),
    ):
        for file in export.iterdir():
            file.unlink()
        for file, text in whole.items():
            write(file, text)
        if content is None:
            (export / name).unlink()
        else:
            write(export / name, content)
        assert said in failure()
    (export / name).unlink()
    write(export / "visits_2024-01-30.csv", f"{VISITS}P30,2020-01-16,3")
    assert "visits: 1 added" in ranvier(*UPDATE)


def test_ordinary_deletions_at_the_end_of_a_file_are_not_taken_for_a_cut(export):
    def tonight(*last_lines):
        write(export / "visits_2024-01-30.csv", VISITS + "".join(f"{x},3\n" for x in last_lines))

    tonight(*(f"{id_},{year}-03-04" for id_ in "ABC" for year in (2020, 2021, 2022)))
    ranvier(*UPDATE)
    a_and_b = [f"{id_},{year}-03-04" for id_ in "AB" for year in (2020, 2021, 2022)]
    tonight(*a_and_b, "C,2020-03-04")
    assert "ends 2 rows earlier" in failure()
    corrected = [*a_and_b[:3], "B,2020-03-05", "B,2021-03-05", "B,2022-03-05"]
    for lines in (a_and_b, corrected, corrected[:-1]):
        tonight(*lines)
        ranvier(*UPDATE)
        assert len(visits()) == 30 + len(lines)


def test_a_correction_is_loaded_from_an_export_that_never_ends_in_a_line_break(export):
    file = export / "visits_2024-01-30.csv"
    corrected = VISITS.rstrip().replace("P3,2020-01-15", "P3,2020-01-16")
    write(file, corrected)
    assert "1 removed" in ranvier(*UPDATE)
    write(file, corrected.partition(".5\nP29")[0])
    assert "middle of a row" in failure()


def test_managers_are_told_why_until_an_update_succeeds(clinic):
    in_sqlite(clinic, "ALTER TABLE visits RENAME TO aside")
    assert "no table or view named visits" in failure()
    answer = attempt(*UPDATE, "--json")
    assert answer.code == 1 and "named visits" in json.loads(answer.out)["error"]
    assert "no table or view named visits" in text_of(open_page("overview"))
    with as_person(Person(Role.REVIEWER, "ann@example.org", ("Lund",))):
        assert not open_page("overview").error
    in_sqlite(clinic, "ALTER TABLE aside RENAME TO visits")
    assert "Nothing changed" in ranvier(*UPDATE)
    assert not open_page("overview").error


def test_the_reason_keeps_no_erased_patients_id(clinic, home):
    in_sqlite(clinic, "INSERT INTO visits VALUES ('ms-4471', '2022-05-19', 4)")
    assert "ms-4471" in failure()
    assert "ms-4471" in scalar("SELECT details FROM store.failed_updates")
    ranvier("drop", "c", "--patient", "MS-4471", "--yes")
    assert "needs a person's attention" in text_of(open_page("overview"))
    assert not files_holding(home, "ms-4471")
    failure()
    assert "4471" not in scalar("SELECT details FROM store.failed_updates")
    assert not files_holding(home, "ms-4471") + files_holding(home, "MS-4471")

    in_sqlite(clinic, "DELETE FROM visits WHERE patient_id = 'ms-4471'")
    assert "skipped as withdrawn" in ranvier(*UPDATE)
    assert visits() == CLINIC_VISITS[:2]


def test_a_merged_correction_is_never_taken_for_the_whole_table(clinic, tmp_path):
    in_sqlite(clinic, NEW_VISIT)
    ranvier(*UPDATE)
    fix = write(tmp_path / "visits.csv", "patient_id,date,edss\n007,2020-01-15,2\n")
    assert "updates of c will fail" in ranvier("load", fix, "--cohort", "c", "--merge")
    assert f"ranvier load {clinic} --cohort c --replace" in failure()
    ranvier("undo", "--cohort", "c")
    assert "Nothing changed" in ranvier(*UPDATE)


def test_an_update_names_the_tables_that_it_no_longer_reads(clinic, tmp_path):
    relapses = write(tmp_path / "relapses.csv", "patient_id,date\n007,2019-03-14\n")
    ranvier("load", relapses, "--cohort", "c")
    assert "were not read again: patients, visits" in ranvier(*UPDATE)


def test_a_load_of_one_table_warns_that_updates_will_read_no_other(clinic):
    in_sqlite(clinic, NEW_VISIT)
    ranvier(*UPDATE)
    said = ranvier("load", clinic, "--cohort", "c", "--source-table", "patients", "--dry-run")
    assert f"will read only {clinic}, patients." in said


def test_one_sites_load_is_repeated_for_that_site_alone(clinic, tmp_path):
    lund = shutil.copy(clinic, tmp_path / "lund.sqlite")
    in_sqlite(lund, "DELETE FROM patients WHERE site != 'Lund'; DELETE FROM visits WHERE edss > 2")
    ranvier("load", lund, "--cohort", "c", "--replace", "--site", "Lund")
    in_sqlite(lund, "DELETE FROM visits WHERE edss IS NULL")
    ranvier(*UPDATE)
    assert visits() == CLINIC_VISITS[:3]


def test_a_stated_extract_date_lasts_until_the_data_changes(clinic):
    ranvier("load", clinic, "--cohort", "c", "--as-of", "2021-12-31")
    stated = "SELECT stated_extract_date::TEXT FROM store.cohorts"
    ranvier(*UPDATE)
    assert scalar(stated) == "2021-12-31"
    in_sqlite(clinic, NEW_VISIT)
    assert "states no extract date" in ranvier(*UPDATE)
    assert scalar(stated) is None


def test_an_upload_is_repeated_only_once_its_file_is_loaded_from_a_path(tmp_path):
    file = in_sqlite(
        tmp_path / "clinic.sqlite",
        f"PRAGMA journal_mode = WAL; {CLINIC} CREATE TABLE billing (patient_id, amount)",
    )
    app = open_page("import_files")
    app.file_uploader[0].upload(file.name, file.read_bytes())
    app.text_input(key="import_cohort").set_value("c")
    assert rerun(app).multiselect[0].value == ["patients", "visits"]
    app.multiselect[0].set_value([])
    assert "No column is matched" in text_of(rerun(app))
    app.multiselect[0].set_value(["patients", "visits"])
    press(rerun(app), "Load into c")
    assert visits() == CLINIC_VISITS
    assert "no source to read again" in refused(*UPDATE)
    assert "Nothing changed" in ranvier("load", file, "--cohort", "c")
    in_sqlite(file, NEW_VISIT)
    assert "1 added" in ranvier(*UPDATE)


def test_a_release_is_not_updated(clinic):
    ranvier("release", "2026", "--cohort", "c")
    assert "is frozen" in refused("update", "--cohort", "c@2026")
    with pytest.raises(UserError, match="no cohort 'other'"):
        library.open().update("other")


def test_an_update_does_not_overwrite_a_load_that_came_meanwhile(export, tmp_path, monkeypatch):
    deliver = updating.deliver

    def deliver_while_someone_loads(*arguments):
        fix = write(tmp_path / "visits.csv", "patient_id,date,edss\nP1,2020-01-15,4\n")
        library.open().load(fix, "c", merge=True)
        return deliver(*arguments)

    monkeypatch.setattr(updating, "deliver", deliver_while_someone_loads)
    assert "Someone else changed the cohort" in attempt(*UPDATE).err
    assert scalar("SELECT max(edss) FROM visits") == 4


def test_an_update_scores_what_changed(simulated_workups, tmp_path):
    ranvier("simulate", "cis", "--patients", 300, "--out", tmp_path / "export")
    file = copy_to_sqlite(tmp_path / "export", tmp_path / "cis.sqlite")
    ranvier("load", file, "--cohort", "sim", "--replace")
    in_sqlite(file, "UPDATE cis SET age = age + 1 WHERE rowid = 1")
    assert library.open().update("sim").scored == {"cis": 1}
    assert sql("SELECT stale FROM champions").rows() == [(False,)]
