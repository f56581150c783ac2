"""What could be read in two ways is asked about, and loss with a pattern stops the load."""

from datetime import date, datetime

import pytest
from babel.dates import format_date

from etl.reading.months import LANGUAGES
from tests.support.commands import ranvier
from tests.support.exports import batch_of, delivered, lines_of, refusal, workbook_with
from tests.support.files import write
from warehouse.errors import Setting
from warehouse.store.generations import read


def dated(*dates):
    return {"visits": "id;date\n" + "\n".join(f"p{n:02};{day}" for n, day in enumerate(dates))}


def scored(*cells, table="visits", column="edss"):
    rows = (f"p{n:02};2020-01-20;{cell}" for n, cell in enumerate(cells))
    return {table: "\n".join([f"id;date;{column}", *rows])}


def days(delivery):
    return list(map(str, batch_of(delivery, "visits").rows["date"]))


@pytest.mark.parametrize(
    ("files", "setting", "answer", "dates"),
    [
        (dated(21000, 21500), "origin", "origin = 1960-01-01", ["2017-06-30", "2018-11-12"]),
        (
            dated("2019-01-09T23:00:00Z", "2019-07-09 22:00:00+00:00"),
            "time_zone",
            'time_zone = "Europe/Berlin"',
            ["2019-01-10", "2019-07-10"],
        ),
        (
            dated("2019-01-10T00:00:00Z", "2019-07-09T23:00:00.000Z"),
            "time_zone",
            'time_zone = "Europe/London"',
            ["2019-01-10", "2019-07-10"],
        ),
        (dated("2019-01-09 23:00:00"), "time_zone", 'time_zone = "Europe/Oslo"', ["2019-01-10"]),
        (
            dated("31.01.2019 23:00", "09JUL2019:22:00:00"),
            "time_zone",
            'time_zone = "Europe/Oslo"',
            ["2019-02-01", "2019-07-10"],
        ),
        (dated("2019-01-09T13:00Z"), "time_zone", 'time_zone = "UTC"', ["2019-01-09"]),
        (
            {
                "visits.xlsx": workbook_with(
                    ("id", "date"), ("a", "25/01/2019"), ("b", datetime(2019, 4, 7))
                )
            },
            "swapped",
            "visits.date.swapped = true",
            ["2019-01-25", "2019-07-04"],
        ),
        (
            dated("25/01/2019", "2019-04-07"),
            "swapped",
            "visits.date.swapped = false",
            ["2019-01-25", "2019-04-07"],
        ),
    ],
)
def test_a_doubtful_date_is_asked_about_and_the_answer_settles_it(files, setting, answer, dates):
    error = refusal(files)
    assert (error.setting, error.table, error.column) == (setting, "visits", "date")
    assert setting in error.remedy and "map" not in error.cause
    assert days(delivered(files, answer)) == dates


def test_day_numbers_from_a_stated_origin_may_be_small_or_negative():
    files = {"patients": "id,dob\na,-365\nb,2000\nc,1900"}
    born = lines_of(delivered(files, "origin = 1960-01-01"), "patients", "birth_date")
    assert born == ["1959-01-01", "1965-03-15", "1965-06-23"]


@pytest.mark.parametrize(("origin", "day"), [("1960-01-01", 18000), ("1899-12-30", 39914)])
def test_a_sheets_origin_leaves_its_years_as_years(origin, day):
    files = {"patients": f"id,birth year,onset_date\na,1980,{day}\nb,1975,"}
    delivery = delivered(files, f"origin = {origin}")
    found = lines_of(delivery, "patients", "birth_date", "birth_date_precision")
    assert found == ["1975-07-02,year", "1980-07-02,year"]
    assert lines_of(delivery, "patients", "onset_date")[-1].startswith("2009-04-1")


def test_years_that_a_spreadsheet_made_days_of_stop_the_load():
    born = [("a", datetime(1905, 6, 2)), ("b", datetime(1905, 5, 28)), ("c", datetime(1980, 3, 14))]
    assert "1905" in refusal({"patients.xlsx": workbook_with(("id", "dob"), *born)}).cause


def test_a_decimal_year_is_not_taken_for_a_month():
    assert "'2009.5'" in refusal(dated("2009.5", "2011.3", "2012.0")).cause


