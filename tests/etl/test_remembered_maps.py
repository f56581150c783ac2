"""A map is stored with its load, and serves the next file of that layout."""

import json
import tomllib

import pytest

from etl.mapping.column_map import ColumnMap
from etl.mapping.remembered import SavedLayout
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.exports import sheets_of
from tests.support.files import write
from warehouse.store.migrations.older_maps import map_file

pytestmark = pytest.mark.slow

PEOPLE = "Nr,Q1,Q2\n1,F,1970"
CLINICS = "Kod,Q3\n1,East"
OF_PEOPLE = 'patients = { patient_id = "Nr", sex = "Q1", birth_date = "Q2" }'
OF_CLINICS = 'patients = { patient_id = "Kod", site = "Q3" }'


@pytest.fixture
def load(tmp_path):
    def run(name, text, settings=None, using=ranvier):
        options = ["--map", write(tmp_path / "map.toml", settings)] if settings else []
        file = write(tmp_path / f"{name}.csv", text)
        return using("load", file, "--cohort", "c", "--merge", *options)

    return run


@pytest.fixture
def first_month(prepared, load):
    def load_people_with_a_map():
        load("people_01", PEOPLE, OF_PEOPLE)

    prepared(load_people_with_a_map)


def person(columns, patient="2"):
    return sql(f"SELECT {columns} FROM patients WHERE patient_id = '{patient}'").row(0)


def test_next_months_files_need_no_map_and_each_keeps_its_own(first_month, load):
    load("clinics_01", CLINICS, OF_CLINICS)
    assert "column map of an earlier load" in load("people_02", "Nr,Q1,Q2\n2,M,1980")
    load("renamed", "Kod,Q3\n2,West")
    assert person("sex, year(birth_date), site") == ("male", 1980, "West")


def test_a_renamed_header_loses_only_its_own_match_and_a_known_one_is_taken_up(first_month, load):
    assert "no longer has 'Q2'" in load("people_02", "Nr,Q1,Q9\n2,M,1980")
    assert person("sex, birth_date") == ("male", None)
    load("people_03", "Nr,Q1,Born\n2,M,1980")
    assert person("year(birth_date)") == (1980,)


def test_a_column_that_was_left_out_stays_out(load):
    load(
        "people_01",
        "Nr,Q1,site\n1,F,East",
        'only_listed = true\npatients = { patient_id = "Nr", sex = "Q1" }',
    )
    assert "columns not stored: site" in load("people_02", "Nr,Q1,site\n2,F,West")


def test_files_with_the_same_headers_are_told_apart_by_name(load):
    for name, table in (("seen_2023", "visits"), ("attacks_2023", "relapses")):
        load(name, "Nr,Q1\n1,2020", f'{table} = {{ patient_id = "Nr", date = "Q1" }}')
    assert "visits: 1 added" in load("seen_2024", "Nr,Q1\n1,2021")
    assert "relapses: 1 added" in load("attacks_2024", "Nr,Q1\n1,2022")


def test_an_answer_is_remembered_but_what_one_file_showed_is_not(load):
    load("visits_1", "id,date,edss\na,25/03/2020,1")
    assert tomllib.loads(scalar("SELECT column_map FROM loads"))["visits"]["date"] == {
        "from": "date",
        "date_order": "day-first",
    }
    unclear = "id,date,edss\na,04/03/2021,1"
    assert "could be day-first or month-first" in load("visits_2", unclear, using=refused)
    load("visits_2", unclear, 'date_order = "month-first"')
    load("visits_3", "id,date,edss\na,05/03/2022,1")
    assert sql("SELECT month(date) FROM visits ORDER BY date").to_series().to_list() == [3, 4, 5]


def test_a_header_that_now_states_its_unit_overrules_the_remembered_one(load):
    settings = 'csf = { patient_id = "Nr", date = "Day", crp = { from = "CRP", unit = "mg/dL" } }'
    load("csf_01", "Nr,Day,CRP\n1,2020,2", settings)
    load("csf_02", "Nr,Day,CRP\n1,2021,2")
    load("csf_03", "Nr,Day,CRP (mg/L)\n1,2022,2")
    assert sql("SELECT crp FROM csf ORDER BY date").to_series().to_list() == [20, 20, 2]


def test_a_remembered_encoding_serves_only_a_file_that_is_not_unicode(load, tmp_path):
    load("patients_1", "id,site\n1,Brno", 'encoding = "cp1250"')
    for id_, encoding in (("2", "cp1250"), ("3", "utf-8")):
        (tmp_path / "patients_2.csv").write_text(f"id,site\n{id_},Plzeň", encoding)
        ranvier("load", tmp_path / "patients_2.csv", "--cohort", "c", "--merge")
        assert person("site", id_) == ("Plzeň",)


def test_undoing_a_load_takes_back_its_map(first_month, load):
    load("people_02", PEOPLE, OF_PEOPLE.replace("birth_date", "onset_date"))
    ranvier("undo", "--cohort", "c")
    load("people_03", "Nr,Q1,Q2\n2,M,1980")
    assert person("year(birth_date), onset_date") == (1980, None)


