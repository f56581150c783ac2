"""One function suggests the whole map, and what it cannot know is asked all at once."""

import tomllib

import pytest

from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.exports import batch_of, delivered, lines_of, refusal
from tests.support.files import write
from tests.support.queries import load_export
from warehouse.errors import Setting, UserError


def lines(header, rows):
    return "\n".join([header, *rows])


@pytest.mark.slow
def test_a_written_map_lists_everything_loads_nothing_and_gives_the_same_load(tmp_path):
    files = [
        write(
            tmp_path / "Besuche_2024.csv",
            "PatNr;Datum;EDSS;Geschl.;Geb.-Datum;Name\n7;25.03.2020;2,5;weiblich;1970;Anna",
        ),
        write(tmp_path / "relapses.csv", "id,date\n7,03/26/2020"),
    ]
    ranvier("load", *files, "--cohort", "c", "--write-map", tmp_path / "map.toml")
    assert sql("FROM cohorts").is_empty()
    written = tomllib.loads((tmp_path / "map.toml").read_text("utf-8"))
    assert written["patients"]["sex"] == {"from": "Geschl.", "codes": {"weiblich": "female"}}
    assert written["patients"]["birth_date"] == "Geb.-Datum"
    assert written["visits"]["edss"] == {"from": "EDSS", "decimal": ","}
    assert written["relapses"]["date"]["date_order"] == "month-first"

    assert "'Datum' as date" in ranvier("load", *files, "--cohort", "c")
    ranvier("load", *files, "--cohort", "d", "--map", tmp_path / "map.toml")
    for table in ("patients", "visits", "relapses"):
        assert sql(f"SELECT DISTINCT * EXCLUDE (cohort, load_id) FROM {table}").height == 1


@pytest.mark.slow
def test_a_map_with_open_questions_is_written_for_the_answers(tmp_path):
    file = write(tmp_path / "visits.csv", "id,date,edss\na,01/02/2020,2")
    said = ranvier("load", file, "--cohort", "c", "--write-map", tmp_path / "map.toml")
    assert "the load would stop" in said and 'edss = "edss"' in (tmp_path / "map.toml").read_text()
    assert "not overwritten" in refused("load", file, "--cohort", "c", "--write-map", file)


def test_every_question_is_asked_at_once_and_like_columns_share_theirs():
    files = {
        "patients": "id,sex,onset_date\na,1,01/02/2010\nb,2,03/04/2011\nc,2,03/04/2011",
        "visits": "id,date,edss\na,01/02/2020,2",
        "relapses": "id,date,sensory,steroids\na,2019,1,2\nb,2019,2,1\nc,2019,2,2",
    }
    error = refusal(files)
    assert [[each.header for each in group] for group in error.by_answer()] == [
        ["onset_date", "date"],
        ["sex"],
        ["sensory", "steroids"],
    ]
    assert "There are 3 questions" in str(error) and "The same goes for 'date' in visits" in str(
        error
    )


def test_a_reading_shows_the_files_values_beside_the_stored_ones():
    files = {
        "patients": "id,sex,birth_date\na,1,25.03.1970\nb,2,1960",
        "csf": "id,date,serum_igg (mg/dL)\na,2020,1020\nb,2020,900",
    }
    settings = 'patients.sex = { codes = { 1 = "male", 2 = "female" } }'
    read = {r.match.column.name: r.in_words for r in delivered(files, settings).readings}
    assert read["sex"] == "1 → male, 2 → female"
    assert read["birth_date"] == "Earliest: 1960. Latest: 25.03.1970 → 1970-03-25"
    assert (
        read["serum_igg"]
        == "Lowest: 900 → 9. Highest: 1020 → 10.2. Read in mg/dL and stored in g/L"
    )


def test_an_age_or_a_study_day_stands_in_for_a_date_that_the_sheet_lacks():
    for header, stored in (("age at visit", "age"), ("study_day", "study day")):
        [source] = [
            reading.match.source
            for reading in delivered({"visits": f"id,{header},edss\na,34,2"}).readings
            if reading.match.column.name == "date"
        ]
        assert source.counted_as == stored


