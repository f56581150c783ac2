from datetime import date

import polars as pl
import pytest

from tests.support.commands import public_data, ranvier, sql
from tests.support.registry import derived


def day(text):
    return text and date.fromisoformat(text)


def given(*rows, **columns):
    """Each row is a drug, its start and its end."""
    schema = {"drug": pl.String, "start_date": pl.Date, "end_date": pl.Date}
    frame = pl.DataFrame([(d, day(s), day(e)) for d, s, e in rows], schema, orient="row")
    return frame.hstack(pl.DataFrame({"patient_id": ["a"] * len(rows), **columns}))


def seen(*days, patient="a", edss=2.0):
    return pl.DataFrame({"patient_id": patient, "date": list(map(day, days)), "edss": edss})


LEMTRADA = [("Lemtrada", "2015-03-02", "2015-03-06"), ("Lemtrada", "2016-03-07", "2016-03-09")]
OCREVUS = [("Ocrevus", dose, dose) for dose in ("2019-01-10", "2019-01-24", "2019-08-01")]
TYSABRI = [("Tysabri", dose, dose) for dose in ("2019-01-10", "2019-02-07", "2019-03-21")]


@pytest.mark.parametrize(
    ("rows", "today", "expected"),
    [
        (LEMTRADA[:1], "2015-07-06", "alemtuzumab"),
        (LEMTRADA, "2019-03-02", "alemtuzumab"),
        (LEMTRADA, "2019-03-03", "none"),
        ([("Mavenclad", "2015-03-02", None)], "2020-01-01", "none"),
        ([*LEMTRADA, ("Gilenya", "2017-01-01", "2017-06-01")], "2018-01-01", "none"),
        ([*LEMTRADA, ("No treatment", "2016-04-01", None)], "2018-01-01", "alemtuzumab"),
        (OCREVUS, "2020-02-01", "ocrelizumab"),
        (OCREVUS, "2020-02-02", "none"),
        (TYSABRI, "2019-04-15", "natalizumab"),
        ([("Tysabri", "2015-01-01", "2019-03-21")], "2019-04-15", "none"),
        ([("HSCT", "2005-01-01", "2005-01-20")], "2022-01-01", "stem cell transplant"),
        (
            [("azathioprine", "1995-01-01", None), ("Tysabri", "2010-01-01", "2017-01-01")],
            "2020-01-01",
            "none",
        ),
        ([("Rebif", "2005-01-01", None), ("None", "2012-01-01", None)], "2020-01-01", "none"),
        (
            [("Rebif", "2005-01-01", None), ("Fampyra", "2012-01-01", None)],
            "2020-01-01",
            "interferon beta",
        ),
    ],
)
def test_what_a_patient_is_on_is_the_same_in_every_table(rows, today, expected):
    found = derived(
        """SELECT patient_status.treatment, year_ends.treatment AS at_year_end, untreated
           FROM patient_status, year_ends, visit_history""",
        treatments=given(*rows),
        visits=seen(today),
    )
    assert found.rows() == [(expected, expected, expected == "none")]


def test_treatment_is_unknown_for_someone_who_is_no_longer_seen():
    found = derived(
        """SELECT treatment, days_on_drug, stopped
           FROM patient_status JOIN treatment_starts USING (patient_id)""",
        treatments=given(("Avonex", "2001-01-01", None)),
        visits=pl.concat([seen("2002-01-01"), seen("2022-01-01", patient="b")]),
    )
    assert found.rows() == [(None, 365, False)]


@pytest.mark.parametrize(
    "ended", [{"end_unknown": [True]}, {"ongoing": [False]}, {"stop_reason": ["side effects"]}]
)
def test_a_treatment_that_ended_on_an_unknown_day_is_over_now_and_unknown_before(ended):
    found = derived(
        """SELECT now.treatment, days_on_drug, stopped, untreated,
                  (SELECT list(treatment ORDER BY year) FROM year_ends) AS years
           FROM patient_status now, treatment_starts, visit_history WHERE year(date) = 2010""",
        treatments=given(("Copaxone", "2009-02-16", None), **ended),
        visits=seen("2010-01-01", "2011-01-01"),
    )
    assert found.rows() == [("none", None, True, None, [None, "none"])]


