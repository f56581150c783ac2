"""Two people at once, each in a browser of their own."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from dashboard.review.form import GLANCE_SECONDS
from tests.support.browser import another_browser, chromium, serving, settle
from tests.support.commands import ranvier, sql

pytestmark = pytest.mark.slow


def press(page, name):
    page.get_by_role("button", name=name).click()


def start_reviewing(page, address, name):
    page.goto(address)
    page.get_by_label(re.compile("Your name")).fill(name)
    press(page, "Start reviewing")
    expect(page.get_by_text(f"Reviewing as {name}")).to_be_visible()
    settle(page)
    return parse_qs(urlsplit(page.url).query)["patient"][0]


def heading(page, patient):
    return page.get_by_role("link", name=f"Patient {patient}")


def test_two_reviewers_work_side_by_side_across_a_reload_and_a_retraining(simulated_workups):
    with serving() as address, chromium() as lind:
        berg = another_browser(lind)
        first = start_reviewing(lind, f"{address}/review", "Dr Lind")
        second = start_reviewing(berg, f"{address}/review", "Dr Berg")
        assert first != second

        # A colleague's verdict and a retraining leave the form, and its note, where they are.
        berg.get_by_label("Note").fill("Half written")
        press(lind, "Needs follow-up")
        expect(lind.get_by_text("1 to follow up")).to_be_visible()
        expect(heading(lind, first)).to_have_count(0)
        expect(heading(lind, second)).to_have_count(0)
        ranvier("train", "cis", "--cohort", "sim", "--quick", "--model", "logistic_regression")
        berg.get_by_role("tab", name="History").click()
        expect(berg.get_by_text("Click an id to give a new verdict")).to_be_visible()
        expect(heading(berg, second)).to_be_visible()
        expect(berg.get_by_label("Note")).to_have_value("Half written")

        # After a reload the name and the patient are the same. Both now have that patient open.
        lind.goto(berg.url)
        lind.reload()
        expect(lind.get_by_text("Reviewing as Dr Lind")).to_be_visible()
        expect(lind.get_by_text("Also open with Dr Berg")).to_be_visible()
        press(lind, "Data error")
        expect(heading(lind, second)).to_have_count(0)
        press(berg, "Model is right")
        expect(berg.get_by_text("yours was not stored")).to_be_visible()
        press(berg, "Replace with")
        expect(heading(berg, second)).to_have_count(0)

        # Two clicks on one spot are one verdict.
        settle(berg)
        berg.wait_for_timeout(1000 * GLANCE_SECONDS)
        box = berg.get_by_role("button", name="Record is right").bounding_box()
        for _ in range(2):
            berg.mouse.click(box["x"] + 20, box["y"] + 10)
            berg.wait_for_timeout(800)
        expect(berg.get_by_text(re.compile(r"Patient \S+ record is right"))).to_be_visible()
        settle(berg)

        lind.goto(f"{address}/review?status=Needs+follow-up")
        expect(heading(lind, first)).to_be_visible()
    *given, last = sql(
        "SELECT patient_id, reviewer, verdict, note FROM reviews ORDER BY position"
    ).rows()
    assert given == [
        (first, "Dr Lind", "needs follow-up", ""),
        (second, "Dr Lind", "data error", ""),
        (second, "Dr Berg", "model is right", "Half written"),
    ]
    assert last[1:3] == ("Dr Berg", "record is right")