def test_a_date_that_was_corrected_by_hand_does_not_hide_a_swap():
    typed = [f"{day}/03/2018" for day in range(13, 31)]
    converted = [f"2018-{day:02}-03" for day in range(1, 13)]
    files = dated(*typed, *converted, "2019-04-25", "02/05/2019")
    assert refusal(files).setting is Setting.SWAPPED
    found = days(delivered(files, "visits.date.swapped = true"))
    assert found[-3:] == ["2018-03-12", "2019-04-25", "2019-05-02"]


def test_last_months_swap_is_not_done_to_a_sound_file():
    error = refusal(dated("2019-04-07", "2019-04-25"), "visits.date.swapped = true")
    assert error.setting is Setting.SWAPPED and "2019-04-25" in error.cause


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_year_of_visits_is_read_with_any_languages_month_names(language):
    visits = [date(2019, month, 15) for month in range(1, 13)]
    styles = ["d MMMM y"] if language in ("pt", "el") else ["d MMMM y", "dd-MMM-y"]
    for style in styles:
        written = [format_date(day, style, language) for day in visits]
        assert days(delivered(dated(*written))) == list(map(str, visits))


def test_a_date_with_unknown_parts_is_as_precise_as_the_rest_allows():
    months = ("UN-DEC-2009", "2009-12-00", "2009-12-UN", "??.12.2009", "20091200")
    years = ("UN-UNK-2009", "2009-00-00", "2009---05", "15-UNK-2009", "99/99/2009")
    delivery = delivered(dated(*months, *years, "25.01.2010"))
    assert days(delivery) == ["2009-12-16"] * 5 + ["2009-07-02"] * 5 + ["2010-01-25"]


def test_a_placeholder_is_no_date_and_is_reported():
    cells = ("1900-01-01", "01.01.1900", "1899-12-30 00:00:00", "0000-00-00", "1900", "1970-01-01")
    text = "id,dob,exit_date\n" + "\n".join(f"p{n},{c},9999-12-31" for n, c in enumerate(cells))
    [batch] = delivered({"patients": text}).batches
    assert batch.rows["birth_date"].to_list() == [None] * 5 + [date(1970, 1, 1)]
    assert batch.rows["exit_date"].is_null().all()
    assert batch.problems["value"].to_list() == list(cells[:5])


@pytest.mark.parametrize("settings", ["", "origin = 1960-01-01"])
def test_every_programs_first_day_is_a_placeholder(settings):
    cells = ("1900-01-00", "1900-01", "Jan 1900", "01JAN1900", "19000101", "1/1/1904", "1901-01-01")
    real = ("1901-01-15", "1904-11", "11.01.1904")
    text = "id,dob\n" + "\n".join(f"p{n},{cell}" for n, cell in enumerate((*cells, *real)))
    [batch] = delivered({"patients": text}, f'date_order = "day-first"\n{settings}').batches
    assert batch.problems["value"].to_list() == list(cells)


def test_a_treatment_goes_on_only_if_its_end_says_so():
    ends = {
        "goes on": (
            "",
            "NA",
            "ongoing",
            "9999-12-31",
            "31.12.9999",
            "1/1/2100",
            "31DEC9999",
            "2999-01-01",
        ),
        "ended": ("unknown", "UNK", "?", "1900-01-01", "UN-UNK-UNKN", "9999-99-99", "99/99/9999"),
        "set aside": ("see notes", "#REF!"),
    }
    rows = [f"{kind},x{n},2015,{end}" for kind in ends for n, end in enumerate(ends[kind])]
    delivery = delivered({"treatments": "\n".join(["id,drug,start,end", *rows])})
    found = lines_of(delivery, "treatments", "patient_id", "end_date", "end_unknown")
    assert found == ["ended,,true"] * 7 + ["goes on,,"] * 8


def test_a_possible_number_that_looks_like_a_code_for_missing_is_asked_about():
    files = {"mri": "id,date,t2,gd_brain\na,2018,14,0\nb,2018,999,99\nc,2018,20,1"}
    assert (refusal(files).setting, refusal(files).choices) == (Setting.MISSING, ("99", "999"))
    counts = ("t2_lesions", "gd_brain")
    assert lines_of(delivered(files, "missing = [99, 999]"), "mri", *counts)[0] == ","
    assert lines_of(delivered(files, "missing = []"), "mri", *counts)[-1] == "999.0,99.0"
    assert refusal(files, "missing = [99]").choices == ("999",)
    mixed = delivered(files, "missing = [999]\nreal = [99]")
    assert lines_of(mixed, "mri", *counts)[0] == ",99.0"
    among_others = delivered(scored(60, 85, 99, 110, table="mri", column="t2"))
    assert batch_of(among_others, "mri").rows["t2_lesions"].count() == 4


