from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2

from tests.support.commands import sql
from tests.support.registry import derived, load_texts, on, relapses, visits
from warehouse.store.scratch import scratch


def test_the_relapse_rate_counts_only_follow_up_where_relapses_are_recorded():
    rates = derived(
        "SELECT site, relapses, person_years, rate FROM relapse_rates ORDER BY site",
        patients=pl.DataFrame({"patient_id": ["a", "b", "c"], "site": ["North", "North", "South"]}),
        visits=pl.concat(visits({0: 1, 1461: 1}, patient) for patient in "abc"),
        relapses=relapses(0, 40, 1461, 1500),
    )
    assert rates.rows() == [("All sites", 2, 8, 0.25), ("North", 2, 8, 0.25)]


@pytest.mark.parametrize("count", [0, 3, 20, 5000])
def test_the_poisson_interval_is_close_to_the_exact_one(count):
    exact = (chi2.ppf(0.025, 2 * count) / 2 if count else 0, chi2.ppf(0.975, 2 * count + 2) / 2)
    ours = derived(f"SELECT poisson_low({count}), poisson_high({count})").row(0)
    assert ours == pytest.approx(exact, abs=0.025)


def test_a_patients_years_add_up_to_their_follow_up():
    totals = derived(
        """SELECT sum(y.person_years) - any_value(f.person_years), sum(y.relapses), sum(y.visits)
           FROM patient_years y JOIN follow_up f USING (patient_id)""",
        visits=visits({40: 1, 364: 1, 365: 1, 2000: 1}),
        relapses=relapses(20, 365, 1000, 2100),
    )
    assert totals.row(0) == pytest.approx((0, 2, 4))


def test_neda_needs_a_quiet_scan_a_stable_score_and_no_relapse(tmp_path):
    scores = {2010: 1, 2011: 1, 2012: 1, 2013: 3, 2014: 3, 2015: 3, 2016: "", 2017: 3, 2018: 4.5}
    scores = {2009: 1} | scores
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\n" + "\n".join(f"a,{y}-08-01,{s}" for y, s in scores.items()),
        relapses="patient_id,date\na,2011-01-10\na,2014-01-10",
        mri="""patient_id,date,new_t2_lesions,gd_brain
            a,2010-07-01,0,
            a,2011-07-01,0,0
            a,2012-02-01,0,
            a,2012-07-01,,2
            a,2013-07-01,0,0
            a,2015-07-01,,0
            a,2016-07-01,0,0
            a,2017-07-01,0,0
            a,2018-05-01,0,0""",
    )
    assert dict(sql("SELECT year, neda FROM patient_years").rows()) == {
        2009: None,  # No scan.
        2010: True,
        2011: False,  # A relapse.
        2012: False,  # An enhancing lesion.
        2013: False,  # Confirmed worsening.
        2014: None,  # No scan.
        2015: None,  # New lesions were not counted.
        2016: None,  # No score.
        2017: True,
        2018: None,  # Awaiting confirmation.
    }


def scans(patient, *days, **counts):
    return pl.DataFrame({"patient_id": patient, "date": [on(day) for day in days], **counts})


@pytest.mark.parametrize(
    ("scores", "counts", "expected"),
    [
        ({10: 2, 300: 2}, {"new_t2_lesions": 0}, True),
        ({10: 2, 300: 2}, {"gd_brain": 0}, None),
        ({10: 2, 300: 2}, {"gd_brain": 2}, None),
        ({10: 2}, {"new_t2_lesions": 0}, None),
        ({10: 2}, {"new_t2_lesions": 3}, None),
        ({10: 2, 40: 2}, {"new_t2_lesions": 0}, None),
        ({10: None, 300: 2}, {"new_t2_lesions": 0}, None),
    ],
)
def test_neda_counts_only_years_that_could_both_pass_and_fail(scores, counts, expected):
    tables = {"visits": visits(scores), "relapses": relapses(), "mri": scans("a", 10, **counts)}
    assert derived("SELECT neda FROM patient_years", **tables).item() is expected


