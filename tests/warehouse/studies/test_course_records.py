from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from models.jobs.calculator import derive_records
from tests.support.commands import ranvier, sql
from warehouse.outcomes.treatment_spans import RELAPSE_TREATMENT_DAYS
from warehouse.studies.course.records import PAPER_GROUPS, RECORDS

pytestmark = pytest.mark.slow

PATIENT = "patient_id,birth_date,onset_date,sex\na,1980-01-01,2005-01-01,F"
YEARLY = "patient_id,date,edss\n" + "".join(f"a,{year}-08-01,2\n" for year in range(2010, 2014))


@pytest.fixture
def records(tmp_path):
    """Loads tables given as CSV text, and returns the course records."""

    def load(patients=PATIENT, visits=YEARLY, **others):
        for name, text in {"patients": patients, "visits": visits, **others}.items():
            (tmp_path / f"{name}.csv").write_text(text)
        ranvier("load", *tmp_path.glob("*.csv"), "--cohort", "c")
        return sql("FROM course_records ORDER BY patient_id, date")

    return load


def by_patient(records, column):
    return dict(records.group_by("patient_id").agg(column).rows())


def women(ids):
    return "patient_id,sex\n" + "".join(f"{patient},F\n" for patient in ids)


def yearly(*patients, years=range(2010, 2016)):
    rows = (f"{patient},{year}-08-01,2\n" for patient in patients for year in years)
    return "patient_id,date,edss\n" + "".join(rows)


def test_the_paper_has_27_features():
    assert len(RECORDS.in_groups(*PAPER_GROUPS)) == 27


def test_relapse_counts_take_no_as_no_and_blank_as_unknown(records):
    found = records(
        relapses="patient_id,date,optic_neuritis,sensory,multifocal,steroids,full_remission\n"
        "a,2011-01-01,no,,no,yes,yes\na,2012-01-01,yes,,no,no,no\na,2013-08-01,no,,yes,,"
    )
    assert found["optic_neuritis_relapses"].to_list() == [0, 0, 1, 1]
    assert found["monofocal_relapses"].to_list() == [0, 1, 2, 2]
    assert found["multifocal_relapses"].to_list() == [0, 0, 0, 1]
    assert found["steroid_relapses"].to_list() == [0, 1, 1, 1]
    assert found["sensory_relapses"].to_list() == [0, None, None, None]
    assert found["last_relapse_steroids"].to_list() == [None, True, False, None]
    assert found["age_at_first_relapse"].round().to_list() == [None, 31, 31, 31]
    assert found["age_at_last_relapse"].round().to_list() == [None, 31, 32, 34]


def test_lesion_counts_reach_the_top_bin_and_a_blank_is_not_zero(records):
    found = records(
        mri="patient_id,date,t2_lesions,gd_brain,gd_spine\n"
        "a,2010-01-01,9,0,\na,2011-01-01,10,1-9,\na,2012-01-01,20,,0\na,2013-01-01,>20,21,"
    )
    assert found["t2_lesions"].to_list() == [1, 2, 2, 3]
    assert found["gd_brain"].to_list() == [0, 1, None, 3]
    assert found["gd_spine"].to_list() == [None, None, 0, None]


def test_each_test_keeps_its_latest_score_and_the_age_at_it(records):
    found = records(
        assessments="patient_id,date,test,score\n"
        "a,2011-01-01,sdmt,50\na,2011-01-01,eq5d,0.8\na,2012-01-01,sdmt,45\n"
        "a,2013-01-01,msis29_physical,30"
    )
    assert found["sdmt"].to_list() == [None, 50, 45, 45]
    assert found["age_at_sdmt"].round().to_list() == [None, 31, 32, 32]
    assert found["eq5d"].to_list() == [None, 0.8, 0.8, 0.8]
    assert found["age_at_eq5d"].round().to_list() == [None, 31, 31, 31]
    assert found["msis29_physical"].to_list() == [None, None, None, 30]


def test_absent_tables_give_unknown_features_and_not_zeros(records):
    found = records()
    unknown = RECORDS.in_groups("relapses", "treatment", "tests", "MRI")
    assert found.select(unknown).null_count().row(0) == (4,) * len(unknown)
    assert found.select("edss", "female", pl.col("age", "age_at_onset").round()).row(0) == (
        (2, True, 31, 25)
    )