def test_a_header_that_a_map_gives_to_one_column_is_not_read_as_another():
    files = {"clinic": "id,date,edss,sex,diagnosis\na,2020,2,F,RRMS\nb,2020,6,M,SPMS"}
    settings = '[visits]\ndate = "date"\ncourse = "diagnosis"\n[patients]\nsex = "sex"'
    assert lines_of(delivered(files, settings), "visits", "course") == ["RRMS", "SPMS"]


@pytest.mark.parametrize("unit", ["csf_igg_unit", "Unit"])
def test_a_unit_column_gives_each_row_its_unit(unit):
    text = f"id,date,csf_igg,{unit},serum_igg\na,2020,39,mg/L,10\nb,2020,4.3,mg/dL,11\nc,2020,,,9"
    delivery = delivered({"csf": text})
    assert lines_of(delivery, "csf", "patient_id", "csf_igg") == ["a,39.0", "b,43.0", "c,"]
    assert not delivery.ignored_headers(delivery.suggestions[0].sheet)
    assert "'furlongs' is not one of" in str(refusal({"csf": text.replace("mg/dL", "furlongs")}))


def test_ids_that_differ_between_files_only_by_case_or_zeros_are_asked_about():
    files = {
        "patients": "id,sex\nMS-01,F\nMS-02,M\n007,F",
        "relapses": "id,date\nms-02,2019\n7,2019",
    }
    error = refusal(files)
    assert error.setting is Setting.SIMILAR_IDS
    assert "'MS-02' in patients.csv and 'ms-02' in relapses.csv" in str(error)
    same, different = (delivered(files, f'similar_ids = "{a}"') for a in ("same", "different"))
    assert lines_of(same, "relapses", "patient_id") == ["007", "MS-02"]
    assert lines_of(different, "relapses", "patient_id") == ["7", "ms-02"]
    both_listed = files | {"patients": "id,sex\nMS-02,M\nms-02,F\n007,F\n7,M"}
    assert lines_of(delivered(both_listed), "relapses", "patient_id") == ["7", "ms-02"]


@pytest.mark.slow
def test_next_months_ids_without_their_zeros_are_asked_about_and_keep_the_stored_spelling(tmp_path):
    load_export(tmp_path, visits="id,date,edss\n007,2020,2")
    file = write(tmp_path / "visits.csv", "id,date,edss\n7,2020,2\n7,2021,3")
    assert "'007' in the cohort and '7' in" in refused("load", file, "--cohort", "c", "--replace")
    answer = write(tmp_path / "map.toml", 'similar_ids = "same"')
    assert "1 added, 0 updated, 1 unchanged" in ranvier(
        "load", file, "--cohort", "c", "--map", answer
    )
    assert scalar("SELECT patient_id FROM patients") == "007"


@pytest.mark.parametrize("day", ["01-01", "07-01"])
def test_onsets_that_heap_on_one_day_are_asked_about_and_can_be_years(day):
    rows = (f"p{n},2019-{day},2020-02-{n + 1:02}" for n in range(20))
    files = {"patients": lines("id,onset_date,diagnosis_date", [*rows, "q,2018-03-04,2019"])}
    assert (refusal(files).setting, refusal(files).header) == (Setting.PRECISION, "onset_date")
    for answer, expected in (("year", {"year", "day"}), ("day", {"day"})):
        delivery = delivered(files, f'patients.onset_date = {{ precision = "{answer}" }}')
        assert set(lines_of(delivery, "patients", "onset_date_precision")) == expected


def test_births_on_1_january_of_many_years_are_asked_about():
    files = {"patients": lines("id,birth_date", (f"p{n},{1950 + n}-01-01" for n in range(40)))}
    assert refusal(files).setting is Setting.PRECISION


@pytest.mark.parametrize(
    "labels", ["Study number,Sex (1=F),Date of birth", "Label,Sex,Born\nUnit,code,date"]
)
def test_rows_of_labels_under_the_header_are_no_patients(labels):
    batch = batch_of(
        delivered({"patients": f"id,sex,birth_date\n{labels}\nK1,F,1971\nK2,M,1972\nK3,F,"}),
        "patients",
    )
    assert batch.rows["patient_id"].to_list() == ["K1", "K2", "K3"]
    assert set(batch.problems["problem"]) == {"A row of labels under the header"}


