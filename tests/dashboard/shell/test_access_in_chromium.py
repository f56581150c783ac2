"""Who gets what from a real server: with the key, without it, and with a login behind TLS."""

import os
import socket
import stat
import sys

import polars as pl
import pytest
from playwright.sync_api import expect

from dashboard.shell.errors import log_file
from tests.support.browser import (
    another_browser,
    chromium,
    opener_of,
    server_process,
    serving,
    settle,
)
from tests.support.commands import ranvier, sql
from tests.support.files import load_frame, workups
from tests.support.login import deployed

pytestmark = pytest.mark.slow

LIND = 'allowed = ["Lind@example.org", "unverified@example.org"]'
LOG_IN = "Log in to continue"
FETCH = "async url => { const r = await fetch(url); return [r.status, await r.text()] }"


def download_csv(page):
    """The file's address, and its rows."""
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    return download.value.url, pl.read_csv(download.value.path())


def test_a_login_holds_for_every_tab_and_download_until_it_ends(simulated_workups):
    with deployed(LIND, "lind", "stranger", "unverified") as site, chromium() as page:
        site.log_in(page, "lind", "patients?cohort=sim&study=cis")
        assert page.url.startswith(f"{site.address}/patients?cohort=sim"), "The link survives."
        address, listed = download_csv(page)
        assert listed["Patient"][0] in page.evaluate(FETCH, address)[1]
        [cookie] = [c for c in page.context.cookies() if c["name"].startswith("ranvier_")]
        assert cookie["secure"] and cookie["httpOnly"]

        stranger = another_browser(page)
        assert stranger.goto(address).status == 401
        site.log_in(stranger, "stranger")
        expect(stranger.get_by_text("stranger@example.org is not on the list")).to_be_visible()
        assert stranger.goto(address).status == 403
        stranger.context.clear_cookies()
        site.log_in(stranger, "unverified")
        expect(stranger.get_by_text("without a verified address")).to_be_visible()

        second = page.context.new_page()
        second.goto(f"{site.address}/review")
        second.get_by_role("button", name="Record is right").click()
        expect(second.get_by_text("19 to do")).to_be_visible()
        page.get_by_role("button", name="Log out").click()
        expect(second.get_by_text(LOG_IN)).to_be_visible()
        assert second.evaluate(FETCH, address)[0] == 401
        stranger.context.add_cookies([cookie])
        assert stranger.goto(address).status == 401, "A copy of the cookie has ended too."

        site.log_in(second, "lind", "review")
        expect(second.get_by_text("19 to do")).to_be_visible()
        site.set_access('allowed = ["berg@example.org"]')
        expect(second.get_by_text("lind@example.org is not on the list")).to_be_visible()
        assert second.evaluate(FETCH, address)[0] == 403

        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            working, site.provider = site.provider, silent.getsockname()[1]
            site.set_access(LIND)
            stranger.goto(f"{site.address}/drift")
            stranger.get_by_role("link", name="Log in").click()
            expect(stranger.get_by_text("The login service does not answer")).to_be_visible()
        site.provider = working
        site.set_access(LIND)
        stranger.get_by_role("link", name="Try again").click()
        stranger.get_by_role("button", name="lind").click()
        expect(stranger.get_by_role("heading", name="Drift").first).to_be_visible()
    assert sql("SELECT reviewer, logged_in FROM reviews").rows() == [("lind@example.org", True)]


def test_an_erasure_voids_open_tabs_and_their_downloads(tmp_path):
    load_frame(workups(tmp_path), tmp_path, "cis", "clinic")
    with serving() as address, chromium() as page:
        page.goto(f"{address}/patients")
        before, listed = download_csv(page)
        withdrawn = listed["Patient"][0]
        assert withdrawn in page.evaluate(FETCH, before)[1]
        with page.expect_event("load"):
            ranvier("drop", "clinic", "--patient", withdrawn, "--yes")
        status, text = page.evaluate(FETCH, before)
        assert status == 404 and withdrawn not in text
        assert set(download_csv(page)[1]["Patient"]) == set(listed["Patient"]) - {withdrawn}