@pytest.mark.parametrize("code", ["-9", "-99", "777", "999"])
def test_a_code_for_missing_is_judged_among_the_scores_of_its_own_test(code):
    scores = ("bdi;12", "bdi;8", f"bdi;{code}", "walk;620", "change;-60", "change;-8")
    files = scored(*scores, table="assessments", column="test;score")
    assert refusal(files).choices == (code,)
    assert batch_of(delivered(files, f"missing = [{code}]"), "assessments").rows.height == 5


@pytest.mark.parametrize(
    "cells", [("2026-05-01", "2026-05-06"), ("01-May", "2.Mai"), (46143, 46144)]
)
def test_numbers_that_a_spreadsheet_made_dates_of_stop_the_load(cells):
    error = refusal(scored(*cells, *"123456"))
    assert "have become dates" in error.cause and error.setting is None


@pytest.mark.parametrize(
    ("files", "column"),
    [
        (scored(*"123456" * 10, "1½", "2½", "6½"), "edss"),
        (scored(*"123456" * 10, 15, 25, 65), "edss"),
        (dated(*["15 Jan 2019"] * 33, *(f"15 Mei5 {year}" for year in range(2001, 2004))), "date"),
        (dated(*["2019-01-20"] * 6, "", "", ""), "date"),
    ],
)
def test_cells_lost_for_one_reason_stop_the_load_unless_that_is_accepted(files, column):
    error = refusal(files)
    assert (error.setting, error.column) == (Setting.ACCEPT_LOSS, column)
    assert delivered(files, f"visits.{column}.accept_loss = true").batches[0].problems.height == 3


def test_scattered_typos_and_impossible_codes_are_reported_and_the_load_goes_on():
    [batch] = delivered(scored(*"123456" * 5, "3.2", "two", "1o", 99, 99, 99)).batches
    assert (batch.rows["edss"].count(), batch.problems.height) == (30, 6)


def test_rows_that_break_one_rule_in_numbers_stop_the_load():
    rows = [f"p{n},2020,{'EQ-5D' if n % 2 else 'SDMT'},{50 + n}" for n in range(12)]
    error = refusal({"assessments": "\n".join(["id,date,test,score", *rows])})
    assert "EQ-5D score" in error.cause and error.line == 3


def test_an_id_on_each_patients_first_row_only_is_filled_down_when_asked():
    files = {"visits": "id,date\na,2015\n,2016\n,2017\nb,2015\n,2016"}
    assert refusal(files).setting is Setting.FILL_DOWN
    filled = delivered(files, 'visits.patient_id = { from = "id", fill_down = true }')
    assert lines_of(filled, "visits", "patient_id") == list("aaabb")


@pytest.mark.parametrize("settings", ["", 'patients.sex.codes = { H = "male" }'])
def test_m_beside_h_is_not_taken_for_male(settings):
    files = {"patients": "id,sex\n1,M\n2,M\n3,H"}
    assert "mujer" in refusal(files, settings).cause
    told = delivered(files, 'patients.sex.codes = { H = "male", M = "female" }')
    assert lines_of(told, "patients", "sex") == ["female", "female", "male"]


def test_an_unfilled_forms_boxes_are_unknown_whatever_the_record_id_is_called():
    files = {"cis": "study_id,age,sign___1,attack_complete\n1,30,1,2\n2,31,0,2\n3,32,0,0"}
    delivery = delivered(files, 'cis.symptom_visual = "sign___1"')
    assert lines_of(delivery, "cis", "patient_id", "symptom_visual") == ["1,true", "2,false", "3,"]


def test_a_day_completes_its_own_year_and_contradicts_another():
    files = {
        "patients_1": "id,dob,sex\na,1970,F\nb,1980,M\nc,,M\nd,1960,F",
        "patients_2": "id,dob,sex\na,1970-03-14,\nb,1981-03-14,M\nc,1990-05,\nd,1960-03-14,M",
    }
    assert lines_of(delivered(files), "patients", "patient_id", "birth_date") == [
        "a,1970-03-14",
        "b,",
        "c,1990-05-16",
        "d,1960-03-14",
    ]


def test_crp_needs_its_unit():
    assert refusal(scored(1, 2, table="csf", column="CRP")).setting is Setting.UNIT
    stated = delivered(scored(1, table="csf", column="CRP (mg/dL)"))
    assert lines_of(stated, "csf", "crp") == ["10.0"]