def test_a_first_patient_with_one_bad_cell_is_no_row_of_labels():
    files = {"patients": "id,sex,birth_date\nK1,x,\nK2,M,1972\nK3,F,1980\nK4,F,1981"}
    assert batch_of(delivered(files), "patients").rows.height == 4


def test_two_trials_a_day_are_asked_about_and_can_be_averaged():
    trials = (f"p{n},2020,{trial},t25fw,{5 + n + trial}" for n in range(8) for trial in (1, 2))
    files = {"assessments": lines("id,date,trial,test,score", trials)}
    assert refusal(files).choices == ("mean", "lowest", "highest", "sum")
    for way, first in (("mean", 6.5), ("lowest", 6)):
        rows = batch_of(
            delivered(files, f'assessments.score = {{ combine = "{way}" }}'), "assessments"
        ).rows
        assert (rows.height, rows["score"][0]) == (8, first)


def test_a_trial_that_the_patient_was_unable_to_do_is_not_averaged_with_a_time():
    trials = ["a,2020,1,9hpt,20", "a,2020,2,9hpt,777", "b,2020,1,9hpt,777", "b,2020,2,9hpt,777"]
    files = {"assessments": lines("id,date,trial,test,score", trials)}
    delivery = delivered(files, 'assessments.score = { combine = "mean" }')
    assert lines_of(delivery, "assessments", "patient_id", "score") == ["a,20.0", "b,777.0"]


@pytest.mark.slow
def test_a_swap_of_day_and_month_is_not_carried_over_to_the_next_file(tmp_path):
    swapped = write(tmp_path / "visits.csv", "id,date\na,2018-03-04\nb,25/06/2018")
    answer = write(tmp_path / "map.toml", "visits.date.swapped = true")
    ranvier("load", swapped, "--cohort", "c", "--map", answer)
    ranvier("load", write(swapped, "id,date\nc,2019-01-02"), "--cohort", "c", "--merge")
    days = sql("SELECT date::TEXT AS day FROM visits ORDER BY patient_id")["day"]
    assert days.to_list() == ["2018-04-03", "2018-06-25", "2019-01-02"]


def test_a_mistyped_setting_is_named():
    with pytest.raises(UserError, match="date_ordre is not a setting"):
        delivered({"visits": "id,date\na,2020"}, 'date_ordre = "day-first"')


def test_a_month_with_a_two_digit_year_is_read_if_the_column_shows_it_and_else_asked_about():
    shown = delivered({"patients": "id,onset_date\na,Apr-09\nb,May-97"})
    stored = ("onset_date", "onset_date_precision")
    assert lines_of(shown, "patients", *stored) == ["1997-05-16,month", "2009-04-15,month"]
    unclear = {"patients": "id,onset_date\na,Apr-09\nb,12-May"}
    assert refusal(unclear).setting is Setting.PRECISION
    told = delivered(unclear, 'patients.onset_date = { precision = "month" }')
    assert lines_of(told, "patients", *stored) == ["2009-04-15,month", "2012-05-16,month"]


def test_an_end_centuries_away_is_never_stored_as_real():
    text = "id,drug,start_date,end_date\na,Rebif,2010,2998-12-31\nb,Rebif,2010,2201-05-05\n"
    text += "c,Rebif,2010,2011"
    delivery = delivered({"treatments": text})
    assert lines_of(delivery, "treatments", "patient_id", "end_date") == ["a,", "c,2011-07-02"]
    assert batch_of(delivery, "treatments").problems["patient_id"].to_list() == ["b"]


def test_a_map_that_is_nested_without_end_gets_a_message(tmp_path):
    file = write(tmp_path / "visits.csv", "id,date\na,2020")
    deep = write(tmp_path / "map.toml", "missing = " + "[" * 5000 + "]" * 5000)
    assert "map.toml cannot be used" in refused("load", file, "--cohort", "c", "--map", deep)
