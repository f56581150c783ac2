import io

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.clinics import ODD_SITE, UNSCORED_IN_2020, drawn_on, load_clinics
from tests.support.commands import ranvier, sql
from tests.support.pages import download, every_tab, open_page, rerun, text_of
from tests.support.people import as_person
from warehouse.errors import UserError
from warehouse.read.groups import save_group
from warehouse.read.population import Population, Viewer
from warehouse.read.registry.funnel import funnel_of
from warehouse.read.registry.indicators import Share
from warehouse.rules.rules_file import shipped_rules
from warehouse.selection.conditions import InGroup, Listed
from warehouse.settings import settings_path
from warehouse.store.generations import current_generation
from warehouse.store.targets import TARGETS_FILE, targets

pytestmark = pytest.mark.slow


@pytest.fixture
def clinics(prepared):
    return prepared(load_clinics)


def downloaded(app):
    return pl.read_csv(io.BytesIO(download(app, "CSV")))


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)


def test_it_opens_on_the_last_whole_year_with_each_site_in_the_funnel(clinics):
    drawn = drawn_on(open_page("indicators"))
    assert "80% of 35 100% in 2019" in drawn
    for site in ("North: 70%, 14 of 20", "South: 100%, 12 of 12", f"{ODD_SITE}: 67%, 2 of 3"):
        assert site in drawn


def test_the_overdue_are_listed_by_site_with_their_latest_score(clinics):
    app = open_page("indicators", tab="Overdue patients")
    listed = downloaded(app)
    assert set(listed["Patient"]) == set(UNSCORED_IN_2020)
    assert set(listed["Why"]) == {"EDSS recorded in the year: no (latest 1 Jun 2019)"}
    assert "Every eligible patient met" in text_of(press(app, "Who is overdue now?"))
    at_north = downloaded(open_page("indicators", tab="Overdue patients", site="North"))
    assert at_north.height == 6


def test_the_numbers_are_those_of_the_public_table(clinics):
    shown = downloaded(open_page("indicators", tab="By site and year"))
    public = sql(
        """SELECT year, coalesce(site, 'Together'), numerator, denominator, round(100 * ci_low, 1)
           FROM indicators WHERE indicator = 'edss_recorded'"""
    )
    columns = ("Year", "Site", "Met the standard", "Eligible patients", "95% interval from")
    assert sorted(shown.select(columns).rows()) == sorted(public.rows())
    whole = {(2019, "yes"), (2020, "yes"), (2021, "no")}
    assert set(shown.select("Year", "Whole year").rows()) == whole


def test_an_indicator_whose_data_is_not_recorded_says_so(clinics):
    app = press(open_page("indicators"), "Early RRMS treated")
    assert "that it needs is not recorded" in text_of(app)
    assert len(every_tab("indicators", indicator="treated_early_rrms")) == 3


def test_a_link_to_what_is_not_there_shows_nothing_else(clinics):
    assert "There is no year “1999”" in text_of(open_page("indicators", year="1999"))
    assert "does not exist" in text_of(open_page("indicators", indicator="gone"))


def test_someone_limited_to_a_site_sees_others_only_as_rounded_totals(clinics):
    with as_person(Person(Role.VIEWER, "a@b", (ODD_SITE,))):
        tabs = every_tab("indicators")
        assert list(downloaded(open_page("indicators", tab="Overdue patients"))["Patient"]) == [
            "E0"
        ]
    assert f"{ODD_SITE}: 67%, 2 of 3" in drawn_on(tabs["Trend and sites"])
    assert "North: 75%, 15 of 20" in drawn_on(tabs["Trend and sites"])
    assert set(tabs["By site and year"].dataframe[0].value["Site"]) == {ODD_SITE}
    assert "Save" not in [button.label for button in tabs["Trend and sites"].button]

    at_north = Population("c", viewer=Viewer(sites=("North",)))
    funnel = funnel_of(at_north, "edss_recorded", 2020)
    assert funnel.sites["North"] == Share(14, 20)
    assert not funnel.sites[ODD_SITE] and funnel.others.together == Share(15, 15)


def test_a_group_narrows_the_indicators_and_their_list(clinics):
    save_group(Population("c"), "Mine", [Listed(("N0", "N9", "S0", "S1"))], saved_by=None)
    assert "75% of 4" in drawn_on(open_page("overview", cohort="c", group="Mine"))
    app = open_page("indicators", cohort="c", group="Mine", tab="Overdue patients")
    assert "75% of 4" in drawn_on(app) and list(downloaded(app)["Patient"]) == ["N0"]


def test_a_group_cannot_be_used_to_ask_about_other_sites(clinics):
    group = InGroup("probe", (Listed(tuple(f"S{n}" for n in range(8))),))
    at_north = Population("c", conditions=(group,), viewer=Viewer(sites=("North",)))
    assert funnel_of(at_north, "edss_recorded", 2020).sites == {}


def test_a_manager_sets_a_target_and_takes_it_away_without_a_rebuild(clinics):
    app = open_page("indicators")
    assert "target" not in drawn_on(app).lower()
    before = current_generation()
    for percent, verdict in ((90.0, "Under 90% target"), (80.0, "Meets 80% target")):
        app.number_input[0].set_value(percent)
        assert verdict in drawn_on(press(app, "Save"))
    assert "Meets 80% target" in drawn_on(open_page("overview"))
    assert "target" not in drawn_on(press(app, "Remove")).lower()
    assert current_generation() == before


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("edss_recorded = 0.9", "must be in percent"),
        ("edss_recorded = true", "must be in percent"),
        ("edss_recorded = 90%", "cannot be read"),
        ("edss = 90", "'edss' is not an indicator"),
    ],
)
def test_a_mistake_in_the_targets_file_is_named(written, cause):
    settings_path(TARGETS_FILE).write_text(written)
    with pytest.raises(UserError, match=cause):
        targets()


def test_the_targets_file_may_be_saved_by_notepad():
    settings_path(TARGETS_FILE).write_bytes("edss_recorded = 90\r\n".encode("utf-8-sig"))
    assert targets() == {"edss_recorded": 0.9}


def test_each_list_holds_exactly_those_who_missed_its_indicator():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 250)
    for name in (name for name, rule in shipped_rules().items() if not rule.is_warning):
        missed = f"FROM patient_indicators WHERE indicator = '{name}' AND NOT met"
        year = sql(f"SELECT max(year) {missed}").item()
        app = open_page("indicators", tab="Overdue patients", indicator=name, year=str(year))
        expected = sql(f"SELECT patient_id {missed} AND year = {year}")["patient_id"]
        assert sorted(downloaded(app)["Patient"]) == sorted(expected)
