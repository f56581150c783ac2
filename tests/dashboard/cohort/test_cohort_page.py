"""The Cohort page, against counts and statistics made apart from it."""

import io
import re

import numpy as np
import polars as pl
import pytest

from dashboard.registry.tabs import REGISTRY_TABS
from dashboard.registry.tabs.treatments import VIEWS
from tests.support.commands import public_data, ranvier, scalar, sql
from tests.support.pages import download, open_page, text_of
from tests.support.registry import ODD_ROWS, load_texts
from warehouse.read.conditions import Between, OneOf
from warehouse.read.groups import save_group
from warehouse.read.population import Population

pytestmark = pytest.mark.slow

SIM = Population("sim", simulated=True)
TREATMENT_VIEWS = [{"tab": "Treatments", "view": view.capitalize()} for view in VIEWS]
EVERY_VIEW = [
    *({"tab": tab} for tab in ("Table 1", *REGISTRY_TABS, "Distributions") if tab != "Treatments"),
    *TREATMENT_VIEWS,
]


def simulate_two_registries():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 200)
    ranvier("simulate", "course", "--cohort", "tiny", "--patients", 35)
    save_group(SIM, "Women", [OneOf("sex", ("female",))], None)
    save_group(SIM, "Young onset", [Between("age_at_onset", below=30)], None)


@pytest.fixture
def registry(prepared):
    return prepared(simulate_two_registries)


def cohort_page(**query):
    return open_page("cohort", **{"cohort": "sim", **query})


def column(app, name):
    """Of the first table, by the values of its first column."""
    shown = app.dataframe[0].value
    return dict(zip(shown.iloc[:, 0], shown[name], strict=True))


def counted(rows, by="site"):
    joined = f"({rows}) rows JOIN patients p USING (cohort, patient_id) WHERE cohort = 'sim'"
    return dict(sql(f"SELECT p.{by}, count(*) FROM {joined} GROUP BY 1").rows())


def test_table_one_describes_every_patient_with_medians_where_they_fit(registry):
    app = cohort_page()
    overall = column(app, "Overall (n = 200)")
    courses = dict(
        sql("SELECT course, count(*) FROM patient_status WHERE cohort = 'sim' GROUP BY 1").rows()
    )
    assert f"PPMS (n = {courses['PPMS']})" in app.dataframe[0].value
    by_sex = column(cohort_page(compare="Sex"), "Overall (n = 200)")
    assert by_sex["Course: SPMS"].startswith(f"{courses['SPMS']} (")

    scores = sql(
        """SELECT arg_max(edss, date) AS edss FROM visits
           WHERE cohort = 'sim' AND edss NOTNULL GROUP BY patient_id"""
    )["edss"]
    median, low, high = re.findall(r"[\d.]+", overall["EDSS"])
    assert list(map(float, (low, median, high))) == pytest.approx(
        np.percentile(scores, [25, 50, 75]), abs=0.051
    )
    ages = sql(
        """SELECT (last_contact - birth_date) / 365.25 AS age
           FROM patients JOIN patient_details USING (cohort, patient_id) WHERE cohort = 'sim'"""
    )["age"].drop_nulls()
    undivided = cohort_page(compare="Nothing").dataframe[0].value.set_index("Characteristic")
    assert undivided.loc["Age (years)"].iloc[0] == f"{ages.mean():.1f} ± {ages.std():.1f}"
    assert not any("EQ-5D" in title for title in overall)


