"""The manual's walk from an export to an annual report, followed in Chromium by its own words."""

import subprocess

from playwright.sync_api import expect

from tests.support.browser import chromium, pick, see, serving, settle
from tests.support.commands import ROOT

MANUAL = " ".join((ROOT / "docs" / "first-report.md").read_text("utf-8").split())


def said(words):
    """Words of the product, which the manual must have too."""
    assert words in MANUAL, f"The manual does not say “{words}”."
    return words


def follow_the_walk(command, folder, *, cwd=ROOT, picture=lambda page, name, *parts: None):
    """In the current home. `picture` is called wherever the manual has one."""
    said("ranvier sample sample")
    subprocess.run([*command, "sample", folder / "sample"], cwd=cwd, check=True)
    with serving(command=command, cwd=cwd) as address, chromium() as page:
        page.goto(address)
        see(page, "There is no data yet")
        _import_the_first_month(page, folder / "sample" / said("2022-01"), picture)
        _look_at_the_overview(page, picture)
        _read_the_annual_report(page, folder, picture)
        _import_the_next_month(page, folder / "sample" / said("2022-02"), picture)


def _import_the_first_month(page, month, picture):
    _open(page, "Import")
    page.get_by_label(said("Name of the new cohort")).fill(said("Practice"))
    page.keyboard.press("Enter")
    _upload(page, month, said("suggested as"))
    see(page, said("Say what each of its codes means"))
    picture(page, "walk-match", page.get_by_role("heading", name=said("1. Match the columns")))
    check = page.get_by_role("heading", name=said("2. Check what will change"))
    picture(page, "walk-refusal", check, page.get_by_role("combobox", name="nicht erhoben means"))

    pick(page, said("nicht erhoben means"), said("unknown"))
    see(page, said("columns not stored: Name, Austritt."))
    pick(page, f"Load {said('Austritt')} as", said("patients: Left follow-up"))
    see(page, said("columns not stored: Name."))
    see(page, said("Problems in the files"))
    _press(page, "Load into Practice")
    see(page, "Practice, visits:")
    see(page, said("(35)"))
    see(page, said("Visit before onset"))
    picture(page, "walk-loaded")


def _look_at_the_overview(page, picture):
    _open(page, "Overview")
    see(page, said("Simulated data"))
    see(page, said("Indicators in 2021"))
    see(page, "data up to")
    expect(page.get_by_role("link", name=said("Open data queries"))).to_be_visible()
    picture(page, "walk-overview")


def _read_the_annual_report(page, folder, picture):
    _press(page, "Annual report")
    expect(page.get_by_role("combobox", name=said("Year"))).to_have_value("2021")
    with page.expect_download() as download:
        _press(page, "Download")
    file = folder / said(download.value.suggested_filename)
    download.value.save_as(file)
    page.keyboard.press("Escape")
    report = page.context.new_page()
    report.goto(file.as_uri())
    expect(report.get_by_role("heading", level=1)).to_contain_text("2021")
    expect(report.get_by_text("Simulated").first).to_be_visible()
    picture(report, "walk-report")
    report.close()


def _import_the_next_month(page, month, picture):
    _open(page, "Import")
    pick(page, said("Load into"), "Practice")
    expect(page.get_by_label("Name of the new cohort")).to_have_count(0)
    _upload(page, month, said("matched as last time"))
    see(page, said("1 not in the files, to be removed or kept"))
    page.get_by_text(said("Remove them (replace)")).click()
    see(page, said("1 removed"))
    picture(page, "walk-next-month", page.get_by_role("heading", name="2. Check what will change"))
    _press(page, "Load into Practice")
    see(page, "Practice, visits:")
    expect(page.get_by_role("link", name=said("Undo this load"))).to_be_visible()
    _open(page, "Overview")
    see(page, said("no problems found"))


def _open(page, title):
    page.get_by_test_id("stSidebar").get_by_role("link", name=said(title), exact=True).click()
    expect(page.get_by_role("heading", name=title, level=1)).to_be_visible()
    settle(page)


def _upload(page, month, how_matched):
    files = sorted(month.iterdir())
    see(page, said("Your export"))
    page.locator("input[type=file]").set_input_files(files)
    expect(page.locator("summary", has_text=how_matched)).to_have_count(len(files))
    settle(page)


def _press(page, label):
    page.get_by_role("button", name=said(label)).click()