def test_treatments_count_while_they_are_active(records):
    found = records(
        treatments="patient_id,drug,start_date,end_date\n"
        "a,Avonex,2010-08-02,2011-08-01\na,Tysabri,2012-08-01,2013-07-31\n"
        "a,methylprednisolone,2012-07-30,"
    )
    assert found["untreated"].to_list() == [True, False, False, True]
    assert found["on_first_line"].to_list() == [False, True, False, False]
    assert found["on_second_line"].to_list() == [False, False, True, False]
    assert found["on_relapse_treatment"].to_list() == [False, False, True, False]


def test_steroids_without_an_end_last_as_long_as_on_the_timeline(records):
    last_day = date(2010, 1, 1) + timedelta(RELAPSE_TREATMENT_DAYS)
    found = records(
        visits=f"patient_id,date,edss\na,{last_day},2\na,{last_day + timedelta(1)},2",
        treatments="patient_id,drug,start_date\na,methylprednisolone,2010-01-01",
    )
    assert found["on_relapse_treatment"].to_list() == [True, False]


def test_what_is_dated_only_by_year_or_month_counts_once_that_has_passed(records):
    found = records(
        visits="patient_id,date,edss\na,2010-08-01,2\na,2011-08-20,2\na,2012-08-01,2\na,2013,2",
        relapses="patient_id,date,sensory\na,2010,yes\na,2011-08,yes\na,2013-02-01,yes",
        treatments="patient_id,drug,start_date,end_date\na,Avonex,2010,2012",
    )
    assert found["sensory_relapses"].to_list() == [0, 1, 2, 2]
    assert found["on_first_line"].to_list() == [False, True, True, False]


def test_the_lorscheider_rule_counts_from_the_confirming_visit(records):
    visits = "a,2010-01-01,3\na,2011-01-01,3\na,2012-01-01,4.5\na,2013-01-01,4.5"
    found = records(visits=f"patient_id,date,edss\n{visits}")
    assert found["lorscheider"].to_list() == [False, False, False, True]


def test_the_edss_history_goes_by_time_and_not_by_the_count_of_visits(records):
    def rising(patient, months):
        """One point a year, from 2 in 2010 to 8 in 2016."""
        return "".join(
            f"{patient},{2010 + m // 12}-{1 + m % 12:02}-01,{2 + m / 12}\n" for m in months
        )

    visits = rising("dense", range(0, 73, 6)) + rising("sparse", (0, 36, 72))
    found = records("patient_id,sex\ndense,F\nsparse,F", f"patient_id,date,edss\n{visits}")
    trend = found.select("edss_change_1y", "edss_change_2y", "edss_change_5y", "edss_slope")
    assert trend.filter(found["is_latest"]).rows() == [pytest.approx((1, 2, 5, 1), abs=0.01)] * 2
    assert trend.head(3).rows() == [(None,) * 4, (None,) * 4, (1, None, None, 1)]
    levels = ("edss_recent_mean", "edss_recent_lowest", "edss_lowest", "edss_highest")
    assert found.filter("is_latest").select(levels).rows() == [(6.5, 5, 2, 8)] * 2


def test_a_score_dated_only_by_year_joins_the_history_once_that_year_is_over(records):
    found = records(
        visits="patient_id,date,edss\na,2010-02-01,1\na,2010,4\na,2010-11-01,2\na,2011-01-01,2",
        relapses="patient_id,date,full_remission\na,2008-01-01,no\na,2009-01-01,yes",
    )
    assert found.select("edss_lowest", "edss_highest").rows() == [(1, 1), (4, 4), (1, 2), (1, 4)]
    since = pl.col("years_since_relapse", "disease_duration").round(1)
    assert found.select(since, "unremitted_relapses").row(-1) == (2, 6, 1)


