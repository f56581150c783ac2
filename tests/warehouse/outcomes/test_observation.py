"""A missing row means "none" only in the time in which it would have been recorded."""

from datetime import date

import polars as pl
import pytest

from tests.support.commands import public_data, ranvier, sql
from tests.support.registry import derived, load_texts, on, relapses, visits
from warehouse.rules.judging import RuleQuery
from warehouse.rules.rules_file import shipped_rules
from warehouse.selection.conditions import Parameters
from warehouse.store.scratch import scratch


def each_year(ids, years, month=1, **columns):
    rows = [(id_, date(year, month, 1)) for id_ in ids for year in years]
    days = pl.DataFrame(rows, ["patient_id", "date"], orient="row")
    return days.with_columns(**{name: pl.lit(value) for name, value in columns.items()})


def every_third_year(ids, years):
    """Each patient relapses in June of one year in three."""
    own = ([year for year in years if (year + n) % 3 == 0] for n in range(len(ids)))
    return pl.concat(each_year([id_], its, month=6) for id_, its in zip(ids, own, strict=True))


def numbered(letter, count):
    return [f"{letter}{number}" for number in range(count)]


def test_each_kind_is_observed_from_the_first_visit_to_its_last_contact_or_the_exit():
    found = derived(
        "SELECT patient_id, kind, from_date, to_date FROM observation",
        patients=pl.DataFrame(
            {"patient_id": ["a", "left", "unseen"], "exit_date": [None, on(50), None]}
        ),
        visits=pl.concat(
            [visits({0: None, 30: 2, 60: 2, 90: None}), visits({0: 1, 90: 1}, "left")]
        ),
        relapses=relapses(100),
        mri=pl.DataFrame({"patient_id": ["a"], "date": on(120)}),
    )
    assert set(found.rows()) == {
        ("a", "edss", on(30), on(60)),
        ("a", "relapses", on(0), on(90)),
        ("a", "mri", on(0), on(120)),
        *(("left", kind, on(0), on(50)) for kind in ("edss", "relapses", "mri")),
    }


def test_a_site_that_saw_nobody_in_a_year_has_no_relapse_free_share():
    a, b = numbered("a", 60), numbered("b", 60)
    found = derived(
        """SELECT site, numerator, denominator FROM indicators
           WHERE indicator = 'relapse_free_on_treatment' AND year = 2023""",
        patients=pl.DataFrame({"patient_id": a + b, "site": ["A"] * 60 + ["B"] * 60}),
        visits=pl.concat(
            [each_year(a, range(2018, 2024), 12), each_year(b, range(2018, 2023), 12)]
        ),
        relapses=pl.concat(
            [every_third_year(a, range(2019, 2024)), every_third_year(b, range(2019, 2023))]
        ),
        treatments=pl.DataFrame(
            {"patient_id": a + b, "drug": "Rebif", "start_date": date(2018, 1, 1)}
        ),
    )
    assert found.rows() == [(None, 40, 60), ("A", 40, 60)]


def test_the_years_before_relapses_were_recorded_are_unknown():
    ids = numbered("p", 30)
    seen = each_year(ids, range(2008, 2025))
    tables = {
        "visits": seen.with_columns(edss=2.0 + 2 * (pl.col("date").dt.year() > 2011)),
        "relapses": every_third_year(ids, range(2018, 2024)),
        "mri": seen.with_columns(new_t2_lesions=0),
    }
    assert derived("SELECT max(rate) FROM relapse_rates", **tables).item() == pytest.approx(
        1 / 3, abs=0.001
    )
    years = derived("SELECT year FROM patient_years WHERE neda IS NOT NULL", **tables)
    assert years["year"].min() == 2018
    assert set(derived("SELECT type FROM worsening_events", **tables)["type"]) == {"undefined"}


