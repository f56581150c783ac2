"""The adjusted funnel and a site's shift in EDSS rating, as pages and reports show them."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.clinics import drawn_on, words_of
from tests.support.commands import ranvier
from tests.support.pages import download, open_page, rerun, text_of
from tests.support.people import as_person
from tests.support.sites import scores_at_sites
from warehouse.home import folder

pytestmark = pytest.mark.slow
SHIFT = "Site 0 seems to have rated the EDSS about 1.0 points higher from around January 2018"


def load_sites(other_sites_born="1970-01-01"):
    """Site 0 rates a point higher from 2018. Site 3 is tiny."""
    tables = scores_at_sites(np.random.default_rng(0), [150, 100, 100, 10], shifts=[(2018, 1)])
    is_other = pl.col("site").is_in(["Site 2", "Site 3"])
    tables["patients"] = tables["patients"].with_columns(
        birth_date=pl.when(is_other).then(pl.lit(other_sites_born)).otherwise(pl.lit("1970-01-01"))
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in tables.items():
            rows.write_csv(Path(folder) / f"{name}.csv")
        ranvier("load", folder, "--cohort", "c", "--replace")


@pytest.fixture(autouse=True)
def sites(prepared):
    return prepared(load_sites)


def limited_to(*sites):
    return as_person(Person(Role.VIEWER, "a@b", sites))


def test_the_choice_to_adjust_is_in_the_address():
    app = open_page("indicators")
    assert "were expected to" not in drawn_on(app)
    app.toggle("adjusted").set_value(True)
    drawn = drawn_on(rerun(app))
    assert drawn.count("were expected to") == 4
    assert SHIFT in drawn
    assert drawn_on(open_page("indicators", adjusted="true")) == drawn


def test_nothing_of_other_sites_reaches_a_limited_viewers_adjusted_funnel():
    def seen_from(*sites):
        with limited_to(*sites):
            return drawn_on(open_page("indicators", adjusted="true"))

    one, two = seen_from("Site 1"), seen_from("Site 0", "Site 1")
    assert "This plot is not adjusted" in one
    assert "were expected to" not in one
    assert two.count("were expected to") == 2
    load_sites(other_sites_born="1940-01-01")
    assert (seen_from("Site 1"), seen_from("Site 0", "Site 1")) == (one, two)


def test_data_quality_gives_each_sites_finding():
    app = open_page("data_quality", tab="EDSS rating")
    assert SHIFT in text_of(app)
    assert list(app.dataframe[0].value["Finding"]) == [
        "Began to rate higher",
        "No shift found",
        "No shift found",
        "Too few scores to compare",
    ]
    with limited_to("Site 1"):
        app = open_page("data_quality", tab="EDSS rating")
    assert "Site 0" not in text_of(app)
    assert list(app.dataframe[0].value["Site"]) == ["Site 1"]


@pytest.mark.parametrize(
    ("page", "address", "is_said"),
    [
        ("cohort", {"tab": "Worsening", "compare": "Site"}, True),
        ("cohort", {"tab": "Milestones", "site": "Site 0"}, True),
        ("cohort", {"tab": "Worsening", "site": "Site 1"}, False),
        ("cohort", {"tab": "Worsening"}, False),
        ("cohort", {"tab": "Follow-up", "compare": "Site"}, False),
        ("watchlist", {"site": "Site 0"}, True),
    ],
)
def test_the_shift_is_said_beside_that_sites_edss_outcomes(page, address, is_said):
    assert (SHIFT in text_of(open_page(page, **address))) == is_said


def test_a_limited_viewer_is_told_only_of_their_own_sites_shift():
    for site in ("Site 0", "Site 1"):
        with limited_to(site):
            said = text_of(open_page("cohort", tab="Worsening", compare="Site"))
        assert (SHIFT in said) == (site == "Site 0")


def test_an_indicator_that_depends_on_the_edss_says_it_once_on_the_page_and_in_the_report():
    def said(**address):
        app = open_page("indicators", **address)
        return text_of(app), words_of(download(app, "Annual report").decode())

    assert not any(SHIFT in words for words in said())
    rules = '[walks]\ntitle = "EDSS under 4"\nmet = { edss = { below = 4 } }'
    (folder("settings") / "rules.toml").write_text(rules)
    assert [words.count(SHIFT) for words in said(indicator="walks", adjusted="true")] == [1, 1]
    assert all(SHIFT in words for words in said(indicator="walks"))
    with limited_to("Site 1"):
        assert not any(SHIFT in words for words in said(indicator="walks"))


def test_reports_say_it_from_the_year_in_which_it_began():
    def report(label, page, **address):
        return words_of(download(open_page(page, **address), label).decode())

    assert SHIFT in report("Report", "cohort", compare="Site")
    assert SHIFT in report("Annual report", "indicators", site="Site 0", year="2018")
    assert SHIFT not in report("Annual report", "indicators", site="Site 0", year="2017")
