"""No page, download or public table of an undated cohort has a date of its own making."""

import io
import re
from datetime import date

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest
from google.protobuf.message import Message
from python_calamine import CalamineWorkbook

from dashboard.registry.tabs.treatments import VIEWS
from tests.support.commands import scalar, sql
from tests.support.pages import deferred, open_page, page_names, text_of
from tests.support.undated import load_dated_and_by_age

pytestmark = pytest.mark.slow

MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
ANY_DATE = re.compile(rf"\b(\d{{4}})-\d\d\b|\b(?:{MONTHS})[a-z]*[ +](\d{{4}})\b")
STAND_IN_YEAR = re.compile(r"(?:^|[ >(])(3[67]\d\d)(?:$|[ <),;:]|\.\B)")
THIS_YEAR = (date.today().year - 1, date.today().year, date.today().year + 1)


@pytest.fixture(autouse=True)
def cohorts(prepared):
    prepared(load_dated_and_by_age)


def dates_in(text):
    """Loads and runs have real times, which are of today."""
    found = [m for m in ANY_DATE.finditer(text) if int(m[1] or m[2]) not in THIS_YEAR]
    return [text[max(0, m.start() - 60) : m.end()] for m in (*found, *STAND_IN_YEAR.finditer(text))]


def texts_of_table(rows):
    for column in rows.select(cs.string() | cs.date() | cs.datetime() | cs.matches("(?i)year$")):
        yield from map(str, column.drop_nulls().unique())
    for column in rows.select(cs.nested()):
        yield str(column.to_list())


def texts_sent(value):
    """All that the browser gets: words, options, links, tooltips, figures and their data."""
    if isinstance(value, Message):
        for field, inner in value.ListFields():
            if field.name != "id":
                yield from texts_sent(inner)
    elif isinstance(value, bytes):
        yield from texts_of_table(pl.from_arrow(pa.ipc.open_stream(value).read_all()))
    elif isinstance(value, str):
        yield value
    elif not isinstance(value, int | float):
        for inner in value:
            yield from texts_sent(inner)


def texts_downloaded(button):
    content = deferred(button)
    if content.startswith(b"PK"):
        yield from workbook_cells(content)
    elif content.lstrip().lower().startswith(b"<!doctype"):
        yield content.decode()
    else:
        yield from texts_of_table(pl.read_csv(content, infer_schema_length=None))


def workbook_cells(content):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return (str(cell) for row in rows for cell in row if not isinstance(cell, int | float))


def dates_shown(app):
    texts = [text for node in app.main for text in texts_sent(getattr(node, "proto", 0) or 0)]
    for button in app.download_button:
        if button.proto.deferred_file_id:
            texts += texts_downloaded(button)
    return [each for text in texts for each in dates_in(text)]


def crawl(page, **query):
    """The dates on each tab of a page, and in its downloads."""
    found, waiting, seen = {}, [None], set()
    while waiting:
        tab = waiting.pop()
        app = open_page(
            page, cohort="ages", **{"details": "true"} | query | ({"tab": tab} if tab else {})
        )
        labels = [each.label for each in app.tabs]
        seen.update(labels[:1])
        waiting += [label for label in labels if label not in seen]
        seen.update(labels)
        assert not app.error, (tab, app.error[0].value)
        if dates := dates_shown(app):
            found[tab] = dates[:3]
    return found


def busiest_patient():
    return scalar(
        """SELECT patient_id FROM worsening_events SEMI JOIN treatment_starts USING (patient_id)
           SEMI JOIN relapses USING (patient_id)
           WHERE cohort = 'ages' GROUP BY ALL ORDER BY count(*) DESC, patient_id LIMIT 1"""
    )


@pytest.mark.parametrize("page", page_names())
def test_no_page_tab_or_download_has_a_date(page):
    assert crawl(page, **({"patient": busiest_patient()} if page == "patient" else {})) == {}


@pytest.mark.parametrize("study", ["course", "cis", "ocb", "oct"])
def test_nor_has_a_study_s_list_or_its_view_of_a_patient(study):
    patient = scalar(f"SELECT min(patient_id) FROM {study}_records WHERE cohort = 'ages'")
    assert crawl("patient", study=study, patient=patient) == {}
    assert crawl("patients", study=study) == {}


@pytest.mark.parametrize("view", VIEWS)
def test_nor_has_any_view_of_treatments(view):
    app = open_page("cohort", cohort="ages", tab="Treatments", view=view)
    assert dates_shown(app) == []


def test_the_crawl_would_find_a_date():
    assert dates_shown(open_page("patient", cohort="dated", patient=busiest_patient()))
    assert all(map(dates_in, ("3634-07-06", "6 Jul 3634", "Onset in 3634.")))


def test_no_public_table_has_a_date():
    listed = sql(
        """SELECT table_name FROM duckdb_columns()
           WHERE schema_name = 'main' AND column_name = 'cohort' AND database_name = 'warehouse'"""
    )
    found = {
        name: dates[:3]
        for name in (*listed.to_series(), "data_queries")
        for texts in [texts_of_table(sql(f"FROM {name} WHERE cohort = 'ages'"))]
        if (dates := [each for text in texts for each in dates_in(text)])
    }
    assert found == {}
    assert 40 < scalar("SELECT max(time_of_date) FROM visits WHERE cohort = 'ages'") < 120


@pytest.mark.parametrize(
    "query",
    [
        "SELECT patient_id, visits, person_years, relapses FROM follow_up",
        "SELECT patient_id, baseline, type, edss FROM worsening_events WHERE confirmed AND",
        "SELECT patient_id, age, edss FROM course_records",
        "SELECT patient_id, sequence, generic_name, age, baseline_edss FROM treatment_starts",
    ],
)
def test_what_needs_no_calendar_is_as_it_is_with_dates(query):
    chosen = query if query.endswith("AND") else f"{query} WHERE"
    dated, ages = (sql(f"{chosen} cohort = '{name}' ORDER BY ALL") for name in ("dated", "ages"))
    assert dated.height > 20
    assert ages.equals(dated)


@pytest.mark.parametrize(
    ("page", "tab"),
    [
        ("indicators", None),
        ("watchlist", None),
        ("drift", None),
        ("cohort", "NEDA-3"),
        ("data_quality", "Completeness"),
    ],
)
def test_what_needs_a_calendar_says_that_it_does_not_apply(page, tab):
    app = open_page(page, cohort="ages", **({"tab": tab} if tab else {}))
    assert re.search("do(es)? not apply", text_of(app))


def test_nobody_is_said_to_be_overdue_or_not():
    patient = scalar(
        """SELECT min(patient_id) FROM follow_up JOIN patient_details USING (cohort, patient_id)
           WHERE cohort = 'ages' AND left_on IS NULL"""
    )
    app = open_page("patient", cohort="ages", patient=patient)
    assert any("Does not apply" in element.proto.body for element in app.get("html"))


def test_nobody_is_active_or_inactive_and_calendar_checks_do_not_apply():
    assert scalar("SELECT count(active) FROM patient_status WHERE cohort = 'ages'") == 0
    statuses = sql(
        """SELECT DISTINCT status FROM checks WHERE cohort = 'ages'
           AND regexp_matches(check_name, 'extract date|first use|two ids')"""
    )
    assert statuses.rows() == [("not applicable",)]
