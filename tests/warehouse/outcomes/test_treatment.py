from datetime import date

import polars as pl
import pytest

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
        ("Rebif", "2005-01-01", "2008-01-01", "2008-01-01", 1),
        ("Avonex", "2008-01-10", "2010-01-01", "2010-01-01", 1),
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
        visits=seen("2009-12-01", "2013-02-01", "2014-02-01", edss=[2.0, 4.0, 4.0]),
        relapses=pl.DataFrame({"patient_id": "a", "date": list(map(day, attacks))}),
    )
    assert found.rows() == [
        (1, "interferon beta", None, 730, True, "lack of efficacy", 30, "RRMS", 2, 1, 2, 365, None),
        (2, "natalizumab", "interferon beta", 1065, False, None, 32, "SPMS", None, 1, 1, 1065, 366),
    ]
