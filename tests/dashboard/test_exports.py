import io
import re
import zipfile

import polars as pl
import pytest
from bs4 import BeautifulSoup

from tests.support.commands import ranvier, sql
from tests.support.files import write
from tests.support.pages import download, open_page
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.export import to_csv, to_excel

pytestmark = pytest.mark.slow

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
    assert f"{text}: Since 2019" in summary.text and f"Patient {text}" in summary.text
    assert f"Cohort report: {text}" in document(open_page("cohort"), "Report").text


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
    assert cells(card, "Trained and evaluated on") == ["275"]


@pytest.mark.parametrize(
    ("page", "label"),
    [("cohort", "Report"), ("leaderboard", "Model card"), ("patient", "Summary to print")],
)
def test_every_report_of_a_simulated_cohort_says_so(simulated_workups, page, label):
    assert (
        "Simulated data"
        in document(open_page(page, cohort="sim", patient="SIM-000001"), label).text
    )