def test_doses_join_into_a_course_but_courses_stay_apart():
    rows = [
        ("Rebif", "2005-01-01", "2008-01-01"),
        ("Avonex", "2008-01-10", "2010-01-01"),
        *LEMTRADA,
        *OCREVUS,
        ("Ocrevus", "2022-01-01", "2022-01-01"),
        ("IVMP", "2019-01-20", "2019-01-20"),
    ]
    found = derived(
        """SELECT drug, start_date::TEXT, end_date::TEXT, acts_until::TEXT, source_rows
           FROM treatment_periods WHERE disease_modifying ORDER BY start_date""",
        treatments=given(*rows),
    )
    assert found.rows() == [
        ("Rebif", "2005-01-01", "2010-01-01", "2010-01-01", 2),
        ("Lemtrada", "2015-03-02", "2016-03-09", "2019-01-10", 2),
        ("Ocrevus", "2019-01-10", "2019-08-01", "2020-02-01", 3),
        ("Ocrevus", "2022-01-01", "2022-01-01", "2022-07-01", 1),
    ]


def test_each_start_has_its_baseline_and_what_followed():
    attacks = ["2009-10-01", "2011-01-01", "2011-11-01", "2015-01-01"]
    found = derived(
        """SELECT sequence, generic_name, previous_drug, days_on_drug, stopped, stop_reason,
                  round(age) AS age, course, baseline_edss, relapses_year_before, relapses_on_drug,
                  days_to_relapse, days_to_worsening
           FROM treatment_starts ORDER BY sequence""",
        patients=pl.DataFrame(
            {"patient_id": ["a"], "birth_date": day("1980-01-01"), "course": "SPMS"}
        ).with_columns(spms_date=day("2012-01-01")),
        treatments=given(
            ("Rebif", "2010-01-01", "2012-01-01"),
            ("IVMP", "2011-01-02", None),
            ("Tysabri", "2012-02-01", None),
            stop_reason=["lack of efficacy", None, None],
        ),
        visits=seen(
            "2009-12-01",
            "2012-02-01",
            "2013-02-01",
            "2014-02-01",
            "2015-01-01",
            edss=[2.0, 2, 4, 4, 4],
        ),
        relapses=pl.DataFrame({"patient_id": "a", "date": list(map(day, attacks))}),
    )
    assert found.rows() == [
        (1, "interferon beta", None, 730, True, "lack of efficacy", 30, "RRMS", 2, 1, 2, 365, None),
        (2, "natalizumab", "interferon beta", 1065, False, None, 32, "SPMS", 2, 1, 1, 1065, 366),
    ]


def courses_of(rows, last_visit, first_visit="2010-01-01", **columns):
    return derived(
        "SELECT generic_name, days_on_drug, stopped FROM treatment_starts ORDER BY sequence",
        treatments=given(*rows, **columns),
        visits=seen(first_visit, last_visit),
    ).rows()


COPAXONE = ("Copaxone 20 mg", "2010-01-01", "2010-12-31")


@pytest.mark.parametrize(
    ("later_rows", "days"),
    [
        ([("Copaxone 40 mg", "2011-01-01", "2012-01-01")], [730]),
        ([("Glatopa", "2010-06-01", "2010-07-01")], [364]),
        ([("Glatopa", "2011-03-31", "2012-01-01")], [730]),
        ([("Glatopa", "2011-04-01", "2012-01-01")], [364, 275]),
        ([("Rebif", "2011-01-05", "2011-01-25"), ("Glatopa", "2011-02-01", None)], [364, 20, 700]),
        ([("Imurel", "2010-06-01", "2010-08-01"), ("Glatopa", "2011-01-01", None)], [1096, 61]),
    ],
)
def test_rows_of_a_drug_are_one_course_unless_a_long_gap_or_another_drug_parts_them(
    later_rows, days
):
    found = courses_of([COPAXONE, *later_rows], "2013-01-01")
    assert [course[1] for course in found] == days


