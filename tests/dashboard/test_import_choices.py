"""All that a column map can say, said on the Import page."""

from datetime import date

import pytest

from dashboard.importing.jobs import jobs
from dashboard.importing.questions import REMEDIES
from tests.dashboard.test_import import choose, upload
from tests.etl.test_reshaping import MSBASE, RAW
from tests.support.commands import ranvier, scalar, sql
from tests.support.files import stored, write
from tests.support.pages import open_page, rerun, text_of
from tests.support.reviewing import press
from warehouse.errors import Setting

pytestmark = pytest.mark.slow


def new_rows(app):
    """The preview of the only table."""
    assert not app.error, app.error[0].value
    return next(table.value for table in app.dataframe if "Line" in table.value).astype(str)


def test_every_setting_has_a_way_out_on_the_page():
    assert set(REMEDIES) == set(Setting)


def lines(header, *rows):
    return "\n".join([header, *rows])


REFUSALS = {
    "origin": (
        ("visits", lines("id,date", "a,19000", "b,19100")),
        [("Day numbers count from", date(1960, 1, 1))],
        ("Date", ["2012-01-08", "2012-04-17"]),
    ),
    "time zone": (
        ("visits", lines("id,date", "a,2018-02-13T23:00:00Z", "b,2018-05-15T22:00:00Z")),
        [("The clinics' time zone", "Europe/Stockholm")],
        ("Date", ["2018-02-14", "2018-05-16"]),
    ),
    "swapped": (
        ("visits", lines("id,date", "a,2018-03-04", "b,25/06/2018")),
        [("Did a spreadsheet swap day and month?", True)],
        ("Date", ["2018-04-03", "2018-06-25"]),
    ),
    "decimal": (
        ("csf", lines("id;date;serum_albumin (mg/L)", "a;2018;41,234")),
        [("Decimal mark", ".")],
        ("Line", ["2"]),
    ),
    "unit": (("csf", lines("id,date,crp", "a,2018,1")), [("Unit", "mg/dL")], ("CRP", ["10.0"])),
    "missing": (
        ("cis", lines("id,age,vep", "a,30,no", "b,99,no", "c,31,no")),
        [("It means missing", None)],
        ("Age", ["30.0", "nan", "31.0"]),
    ),
    "fill down": (
        ("visits", lines("id,date", "a,2015", ",2016", ",2017", ",2018", "b,2019")),
        [("A blank repeats the cell above", True)],
        ("Patient", ["a", "a", "a", "a", "b"]),
    ),
    "accept loss": (
        ("visits", lines("id,date,edss", "a,2015,1", "a,2016,2x1", "a,2017,3x1", "a,2018,2")),
        [("Load even if many cells cannot be used", True)],
        ("EDSS", ["1.0", "nan", "nan", "2.0"]),
    ),
    "codes of a date": (
        ("treatments", lines("id,drug,start,end", "a,Rebif,2015,zzz", "b,Rebif,2016,zzz")),
        [("zzz means", "")],
        ("Patient", ["a", "b"]),
    ),
    "rows": (
        ("visits", lines("id,date,kind,edss", "a,2015,real,1", "a,2015,phone,2", "b,2016,real,3")),
        [("Rows for visits", ["real"]), ("Load only those", None)],
        ("EDSS", ["1.0", "3.0"]),
    ),
}


