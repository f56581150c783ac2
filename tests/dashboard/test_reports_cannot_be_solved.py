"""Whole reports on small groups, read by someone who also knows how their rows are defined."""

import re

import numpy as np
import polars as pl
import pytest

from tests.support.commands import ranvier, sql
from tests.support.solving import Reader, only_if
from warehouse.read.conditions import Listed
from warehouse.read.describing.characteristics import PATIENTS
from warehouse.read.describing.cohort_report import cohort_report
from warehouse.read.population import Population
from warehouse.read.registry.annual import decade_to
from warehouse.read.registry.years import find_year

pytestmark = pytest.mark.slow

COURSE, TIER, TREATMENT = pl.col("course"), pl.col("tier"), pl.col("treatment")
YES_OR_NO, MAYBE = ("yes", "no", None), (True, False, None)


def simulate_a_registry():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 400)


@pytest.fixture(params=range(4))
def group(request, prepared):
    """From 30 to 120 patients of two sites."""
    prepared(simulate_a_registry)
    sites = "SELECT DISTINCT site FROM patient_details ORDER BY 1 LIMIT 2"
    ids = sql(f"SELECT patient_id FROM patient_details WHERE site IN ({sites}) ORDER BY 1")[:, 0]
    chosen = np.random.default_rng(request.param).permutation(ids)[: 30 * (request.param + 1)]
    return Population("sim", simulated=True).where(Listed(tuple(map(str, chosen))))


def columns_of(table):
    """Each column's side, its size, and its cells by their rows' titles."""
    for heading in table.columns[1:]:
        side, size = re.fullmatch(r"(.*) \(n = (.*)\)", heading).groups()
        yield side, size, dict(table.select("Characteristic", heading).rows())


def reader_of(report):
    courses, sites = ([side for side, *_ in columns_of(t)][:-1] for t in report.tables.values())
    has_ms, seen = COURSE.is_in(["CIS", "RRMS", "SPMS", "PPMS"]), pl.col("visits").is_not_null()
    return Reader(
        {
            "site": sites,
            "course": courses,
            **dict.fromkeys(("edss", "visits", "follow_up"), ("known", None)),
            "relapses": ("none", "1", "2 or more", None),
            "ever_treated": YES_OR_NO,
            "active": YES_OR_NO,
            "treatment": ("none", "moderate efficacy", "high efficacy", "other", None),
        },
        pl.col("follow_up").is_not_null() == seen,
        pl.col("active").is_not_null() == has_ms,
        pl.col("ever_treated").is_not_null() == has_ms,
        pl.col("relapses").is_not_null() == (has_ms & seen),
        TREATMENT.is_not_null() == pl.col("active").eq_missing("yes"),
        only_if(pl.col("edss").is_not_null() | (pl.col("active") == "yes"), seen),
        only_if(TREATMENT.str.ends_with("efficacy"), pl.col("ever_treated") == "yes"),
    )


def read_cell(reader, text, side, name, level):
    known = reader.among(**side) - reader.among(**side, **{name: None})
    if text == "–":
        reader.knows(known, 0, 0)
    elif not level:
        reader.knows(known, *((1, 4) if text == "hidden" else (5,)))
    else:
        count, share = re.fullmatch(r"(\S+)(?: \((\d+)%\))?", text).groups()
        reader.reads(count, **side, **{name: level})
        if share:
            counted = 100 * reader.among(**side, **{name: level})
            reader.knows(counted - (int(share) - 0.5) * known)
            reader.knows((int(share) + 0.5) * known - counted)


def test_no_hidden_count_of_a_cohort_report_can_be_solved_for(group):
    report = cohort_report(group)
    reader = reader_of(report)
    names = {each.title: each.name for each in PATIENTS.characteristics}
    names = {title: name for title, name in names.items() if name in reader.kinds}
    for by, table in report.tables.items():
        for heading, size, cells in columns_of(table):
            side = {} if heading == "Overall" else {by.lower(): heading}
            reader.reads(size, **side)
            for row, text in cells.items():
                title, _, level = row.partition(": ")
                if title in names:
                    read_cell(reader, text, side, names[title], level)
    for title, name in names.items():
        reader.reads(report.missing.get(title, "0"), **{name: None})
    assert reader.hidden and reader.solves() == []


def test_no_hidden_count_of_an_annual_report_can_be_solved_for(group, monkeypatch):
    """The reader is even told the counts that are not hidden but never printed."""
    monkeypatch.setattr("warehouse.read.registry.annual.YEARS_SHOWN", 1)
    shown = decade_to(group, find_year(group, None))[-1].shown
    listed = {
        name: sorted({dict(cell)[name] for cell in shown.counts if name in dict(cell)}, key=str)
        for name in ("site", "course", "tier")
    }
    mri, early, free = "mri_in_24_months", "treated_early_rrms", "relapse_free_on_treatment"
    met = {name: pl.col(f"{name} met") for name in (mri, early, free)}
    treated = TIER.is_in(["moderate", "high"])
    reader = Reader(
        {**listed, "relapsed": MAYBE, **{f"{name} met": MAYBE for name in met}},
        met[mri].is_not_null() == (COURSE == "RRMS"),
        only_if(met[early].is_not_null(), (COURSE == "RRMS") & (met[early] == treated)),
        only_if(met[free].is_not_null(), treated & met[free].ne_missing(pl.col("relapsed"))),
    )
    reader.kinds = reader.kinds.with_columns(
        **{name: column.is_not_null() for name, column in met.items()},
        followed=pl.col("relapsed").is_not_null(),
    )
    for cell in map(dict, shown.counts):
        if set(cell) <= set(reader.kinds.columns):
            reader.reads(shown.text(**cell), **cell)
    assert reader.hidden and reader.solves() == []
