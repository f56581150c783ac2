import re
from datetime import date

import polars as pl
import pytest

from dashboard.reports.annual import annual_report
from tests.support.clinics import ODD_SITE, load_clinics, words_of
from tests.support.commands import ranvier, refused, scalar
from tests.support.registry import ODD_ROWS, load_texts, simulated_registry
from warehouse.read.conditions import InGroup, Listed, OneOf
from warehouse.read.groups import save_group
from warehouse.read.population import Population, Viewer
from warehouse.read.registry.years import find_year

pytestmark = pytest.mark.slow


@pytest.fixture
def clinics(prepared):
    return prepared(load_clinics)


def written(folder, *options):
    ranvier("report", "--cohort", "c", "--out", folder / "report.html", *options)
    return (folder / "report.html").read_text("utf-8")


def report_of(population):
    return words_of(annual_report(population, find_year(population, 2020)))


def test_a_small_registry_is_counted_as_by_hand(clinics, tmp_path):
    report = written(tmp_path)
    words = words_of(report)
    assert "Annual report 2020" in words and "35 active patients 35 in 2019" in words
    assert "Together 80% 28 of 35" in words
    assert "Treatments are not recorded" in words
    assert ODD_SITE in words and "<b>East" not in report
    assert not re.search(r"<script|<link|<img|src=|href=|url\(", report)


def test_no_small_count_can_be_read_or_subtracted(clinics, tmp_path):
    words = words_of(written(tmp_path))
    assert "RRMS hidden SPMS <5" in words
    assert f"{ODD_SITE} <5 patients North hidden South 100% Together" in words
    assert not re.search(r"\b[1-4] of \d|\bof [1-4]\b|: [1-4] \(|\b14 of 20|\bN\d+\b", words)


def test_relapses_do_not_give_away_a_small_site_that_records_none(clinics, tmp_path):
    """Thirteen relapses among the 32 patients of the other two would leave 3 of the 35."""
    assert "All hidden" in words_of(written(tmp_path))
    words = report_of(Population("c").where(OneOf("site", ("North", "South"))))
    assert "0.41 relapses per active patient" in words and "All 30 38% 0.41" in words


def test_the_year_of_the_extract_says_that_it_is_not_over(clinics, tmp_path):
    assert "on 1 June 2021. The year is not over" in words_of(written(tmp_path, "--year", 2021))


def test_someone_limited_to_a_site_gets_its_report_beside_the_others_totals(clinics):
    words = report_of(Population("c", viewer=Viewer(sites=("South",))))
    assert "Sites: South" in words and "12 active patients" in words
    assert f"{ODD_SITE} <5 patients" in words and "of 35" not in words


def test_a_group_narrows_the_report_and_is_named_in_it(clinics):
    words = report_of(Population("c").where(InGroup("Mine", (OneOf("site", ("North",)),))))
    assert "Group “Mine” (Site: North)" in words and "20 active patients" in words
    assert "<5 active patients" in report_of(Population("c").where(Listed(("N0", "N9"))))
    assert "None of the chosen patients" in report_of(Population("c").where(Listed(("nobody",))))


def test_the_command_writes_a_saved_groups_report(clinics, tmp_path):
    asked = ("report", "--cohort", "c", "--out", tmp_path / "report.html", "--group", "Mine")
    assert "no group 'Mine'" in refused(*asked)
    save_group(Population("c"), "Mine", [OneOf("site", ("North",))], None)
    words = words_of(written(tmp_path, "--group", "Mine"))
    assert "Group “Mine” (Site: North)" in words and "20 active patients" in words
    assert "Its groups are: Mine" in refused(*asked[:-1], "Yours")


def test_the_command_names_what_is_wrong_and_writes_nothing(clinics, tmp_path):
    out = tmp_path / "report.html"
    assert "2019 to 2021" in refused("report", "--cohort", "c", "--year", 2030, "--out", out)
    assert "The cohorts are: c" in refused("report", "--cohort", "d", "--out", out)
    assert "print it" in refused("report", "--cohort", "c", "--out", tmp_path / "report.pdf")
    ranvier("simulate", "cis", "--cohort", "workups", "--patients", 20)
    assert "there are no visits" in refused("report", "--cohort", "workups", "--out", out)
    assert not list(tmp_path.glob("report.*"))


def test_odd_rows_do_not_break_it(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)
    assert "snake oil" not in written(tmp_path, "--year", 2015)


def as_exported_on(day, tables):
    def known(column):
        return pl.when(pl.col(column) <= day).then(column).alias(column)

    earlier = {name: tables[name].filter(pl.col("date") <= day) for name in ("visits", "relapses")}
    earlier["mri"] = tables["mri"].filter(pl.col("date") <= day)
    earlier["treatments"] = (
        tables["treatments"]
        .filter(pl.col("start_date") <= day)
        .with_columns(known("end_date"))
        .drop("stop_reason")
    )
    earlier["patients"] = tables["patients"].with_columns(
        *map(known, ("diagnosis_date", "spms_date", "exit_date")),
        course=pl.when(pl.col("spms_date") > day).then(pl.lit("RRMS")).otherwise("course"),
        exit_reason=pl.when(pl.col("exit_date") <= day).then("exit_reason"),
    )
    return earlier


def test_a_years_report_is_the_same_after_later_data_is_loaded(tmp_path):
    tables = simulated_registry(300)
    # Some patients' course is first written down at a later visit.
    late = pl.col("patient_id").str.ends_with("7")
    tables["patients"] = tables["patients"].with_columns(
        pl.when(~late).then("course").alias("course"), pl.when(~late).then("spms_date")
    )
    tables["visits"] = tables["visits"].with_columns(
        course=pl.when(late & (pl.col("date").dt.year() > 2016)).then(pl.lit("RRMS"))
    )
    reports, visits = [], []
    for n, export in enumerate((as_exported_on(date(2016, 2, 15), tables), tables)):
        folder = tmp_path / f"export{n}"
        folder.mkdir()
        for name, rows in export.items():
            rows.write_csv(folder / f"{name}.csv")
        ranvier("load", folder, "--cohort", "c", "--replace")
        reports.append(written(tmp_path, "--year", 2015))
        visits.append(scalar("SELECT count(*) FROM visits"))
    assert visits[1] > 1.2 * visits[0]
    assert "Drugs in use" in reports[0]
    assert reports[0] == reports[1]