@pytest.mark.parametrize(("file", "answers", "expected"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_is_settled_beneath_it(file, answers, expected):
    app = upload(f"{file[0]}.csv", file[1].encode())
    assert "column map" not in app.error[0].value
    for label, value in answers:
        press(app, label) if value is None else choose(app, label, value, which=-1)
    column, values = expected
    assert [str(cell)[:10] for cell in new_rows(app)[column]] == values


def test_wide_and_long_sheets_are_suggested_in_words():
    wide = upload("visits.csv", b"id,Date seen,Date1,EDSS1,Date2,EDSS2\na,2022,2020,1,2021,2")
    assert "Date from each of Date1, Date2; EDSS from each of EDSS1, EDSS2" in text_of(wide)
    assert new_rows(wide)["EDSS"].tolist() == ["1.0", "2.0"]
    long = upload("results.csv", b"id,date,item,value\na,2020,EDSS,1\na,2020,SDMT,50")
    assert "Rows where item is SDMT go to assessments" in text_of(long)
    assert "Rows where item is SDMT" not in text_of(
        rerun([b for b in long.button if b.label == "Remove"][-1].click().run())
    )


def test_a_rule_is_made_from_nothing_and_remembered():
    text = b"id,W1,P1,W2,P2,Ok\na,2020,50,2021,52,y\nb,2020,9,,,n"
    app = upload("x.csv", text)
    choose(app, "Load id as", ["Patient id"])
    choose(app, "Add a rule for", "assessments")
    choose(app, "Date comes from", "each of W1, W2")
    choose(app, "Score comes from", "each of P1, P2")
    choose(app, "Test comes from", "The same value in every row")
    choose(app, "Test is always", "sdmt")
    choose(app, "Choose rows by", ["Ok"])
    choose(app, "Only rows where Ok is", ["y"])
    press(app, "Load into clinic")
    assert sql("SELECT test, score FROM assessments ORDER BY 2").rows() == [
        ("sdmt", 50),
        ("sdmt", 52),
    ]
    assert "0 added, 0 updated, 2 unchanged" in upload("x.csv", text).expander[-1].label


def test_a_header_is_chosen_by_position_and_a_column_has_its_own_missing_codes():
    app = upload("visits.csv", b"id,date,edss,edss\na,2020,1,2\na,2021,1,9")
    choose(app, "Load edss as", ["visits: EDSS"], which=-1)
    choose(app, "Say more about a column", "edss (visits: EDSS)")
    choose(app, "Codes that mean missing", ["9"])
    assert [str(cell) for cell in new_rows(app)["EDSS"]] == ["2.0", "nan"]


def test_a_legends_rows_get_no_pickers():
    app = upload("patients.csv", b"id,sex\na,F\nb,M\n,F = female\n,M = male")
    assert not [box.label for box in app.selectbox if box.label.endswith("means")]


@pytest.mark.parametrize("files", [MSBASE, {"export": RAW}], ids=["MSBase", "REDCap"])
def test_a_built_in_format_needs_no_matching(files):
    app = open_page("import_files")
    uploads = [(f"{name}.csv", text.encode(), "text/csv") for name, text in files.items()]
    app.file_uploader[0].set_value(uploads)
    app.text_input(key="import_cohort").set_value("clinic")
    assert "recognised as" in rerun(app).expander[0].label
    press(app, "Load into clinic")
    expected = ["SPMS", "PPMS", "SPMS", "other"] if files is MSBASE else [None, None]
    assert stored("patients", "clinic")["course"].to_list() == expected
    assert scalar("SELECT count(*) FROM treatments") == 1


def test_an_unknown_drug_is_assigned_and_taken_back():
    app = upload("treatments.csv", b"id,drug,start\na,Zzquil,2020\nb,Rebif,2020")
    choose(app, "Zzquil (1 row)", "natalizumab (second-line)", run=False)
    press(press(app, "Save drug names"), "Load into clinic")
    generic = "SELECT generic_name FROM treatment_periods WHERE patient_id = 'a'"
    assert scalar(generic) == "natalizumab"
    app = choose(open_page("import_files", tab="Drug names"), "Zzquil", None, run=False)
    assert press(app, "Save drug names").selectbox[0].label == "Zzquil (1 row)"
    assert scalar(generic) == "Zzquil"


def test_a_retyped_id_is_vouched_for_and_the_extract_date_is_stated(tmp_path):
    first = write(tmp_path / "visits.csv", "id,date\n007,2020\n8,2020")
    ranvier("load", first, "--cohort", "clinic")
    ranvier("drop", "clinic", "--patient", "007", "--yes")
    app = upload("visits.csv", b"id,date\n7,2020\n8,2020")
    assert "withdrew" in app.error[0].value and "--" not in text_of(app)
    press(choose(app, "These are other people", ["7"]), "Confirm")
    app.date_input[0].set_value(date(2021, 1, 1))
    press(rerun(app), "Load into clinic")
    assert stored("patients", "clinic")["patient_id"].to_list() == ["7", "8"]
    assert scalar("SELECT extract_date FROM extract_dates") == date(2021, 1, 1)


def test_after_a_load_the_page_offers_to_score(simulated_workups, tmp_path):
    ranvier("simulate", "cis", "--out", tmp_path, "--patients", 301, "--seed", 1)
    app = upload("cis.csv", (tmp_path / "cis.csv").read_bytes(), "sim")
    press(app, "Load into sim")
    assert "Update every prediction of sim" in [button.label for button in app.button]


def test_scoring_says_that_it_is_done_until_the_next_load(simulated_workups, home, tmp_path):
    done = "Every champion of sim is up to date"
    for patients in (301, 302):
        ranvier("simulate", "cis", "--out", tmp_path, "--patients", patients, "--seed", 1)
        app = upload("cis.csv", (tmp_path / "cis.csv").read_bytes(), "sim")
        said = text_of(press(app, "Load into sim"))
        assert "predictions are out of date" in said and done not in said
        assert done not in text_of(open_page("import_files", tab="Train and score"))
        press(app, "Update every prediction of sim")
        [job] = jobs(home.resolve())
        job.process.wait()
        said = text_of(rerun(app))
        assert done in said and "predictions are out of date" not in said
    ranvier("simulate", "cis", "--cohort", "other", "--patients", 5)
    assert done not in text_of(open_page("import_files", tab="Latest load", cohort="other"))
    ranvier("drop", "other", "--yes")  # An erasure removes every log.
    assert not open_page("import_files", tab="Train and score").success
