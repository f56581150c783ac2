"""Each of the Cohort page's rates and shares counts only those of whom it could be true."""

import tempfile
from pathlib import Path

import polars as pl
import pytest

from dashboard.registry.tabs.parts import with_interval
from tests.support.pages import open_page, text_of
from tests.support.registry import load_texts
from tests.support.table_one import first_table
from warehouse.read.describing.comparison import together
from warehouse.read.population import Population
from warehouse.read.registry.outcomes import worsening_rates_by_year

pytestmark = pytest.mark.slow

NORTH, SOUTH, CONTROLS = ([f"{letter}{n}" for n in range(12)] for letter in "NSC")


def lines(header, *groups):
    return "\n".join([header, *(row for group in groups for row in group)])


def load_two_registries():
    """Everyone is seen and scanned each January. North records relapses and drugs, and has the
    controls. South has one treatment row. The cohort `earlier` ends two years before `c`."""
    for cohort, last_year in (("c", 2022), ("earlier", 2020)):
        everyone = [*NORTH, *SOUTH, *CONTROLS]
        days = [(id_, f"{year}-01-15") for id_ in everyone for year in range(2018, last_year + 1)]
        with tempfile.TemporaryDirectory() as folder:
            load_texts(
                Path(folder),
                cohort,
                patients=lines(
                    "patient_id,site,course",
                    (f"{id_},North,RRMS" for id_ in NORTH),
                    (f"{id_},South,RRMS" for id_ in SOUTH),
                    (f"{id_},North,control" for id_ in CONTROLS),
                ),
                visits=lines("patient_id,date,edss", (f"{id_},{day},1" for id_, day in days)),
                mri=lines("patient_id,date,new_t2_lesions", (f"{i},{day},0" for i, day in days)),
                relapses=lines(
                    "patient_id,date",
                    (f"{id_},{2019 + n % 2}-06-01" for n, id_ in enumerate(NORTH)),
                ),
                treatments=lines(
                    "patient_id,drug,start_date",
                    (f"{id_},Tysabri,2018-02-01" for id_ in (*NORTH[:6], SOUTH[0])),
                ),
            )


@pytest.fixture(autouse=True)
def registries(prepared):
    return prepared(load_two_registries)


def rows_of(**query):
    shown = first_table(open_page("cohort", cohort="c", **query))
    return shown.set_index(shown.columns[0]).to_dict("index")


def test_controls_do_not_dilute_disease_activity():
    rates = rows_of(tab="Relapses")["All patients"]
    assert rates["Patients"] == 12 and rates["Annual rate (95% CI)"].startswith("0.250")
    assert rows_of(compare="Nothing")["Active: yes"]["All patients (n = 36)"] == "24 (100%)"


def test_years_whose_worsenings_could_not_be_confirmed_yet_are_left_out():
    neda = rows_of(tab="NEDA-3")["All patients"]
    assert (neda["Patient-years"], neda["NEDA-3 %"]) == (24, 50)
    rates = worsening_rates_by_year(together(Population("c")), "roving", 3)
    # The scores of 2018 are baselines, which cannot show a worsening.
    assert rates.select("year", "patients").rows() == [(2019, 24), (2020, 24)]


def test_time_at_risk_of_worsening_ends_at_the_fixed_baselines_event(tmp_path):
    scores = {2010: 1, 2011: 1, 2012: 3, 2013: 3, 2014: 3, 2015: 3, 2017: 3}
    visits = (f"a,{year}-12-31,{edss}" for year, edss in scores.items())
    load_texts(tmp_path, "one", visits=lines("patient_id,date,edss", visits))
    for baseline, years in (("fixed", 2), ("roving", 5)):
        rates = worsening_rates_by_year(together(Population("one")), baseline, 3)
        assert (rates["events"].sum(), round(rates["person_years"].sum(), 1)) == (1, years)


def test_a_side_without_a_row_is_named():
    app = open_page("cohort", cohort="c", tab="Relapses", compare="Course")
    assert "which have no data: control." in text_of(app)


def test_a_limit_beyond_the_end_of_a_curve_is_not_called_unreached():
    medians = pl.DataFrame({"value": [4.1, None], "low": 2.3, "high": None})
    assert list(with_interval(medians, ".1f", "not reached")) == [
        "4.1 (2.3 to unknown)",
        "not reached",
    ]


def test_one_treatment_row_does_not_make_a_whole_site_treated():
    table = rows_of(compare="Site")
    for row in ("Ever treated: yes", "Treatment now: high efficacy"):
        assert (table[row]["South (n = 12)"], table[row]["Overall (n = 36)"]) == ("–", "6 (50%)")


def test_each_cohorts_drugs_are_of_its_own_last_year():
    assert rows_of(tab="Treatments", compare="Cohort")["natalizumab"] == {"c": 6, "earlier": 6}
    app = open_page("cohort", cohort="c", tab="Treatments", compare="Cohort")
    assert "2022 for c, 2020 for earlier" in text_of(app)
