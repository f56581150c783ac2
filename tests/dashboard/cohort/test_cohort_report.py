"""The cohort report's tables, with counts that can be checked by hand."""

import re

import polars as pl
import pytest
from bs4 import BeautifulSoup

from dashboard.reports.cohort import write_cohort_report
from tests.support.files import load_frame, workups
from tests.support.registry import load_texts
from warehouse.read.describing.comparison import by_field, by_outcome
from warehouse.read.disclosure import EXACT, ROUNDED
from warehouse.read.population import Population

pytestmark = pytest.mark.slow

ROW = pl.int_range(pl.len())


def report(comparison, disclosure=ROUNDED):
    return BeautifulSoup(write_cohort_report(comparison, disclosure), "html.parser")


def tables(document):
    """Each table's rows by their first cell, with its headings as the row "Characteristic"."""
    rows = (
        [[c.text for c in row.select("th, td")] for row in t.select("tr")]
        for t in document("table")
    )
    return [{first: cells for first, *cells in table} for table in rows]


def sizes(table):
    return [re.search(r"n = (.*)\)", heading)[1] for heading in table["Characteristic"][:-2]]


def test_a_course_of_seven_patients_has_no_count_and_no_median(tmp_path):
    courses = ["PPMS"] * 7 + ["SPMS"] * 8 + ["RRMS"] * 85
    rows = (f"p{n},{'FM'[n % 2]},{course},site {n % 3}" for n, course in enumerate(courses))
    visits = (f"p{n},2020-01-01,{n % 7}" for n in range(100))
    load_texts(
        tmp_path,
        patients="\n".join(["patient_id,sex,course,site", *rows]),
        visits="\n".join(["patient_id,date,edss", *visits]),
    )
    [by_course], [by_site] = (
        tables(report(by_field(Population("c"), field))) for field in ("course", "site")
    )
    assert sizes(by_course) == ["85", "10", "≤7", "100"]
    assert by_course["EDSS"] == [
        "3.0 (1.0–5.0)",
        "2.5 (0.8–4.2)",
        "–",
        "3.0 (1.0–5.0)",
        "≤7",
        "0.16",
    ]
    assert by_course["Sex: female"] == ["40 (47%)", "≤7", "–", "50 (50%)", "≤7", "–"]
    assert by_site["Sex: female"] == ["15 (43%)", "15 (43%)", "15 (43%)", "50 (50%)", "≤7", "0.00"]

    [by_course] = tables(report(by_field(Population("c"), "course"), EXACT))
    assert sizes(by_course) == ["85", "8", "7", "100"]
    assert by_course["EDSS"][2] == "3.0 (1.5–4.5)"
    assert by_course["Sex: female"][:4] == ["42 (49%)", "4 (50%)", "4 (57%)", "50 (50%)"]


@pytest.fixture
def rows(tmp_path):
    return workups(tmp_path).with_columns(converted=ROW < 50, site=pl.format("site {}", ROW % 2))


def test_a_share_is_of_the_rounded_number_who_have_a_value(rows, tmp_path):
    rows = rows.with_columns(baep=(ROW < 3) | (ROW > 99), vep=pl.when(ROW > 8).then(ROW % 3 == 0))
    load_frame(rows, tmp_path, "cis", "c")
    table, _ = tables(report(by_outcome(Population("c").in_study("cis"))))
    assert sizes(table) == ["70", "50", "120"]
    assert table["BAEP: abnormal"] == ["20 (29%)", "≤7", "25 (21%)", "≤7", "–"]
    assert table["VEP: abnormal"] == ["25 (36%)", "15 (38%)", "35 (32%)", "10", "0.04"]


def test_the_exclusions_follow_the_same_rule(rows, tmp_path):
    load_frame(
        rows.with_columns(converted=pl.when(ROW > 2).then("converted")), tmp_path, "cis", "c"
    )
    table, exclusions = tables(report(by_outcome(Population("c").in_study("cis"))))
    assert sizes(table) == ["70", "45", "≤7", "120"]
    _, *steps = (cells[0] for cells in exclusions.values())
    assert "≤7" in steps and all(step == "≤7" or int(step) % 5 == 0 for step in steps)
