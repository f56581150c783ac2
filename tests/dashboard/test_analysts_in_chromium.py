"""What only a browser shows of the analysts' pages: layout, downloads and reloads."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import another_browser, chromium, pick, see, serving, settle
from tests.support.clinics import load_clinics

pytestmark = pytest.mark.slow

OVERFLOWS = "box => [box, ...box.querySelectorAll('div')].some(e => e.scrollWidth > e.clientWidth)"
# Holds back the browser's request for the file, as a slow network would.
DELAY_DOWNLOADS = """() => {
    const click = HTMLAnchorElement.prototype.click;
    HTMLAnchorElement.prototype.click = function () { window.fetchNow = () => click.call(this); };
}"""


def download_while_a_colleague_clicks(page, colleague, address):
    page.goto(f"{address}/cohort?site=North")
    colleague.goto(f"{address}/cohort")
    see(page, "20 patients")
    assert not page.locator(".st-key-table_one").evaluate(OVERFLOWS)
    page.evaluate(DELAY_DOWNLOADS)
    page.get_by_role("button", name="Report").click()
    page.wait_for_function("() => 'fetchNow' in window")
    for tab, words in (("Follow-up", "An active patient"), ("Relapses", "annualised relapse")):
        colleague.get_by_role("tab", name=tab).click()
        see(colleague, words)
    with page.expect_download() as fetched:
        page.evaluate("() => window.fetchNow()")
    assert fetched.value.failure() is None
    assert fetched.value.suggested_filename == "cohort_report_North.html"
    assert "Site: North" in Path(fetched.value.path()).read_text("utf-8")


def download_straight_after_choosing_sites(page, address):
    page.goto(f"{address}/indicators")
    settle(page)
    page.get_by_role("combobox", name="Site").click()
    button = page.locator("button:visible", has_text="Annual report")
    sites = page.get_by_test_id("stMultiSelect").locator("input")
    for site, patients in (("North", "of 20"), ("South", "of 32")):
        page.get_by_role("option", name=site).click()
        see(page, patients)
    focused = sites.evaluate("input => getComputedStyle(input).minWidth")
    with page.expect_download() as fetched:
        button.click(delay=150, force=True)
    assert fetched.value.suggested_filename == "annual_report_2020_North_South.html"
    assert sites.evaluate("input => getComputedStyle(input).minWidth") == focused


def remove_the_cohort(page, colleague, address):
    page.goto(f"{address}/import_files?tab=Remove+a+cohort")
    settle(page)
    pick(page, "Cohort to remove", "c")
    page.get_by_label("type the cohort's name").fill("c")
    page.get_by_role("button", name="Remove the cohort").click()
    see(colleague, "There is no data yet")
    expect(page.get_by_text("has been removed")).to_be_visible()


def test_two_analysts_download_side_by_side_until_one_removes_the_cohort(prepared):
    prepared(load_clinics)
    with serving() as address, chromium() as page:
        colleague = another_browser(page)
        download_while_a_colleague_clicks(page, colleague, address)
        download_straight_after_choosing_sites(page, address)
        remove_the_cohort(page, colleague, address)
