"""A map that only answers a question leaves the rest of the delivery as it would be read."""

import pytest

from etl.mapping.map_files import parse_map
from tests.support.exports import batch_of, delivered, lines_of, refusal
from warehouse.errors import UserError

FLAT = {"export": "id,date,edss,Gender,Q7\na,2020-03-04,2,0,SPMS\nb,2020-03-05,3,1,RRMS"}
CODES = 'codes = { 0 = "female", 1 = "male" }'


@pytest.mark.parametrize("header", ["", 'from = "Gender", '])
def test_codes_for_one_column_cost_a_sheet_none_of_its_other_tables(header):
    assert 'codes = { "0" = ' in str(refusal(FLAT))
    delivery = delivered(FLAT, f"patients.sex = {{ {header}{CODES} }}")
    assert lines_of(delivery, "patients", "patient_id", "sex") == ["a,female", "b,male"]
    assert lines_of(delivery, "visits", "patient_id", "edss") == ["a,2.0", "b,3.0"]


def test_a_map_that_names_the_id_feeds_only_its_own_tables():
    delivery = delivered(FLAT, 'visits.patient_id = "id"')
    assert [batch.table.name for batch in delivery.batches] == ["visits"]


def test_a_header_that_an_answer_names_is_read_as_nothing_else():
    files = {"export": "id,date,edss,sex,diagnosis\na,2020-03-04,2,F,SPMS"}
    delivery = delivered(files, 'visits.course = "diagnosis"')
    assert lines_of(delivery, "visits", "course") == ["SPMS"]
    assert "diagnosis_date" not in batch_of(delivery, "patients").rows.columns


def test_an_answer_keeps_a_built_in_map():
    files = {
        "msb_visit": "PATIENT_ID,DATE_OF_VISIT,EDSS\nA,14.02.2018,9\nA,14.02.2019,2",
        "msb_relapse": "PATIENT_ID,DATE_OF_ONSET\nA,23.09.2018",
    }
    delivery = delivered(files, "visits.edss.missing = [9]")
    assert lines_of(delivery, "visits", "date", "edss") == ["2018-02-14,", "2019-02-14,2.0"]
    assert lines_of(delivery, "relapses", "date") == ["2018-09-23"]


def test_an_answer_serves_every_repeat_of_a_wide_column():
    files = {"visits": "id,Date,EDSS,Date_2,EDSS_2\na,2018-01-01,2,2019-01-01,3"}
    delivery = delivered(files, 'visits.date.precision = "year"')
    assert lines_of(delivery, "visits", "date_precision", "edss") == ["year,2.0", "year,3.0"]


def test_another_header_for_the_date_keeps_the_chosen_rows_of_a_long_sheet():
    rows = "s1,EDSS0101,2,2018-01-20,2018-01-25\ns1,BDI0101,1,2018-03-20,2018-03-25"
    files = {"qs": f"USUBJID,QSTESTCD,QSSTRESN,QSDTC,Seen\n{rows}"}
    delivery = delivered(files, 'visits.date = "Seen"')
    assert lines_of(delivery, "visits", "date", "edss") == ["2018-01-25,2.0"]


def test_an_answer_that_names_an_absent_header_is_refused():
    assert "no column 'Q9' (course)" in str(refusal(FLAT, 'visits.course = "Q9"'))


def test_a_setting_of_a_column_at_the_top_of_a_map_is_shown_its_place():
    with pytest.raises(UserError, match=r"TABLE\.COLUMN\.precision"):
        parse_map('precision = "year"')


def test_trials_that_went_into_a_mean_are_not_reported_as_set_aside():
    files = {"assessments": "id,date,test,score\na,2020-03-04,t25fw,5\na,2020-03-04,t25fw,6"}
    delivery = delivered(files, 'assessments.score.combine = "mean"')
    assert lines_of(delivery, "assessments", "score") == ["5.5"]
    assert batch_of(delivery, "assessments").problems.is_empty()
