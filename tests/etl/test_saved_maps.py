"""Matches are remembered for each layout of file."""

import tomllib

from etl.checking.batch import deliver_sheets
from etl.mapping.map_files import parse_map
from etl.mapping.map_history import take_back
from etl.mapping.saved_maps import Lost, map_file, remembered, save_maps, saved_map
from tests.support.exports import lines_of, sheets_of
from tests.support.files import write

PEOPLE = "Nr,Q1,Q2\n1,F,1970"
CLINICS = "Kod,Q3\n1,East"
OF_PEOPLE = 'patients = { patient_id = "Nr", sex = "Q1", birth_date = "Q2" }'
OF_CLINICS = 'patients = { patient_id = "Kod", site = "Q3" }'


def save(name, text, settings, load_id=None):
    column_map = parse_map(tomllib.loads(f"only_listed = true\n{settings}"), "")
    save_maps("c", dict.fromkeys(sheets_of({name: text}), column_map), load_id)


def recall(name, text):
    return remembered("c", *sheets_of({name: text}))


def matches(name, text):
    found = recall(name, text)
    return found and {
        f"{block.table}.{column}": source.headers[0]
        for block in found.column_map.blocks
        for column, source in block.sources.items()
    }


def test_a_second_file_for_a_table_leaves_the_first_ones_matches():
    save("people_01", PEOPLE, OF_PEOPLE)
    save("clinics_01", CLINICS, OF_CLINICS)
    assert matches("people_02", PEOPLE)["patients.birth_date"] == "Q2"
    assert matches("renamed", CLINICS) == {"patients.patient_id": "Kod", "patients.site": "Q3"}
    by_command = deliver_sheets(sheets_of({"a": PEOPLE, "b": CLINICS}), None, saved_map("c"))
    assert lines_of(by_command, "patients", "patient_id", "sex", "site") == ["1,female,East"]


def test_one_renamed_header_loses_only_its_own_match():
    save("people_01", PEOPLE, OF_PEOPLE)
    renamed = PEOPLE.replace("Q2", "Q9")
    assert matches("people_02", renamed) == {"patients.patient_id": "Nr", "patients.sex": "Q1"}
    assert recall("people_02", renamed).lost == [Lost("patients", "birth_date", "Q2")]
    assert matches("people_02", PEOPLE.replace("Q2", "Born"))["patients.birth_date"] == "Born"


def test_files_with_the_same_headers_are_told_apart_by_name():
    for name, table in (("seen_2023", "visits"), ("attacks_2023", "relapses")):
        save(name, "Nr,Q1\n1,2020", f'{table} = {{ patient_id = "Nr", date = "Q1" }}')
    assert "visits.date" in matches("seen_2024", "Nr,Q1\n1,2021")
    assert "relapses.date" in matches("attacks_2024", "Nr,Q1\n1,2021")


def test_a_map_saved_by_the_first_release_is_still_used():
    write(map_file("c"), f'date_order = "day-first"\nonly_listed = true\n{OF_PEOPLE}')
    assert recall("any", PEOPLE).column_map.date_order == "day-first"
    assert matches("any", PEOPLE.replace("Q2", "Q9"))["patients.sex"] == "Q1"
    save("clinics", CLINICS, OF_CLINICS)
    assert matches("any", PEOPLE)["patients.birth_date"] == "Q2"


def test_no_files_name_is_saved(home):
    save("Anna Berg", PEOPLE, OF_PEOPLE)
    assert not any(b"anna" in path.read_bytes().lower() for path in (home / "maps").iterdir())


def test_a_header_that_now_states_its_unit_overrules_the_remembered_one():
    settings = 'csf = { patient_id = "Nr", date = "Day", crp = { from = "CRP", unit = "mg/dL" } }'
    save("csf_01", "Nr,Day,CRP\n1,2020,2", settings)
    for header, stored in (("CRP", "20.0"), ("CRP (mg/L)", "2.0")):
        sheets = sheets_of({"csf_02": f"Nr,Day,{header}\n1,2020,2"})
        delivery = deliver_sheets(sheets, None, remembered("c", *sheets).column_map)
        assert lines_of(delivery, "csf", "crp") == [stored]


def test_undoing_a_load_takes_back_its_matches_but_no_edit_by_hand():
    save("people_01", PEOPLE, OF_PEOPLE, load_id=1)
    first = saved_map("c")
    save("people_02", PEOPLE, OF_PEOPLE.replace("birth_date", "onset_date"), load_id=2)
    take_back(map_file("c"), 3)
    assert "patients.onset_date" in matches("people_03", PEOPLE)
    take_back(map_file("c"), 2)
    assert "patients.birth_date" in matches("people_03", PEOPLE) and saved_map("c") == first
    write(map_file("c"), 'decimal = ","')
    take_back(map_file("c"), 1)
    assert recall("people_03", PEOPLE) is None and saved_map("c").decimal == ","