def test_a_score_that_leaps_and_returns_leaves_the_history_at_the_next_visit(records):
    scores = {
        "high": (2, 7, 2, 2),
        "low": (6, 0, 6, 6),
        "lasting": (2, 7, 7, 2),
        "mild": (2, 4.5, 2, 2),
    }
    visits = "".join(
        f"{patient},{2010 + year}-01-01,{edss}\n"
        for patient, own in scores.items()
        for year, edss in enumerate(own)
    )
    found = records(women(scores), f"patient_id,date,edss\n{visits}")
    assert by_patient(found, "edss_highest") == {
        "high": [2, 7, 2, 2],
        "low": [6, 6, 6, 6],
        "lasting": [2, 7, 7, 7],
        "mild": [2, 4.5, 4.5, 4.5],
    }
    assert by_patient(found, "edss_lowest")["low"] == [6, 0, 6, 6]
    assert by_patient(found, "edss_change_1y")["high"] == [None, 5, 0, 0]


def test_the_time_since_a_relapse_is_unknown_once_the_site_has_stopped_recording_them(records):
    """Every patient relapses yearly, but the site enters no relapse after 2012."""
    ids = [f"p{n}" for n in range(40)]
    relapses = "".join(f"{p},{year}-12-01\n" for p in ids for year in range(2005, 2013))
    found = records(
        women(ids),
        yearly(*ids, years=range(2005, 2021)),
        relapses=f"patient_id,date\n{relapses}",
    )
    since = dict(found.filter(patient_id="p0").select("date", "years_since_relapse").rows())
    assert since[date(2012, 8, 1)] == pytest.approx(0.67, abs=0.01)
    assert since[date(2020, 8, 1)] is None


def test_labels_and_exclusions_follow_the_patients_course(records):
    found = records(
        patients="patient_id,course,spms_date\nrelapsing,RRMS,\ndated,SPMS,2012-08-01\n"
        "vague,SPMS,2012\nundated,SPMS,\nblank,,\nprimary,PPMS,\nlater,SPMS,2020-01-01",
        visits=yearly("relapsing", "dated", "vague", "undated", "blank", "primary", "later"),
    )
    labels, exclusions = by_patient(found, "label"), by_patient(found, "exclusion")
    assert labels["relapsing"] == labels["later"] == ["RRMS"] * 6
    assert labels["dated"] == ["RRMS"] * 2 + ["SPMS"] * 4
    assert labels["vague"] == ["RRMS", "RRMS", None, "SPMS", "SPMS", "SPMS"]
    assert labels["undated"] == labels["blank"] == labels["primary"] == [None] * 6
    assert exclusions["relapsing"] == [None] * 4 + ["In the last two years of follow-up"] * 2
    assert exclusions["dated"] == exclusions["later"] == exclusions["relapsing"]
    assert exclusions["vague"][2] == "In the year of an inexactly dated conversion"
    assert set(exclusions["undated"]) == {"SPMS without a date"}
    assert set(exclusions["blank"]) == {"Course not recorded"}
    assert set(found.filter(~pl.col("scored"))["patient_id"]) == {"primary"}
    assert set(found.filter("still_relapsing")["patient_id"]) == {"relapsing"}


def test_a_visits_own_course_wins_but_undated_spms_is_never_trained_on_as_rrms(records):
    found = records(
        patients="patient_id,course,spms_date\nown,SPMS,2000-01-01\nundated,SPMS,\nseen,SPMS,",
        visits="patient_id,date,edss,course\nown,2010-01-01,2,RRMS\nown,2011-01-01,2,\n"
        "undated,2000-01-01,2,RRMS\nundated,2011-01-01,2,RRMS\n"
        "seen,2010-01-01,2,RRMS\nseen,2011-01-01,5,SPMS",
    )
    trained_on = by_patient(found.filter(pl.col("exclusion").is_null()), "label")
    assert trained_on == {"own": ["RRMS", "SPMS"], "seen": ["RRMS", "SPMS"]}
    assert not found["still_relapsing"].any()


def test_recent_visits_are_kept_when_they_are_most_of_the_cohort(records):
    found = records("patient_id,course\na,RRMS", yearly("a", years=(2010, 2011, 2012)))
    assert found["unsettled"].to_list() == [False, True, True]
    assert found["exclusion"].to_list() == [None] * 3


def test_a_visit_before_birth_has_no_age_and_one_without_a_score_is_no_record(records):
    found = records(visits="patient_id,date,edss\na,1970-01-01,2\na,2010-01-01,\na,2011-01-01,2")
    assert found["record_id"].to_list() == ["a|1970-01-01", "a|2011-01-01"]
    assert found["age"].round().to_list() == [None, 31]