def test_a_yearly_round_of_scans_is_not_taken_for_a_late_start():
    ids = numbered("p", 200)
    found = derived(
        "SELECT recorded, from_date FROM site_recording WHERE kind = 'mri'",
        visits=each_year(ids, range(2010, 2020), month=6),
        mri=each_year(ids, range(2011, 2020), month=5),
    )
    assert found.rows() == [(True, None)]


@pytest.mark.parametrize(("last", "until"), [(2011, None), (2015, date(2015, 12, 31))])
def test_yearly_scans_can_stop_being_recorded_but_a_single_round_cannot(last, until):
    ids = numbered("p", 50)
    found = derived(
        """SELECT max(year) AS year, (SELECT to_date FROM site_recording WHERE kind = 'mri')
           FROM indicators WHERE indicator = 'mri_in_24_months'""",
        patients=pl.DataFrame({"patient_id": ids, "course": "RRMS"}),
        visits=each_year(ids, range(2010, 2020), month=6),
        treatments=pl.DataFrame(
            {"patient_id": ids, "drug": "Rebif", "start_date": date(2010, 6, 1)}
        ),
        mri=each_year(ids, range(2011, last + 1), month=5),
    )
    assert found.rows() == [(last if until else 2019, until)]


def test_an_exit_that_is_only_a_month_or_a_year_follows_a_fatal_event_within_it(tmp_path):
    exits = {"month": "2020-08", "year": "2020", "earlier month": "2020-06"}

    def rows(header, line):
        return "\n".join([header, *(line.format(*each) for each in exits.items())])

    load_texts(
        tmp_path,
        patients=rows("patient_id,exit_date,exit_reason", "{},{},death"),
        visits=rows("patient_id,date,edss", "{0},2019-01-10,2\n{0},2020-02-14,2"),
        events=rows("patient_id,date,kind", "{},2020-08-25,PML"),
    )
    ends = sql("SELECT patient_id, to_date FROM observation WHERE kind = 'events'")
    event = date(2020, 8, 25)
    assert dict(ends.rows()) == {"month": event, "year": event, "earlier month": date(2020, 6, 15)}


def test_histories_taken_at_the_first_visit_do_not_show_that_a_site_records_relapses():
    ids = numbered("p", 30)
    rates = derived(
        "FROM relapse_rates",
        visits=each_year(ids, range(2010, 2020)),
        relapses=each_year(ids, [2005]),
    )
    assert rates.is_empty()


def test_an_attack_that_was_entered_three_times_counts_once():
    ranvier("load", public_data("exports/relapse-washout"), "--cohort", "c")
    [(count, years)] = sql("SELECT DISTINCT relapses, person_years FROM relapse_rates").rows()
    assert (count, round(years, 2)) == (5, 19.99) and sql("FROM relapses").height == 15


def test_the_30_days_run_from_the_relapse_that_was_counted():
    found = derived(
        "SELECT date FROM counted_relapses WHERE observed",
        visits=visits({0: 1, 500: 1}),
        relapses=relapses(10, 30, 39, 40, 60, 75, 200),
    )
    assert found["date"].to_list() == [on(10), on(40), on(75), on(200)]


@pytest.mark.parametrize(
    ("before", "last", "expected"),
    [(2, 2, (False, True)), (2, 6, (None, None)), (6, 10, (True, False))],
)
def test_a_rise_at_a_lost_patients_last_visit_is_not_neda(before, last, expected):
    found = derived(
        "SELECT worsening, neda FROM patient_years WHERE patient_id = 'a' AND year = 2011",
        visits=pl.concat([visits({0: before, 700: last}), visits({0: 1, 4000: 1}, "b")]),
        relapses=relapses(),
        mri=pl.DataFrame({"patient_id": ["a"], "date": on(500), "new_t2_lesions": 0}),
    )
    assert found.rows() == [expected]


