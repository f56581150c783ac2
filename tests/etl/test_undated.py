"""Files that give ages or study days in place of dates."""

from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.mapping.map_files import read_map, to_toml
from tests.support.commands import public_data, ranvier, refused, scalar, sql
from tests.support.registry import derived
from warehouse.axes import AGE, STUDY_DAY, day_text
from warehouse.errors import UserError

pytestmark = pytest.mark.slow

BY_AGE = '[visits]\ndate = { from = "age", as = "age" }'
BY_DAY = '[visits]\ndate = { from = "day", as = "study day" }'


def test_a_trial_loads_by_study_day(tmp_path):
    (tmp_path / "map.toml").write_text(
        BY_DAY.replace('"day"', '"QSDY"') + '\nedss = "QSSTRESN"\nwhere.QSTESTCD = "EDSS0101"'
    )
    ranvier("load", public_data("exports/sdtm"), "--cohort", "c", "--map", tmp_path / "map.toml")
    assert sql("SELECT record_id, time_of_date, edss FROM course_records").rows()[:2] == [
        ("T1/001|day -7", -7, 2.0),
        ("T1/001|day 85", 85, 2.5),
    ]
    assert scalar("SELECT count(*) FROM extract_dates") == 0


def test_ages_come_back_as_they_were_given_and_a_bad_one_is_reported(files):
    ranvier(*files(BY_AGE, visits="id;age;edss\na;34,51;2\na;36;2,5\na;340;3\nb;20,1;1\nb;20,1;2"))
    assert sql("SELECT round(time_of_date, 2), round(age, 2) FROM course_records").rows() == [
        (34.51, 34.51),
        (36, 36.0),
    ]
    assert "The date is not an age from 0 to 120 years" in sql("FROM problems")["problem"]


def test_a_whole_age_is_a_year_of_life_so_no_visit_in_it_is_before_onset(files):
    column_map = BY_AGE + '\n[patients]\nonset_date = { from = "onset", as = "age" }'
    visits = "id,age,edss\na,33.0,2\na,33.1,2\nb,32.9,2"
    ranvier(*files(column_map, visits=visits, patients="id,onset\na,33\nb,33"))
    assert sql("SELECT patient_id, details FROM problems").rows() == [
        ("b", "Visit: age 32.9. Onset: age 33.")
    ]


def test_a_trial_has_ages_from_the_age_on_its_first_day(files):
    column_map = BY_DAY + '\n[patients]\nbirth_date = { from = "AGE", as = "age on day 1" }'
    ranvier(*files(column_map, visits="id,day,edss\na,1,2\na,366,2", patients="id,AGE\na,40"))
    assert sql("SELECT round(age, 1) FROM course_records").rows() == [(40.5,), (41.5,)]
    assert sql("SELECT date, time_of_date FROM visits").rows() == [
        (None, 1),
        (None, 366),
    ]
    corrected = ranvier(*files(column_map, patients="id,AGE\na,41.25"), "--dry-run")
    assert "from age 40.5 on day 1 to age 41.25 on day 1" in corrected


def test_a_cohort_has_one_kind_of_time(files):
    ages, onsets = "id,age,edss\na,34.5,2", "id,onset_date\na,2010-01-01"
    assert "dates and ages" in refused(*files(BY_AGE, visits=ages, patients=onsets))
    ranvier(*files(BY_AGE, visits=ages))
    assert "dates and ages" in refused(*files(patients=onsets), "--dry-run")
    days = files(BY_DAY, visits="id,day,edss\nb,1,2")
    assert "ages and study days" in refused(*days, "--merge")
    assert "no extract date" in refused(*files(BY_AGE, visits=ages), "--as-of", "2020-01-01")


