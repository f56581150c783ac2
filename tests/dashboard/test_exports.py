import io
import re
import zipfile

import polars as pl
import pytest
from bs4 import BeautifulSoup

from tests.support.commands import ranvier, sql
from tests.support.files import load_frame, workups, write
from tests.support.pages import download, open_page
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.export import to_csv, to_excel

HOSTILE = [
    "=SUM(A1)",
    "{=1+1}",
    "@x",
    "+1",
    "-1+1",
    "\t=1",
    "<script>x</script>",
    "http://example.org",
    "007",
    "a\"b'c",
]


def document(app, label):
    html = BeautifulSoup(download(app, label), "html.parser")
    assert not html.select("script, link, img, a, iframe")
    return html


def cells(html, row_title):
    return [cell.text for cell in html.find("td", string=row_title).find_next_siblings("td")]


def test_text_never_becomes_a_formula_in_a_spreadsheet():
    table = pl.DataFrame({"=header": HOSTILE, "number": -1.5})
    workbook = to_excel(table)
    assert pl.read_excel(workbook).equals(table)
    assert not re.search(
        b"<f[ >]|<hyperlink", zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")
    )

    read_back = pl.read_csv(to_csv(table).encode())
    texts = [read_back.columns[0], *read_back.to_series()]
    assert not any(text[0] in "=+-@\t" for text in texts)
    assert [text.removeprefix("'") for text in texts] == ["=header", *HOSTILE]
    assert read_back["number"].to_list() == [-1.5] * len(HOSTILE)


def test_a_review_note_stays_text_in_the_history_and_its_download(simulated_workups):
    give_verdict(start_reviewing("<b>Bo</b>"), note="=SUM(A1) [a](b)")
    history = open_page("review", tab="History")
    assert history.dataframe[0].value["Note"][0] == "=SUM(A1) [a](b)"
    assert "'=SUM(A1) [a](b)" in download(history, "CSV").decode()
    assert sql("SELECT reviewer, note FROM reviews").row(0) == ("<b>Bo</b>", "=SUM(A1) [a](b)")


def test_ids_drugs_and_cohort_names_stay_text_in_reports(tmp_path):
    text = "<script>alert('x')</script>"
    write(
        tmp_path / "in" / "visits.csv", f"patient_id,date,edss,site\n{text},2020-01-01,2,{text}\n"
    )
    write(tmp_path / "in" / "treatments.csv", f"patient_id,drug,start_date\n{text},{text},2019\n")
    ranvier("load", tmp_path / "in", "--cohort", text)
    summary = document(open_page("patient", cohort=text, patient=text), "Summary to print")
    assert f"Drug: {text}" in summary.text and f"Patient {text}" in summary.text
    assert f"Cohort report: {text}" in document(open_page("cohort"), "Report").text


def test_the_cohort_report_suppresses_counts_under_five(tmp_path):
    row = pl.int_range(pl.len())
    rows = workups(tmp_path).with_columns(
        converted=row < 50, baep=(row < 3) | (row > 99), vep=row > 1, site=pl.lit("A")
    )
    load_frame(rows, tmp_path, "cis", "c")
    report = document(open_page("cohort"), "Report")
    assert "120 patients" in report.text
    assert cells(report, "BAEP: abnormal") == ["<5", "20 (29%)", "–"]
    assert cells(report, "VEP: abnormal") == ["hidden", "70 (100%)", "–"]

    load_frame(rows.with_columns(converted=row < 2), tmp_path, "cis", "c")
    report = document(open_page("cohort"), "Report")
    assert "About 120 patients" in report.text and "converted (n = 2)" not in report.text
    assert "not converted (n = about 120)" in report.text and "%)" not in report.text


def test_the_model_card_has_tripod_headings_and_the_external_result(public_cohorts):
    card = document(open_page("leaderboard", cohort="mexico"), "Model card")
    headings = " ".join(heading.text.lower() for heading in card.select("h2, h3"))
    for topic in (
        "data and participants",
        "exclusions",
        "performance",
        "calibration",
        "subgroups",
        "limitations",
    ):
        assert topic in headings
    assert re.search(r"In lithuania it was 0\.6\d\d", card.text)
    assert cells(card, "Trained and evaluated on") == ["273"]


@pytest.mark.parametrize(
    ("page", "label"),
    [("cohort", "Report"), ("leaderboard", "Model card"), ("patient", "Summary to print")],
)
def test_every_report_of_a_simulated_cohort_says_so(simulated_workups, page, label):
    assert (
        "Simulated data"
        in document(open_page(page, cohort="sim", patient="SIM-000001"), label).text
    )


def test_the_table_by_site_gives_away_nothing_that_the_other_hides(tmp_path):
    row = pl.int_range(pl.len())
    rows = workups(tmp_path).with_columns(
        converted=row < 50,
        site=pl.format("site {}", row % 2),
        baep=(row < 3) | (row > 99),
        vep=pl.when(row > 1).then(row % 3 == 0),
    )
    load_frame(rows, tmp_path, "cis", "c")
    report = document(open_page("cohort"), "Report")
    assert "by site" in report.text and report.text.count("BAEP: abnormal") == 1
    assert cells(report, "VEP: abnormal") == ["16", "23", "–"]

    load_frame(
        rows.with_columns(converted=pl.when(row > 2).then("converted")), tmp_path, "cis", "c"
    )
    assert "by site" not in document(open_page("cohort"), "Report").text
