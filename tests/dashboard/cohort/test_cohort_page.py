import pytest

from dashboard.registry.tabs import REGISTRY_TABS
from tests.support.commands import public_data, ranvier, sql
from tests.support.pages import open_page, text_of
from tests.support.registry import ODD_ROWS, load_texts

SIM = {"cohort": "sim", "study": "course"}


def simulate_a_small_registry():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 200)


@pytest.fixture
def registry(prepared):
    return prepared(simulate_a_small_registry)


def test_the_cohort_tabs_agree_with_the_tables_site_by_site(registry):
    def by_site(tab, column, **query):
        shown = open_page("cohort", tab=tab, by_site="true", **SIM, **query).dataframe[0].value
        return dict(zip(shown["Site"], shown[column], strict=True))

    def counted(source):
        joined = f"{source} JOIN patients USING (patient_id)"
        return dict(sql(f"SELECT site, count(*) FROM {joined} GROUP BY site").rows())

    rates = sql("SELECT site, relapses FROM relapse_rates WHERE site <> 'All sites'")
    assert by_site("Relapses", "Relapses") == dict(rates.rows())
    assert by_site("Follow-up", "Visits") == counted("(SELECT patient_id FROM visits)")
    assert by_site("NEDA-3", "Years known") == counted("(FROM patient_years WHERE neda NOTNULL)")
    assert by_site("Worsening", "PIRA") == counted(
        "(FROM worsening_events WHERE type = 'PIRA' AND baseline = 'roving')"
    )
    assert by_site("Milestones", "Reached it") == counted(
        "(FROM milestones WHERE reached AND milestone = 'EDSS 4')"
    )
    assert by_site("Treatments", "None") == counted(
        "(FROM patient_years WHERE year = 2022 AND treatment_class = 'none')"
    )


def test_choosing_two_sites_compares_them(registry):
    sites = ["Northgate", "Riverside"]
    columns = open_page("cohort", site=sites, **SIM).dataframe[0].value.columns
    assert [name.partition(" (")[0] for name in columns[1:3]] == sites
    rates = open_page("cohort", site=sites, tab="Relapses", **SIM).dataframe[0].value
    assert sorted(rates["Site"]) == sites


def test_odd_rows_crash_no_tab(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)
    for tab in REGISTRY_TABS:
        open_page("cohort", cohort="c", tab=tab, by_site="true")


def test_without_relapses_tabs_say_unknown_rather_than_none():
    ranvier("load", public_data("worsening/registry/visits.csv"), "--cohort", "sample")
    assert "no relapse rate" in text_of(open_page("cohort", tab="Relapses"))
    assert "NEDA-3 is unknown" in text_of(open_page("cohort", tab="NEDA-3"))
    [types] = open_page("cohort", tab="Worsening").dataframe[0].value.to_dict("records")
    assert types["PIRA"] == 0 < types["Undefined"]