def test_refills_are_one_course_each_and_last_nearly_two_years():
    ranvier("load", public_data("exports/refill-rows"), "--cohort", "c")
    courses = sql("SELECT days_on_drug, stopped FROM treatment_starts")
    assert courses.height == 14 and set(courses.rows()) == {(671, True), (678, True)}


REFILLS = [("Aubagio", "2019-01-01", "2019-03-25"), ("Aubagio", "2019-04-10", "2019-07-02")]


@pytest.mark.parametrize(
    ("today", "expected"),
    [("2019-09-29", ("teriflunomide", False)), ("2019-10-01", ("none", True))],
)
def test_a_prescription_that_ran_out_is_a_stop_once_it_is_too_late_for_a_refill(today, expected):
    found = derived(
        "SELECT treatment, stopped FROM patient_status, treatment_starts",
        treatments=given(*REFILLS),
        visits=seen("2019-01-01", today),
    )
    assert found.rows() == [expected]


@pytest.mark.parametrize(
    ("rows", "reasons", "expected"),
    [
        ([("Mavenclad", "2015-03-02", None)], [None], (1461, False)),
        ([("Mavenclad", "2015-03-02", "2016-04-05")], ["planned"], (1461, False)),
        ([("Mavenclad", "2015-03-02", "2016-04-05")], ["side effects"], (400, True)),
        ([("Mavenclad", "2015-03-02", None), ("Tysabri", "2016-03-02", None)], None, (366, True)),
        ([("Mavenclad", "2015-03-02", None), ("Tysabri", "2019-09-01", None)], None, (1461, False)),
        ([("Ocrevus", "2018-09-01", "2019-09-01")], ["side effects"], (365, True)),
        ([("Ocrevus", "2018-09-01", "2019-09-01")], [None], (487, False)),
    ],
)
def test_persistence_ends_at_a_recorded_stop_or_a_switch_and_is_otherwise_censored(
    rows, reasons, expected
):
    reasons = pl.Series(reasons or [None] * len(rows), dtype=pl.String)
    assert courses_of(rows, "2020-01-01", stop_reason=reasons)[0][1:] == expected


def test_a_course_from_before_the_first_visit_enters_late_and_has_no_baseline():
    found = derived(
        """SELECT entry_day, days_on_drug, relapse_days, relapses_on_drug, relapses_year_before
           FROM treatment_starts ORDER BY sequence""",
        treatments=given(("Rebif", "2005-01-01", "2007-01-01"), ("Tysabri", "2008-01-01", None)),
        visits=seen("2018-01-01", "2021-01-01"),
        relapses=pl.DataFrame({"patient_id": "a", "date": [day("2012-01-01"), day("2019-01-01")]}),
    )
    assert found.rows() == [(None, 730, None, None, None), (3653, 4749, 1096, 1, None)]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        # The roving baseline is still 2 here, so the cohort's own table has an event.
        ([2, 2.5, 3, 3, 3], (2.5, None, 731)),
        # Here it is still 4, and sees nothing.
        ([4, 2, 4, 4, 4], (2, 365, 365)),
        ([2, None, 4, 4, 4], (None, None, None)),
    ],
)
def test_worsening_on_a_drug_is_from_the_edss_that_its_row_shows(scores, expected):
    years = [f"{year}-01-01" for year in (2008, 2011, 2012, 2013, 2014)]
    found = derived(
        "SELECT baseline_edss, days_to_worsening, worsening_days FROM treatment_starts",
        treatments=given(("Rebif", "2011-01-01", None)),
        visits=seen(*years, edss=pl.Series(scores, dtype=pl.Float64)),
    )
    assert found.rows() == [expected]


def test_a_course_that_ended_on_an_unknown_day_is_not_blamed_for_a_later_worsening():
    years = [f"{year}-01-01" for year in range(2011, 2016)]
    found = derived(
        "SELECT days_to_worsening, worsening_days FROM treatment_starts ORDER BY sequence",
        treatments=given(
            ("Rebif", "2011-01-01", None),
            ("Tysabri", "2012-01-01", None),
            stop_reason=["side effects", None],
        ),
        visits=seen(*years, edss=pl.Series([2.0, 2, 2, 4, 4])),
    )
    assert found.rows() == [(None, None), (731, 731)]