@pytest.mark.parametrize(
    "files",
    [
        dated("13/02/2020", "02/13/2020"),
        dated("soon", "later", "never"),
        scored(1e5, 2e5, table="csf", column="csf_lactate"),
    ],
)
def test_a_refusal_advises_no_setting_that_cannot_help(files):
    error = refusal(files)
    assert error.setting is None and "map" not in str(error)


def test_a_stated_date_order_that_the_dates_contradict_is_named():
    error = refusal(dated("01/13/2020", "02/14/2020", "03/04/2020"), 'date_order = "day-first"')
    assert (error.setting, error.choices) == (Setting.DATE_ORDER, ("month-first",))


@pytest.mark.parametrize(
    "line", ["Berg,F", "Anna Berg,F", "END", "3", "(2 rows)", "Confidential,,"]
)
def test_a_short_or_stray_line_is_never_a_patient(line):
    [batch] = delivered({"patients": f"id,name,sex\n1,Ek,F\n2,Ås,M\n{line}"}).batches
    assert batch.rows["patient_id"].to_list() == ["1", "2"]
    assert batch.problems.select("line", "patient_id").rows() == [(4, None)]
    assert "Berg" not in str(batch.problems.rows())


@pytest.mark.parametrize("total", ["Total,,1,1,1,1", ",,86,12,40,"])
def test_without_ids_a_total_that_was_sorted_among_the_rows_is_no_patient(total):
    header = "age,sex,symptom_visual,symptom_sensory,ocb,converted"
    [batch] = delivered({"cis": f"{header}\n30,F,1,0,1,1\n{total}\n40,M,0,1,0,0"}).batches
    assert batch.rows.select("patient_id", "age").rows() == [("1", 30), ("2", 40)]
    assert batch.problems["line"].to_list() == [3]


def test_a_file_may_leave_out_its_empty_last_cells():
    delivery = delivered({"visits": "id,date,edss\n1,2015,2\n2,2016\n3,2017"})
    assert batch_of(delivery, "visits").rows.height == 3


def test_a_problem_keeps_its_rows_own_site_and_key(tmp_path):
    text = "id,date,edss,site\na,2020-01-20,2,X\na,2020-02-31,3,Y\n,2020-03-20,1,Z\nb,2020,3.2,X"
    ranvier("load", write(tmp_path / "visits.csv", text), "--cohort", "c")
    with read() as db:
        found = db.frame("SELECT patient_id, site, row_key FROM store.load_problems ORDER BY line")
    assert found.rows() == [("a", "Y", "2020-02-31"), (None, "Z", "2020-03-20"), ("b", "X", "2020")]


def test_an_end_that_nobody_knows_is_neither_lost_nor_ongoing():
    unknown = ("unknown", "NK", "N/K", "Okänt", "unbekannt", "UK/UK/UK", "xx.xx.xxxx", "stopped")
    ongoing = ("", "NA", "on going", "Pågår", "fortlaufend", "not ended")
    lines = (f"p{n},x,2015,{end}" for n, end in enumerate((*unknown, *ongoing)))
    [batch] = delivered({"treatments": "\n".join(["id,drug,start,end", *lines])}).batches
    assert batch.rows["end_unknown"].to_list() == [True] * len(unknown) + [None] * len(ongoing)
    assert batch.rows["end_date"].is_null().all()


def test_an_id_is_the_same_however_a_program_wrapped_it_and_a_rounded_one_is_refused():
    files = {"patients_1": 'id,sex\n3.0,F\n3.1,M\n="007",M', "patients_2": "id,site\n3,X\n007,Y"}
    joined = lines_of(delivered(files), "patients", "patient_id", "sex", "site")
    assert joined == ["007,male,Y", "3,female,X", "3.1,male,"]
    assert "lost their last digits" in str(refusal({"visits": "id;date\n1,97003E+11;2020"}))


def test_ids_whose_decimals_mean_something_are_never_merged():
    family = "id,date\n1.0,2020\n1.1,2020\n1.10,2020"
    assert lines_of(delivered({"visits": family}), "visits", "patient_id") == ["1", "1.1", "1.10"]
    assert "one patient or two" in str(refusal({"visits": family + "\n1,2021"}))


def test_the_word_for_year_after_a_date_changes_nothing():
    assert days(delivered(dated("14 lutego 2018 r.", "23.05.2019r."))) == [
        "2018-02-14",
        "2019-05-23",
    ]