def test_the_tabs_agree_with_the_tables_site_by_site(registry):
    def by_site(tab, name, **query):
        found = column(cohort_page(tab=tab, compare="Site", **query), name)
        return {site: count for site, count in found.items() if count}

    rates = sql(
        "SELECT site, relapses FROM relapse_rates WHERE cohort = 'sim' AND site <> 'All sites'"
    )
    assert by_site("Relapses", "Relapses") == dict(rates.rows())
    assert by_site("Follow-up", "Visits") == counted("FROM visits")
    assert by_site("NEDA-3", "Years known") == counted(
        "FROM patient_years WHERE neda NOTNULL AND year < 2022"
    )
    assert by_site("Worsening", "PIRA events", confirmed="Over 12 months") == counted(
        "FROM worsening_by_confirmation WHERE type = 'PIRA' AND baseline = 'roving' AND months = 12"
    )
    assert by_site("Milestones", "Patients who reached it") == counted(
        "FROM milestones WHERE reached AND milestone = 'EDSS 4'"
    )
    assert by_site("Treatments", "Patients who stopped", view="Persistence") == counted(
        "FROM treatment_starts WHERE sequence = 1 AND stopped AND entry_day IS NOT NULL"
    )
    assert by_site("Treatments", "Relapses", view="Relapses") == counted(
        """SELECT r.* FROM relapses r JOIN treatment_starts USING (cohort, patient_id)
           JOIN follow_up USING (cohort, patient_id)
           WHERE date > greatest(start_date, first_visit)
             AND date <= least(start_date + days_on_drug, last_visit)"""
    )


def test_treatments_are_counted_by_drug_and_their_starts_download_for_the_group(registry):
    app = cohort_page(tab="Treatments", group="Women")
    assert column(app, "Women") == dict(
        sql(
            """SELECT treatment, count(*)
               FROM patient_status JOIN patients USING (cohort, patient_id)
               WHERE cohort = 'sim' AND active AND sex = 'female' GROUP BY 1"""
        ).rows()
    )
    starts = pl.read_csv(io.BytesIO(download(app, "CSV")))
    assert starts.height == counted("FROM treatment_starts", "sex")["female"]
    assert {"days_on_drug", "stop_reason", "baseline_edss"} <= set(starts.columns)
    stops = cohort_page(tab="Treatments", view="Stop reasons").dataframe[0].value
    assert stops["Stops"].sum() == sum(counted("FROM treatment_starts WHERE stopped").values())


def test_a_group_stands_beside_everyone_else_and_overlapping_groups_get_no_test(registry):
    reached = counted("FROM milestones WHERE reached AND milestone = 'EDSS 4'", "sex")
    app = cohort_page(tab="Milestones", group="Women", compare="Group")
    assert column(app, "Patients who reached it") == {
        "Women": reached["female"],
        "Everyone else": reached["male"],
    }
    assert "Log-rank test: p" in text_of(app)
    assert "in two of these groups" in text_of(cohort_page(tab="Milestones", compare="Group"))


def test_two_cohorts_stand_side_by_side_under_the_same_filters(registry):
    men = dict(sql("SELECT cohort, count(*) FROM patients WHERE sex = 'male' GROUP BY 1").rows())
    shown = cohort_page(compare="Cohort", sex="male").dataframe[0].value
    assert list(shown.columns[1:3]) == [f"{name} (n = {men[name]})" for name in ("sim", "tiny")]
    app = cohort_page(compare="Cohort", with_cohort="gone")
    assert "no “gone” here" in text_of(app) and "tiny" not in str(app.dataframe[0].value.columns)


def test_curves_go_by_age_and_course_at_their_start(registry):
    app = cohort_page(tab="Milestones", age=["0", "29"], compare="Course")
    young = scalar(
        """SELECT count(*) FROM milestones m JOIN patients p USING (cohort, patient_id)
           WHERE cohort = 'sim' AND milestone = 'EDSS 4' AND entry_date >= m.onset_date
             AND (p.onset_date - birth_date) / 365.25 < 30"""
    )
    patients = column(app, "Patients")
    assert sum(patients.values()) == young and "relapsing onset" in patients
    assert "age at onset" in text_of(app) and not app.warning


def test_the_wait_for_a_first_drug_is_not_credited_to_its_tier(registry):
    reached = column(
        cohort_page(tab="Milestones", compare="First drug's tier"), "Patients who reached it"
    )
    before, everyone = sql(
        """SELECT count(*) FILTER (start_date IS NULL OR start_date >= end_date), count(*)
           FROM milestones
           LEFT JOIN (FROM treatment_starts WHERE sequence = 1) USING (cohort, patient_id)
           WHERE cohort = 'sim' AND milestone = 'EDSS 4' AND reached"""
    ).row(0)
    assert (reached["none"], sum(reached.values())) == (before, everyone)


