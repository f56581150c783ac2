"""Journeys in a real browser, against a real server."""

import http.client
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    chromium,
    listening_addresses,
    open_first_patient,
    serving,
    settle,
)
from tests.support.commands import ranvier, sql
from tests.support.files import load_frame, workups, write
from warehouse.home import writer_lock
from warehouse.settings import settings_path

pytestmark = pytest.mark.slow

SWEDISH_EXPORT = """Uttag ur MS-registret

Patientnummer;Namn;Kön;Födelsedatum;Debutdatum;Besöksdatum;EDSS;Förlopp;Klinik
007;Åsa Öberg;Kvinna;21.04.1968;2001;14.03.2015;2,5;RR;Malmö
007;Åsa Öberg;Kvinna;21.04.1968;2001;02.05.2017;4,0;RR;Malmö
007;Åsa Öberg;Kvinna;21.04.1968;2001;09.11.2019;6,5;SP;Malmö
7;Per Ström;Man;03.01.1980;2010;20.06.2018;1,5;RR;Umeå
"""


def status_of(address, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/_stcore/health", headers=headers)
    return connection.getresponse().status


def test_from_the_overview_to_a_patient_without_leaving_the_machine(simulated_workups, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    monkeypatch.setenv("STREAMLIT_BROWSER_GATHER_USAGE_STATS", "true")
    with serving() as address, chromium() as page:
        assert listening_addresses(address) == {"127.0.0.1"}
        assert status_of(address) == 200
        assert status_of(address, Host="elsewhere.example") == 403
        assert status_of(address, Origin="http://elsewhere.example") == 403

        requested = []
        page.context.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.get_by_test_id("stMain").get_by_role("link", name="Patients", exact=True).click()
        expect(page.get_by_text("300 patients.")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        listed = pl.read_csv(download.value.path())
        assert listed.height == 300 and set(listed["Data"]) == {"simulated"}

        patient = open_first_patient(page)
        expect(
            patient.get_by_role("heading", name=f"Patient {listed['Patient'][0]}")
        ).to_be_visible()
        expect(patient.get_by_text("Risk of conversion").first).to_be_visible()
        with patient.expect_download() as download:
            patient.get_by_role("button", name="Summary to print").click()
        assert listed["Patient"][0] in download.value.path().read_text("utf-8")
        assert {urlsplit(url).hostname for url in requested if url.startswith("http")} == {
            "localhost"
        }


def test_a_swedish_export_reaches_its_timelines(tmp_path):
    export = write(tmp_path / "uttag.csv", SWEDISH_EXPORT, "cp1252")
    with serving() as address, chromium() as page:
        page.goto(f"{address}/import_files")
        settle(page)
        page.get_by_label("Name of the new cohort").fill("Skåne")
        page.keyboard.press("Enter")
        page.locator("input[type=file]").set_input_files(export)
        page.get_by_role("button", name="Load into Skåne").click()
        page.get_by_role("link", name="Open its patients").click()
        expect(page.get_by_text("2 active patients.")).to_be_visible()
        patient = open_first_patient(page)
        expect(patient.get_by_role("heading", name="Patient 007")).to_be_visible()
        expect(patient.get_by_test_id("stPlotlyChart")).to_be_visible()
        expect(patient.get_by_test_id("stMain")).to_contain_text("6.5")
    assert sql("SELECT date::TEXT, edss, course, site FROM visits ORDER BY 1").row(1) == (
        "2017-05-02",
        4.0,
        "RRMS",
        "Malmö",
    )
    assert sql("SELECT patient_id, sex FROM patients ORDER BY 1").rows() == [
        ("007", "female"),
        ("7", "male"),
    ]


def test_users_text_stays_text_on_pages(tmp_path):
    text = "<b>x</b> [a](b) www.example.org me@example.org :smile: :red[r] $1$ `c` 'q\" *z*"
    rows = workups(tmp_path).with_columns(patient_id=text + pl.col("patient_id"), site=pl.lit(text))
    load_frame(rows, tmp_path, "cis", text)
    ranvier("train", "cis", "--cohort", text, "--quick")
    with serving() as address, chromium() as page:

        def shows_it_as_typed(page):
            settle(page)
            main = page.get_by_test_id("stMain")
            assert text in main.inner_text().replace("\u2060", "")
            assert (
                main.locator(
                    "a[href*='example.org']:not([href*='cohort=']), a[href='b'], .katex, b"
                ).count()
                == 0
            )

        page.goto(address)
        expect(page.get_by_role("combobox", name="Cohort")).to_have_value(text)
        for name in ("leaderboard", "review"):
            page.goto(f"{address}/{name}")
            shows_it_as_typed(page)
        page.goto(f"{address}/patients")
        shows_it_as_typed(open_first_patient(page))


def test_a_page_that_keeps_someone_waiting_says_so(simulated_workups):
    notice = "getComputedStyle(document.querySelector('[data-testid=stApp]'), '::after')"
    with serving() as address, chromium() as page:
        with writer_lock():
            # A new setting needs an upgrade, for which the page must wait for the lock.
            settings_path("rules.toml").write_text("# None of our own yet.")
            page.goto(f"{address}/patients")
            page.wait_for_function(
                f"{notice}.visibility === 'visible' && {notice}.content.includes('Patients')"
            )
        settle(page)
        assert page.evaluate(f"{notice}.content") == "none"