@pytest.mark.parametrize(("active_on", "expected"), [(20, True), (200, False), (340, True)])
def test_a_scan_before_the_first_visit_or_after_the_exit_does_not_count_against_neda(
    active_on, expected
):
    found = derived(
        "SELECT neda FROM patient_years",
        patients=pl.DataFrame({"patient_id": ["a"], "exit_date": on(310)}),
        visits=visits({50: 2, 300: 2}),
        relapses=relapses(),
        mri=pl.DataFrame(
            {"patient_id": "a", "date": [on(100), on(active_on)], "new_t2_lesions": [0, 3]}
        ),
    )
    assert found.item() is expected


def test_edss_10_before_a_lower_score_is_a_slip_and_no_worsening():
    assert derived("FROM worsening_events", visits=visits([1, 10, 1, 1])).is_empty()


def test_patients_of_unknown_course_are_at_risk_of_spms_if_anyones_conversion_is_dated():
    ids = numbered("p", 100)
    converted = [date(2015, 6, 1)] * 20 + [None] * 80
    found = derived(
        "SELECT count(*) FILTER (reached), count(*) FROM milestones WHERE milestone = 'SPMS'",
        patients=pl.DataFrame({"patient_id": ids, "spms_date": converted}),
        visits=each_year(ids, (2010, 2020)),
    )
    assert found.rows() == [(20, 100)]


def indicator_years(name, patient, **tables):
    rule, params = shipped_rules()[name], Parameters()
    judging = RuleQuery([rule], params)
    tables["patients"] = pl.DataFrame({"patient_id": ["a"], "course": "RRMS", **patient})
    with scratch(tables, "store.indicator_results") as db:
        found = db.frame(
            f"""{judging.facts()} SELECT year, {judging.holds(rule)}, {judging.why_not_judged(rule)}
                FROM facts WHERE patient_id = 'a' ORDER BY year""",
            cohort=db.value("SELECT cohort FROM patients"),
            **params,
        )
    return {
        year: why_not or met for year, met, why_not in found.rows() if why_not or met is not None
    }


def treated(day, patient="a"):
    return pl.DataFrame({"patient_id": [patient], "drug": "Rebif", "start_date": day})


def test_todays_course_is_not_read_back_to_before_the_diagnosis():
    found = indicator_years(
        "treated_early_rrms",
        {"onset_date": date(2011, 1, 1), "diagnosis_date": date(2020, 3, 1)},
        visits=each_year("a", range(2012, 2022)),
        treatments=treated(date(2020, 3, 2)),
    )
    unknown = dict.fromkeys(range(2012, 2020), "the course at the time is unknown")
    assert found == unknown | {2020: True, 2021: True}


@pytest.mark.parametrize("name", ["treated_early_rrms", "relapse_free_on_treatment"])
def test_an_indicator_names_those_whose_treatment_is_unknown_as_left_out(name):
    found = indicator_years(name, {"onset_date": on(0)}, visits=each_year("a", [2015]))
    assert found == {2015: "treatments were not being recorded"}


@pytest.mark.parametrize(
    ("seen", "exit_day", "treated_on", "expected"),
    [
        ([0, 400], None, 300, False),
        ([0], 10, None, "left follow-up within the 183 days"),
        ([0], None, None, "left follow-up within the 183 days"),
        ([0], 10, 5, True),
        ([3650], None, 3700, "not seen within 183 days of diagnosis"),
    ],
)
def test_treatment_within_six_months_is_judged_only_of_those_who_were_followed(
    seen, exit_day, treated_on, expected
):
    own = [treated(on(treated_on))] if treated_on else []
    found = indicator_years(
        "treated_within_6_months",
        {"diagnosis_date": on(0), "exit_date": exit_day and on(exit_day)},
        visits=pl.concat([visits(dict.fromkeys(seen, 1)), visits({0: 1, 4000: 1}, "b")]),
        treatments=pl.concat([treated(on(0), "b"), *own]),
    )
    assert found == {2010: expected}


def test_a_diagnosis_before_onset_is_not_a_quick_one():
    found = indicator_years(
        "diagnosed_within_12_months", {"onset_date": on(99), "diagnosis_date": on(9)}
    )
    assert found == {2010: "the diagnosis is dated before onset"}
