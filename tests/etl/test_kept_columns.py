"""Further patient columns, which an analyst chooses to keep."""

import pytest

from etl.checking.delivery import read_delivery
from etl.mapping.map_files import read_map, to_toml
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.pages import open_page, text_of
from tests.support.table_one import table_one_of
from warehouse.errors import UserError
from warehouse.read.cohorts import size
from warehouse.read.groups import groups_of, save_group
from warehouse.read.population import Population
from warehouse.selection.conditions import Between, OneOf

KEEP = '[patients.keep]\nregion = "Region"\nbmi = { from = "BMI", as = "number" }'
PATIENTS = 'id,sex,Region,BMI\na,F,North,"22,5"\nb,M,North,25\nc,F,Skåne,"25,5"\nd,F,n/a,'


def kept():
    rows = sql("SELECT patient_id, kept ->> 'region', (kept ->> 'bmi')::DOUBLE FROM patients")
    return {id_: tuple(values) for id_, *values in rows.rows()}


FIRST = {"a": ("North", 22.5), "b": ("North", 25), "c": ("Skåne", 25.5), "d": (None, None)}


def test_nothing_is_kept_by_default(files):
    assert "not stored: Region, BMI" in ranvier(*files(patients=PATIENTS))
    assert scalar("SELECT count(kept) FROM patients") == 0


def test_they_follow_the_rules_of_a_load_and_go_with_the_patient(files, home):
    ranvier(*files(KEEP, patients=PATIENTS))
    assert kept() == FIRST

    ranvier(*files(patients="id,sex\na,M\nb,M\nc,F\nd,F"), "--replace")
    assert kept() == FIRST

    regions = "id,Region\na,South\nb,\nc,Skåne\nd,"
    ranvier(*files('[patients.keep]\nregion = "Region"', patients=regions))
    assert kept() == FIRST | {"a": ("South", 22.5), "b": (None, 25)}
    changes = "SELECT old_value, new_value FROM changes WHERE column_name = 'kept.region'"
    assert sql(f"{changes} ORDER BY patient_id").rows() == [("North", "South"), ("North", None)]
    assert "as a category and as a number" in refused(
        *files('[patients.keep]\nbmi = "BMI"', patients=PATIENTS)
    )

    ranvier("undo", "--cohort", "c")
    assert kept() == FIRST

    ranvier("drop", "c", "--patient", "c", "--yes")
    assert not any("Skåne".encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())


@pytest.mark.slow
def test_they_are_filters_and_conditions_of_a_group(files):
    ranvier(*files(KEEP, patients=PATIENTS))
    everyone = Population("c")
    rules = [OneOf("category.region", ("North",)), Between("number.bmi", 23)]
    save_group(everyone, "Northern", rules, None)
    group = groups_of(everyone)["Northern"].condition
    assert size(everyone.where(group)) == 1
    assert "Region: North; Bmi: 23 or more" in str(group)

    assert "2 patients of 4" in text_of(open_page("patients", **{"category.region": "North"}))
    assert "1 patient of 4" in text_of(open_page("patients", **{"category.region": "Unknown"}))
    up_to_25 = open_page("patients", **{"number.bmi": ["22.0", "25.0"]})
    assert "2 patients of 4" in text_of(up_to_25)
    assert "Skåne" in table_one_of(open_page("cohort", compare="Region")).to_csv()


RARER_NAMES = ("Åsa", "Bo", "Jean-Luc", "Dag", "Eva", "Gun")


def read(files, header, cells, kind="category"):
    lines = "".join(f'\n{number},F,"{cell}"' for number, cell in enumerate(cells))
    column_map = f'[patients.keep]\nextra = {{ from = "{header}", as = "{kind}" }}'
    _, folder, *_, path = files(column_map, patients=f"id,sex,{header}{lines}")
    return read_delivery([folder], given=read_map(path))


@pytest.mark.parametrize(
    ("header", "cells", "kind", "reason"),
    [
        ("Last name", ["Berg", "Berg"], "category", "header"),
        ("Efternamn", ["Berg", "Berg"], "category", "header"),
        ("Contact", ["Anna Berg", "Ek, Bo", "Jan van Dijk"], "category", "names"),
        ("Contact", ["Anna", "Bo", "Cia", "Dag", "Eva", "Gun", "Anna2"], "category", "names or"),
        ("Known as", [*["Anna", "Ingrid", "Lars"] * 5, *RARER_NAMES], "category", "names or"),
        ("Seen", ["Called her husband at work", "", "", ""], "category", "free text"),
        ("Code", ["19800101-1234", "19751231-0000"], "category", "identifiers"),
        ("Code", ["198001011234", "197512310000"], "number", "identifiers"),
    ],
)
def test_what_could_name_a_patient_is_refused_unquoted(files, header, cells, kind, reason):
    with pytest.raises(UserError, match=reason) as error:
        read(files, header, cells, kind)
    assert cells[0] not in str(error.value)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Region name", ["North East", "North East", "South West", "South West", "London"]),
        ("Smoking", ["never", "former", "current"]),
        ("Education", ["Upper secondary school, under three years"] * 2),
    ],
)
def test_categories_that_patients_share_are_kept(files, header, cells):
    assert read(files, header, cells).batches[0].rows["kept.extra"].to_list() == cells


def test_a_saved_map_keeps_the_same(tmp_path):
    path = tmp_path / "map.toml"
    path.write_text(KEEP)
    first = read_map(path)
    path.write_text(to_toml(first))
    assert read_map(path) == first