def test_real_cohorts_and_import_need_the_key_and_simulated_ones_do_not(
    simulated_workups, tmp_path
):
    load_frame(workups(tmp_path), tmp_path, "cis", "clinic")
    with serving() as address, chromium(key=False) as owner:
        assert stat.S_IMODE(opener_of(address).parent.stat().st_mode) == 0o700 or os.name == "nt"
        owner.goto(opener_of(address).as_uri())
        settle(owner)
        assert "key" not in owner.url
        owner.goto(f"{address}/patients?cohort=clinic")
        file, listed = download_csv(owner)
        assert listed["Patient"][0].startswith("pt-")

        guest = another_browser(owner, key=False)
        assert guest.goto(file).status == 404
        guest.goto(f"{address}/patients")
        assert set(download_csv(guest)[1]["Data"]) == {"simulated"}
        guest.goto(f"{address}/patient?cohort=clinic&patient={listed['Patient'][0]}")
        settle(guest)
        expect(guest.get_by_role("heading", name=listed["Patient"][0])).to_have_count(0)
        expect(guest.get_by_text("Simulated cohorts only")).to_be_visible()
        guest.goto(f"{address}/import_files")
        expect(guest.get_by_text("gives this browser full access")).to_be_visible()
        expect(guest.locator("input[type=file]")).to_have_count(0)


def test_a_browser_keeps_its_reviewers_name_until_told_otherwise(simulated_workups):
    name = 'Åsa "</script>; Öberg'
    with serving() as address, chromium() as page:
        page.goto(f"{address}/review")
        page.get_by_label("Your name").fill(name)
        page.get_by_role("button", name="Start reviewing").click()
        expect(page.get_by_role("button", name="Record is right")).to_be_visible()
        settle(page)
        page.reload()
        page.get_by_role("button", name="Record is right").click()
        expect(page.get_by_text("19 to do")).to_be_visible()
        page.get_by_role("button", name="Not Åsa").click()
        expect(page.get_by_label("Your name")).to_be_visible()
        settle(page)
        page.reload()
        expect(page.get_by_label("Your name")).to_be_visible()
    assert sql("SELECT reviewer, logged_in FROM reviews").rows() == [(name, False)]


@pytest.mark.skipif(sys.platform != "linux", reason="Counts writes as Linux does")
def test_an_upload_is_written_to_no_file(tmp_path):
    export = tmp_path / "export.csv"
    export.write_text("patient_id,edss\n" + "pt-1,2.5\n" * 1_000_000)
    with serving() as address, chromium() as page:
        page.goto(f"{address}/import_files")
        settle(page)
        server = server_process(address)
        written = server.io_counters().write_chars
        page.locator("input[type=file]").set_input_files(export)
        expect(page.get_by_text("Name the cohort to continue")).to_be_visible()
        assert server.io_counters().write_chars - written < export.stat().st_size / 2


WITH_A_FAULT = """
import dashboard.shell.viewer
from ranvier.cli.main import main

def fail(*_):
    raise KeyError("pt-" + "000123")

dashboard.shell.viewer.begin_page = fail
main()
"""


def test_an_unexpected_error_says_where_the_log_is_and_no_log_quotes_it(tmp_path, capfd):
    command = [sys.executable, "-c", WITH_A_FAULT]
    with serving(command=command, faulty=True) as address, chromium() as page:
        page.goto(address)
        expect(page.get_by_text("Something went wrong in Ranvier")).to_be_visible()
        shown = page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
    log, console = log_file().read_text("utf-8"), capfd.readouterr().err
    assert str(log_file()) in shown and "Manage app" not in shown
    assert "in fail" in log and "KeyError" in log and "KeyError" in console
    assert "pt-000123" not in shown + log + console
