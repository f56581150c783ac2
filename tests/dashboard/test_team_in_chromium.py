"""The Review page in real browsers, with one reviewer and with two at once."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from dashboard.review.session import DOUBLE_CLICK_SECONDS
from tests.support.browser import another_browser, chromium, pick, serving, settle
from tests.support.commands import ranvier, sql

pytestmark = pytest.mark.slow
DOUBLE_CLICK_GAPS_MS = (150, 800)


def press(page, name):
    page.get_by_role("button", name=name).click()


def start_reviewing(page, address, name):
    page.goto(address)
    page.get_by_label(re.compile("Your name")).fill(name)
    press(page, "Start reviewing")
    expect(page.get_by_text(f"Reviewing as {name}")).to_be_visible()
    settle(page)
    return patient_on(page)


def patient_on(page):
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
        expect(berg.get_by_text("Click an id to correct its verdict")).to_be_visible()
        expect(heading(berg, second)).to_be_visible()
        expect(berg.get_by_label("Note")).to_have_value("Half written")

        # After a reload the name and the patient are the same. Both now have that patient open.
        lind.goto(berg.url)
        lind.reload()
        expect(lind.get_by_text("Reviewing as Dr Lind")).to_be_visible()
        expect(lind.get_by_text("Also being reviewed by Dr Berg")).to_be_visible()
        press(lind, "Data error")
        pick(lind, "Which field is wrong?", "VEP")
        lind.get_by_label("Note").fill("The chart says normal")
        press(lind, "Raise query")
        expect(heading(lind, second)).to_have_count(0)
        press(berg, "Model is right")
        expect(berg.get_by_text("yours was not stored")).to_be_visible()
        press(berg, "Replace with")
        expect(heading(berg, second)).to_have_count(0)

        # Two clicks on one spot are one verdict, and the patient leaves the screen.
        for gap_ms in DOUBLE_CLICK_GAPS_MS:
            settle(berg)
            berg.wait_for_timeout(1000 * DOUBLE_CLICK_SECONDS)
            patient = patient_on(berg)
            box = berg.get_by_role("button", name="Record is right").bounding_box()
            for _ in range(2):
                berg.mouse.click(box["x"] + 20, box["y"] + 10)
                berg.wait_for_timeout(gap_ms)
            expect(heading(berg, patient)).to_have_count(0)
            settle(berg)
            assert patient_on(berg) != patient

        lind.goto(f"{address}/review?status=Needs+follow-up")
        expect(heading(lind, first)).to_be_visible()
    given = sql("SELECT patient_id, reviewer, verdict, note FROM reviews ORDER BY position").rows()
    assert given[:3] == [
        (first, "Dr Lind", "needs follow-up", ""),
        (second, "Dr Lind", "data error", "The chart says normal"),
        (second, "Dr Berg", "model is right", "Half written"),
    ]
    assert [row[1:3] for row in given[3:]] == [("Dr Berg", "record is right")] * 2


def test_ids_in_the_queue_and_the_history_open_in_the_same_tab(simulated_workups):
    def click_id(tab, row):
        page.get_by_role("tab", name=tab).click()
        grid = page.get_by_role("tabpanel", name=tab).locator(".dvn-scroller")
        cell = {"x": 14, "y": 50 + 35 * row}
        expect(grid).to_be_visible()
        settle(page)
        grid.hover(position=cell)
        grid.click(position=cell, delay=100)

    with serving() as address, chromium() as page:
        first = start_reviewing(page, f"{address}/review?all=true", "Dr Lind")
        click_id("Queue", 2)
        expect(heading(page, first)).to_have_count(0)
        settle(page)
        third = patient_on(page)
        expect(heading(page, third)).to_be_in_viewport()
        expect(page.get_by_role("switch", name="Include lower-priority")).to_be_checked()

        press(page, "Needs follow-up")
        expect(heading(page, third)).to_have_count(0)
        page.wait_for_timeout(1000 * DOUBLE_CLICK_SECONDS)
        following = patient_on(page)
        click_id("History", 0)
        expect(heading(page, third)).to_be_in_viewport()
        assert len(page.context.pages) == 1

        page.wait_for_timeout(1000 * DOUBLE_CLICK_SECONDS)
        page.go_back()
        expect(heading(page, following)).to_be_visible()