def test_the_next_month_is_reported_in_ages_and_can_be_undone(files):
    flat = BY_AGE + '\nedss = "edss"\n[patients]\nsex = "sex"'
    ranvier(*files(flat, export="id,sex,age,edss\na,F,34.5,2\nb,M,50.5,1"))
    next_month = (*files(flat, export="id,sex,age,edss\na,F,34.5,3"), "--replace")
    said = ranvier(*next_month, "--dry-run")
    assert "(a, age 34.5)" in said
    assert "birth_date" not in said
    ranvier(*next_month)
    assert scalar("SELECT list(patient_id) FROM patients").to_list() == ["a"]
    ranvier("undo", "--cohort", "c")
    assert sql("SELECT round(age, 1), edss FROM course_records").rows() == [(34.5, 2), (50.5, 1)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('sex.as = "age"', "sex cannot be given as age"),
        ('birth_date.as = "age"', "birth_date is not needed"),
        ('onset_date.as = "age on day 1"', "Only birth_date"),
        ('onset_date.as = "week"', "as must be"),
    ],
)
def test_a_map_that_makes_no_sense_is_refused(tmp_path, line, cause):
    (tmp_path / "map.toml").write_text(f"[patients]\n{line}")
    with pytest.raises(UserError, match=cause):
        read_map(tmp_path / "map.toml")


def test_a_saved_map_still_says_so(tmp_path):
    path = tmp_path / "map.toml"
    path.write_text(BY_AGE)
    first = read_map(path)
    path.write_text(to_toml(first))
    assert read_map(path) == first


@given(st.integers(0, 120_000).map(lambda thousandths: thousandths / 1000))
def test_an_age_is_stored_to_the_day_and_its_text_gives_that_day_again(age):
    day = AGE.day(age)
    assert abs(AGE.number(day) - age) < 1 / 365
    assert AGE.day(float(day_text(day).removeprefix("age "))) == day


def test_sql_writes_a_day_as_python_does():
    origins = (AGE.origin + timedelta(12_000), STUDY_DAY.origin - timedelta(400))
    days = [origin + timedelta(n) for origin in origins for n in range(800)]
    visits = pl.DataFrame({"patient_id": "a", "date": days})
    query = "SELECT day_text(date, 'day'), day_text(date, 'year') FROM visits ORDER BY date"
    assert derived(query, visits=visits).rows() == [
        (day_text(d), day_text(d, "year")) for d in days
    ]


@pytest.mark.parametrize(
    ("first", "later"), [((40, 41), (41.3,)), ((40, 40.25, 40.5), range(41, 70))]
)
def test_whole_ages_mean_in_a_later_file_what_they_meant_in_the_first(files, first, later):
    def visits(ages):
        return "\n".join(["id,age,edss", *(f"a,{age},2" for age in ages)])

    ranvier(*files(BY_AGE, visits=visits(first)))
    ranvier(*files(BY_AGE, visits=visits([*first, *later])), "--merge")
    assert scalar("SELECT count(*) FROM visits") == len(first) + len(later)


def test_an_undated_cohorts_public_dates_are_null_with_their_times_beside_them(files):
    ranvier(*files(BY_AGE, visits="id,age,edss\na,34.5,2\na,36.25,3"))
    ranvier(*files(visits="id,date,edss\nb,2020-01-05,2")[:2], "--cohort", "dated")
    assert sql("SELECT cohort, time_axis FROM cohorts ORDER BY 1").rows() == [
        ("c", "age"),
        ("dated", "calendar"),
    ]
    assert scalar("SELECT count(*) FROM Visits WHERE date >= '2019-01-01'") == 1
    assert sql("SELECT year(date), time_of_date FROM visits ORDER BY ALL").rows() == [
        (2020, None),
        (None, 34.5),
        (None, 36.25),
    ]
    joined = """SELECT max(age), max(time_of_last_visit) FROM visits
                JOIN course_records USING (cohort, patient_id, time_of_date)
                JOIN follow_up USING (cohort, patient_id)"""
    assert sql(joined).row(0) == pytest.approx((36.25, 36.25), abs=0.003)
    assert "time_of_date" in sql("DESCRIBE visits")["column_name"]