# Few distinct days, so that events often coincide with visits and with each other.
DAYS = st.builds(
    date, st.integers(2010, 2012), st.sampled_from([1, 7, 12]), st.sampled_from([2, 31])
)
MAYBE = st.sampled_from([True, False, None])
COUNTS = st.sampled_from([0.0, 5.0, 30.0, None])
PEOPLE = pl.DataFrame({"patient_id": ["a", "b"], "birth_date": date(1980, 1, 1)})
CUT = date(2011, 7, 2)


@st.composite
def dates(draw, name="date"):
    day, precision = draw(DAYS), draw(st.sampled_from(["day", "day", "month", "year"]))
    midpoints = {"day": day, "month": day.replace(day=15), "year": date(day.year, 7, 2)}
    return {name: midpoints[precision], f"{name}_precision": precision}


def table(*dated, key=(), **columns):
    row = st.fixed_dictionaries({"patient_id": st.sampled_from("ab"), **columns})
    rows = st.builds(lambda *parts: {k: v for p in parts for k, v in p.items()}, row, *dated)
    return st.lists(rows, min_size=5, max_size=12).map(
        lambda rows: pl.DataFrame(rows).unique(
            ["patient_id", *key], keep="first", maintain_order=True
        )
    )


REGISTRIES = st.fixed_dictionaries(
    {
        "visits": table(dates(), key=["date"], edss=st.sampled_from([1.0, 2.0, 4.0, 6.0])),
        "relapses": table(
            dates(), key=["date"], sensory=MAYBE, steroids=MAYBE, full_remission=MAYBE
        ),
        "mri": table(dates(), key=["date"], t2_lesions=COUNTS, gd_brain=COUNTS),
        "assessments": table(
            dates(),
            key=["date", "test"],
            test=st.sampled_from(["sdmt", "eq5d"]),
            score=st.floats(0, 1),
        ),
        "treatments": table(
            dates("start_date"),
            dates("end_date"),
            key=["drug", "start_date"],
            drug=st.sampled_from(["Avonex", "Tysabri", "methylprednisolone", "baclofen"]),
        ).map(lambda rows: rows.filter(pl.col("end_date") >= pl.col("start_date"))),
    }
)
# Whether a site records relapses and treatments at all is not a dated fact, so it is held fixed.
COVERAGE = {
    "relapses": pl.DataFrame({"patient_id": ["z"], "date": [date(2000, 1, 1)]}),
    "treatments": pl.DataFrame(
        {"patient_id": "z", "drug": "Avonex", "start_date": [date(2000, 1, 1)]}
    ),
}


def derive(tables):
    covered = {
        name: pl.concat([tables[name], row], how="diagonal") for name, row in COVERAGE.items()
    }
    everyone = pl.concat([PEOPLE, pl.DataFrame({"patient_id": ["z"]})], how="diagonal")
    return derive_records(RECORDS, {"patients": everyone} | tables | covered)


def is_past(name):
    """Certainly on or before `CUT`, which is the midpoint of its year."""
    return (pl.col(name) < CUT) | ((pl.col(name) == CUT) & (pl.col(f"{name}_precision") == "day"))


@given(REGISTRIES)
def test_later_records_never_change_an_earlier_visits_features(tables):
    so_far = {
        name: rows.filter(is_past("start_date" if name == "treatments" else "date"))
        for name, rows in tables.items()
    }
    so_far["treatments"] = so_far["treatments"].with_columns(
        pl.when(is_past("end_date")).then(pl.col("end_date", "end_date_precision"))
    )
    then = derive(so_far).select("record_id", *RECORDS.feature_names)
    now = derive(tables).join(then, on="record_id", how="semi", maintain_order="left")
    assert_frame_equal(now.select(then.columns), then)


@settings(max_examples=8)
@given(REGISTRIES, st.integers(0, 1000))
def test_the_order_of_rows_changes_nothing(tables, seed):
    shuffled = {
        name: rows.sample(fraction=1, shuffle=True, seed=seed) for name, rows in tables.items()
    }
    assert_frame_equal(derive(shuffled), derive(tables))