def test_a_link_chooses_the_sites_the_tab_and_the_comparison(registry):
    sites = ["Northgate", "Riverside"]
    assert (
        list(column(cohort_page(study="course", site=sites, tab="Relapses"), "Patients")) == sites
    )
    assert len(column(cohort_page(study="course", tab="Relapses", compare="Site"), "Patients")) == 5
    by_sex = cohort_page(study="course", compare="Sex").dataframe[0].value
    assert by_sex.columns[1].startswith("female") and "Untreated: yes" in by_sex.iloc[:, 0].array
    flow = cohort_page(study="course", tab="Exclusions").dataframe[0].value
    assert flow["Visits"][0] == scalar("SELECT count(*) FROM course_records WHERE cohort = 'sim'")
    for tab in ("Missing values", "Exclusions", "Distributions"):
        cohort_page(study="course", tab=tab, compare="Cohort")


@pytest.mark.parametrize("view", EVERY_VIEW, ids=str)
def test_every_view_works_with_35_patients(registry, view):
    cohort_page(cohort="tiny", **view)
    cohort_page(cohort="tiny", compare="Onset era", **view)


def test_odd_rows_crash_no_view(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)
    for view in EVERY_VIEW:
        cohort_page(cohort="c", compare="Course", **view)


def test_without_relapses_or_treatments_tabs_say_unknown_rather_than_none():
    ranvier("load", public_data("worsening/registry/visits.csv"), "--cohort", "sample")
    assert "no relapse rate" in text_of(open_page("cohort", tab="Relapses"))
    assert "NEDA-3 is unknown" in text_of(open_page("cohort", tab="NEDA-3"))
    assert "No disease-modifying drug" in text_of(open_page("cohort", tab="Treatments"))
    [types] = open_page("cohort", tab="Worsening").dataframe[0].value.to_dict("records")
    assert types["PIRA events"] == 0 < types["Undefined events"]
    titles = open_page("cohort").dataframe[0].value["Characteristic"]
    assert not any("Relapses" in title or "reat" in title for title in titles)


def test_a_link_to_a_drug_that_nobody_took_shows_no_other(registry):
    app = cohort_page(tab="Treatments", view="Persistence", drug="aspirin")
    assert "started “aspirin”" in text_of(app) and not app.dataframe


def test_a_cohort_without_visits_opens_on_its_study_and_needs_no_calendar():
    ranvier("load", public_data("cis/mexico.xlsx"), "--table", "cis", "--cohort", "mexico")
    app = open_page("cohort")
    assert column(app, "converted (n = 125)")["Sex: female"] == "61 (49%)"
    assert "Onset era" not in app.selectbox(key="compare").options
    patients = column(open_page("cohort", study="none"), "All patients (n = 273)")
    assert list(patients) == ["Age (years)", "Sex: female"]


def test_skewed_laboratory_values_get_medians_and_quartiles():
    ranvier("simulate", "ocb", "--cohort", "lab", "--patients", 150)
    cells = column(open_page("cohort", compare="Nothing"), "All patients (n = 150)")
    latest = sql("FROM csf QUALIFY date = max(date) OVER (PARTITION BY patient_id)")
    low, median, high = np.percentile(latest["csf_igg"].drop_nulls(), [25, 50, 75])
    assert cells["CSF IgG (mg/L)"] == f"{median:.1f} ({low:.1f}–{high:.1f})"


@pytest.mark.parametrize(
    ("small_site", "has_means"), [(range(40, 50), True), ([30] * 9 + [60], False)]
)
def test_one_small_skewed_column_gives_its_whole_row_medians(tmp_path, small_site, has_means):
    ages = [*(("large", age) for age in range(20, 70)), *(("small", age) for age in small_site)]
    rows = (f"p{n},{site},1950,{1950 + age}" for n, (site, age) in enumerate(ages))
    load_texts(tmp_path, patients="\n".join(["patient_id,site,birth_date,onset_date", *rows]))
    cell = column(open_page("cohort", compare="Site"), "small (n = 10)")["Age at onset (years)"]
    assert cell == ("44.5 ± 3.0" if has_means else "30.0 (30.0–30.0)")
