import time
import tomllib

import pytest

from dashboard.importing.jobs import jobs
from etl.mapping.suggest import suggest_maps
from tests.support.commands import public_data, ranvier, scalar, sql
from tests.support.exports import sheets_of
from tests.support.files import stored, write
from tests.support.pages import open_page, rerun, text_of
from tests.support.reviewing import press
from tests.support.table_one import table_one_of
from warehouse.dictionary import template
from warehouse.tables import input_tables

pytestmark = pytest.mark.slow

EXPORT = """Löpnr;Namn;Kön;Född;Besöksdatum;Funktion
007;Anna;1;1970;01.02.2020;2,5
007;Anna;1;1970;03.04.2021;3
7;Bo;2;1980;05.06.2020;1
"""


def upload(name, content, cohort="clinic"):
    app = open_page("import_files")
    app.file_uploader[0].upload(name, content)
    app.text_input(key="import_cohort").set_value(cohort)
    return rerun(app)


def choose(app, label, value, *, which=0, run=True):
    widgets = (*app.selectbox, *app.multiselect, *app.checkbox, *app.text_input)
    [w for w in widgets if w.label.replace("\\", "") == label][which].set_value(value)
    return rerun(app) if run else app


def test_the_unit_of_laboratory_results_is_asked_for_once():
    labs = b"id,date,IgG\na,2020-01-20,1.1\nb,2020-01-20,0.9\nc,2020-01-20,1.3\n"
    app = upload("labs.csv", labs)
    assert "unlikely in g/L" in text_of(app)
    press(choose(app, "Unit", "g/dL"), "Load into clinic")
    press(upload("labs.csv", labs + b"d,2020-02-20,0.4\n"), "Load into clinic")
    assert sorted(stored("assessments", "clinic")["score"]) == [4, 9, 11, 13]


def test_an_analyst_corrects_the_matches_and_next_month_they_are_remembered(tmp_path):
    app = upload("export.csv", EXPORT.encode("cp1252"))
    choose(app, "Load Besöksdatum as", ["visits: Date"])
    choose(app, "Load Funktion as", ["visits: EDSS"])
    assert "column 'Kön'" in text_of(app)
    choose(choose(app, "1 means", "female"), "2 means", "male")
    assert "could be day-first or month-first" in text_of(app)
    choose(app, "Date order", "day-first")
    assert scalar("SELECT count(*) FROM cohorts") == 0
    assert "3 added" in text_of(press(app, "Load into clinic"))
    assert stored("patients", "clinic").select("patient_id", "sex").rows() == [
        ("007", "female"),
        ("7", "male"),
    ]
    assert sql("SELECT date::TEXT, edss FROM visits ORDER BY 1").row(0) == ("2020-02-01", 2.5)

    later = EXPORT + "7;Bo;2;1980;07.08.2021;2\n"
    assert "1 added, 0 updated, 3 unchanged" in text_of(
        press(upload("later.csv", later.encode()), "Load into clinic")
    )
    stored_map = scalar("SELECT arg_max(column_map, load_id) FROM loads")
    assert tomllib.loads(stored_map)["date_order"] == "day-first"
    ranvier(
        "load",
        write(tmp_path / "later.csv", later),
        "--cohort",
        "by command",
        "--map",
        write(tmp_path / "map.toml", stored_map),
    )
    for table in ("patients", "visits"):
        assert stored(table, "by command").equals(stored(table, "clinic"))


@pytest.mark.parametrize(
    "headers",
    ["Relapse date;Patient id;Visit date;EDSS;Onset", "Schubdatum;Pat-Nr.;Datum;EDSS;Erstsymptom"],
)
def test_a_flat_sheets_relapse_dates_are_suggested_as_relapses(headers):
    rows = f"{headers}\n;a;2020-01-05;2;2001\n2020-06-01;a;2021-01-05;3;2001\n;b;2020-02-02;1;2010"
    press(upload("export.csv", rows.encode()), "Load into clinic")
    assert sql("SELECT patient_id, date::TEXT FROM relapses").rows() == [("a", "2020-06-01")]
    assert scalar("SELECT count(*) FROM visits") == 3
    assert scalar("SELECT count(onset_date) FROM patients") == 2

    # A kind of relapse that the registry does not record must not read as "nobody had one".
    shown = table_one_of(open_page("cohort"))["Characteristic"].tolist()
    assert "EDSS" in shown and "Sensory relapses" not in shown

    shorter = press(upload("later.csv", rows.rpartition("\n")[0].encode()), "Load into clinic")
    assert "“Remove them”" in shorter.error[0].value and "--" not in text_of(shorter)


def test_a_public_workbook_loads_from_the_page_as_from_the_command_line():
    workbook = public_data("cis/mexico.xlsx")
    app = upload("Data Base.xlsx", workbook.read_bytes())
    [problems] = [table.value for table in app.dataframe if "Action" in table.value]
    assert problems["Action"].value_counts()["row set aside"] == 15
    press(app, "Load into clinic")
    ranvier("load", workbook, "--cohort", "by command")
    assert stored("cis", "clinic").equals(stored("cis", "by command"))


@pytest.mark.parametrize("table", input_tables().values(), ids=input_tables())
def test_every_column_of_a_template_is_recognised(table):
    [suggestion] = suggest_maps(sheets_of({table.name: template(table).write_csv()}))
    [block] = suggestion.column_map.blocks
    assert set(block.sources) == {column.name for column in table.columns}


def test_training_starts_from_the_page_and_pages_work_meanwhile(home):
    ranvier("simulate", "cis", "--cohort=--odd name", "--patients", 100)
    app = open_page("import_files", tab="Train and score")
    app.toggle[0].set_value(True)
    press(app, "Train")
    [job] = jobs(home.resolve())
    assert job.is_running and app.button[0].disabled
    overview = open_page("overview")
    while job.is_running:
        time.sleep(1)
        rerun(overview)
    assert f"{scalar('SELECT model FROM champions')} is the champion" in text_of(rerun(app))
    assert "AUC" in text_of(rerun(overview))


def test_m_beside_h_has_no_meaning_until_it_is_chosen():
    app = upload("patients.csv", b"id,sex\n1,M\n2,H")
    assert "mujer" in text_of(app) and "column map" not in text_of(app)
    press(choose(choose(app, "M means", "female"), "H means", "male"), "Load into clinic")
    assert stored("patients", "clinic")["sex"].to_list() == ["female", "male"]