@pytest.mark.parametrize(("patients", "least"), [(40, 0.92), (300, 0.93)])
def test_the_rate_interval_covers_the_truth_when_patients_differ(patients, least):
    rng, rate, registries = np.random.default_rng(0), 0.3, 2000
    size = patients * registries
    years = rng.gamma(1.5, 6, size)
    drawn = pl.DataFrame(
        {
            "cohort": np.repeat(np.arange(registries), patients).astype(str),
            "relapse_years": years,
            "relapses": rng.poisson(rate * years * rng.gamma(1.5, 1 / 1.5, size)),
        }
    )
    with scratch({}) as db:
        db.insert("follow_up", drawn)
        covered = db.value(
            """SELECT avg(($rate BETWEEN ci_low AND ci_high)::INT)
               FROM relapse_rates WHERE site = 'All sites'""",
            rate=rate,
        )
    assert least <= covered <= 0.975


@pytest.mark.parametrize(
    ("scores", "reached"),
    [
        ({0: 2, 110: 6, 115: 6, 400: 2, 2300: 2}, False),
        ({0: 2, 110: 6, 200: 6, 400: 2, 2300: 2}, False),
        ({0: 2, 110: 6, 710: 6, 900: 2, 2300: 2}, False),  # Both during relapses.
        ({0: 2, 110: 6, 115: 6, 400: 6}, True),
    ],
)
def test_a_milestone_must_hold_for_six_months_and_outside_a_relapse(scores, reached):
    found = derived("FROM milestones", visits=visits(scores), relapses=relapses(100, 700))
    assert found["reached"].to_list() == [reached, reached]


def test_an_onset_in_the_year_of_the_first_visit_is_not_after_it():
    onset = {"onset_date": date(2010, 7, 2), "onset_date_precision": "year"}
    found = derived(
        "SELECT DISTINCT onset_date, entry_date FROM milestones",
        patients=pl.DataFrame({"patient_id": ["a"], "course": "RRMS", **onset}),
        visits=visits({70: 1, 400: 1, 800: 1}),
    )
    assert found.rows() == [(on(70), on(70))]


def test_bands_count_each_patient_once_a_year_and_need_ten_patients():
    ids = [f"p{number}" for number in range(10)]
    seen_often = visits(dict.fromkeys(range(20, 500, 20), 9.0), "p9")
    bands = derived(
        "FROM edss_bands",
        patients=pl.DataFrame({"patient_id": ids, "onset_date": on(0)}),
        visits=pl.concat([*(visits({10: n}, id_) for n, id_ in enumerate(ids)), seen_often]),
    )
    assert bands.drop("cohort").rows() == [(0, 10, 0, 2, 4, 7, 8)]


def test_milestones_leave_out_those_already_there_and_undated_conversions():
    found = derived(
        "SELECT patient_id, milestone, end_date, reached FROM milestones",
        patients=pl.DataFrame(
            {
                "patient_id": ["a", "b", "c"],
                "course": ["SPMS", "SPMS", "RRMS"],
                "spms_date": [on(400), None, None],
            }
        ),
        visits=pl.concat([visits([2, 4, 3, 4, 6]), visits([6, 6, 7], "b"), visits([4, 4, 4], "c")]),
    )
    assert set(found.rows()) == {
        ("a", "EDSS 4", on(540), True),
        ("a", "EDSS 6", on(540), False),
        ("a", "SPMS", on(400), True),
        ("c", "EDSS 6", on(180), False),
        ("c", "SPMS", on(360), False),
    }


def test_current_treatment_is_unknown_at_a_silent_site_and_after_leaving(tmp_path):
    load_texts(
        tmp_path,
        patients="""patient_id,site,exit_date
            on,North,
            off,North,
            left,North,2015-01-01
            silent,South,""",
        visits="patient_id,date,edss\non,2020-01-01,2\non,2021-01-01,",
        treatments="""patient_id,drug,start_date,end_date
            on,Rebif,2010-01-01,
            on,Gilenya,2018-01-01,
            off,Rebif,2010-01-01,2019-01-01
            left,Rebif,2010-01-01,""",
    )
    status = sql("SELECT patient_id, treatment, edss, edss_date FROM patient_status")
    assert set(status.rows()) == {
        ("on", "fingolimod", 2, date(2020, 1, 1)),
        ("off", "none", None, None),
        ("left", None, None, None),
        ("silent", None, None, None),
    }
