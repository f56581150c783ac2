"""Files that give ages or study days in place of dates."""

from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.mapping.map_files import read_map, to_toml
from etl.reading.undated import read_times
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
    assert sql("SELECT record_id, date, edss FROM course_records").rows()[:2] == [
        ("T1/001|day -7", "day -7", 2.0),
        ("T1/001|day 85", "day 85", 2.5),
    ]
    assert scalar("SELECT count(*) FROM extract_dates") == 0


def test_ages_come_back_as_they_were_given_and_a_bad_one_is_reported(files):
    ranvier(*files(BY_AGE, visits="id;age;edss\na;34,51;2\na;36;2,5\na;340;3\nb;20,1;1\nb;20,1;2"))
    assert sql("SELECT date, round(age, 2) FROM course_records").rows() == [
        ("age 34.51", 34.51),
        ("age 36", 36.0),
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
    assert sql("SELECT day_text(date, 'day') FROM visits").rows() == [("day 1",), ("day 366",)]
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
        ('sex.as = "age"', "sex is no date"),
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


def test_one_exact_age_among_whole_ones_moves_no_other():
    whole = [float(age) for age in range(30, 45)]
    alone = read_times(pl.Series(whole), "age")
    days, precisions = read_times(pl.Series([*whole, 50.25]), "age")
    assert days.head(-1).equals(alone[0]) and precisions.head(-1).equals(alone[1])
    assert precisions[-1] == "day"


def test_no_query_makes_a_date_of_an_age(files):
    ranvier(*files(BY_AGE, visits="id,age,edss\na,34.5,2\na,36.5,3"))
    ranvier(*files(visits="id,date,edss\nb,2020-01-05,2")[:2], "--cohort", "dated")
    for invented in (
        "year(date)",
        "extract(month FROM date)",
        "left(date::VARCHAR, 4)",
        "current_date - date",
        "list(date)",
        "avg(date)",
    ):
        assert "time_of(date)" in refused("sql", f"SELECT {invented} FROM Visits")
    assert scalar("SELECT year(date) FROM visits WHERE cohort = 'dated'") == 2020
    assert sql(
        """SELECT min(date), max(date) - min(date), round(max(time_of(date)), 1),
                  min(day_text(date, 'day')), max(calendar_year(date)), round(max(age), 1)
           FROM visits JOIN course_records USING (cohort, patient_id, date) WHERE cohort = 'c' """
    ).rows() == [("age 34.5", 731, 36.5, "age 34.5", None, 36.5)]
    assert scalar("SELECT day_text(date, 'year')::INT FROM visits WHERE cohort = 'dated'") == 2020
    halved = "FROM visits, range(100) USING SAMPLE 50% (bernoulli)"
    assert 0 < sql(halved).height < 300
    assert "invented" in refused("sql", f"SELECT year(date) {halved}")
    assert sql("SELECT random(), now() FROM visits USING SAMPLE 2").height == 2
    assert "date" in sql("DESCRIBE visits")["column_name"]
