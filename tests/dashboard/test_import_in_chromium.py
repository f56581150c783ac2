"""Months of importing, as people do it."""

import pytest
from playwright.sync_api import expect

from etl.loading.memory import memory_of
from tests.support.browser import another_browser, chromium, pick, see, serving, settle
from tests.support.commands import ranvier, sql
from tests.support.files import write

pytestmark = pytest.mark.slow

PEOPLE = "Löpnr;Namn;Kön;Q7\n007;Anna;K;1970\n7;Bo;M;1981\n9;Cia;K;1990\n"
VISITS = "Löpnr;Datum;EDSS;Kön\n007;14.01.2020;2,5;K\n7;15.01.2020;1;M\n"
RELAPSES = "Löpnr;Skovdatum\n007;20.12.2019\n"
DRUGS = "Löpnr;Drug;Start\n007;Zzquil;21.12.2019\n"
BIRTHS = "SELECT patient_id, year(birth_date) FROM patients WHERE cohort = 'Skåne' ORDER BY 1"
SCORES = "SELECT edss FROM visits WHERE cohort = '{}' ORDER BY date"
JANUARY = "id,date,edss\na,2020-01-05,1\nb,2020-01-06,2\n"
WITH_A_STRAY = JANUARY + "z,2020-01-07,2.5\n"


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """One home, server and browser, in which each test keeps to a cohort of its own."""
    folder = tmp_path_factory.mktemp("clinic")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANVIER_HOME", str(folder / "home"))
        ranvier("load", write(folder / "visits.csv", WITH_A_STRAY), "--cohort", "Halland")
        with serving() as address, chromium() as page:
            yield address, page


@pytest.fixture
def home(clinic):
    """In place of a home for each test."""


def send(page, folder, **files):
    paths = [write(folder / f"{name}.csv", text) for name, text in files.items()]
    page.locator("input[type=file]").set_input_files(paths)
    for path in paths:
        expect(page.locator("summary", has_text=path.name)).to_be_visible()
    settle(page)


def name_cohort(page, address=None, cohort="Skåne"):
    """In a new session at this address, or else by way of the menu."""
    if address:
        page.goto(f"{address}/import_files")
    else:
        page.get_by_role("link", name="Import", exact=True).click()
    see(page, "Your export")
    page.get_by_label("Name of the new cohort").fill(cohort)
    page.keyboard.press("Enter")
    settle(page)


def load(page, result):
    page.get_by_role("button", name="Load into").click()
    see(page, result)


def test_three_months_of_an_export_in_several_files(clinic, tmp_path):
    address, page = clinic
    everyone = [("007", 1970), ("7", 1981), ("9", 1990)]
    page.goto(f"{address}/cohort?cohort=Halland")
    settle(page)
    name_cohort(page)
    send(page, tmp_path, folk_01=PEOPLE, besök_01=VISITS, relapses_01=RELAPSES, dmt_01=DRUGS)
    pick(page, "Load Q7 as", "patients: Date of birth")
    expect(page.get_by_text("columns not stored: Namn.")).to_be_visible()
    see(page, "Zzquil (1 row)")
    page.get_by_role("tab", name="Templates").click()
    see(page, "Excel template")
    page.get_by_role("tab", name="Upload").click()
    see(page, "folk_01.csv: columns not stored: Namn.")
    load(page, "Skåne, patients: 3 added")
    assert sql(BIRTHS).rows() == everyone
    page.get_by_role("link", name="See the cohort").click()
    expect(page.get_by_role("combobox", name="Cohort")).to_have_value("Skåne")
    settle(page)

    # The visits alone, with one date corrected.
    name_cohort(page)
    february = VISITS.replace("15.01", "16.01") + "007;17.02.2020;3;K\n"
    send(page, tmp_path, besök_02=february)
    expect(page.get_by_text("Skåne, patients: 3 added")).to_have_count(0)
    load(page, "Nothing was loaded. The new data lacks 1 stored row of visits")
    page.get_by_text("Remove them (replace)").click()
    see(page, "2 added, 0 updated, 1 unchanged, 1 removed")
    load(page, "Skåne, visits: 2 added")
    assert sql(BIRTHS).rows() == everyone
    assert sql(SCORES.format("Skåne"))["edss"].to_list() == [2.5, 1, 3]

    # In a new tab: a renamed header, a wrong birth year, and the only relapse struck out.
    name_cohort(page, address)
    march = PEOPLE.replace("Q7", "Q8").replace("1981", "1918")
    send(page, tmp_path, folk_03=march, besök_03=february, relapses_03="Löpnr;Skovdatum\n")
    see(page, "no longer has “Q7”")
    pick(page, "Load Q8 as", "patients: Date of birth")
    see(page, "0 added, 1 updated, 2 unchanged")
    page.get_by_text("Remove them (replace)").click()
    see(page, "0 unchanged, 1 removed")
    load(page, "Skåne, relapses: 0 added, 0 updated, 0 unchanged, 1 removed")
    assert sql(BIRTHS).row(1) == ("7", 1918) and sql("FROM relapses").is_empty()

    page.get_by_role("link", name="Undo this load").click()
    see(page, "changes are shown here")
    page.get_by_role("button", name="Undo this load").click()
    see(page, "Every table goes back")
    page.get_by_role("button", name="Yes, undo it").click()
    see(page, "Undid the load of")
    assert sql(BIRTHS).rows() == everyone and sql("FROM relapses").height == 1
    remembered = str(memory_of("Skåne").layouts)
    assert "Q7" in remembered and "Q8" not in remembered


def test_of_two_people_importing_at_once_each_stores_only_what_they_saw(clinic, tmp_path):
    address, first = clinic
    second, scores = another_browser(first), SCORES.format("Halland")
    for page, text in ((first, WITH_A_STRAY + "c,2020-02-01,3"), (second, JANUARY + "d,2020-03,4")):
        name_cohort(page, address, "Halland")
        send(page, tmp_path, visits=text)
    second.get_by_text("Remove them (replace)").click()
    see(second, "2 unchanged, 1 removed")
    load(first, "Halland, visits: 1 added")

    load(second, "Nothing was loaded. What this load would do has changed")
    assert sql(scores)["edss"].to_list() == [1, 2, 2.5, 3]
    see(second, "2 unchanged, 2 removed")
    first.get_by_role("link", name="Undo this load").click()
    see(first, "changes are shown here")
    first.get_by_role("button", name="Undo this load").click()
    see(first, "Every table goes back")
    second.get_by_text("Keep them (merge)").click()
    see(second, "1 added, 0 updated, 2 unchanged; 0 set aside")
    load(second, "Halland, visits: 1 added")

    first.get_by_role("button", name="Yes, undo it").click()
    see(first, "no longer the latest load")
    assert sql(scores)["edss"].to_list() == [1, 2, 2.5, 3, 4]