def test_the_maps_that_older_formats_saved_are_still_used(load):
    load("visits", "id,date,edss\n1,2020,1")
    write(map_file("c"), f"only_listed = true\n{OF_PEOPLE}")
    layout = SavedLayout.of(*sheets_of({"clinics": CLINICS}), ColumnMap())
    saved = {"name": layout.name, "headers": layout.headers, "toml": OF_CLINICS}
    write(map_file("c").with_suffix(".json"), json.dumps([saved]))
    load("any", PEOPLE)
    load("clinics", CLINICS)
    assert person("sex, site", "1") == ("female", "East")


def test_an_erasure_takes_an_id_out_of_the_stored_maps(load, home):
    load("visits", "id,date,edss\nQZ-anna,2020,1\nkept,2020,1")
    load("visits", "id,date,edss\nkept,2021,2", 'visits.where = { id = "!QZ-anna" }')
    ranvier("drop", "c", "--patient", "QZ-anna", "--yes")
    assert not any(b"QZ-anna" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert "1 added" in load("visits", "id,date,edss\nkept,2022,2")


def test_an_answer_adds_to_what_is_remembered(first_month, load):
    said = load("people_02", "Nr,Q1,Q9\n2,M,1980", 'patients.birth_date = "Q9"')
    assert "no longer has" not in said
    load("people_03", "Nr,Q1,Q9\n3,K,1990", 'patients.sex.codes = { K = "female" }')
    load("people_04", "Nr,Q1,Q9\n4,K,1995")
    assert sql("SELECT sex, year(birth_date) FROM patients ORDER BY patient_id").rows()[1:] == [
        ("male", 1980),
        ("female", 1990),
        ("female", 1995),
    ]


def test_a_new_column_of_units_overrules_the_remembered_unit(load):
    load("csf_01", "id,date,CRP\n1,2020,2", 'csf.crp.unit = "mg/dL"')
    load("csf_02", "id,date,CRP,CRP unit\n1,2021,2,mg/L")
    load("csf_03", "id,date,CRP,CRP unit\n1,2022,3,mg/dL")
    assert sql("SELECT crp FROM csf ORDER BY date").to_series().to_list() == [20, 2, 30]


def test_the_unit_is_asked_for_once_its_column_is_gone(load):
    load("csf_01", "id,date,CRP,CRP unit\n1,2020,2,mg/dL", "missing = [99]")
    assert "states no unit" in load("csf_02", "id,date,CRP\n1,2021,4", using=refused)
    load("csf_02", "id,date,CRP\n1,2021,4", 'csf.crp.unit = "mg/L"')
    assert sql("SELECT crp FROM csf ORDER BY date").to_series().to_list() == [20, 4]


def test_a_file_of_relapses_does_not_take_the_map_of_a_file_of_visits(load, tmp_path):
    load("visits", "id,date,site,edss\n1,2020,East,2", "missing = [99]")
    assert "relapses: 1 added" in load("skov", "id,date,site\n1,2021,East")
    other = write(tmp_path / "list.csv", "id,date,site\n1,2022,East")
    ranvier("load", other, "--cohort", "c", "--merge", "--table", "relapses")
    assert (sql("FROM visits").height, sql("FROM relapses").height) == (1, 2)


def test_numbered_files_with_the_same_headers_each_keep_their_map(load):
    load("lab1_202401", "id,date,CRP\n1,2020,2", 'csf.crp.unit = "mg/dL"')
    load("lab2_202401", "id,date,CRP\n2,2020,2", 'csf.crp.unit = "mg/L"')
    load("lab1_202402", "id,date,CRP\n1,2021,3")
    assert scalar("SELECT crp FROM csf WHERE year(date) = 2021") == 30


def test_ids_are_respelt_openly_and_never_that_of_a_patient_who_withdrew(load):
    load("visits", "id,date,edss\n007,2020,1\n7,2020,2\n8,2020,3")
    ranvier("drop", "c", "--patient", "007", "--yes")
    said = load("visits", "id,date,edss\n007,2021,1\n008,2021,3", 'similar_ids = "same"')
    assert "1 skipped as withdrawn" in said and "'008' as '8'" in said
    assert sql("SELECT patient_id FROM visits WHERE year(date) = 2021").rows() == [("8",)]


def test_codes_for_missing_add_up_until_one_is_said_to_be_real(load):
    load("mri", "id,date,t2_lesions\n1,2020,9", "missing = [9]")
    load("mri", "id,date,t2_lesions\n1,2021,9\n1,2022,99", "missing = [99]")
    load("mri", "id,date,t2_lesions\n1,2023,9\n1,2024,99", "real = [9]")
    assert sql("SELECT year(date), t2_lesions FROM mri WHERE t2_lesions NOT NULL").rows() == [
        (2023, 9)
    ]
