import re
from datetime import date

import polars as pl
import pytest

from dashboard.reports.annual import annual_report
from tests.support.clinics import ODD_SITE, load_clinics, words_of
from tests.support.commands import ranvier, refused, scalar
from tests.support.registry import ODD_ROWS, load_texts, simulated_registry
from warehouse.read.disclosure import ROUNDED
from warehouse.read.groups import save_group
from warehouse.read.population import Population, Viewer
from warehouse.read.registry.years import find_year
from warehouse.selection.conditions import InGroup, Listed, OneOf

pytestmark = pytest.mark.slow


@pytest.fixture
def clinics(prepared):
    return prepared(load_clinics)


def written(folder, *options):
    ranvier("report", "--cohort", "c", "--out", folder / "report.html", *options)
    return (folder / "report.html").read_text("utf-8")


def report_of(population):
    return words_of(annual_report(population, find_year(population, 2020), ROUNDED))


def test_a_small_registry_is_counted_as_by_hand(clinics, tmp_path):
    report = written(tmp_path)
    words = words_of(report)
    assert "Annual report 2020" in words and "35 active patients 35 in 2019" in words
    assert "Together 86% 30 of 35" in words
    assert "Treatments are not recorded" in words
    assert ODD_SITE in words and "<b>East" not in report
    assert not re.search(r"<script|<link|<img|src=|href=|url\(", report)


def test_small_counts_are_redacted_and_the_rest_are_rounded(clinics, tmp_path):
    words = words_of(written(tmp_path))
    assert "RRMS 30 86% SPMS ≤7 PPMS ≤7" in words and "2020, RRMS: 30 (86%)" in words
    assert f"{ODD_SITE} ≤7 patients North 75% 15 of 20 South 100% 10 of 10 Together" in words
    assert "North: 75%, 15 of 20" in words and "Sites with a redacted count are not drawn" in words
    assert "rounded to the nearest 5" in words and not re.search(r"\bN\d+\b", words)


def test_the_relapse_rate_is_made_from_the_rounded_counts(clinics, tmp_path):
    """The exact rate is 13 relapses in 32 patients. The report must give 15 in 30 instead,
    because an exact rate would reveal the counts that were rounded."""
    words = words_of(written(tmp_path))
    assert "0.50 relapses per active patient" in words and "All 30 10 33% 15 0.50" in words


def test_an_exact_copy_has_every_count_and_is_marked(clinics, tmp_path):
    words = words_of(written(tmp_path, "--exact"))
    assert words.startswith("Not for publication") and "Internal copy." in words
    assert "RRMS 32 91% SPMS 3 9% PPMS 0 0%" in words and "All 32 12 38% 13 0.41" in words
    assert f"{ODD_SITE} 67% 2 of 3 North 70% 14 of 20" in words
    assert "≤7" not in words and "round" not in words.lower()


def test_the_year_of_the_extract_says_that_it_is_not_over(clinics, tmp_path):
    assert "on 1 June 2021. The year is not over" in words_of(written(tmp_path, "--year", 2021))


def test_someone_limited_to_a_site_gets_its_report_beside_the_others_totals(clinics):
    words = report_of(Population("c", viewer=Viewer(sites=("South",))))
    assert "Sites: South" in words and "10 active patients" in words
    assert f"{ODD_SITE} ≤7 patients North 75% 15 of 20" in words and "of 35" not in words


def test_a_group_narrows_the_report_and_is_named_in_it(clinics):
    words = report_of(Population("c").where(InGroup("Mine", (OneOf("site", ("North",)),))))
    assert "Group “Mine” (Site: North)" in words and "20 active patients" in words
    few, nobody = (report_of(Population("c").where(Listed((id_,)))) for id_ in ("N0", "nobody"))
    assert "≤7 of the chosen patients" in few and few == nobody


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
    assert "nothing to report" in written(tmp_path, "--year", 2015)
    exact = written(tmp_path, "--year", 2015, "--exact")
    assert "Indicators of care" in exact and "snake oil" not in exact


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
    figures, footers = zip(*(report.split("Made by Ranvier") for report in reports), strict=True)
    assert figures[0] == figures[1] and footers[0] != footers[1]
