"""The cohort report, read by someone who tries to solve for what it hides."""

import re
from itertools import product

import polars as pl
import pytest
from bs4 import BeautifulSoup

from dashboard.reports.cohort import write_cohort_report
from tests.support.files import load_frame, workups
from tests.support.registry import load_texts
from warehouse.read.population import Population

pytestmark = pytest.mark.slow

ROW = pl.int_range(pl.len())


def report(population):
    return BeautifulSoup(write_cohort_report(population), "html.parser")


def tables(document):
    """Each table's rows by their first cell, with its headings as the row "Characteristic"."""
    rows = (
        [[c.text for c in row.select("th, td")] for row in t.select("tr")]
        for t in document("table")
    )
    return [{first: cells for first, *cells in table} for table in rows]


def sizes(table):
    return [re.search(r"n = (.*)\)", heading)[1] for heading in table["Characteristic"]]


def possible(cells):
    """The values that each count of a row could have, given that the last is their total."""
    options = [
        {"<5": range(1, 5), "hidden": range(5, 130)}.get(cell) or [int(cell.split()[0])]
        for cell in cells
    ]
    fitting = [parts for parts in product(*options[:-1]) if sum(parts) in options[-1]]
    return [set(values) for values in zip(*fitting, strict=True)]


def assert_unsolvable(cells):
    for cell, values in zip(cells, possible(cells), strict=False):
        assert (len(values) > 1) == (cell in ("<5", "hidden")), cells


def test_four_patients_of_one_course_hide_themselves_and_leave_the_table_by_site(tmp_path):
    courses = ["PPMS"] * 4 + ["SPMS"] * 30 + ["RRMS"] * 66
    rows = (f"p{n},{'FM'[n % 2]},{course},site {n % 3}" for n, course in enumerate(courses))
    visits = (f"p{n},2020-01-01,{n % 7}" for n in range(100))
    load_texts(
        tmp_path,
        patients="\n".join(["patient_id,sex,course,site", *rows]),
        visits="\n".join(["patient_id,date,edss", *visits]),
    )
    document = report(Population("c"))
    by_course, by_site, *_ = tables(document)
    assert sizes(by_course) == ["66", "hidden", "<5", "100"]
    assert by_course["EDSS"][2] == "hidden" and "stands for a count from 1 to 4" in document.text
    assert by_site["Sex: female"] == ["17 (50%)", "16 (48%)", "17 (52%)", "50 (50%)"]
    assert_unsolvable(by_course["Sex: female"])
    for site in range(3):
        counts = [by_site[f"Course: {course}"][site] for course in ("RRMS", "SPMS", "PPMS")]
        assert_unsolvable([*counts, sizes(by_site)[site]])


@pytest.fixture
def rows(tmp_path):
    return workups(tmp_path).with_columns(converted=ROW < 50, site=pl.format("site {}", ROW % 2))


def test_neither_the_other_table_nor_a_share_gives_a_small_count_away(rows, tmp_path):
    rows = rows.with_columns(
        baep=(ROW < 3) | (ROW > 99), vep=pl.when(ROW > 1).then(ROW % 3 == 0), ulssep=ROW > 1
    )
    load_frame(rows, tmp_path, "cis", "c")
    by_outcome, by_site, _, missing = tables(report(Population("c").in_study("cis")))
    assert sizes(by_outcome) == ["70", "50", "120"]
    assert by_outcome["BAEP: abnormal"] == ["hidden", "<5", "23 (19%)"]
    assert by_site["BAEP: abnormal"] == ["12 (20%)", "11 (18%)", "23 (19%)"]
    assert by_outcome["VEP: abnormal"] == ["23 (33%)", "16", "39"]
    assert missing["VEP"] == ["<5"]
    # Two patients are normal, which the abnormal ones would give by subtraction.
    [upper_limb] = [title for title in by_site if "upper" in title.lower() or "ULSSEP" in title]
    assert by_outcome[upper_limb] == ["70 (100%)", "hidden", "hidden"]
    assert by_site[upper_limb].count("hidden") >= 2


def test_the_exclusions_do_not_give_away_a_small_column(rows, tmp_path):
    load_frame(
        rows.with_columns(converted=pl.when(ROW > 2).then("converted")), tmp_path, "cis", "c"
    )
    by_outcome, by_site, exclusions, *_ = tables(report(Population("c").in_study("cis")))
    assert sizes(by_outcome) == ["70", "hidden", "<5", "120"] and sizes(by_site)[0] == "60"
    _, *steps = (cells[0] for cells in exclusions.values())
    assert "<5" in steps
    assert_unsolvable([*steps, "120"])


@pytest.mark.parametrize("gone", [(2, 9, 30), (2, 30, 9)])
def test_current_treatments_do_not_add_up_to_a_hidden_number_of_active_patients(tmp_path, gone):
    active = dict(zip("ABC", (40, 12, 60), strict=True))
    people = [
        (f"{site}{n}", site, n < active[site], n % 2)
        for site, left in zip(active, gone, strict=True)
        for n in range(active[site] + left)
    ]
    load_texts(
        tmp_path,
        patients="patient_id,site\n" + "\n".join(f"{id_},{site}" for id_, site, *_ in people),
        visits="patient_id,date,edss\n"
        + "\n".join(f"{id_},{2020 if seen else 2010}-01-01,2" for id_, _, seen, _ in people),
        treatments="patient_id,drug,start_date\n"
        + "\n".join(f"{id_},Tysabri,2009-01-01" for id_, *_, treated in people if treated),
    )
    by_site, *_ = tables(report(Population("c")))
    assert by_site["Active: yes"][0] == "hidden"
    for column, cell in enumerate(by_site["Active: yes"]):
        drugs = [cells[column] for title, cells in by_site.items() if "Treatment now" in title]
        assert (cell == "hidden") == ("hidden" in drugs), by_site


def test_a_column_that_is_printed_as_an_exclusion_cannot_hide_a_small_one(rows, tmp_path):
    """The unlabelled are the excluded, so hiding their column alone would hide nothing."""
    converted = pl.when(ROW < 3).then(True).when(ROW > 12).then(False)
    load_frame(rows.with_columns(converted=converted), tmp_path, "cis", "c")
    by_outcome, _, exclusions, *_ = tables(report(Population("c").in_study("cis")))
    assert sizes(by_outcome) == ["hidden", "<5", "10", "120"]
    assert ["10"] in exclusions.values()
