import re

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.dashboard.studies.course.test_course_pages import train_on_a_small_registry
from tests.support.browser import chromium, serving
from tests.support.clinic import printout_of
from tests.support.oct import grid_rows, train_on_simulated_scans
from tests.support.pages import open_page, press, rerun, text_of
from tests.support.registry import load_texts
from warehouse.schema.derived import DerivedTable

pytestmark = pytest.mark.slow

FIRST_COLUMN, EDSS_COLUMN, STARTED_COLUMN = 60, 190, 330
"""In pixels from a table's left edge."""


def criteria(app):
    return re.findall(r"McDonald \d+: :\w+-badge\[(.*?)\]", text_of(app))


def test_the_criteria_need_no_estimate_and_say_what_would_settle_them(monkeypatch):
    app = open_page("calculator", study="cis")
    derived, fill = set(), DerivedTable.fill
    monkeypatch.setattr(
        DerivedTable,
        "fill",
        lambda table, *args: derived.add(table.name) or fill(table, *args),
    )
    for region in ("cortical", "spinal_cord"):
        app.segmented_control(key=f"cis_mri_{region}").set_value("present")
    assert criteria(rerun(app)) == ["cannot tell"] * 2
    assert "To settle it: oligoclonal bands, a second attack, dissemination in time" in text_of(app)
    app.text_input(key="cis_kappa_index").set_value("6,5")
    assert criteria(rerun(app)) == ["cannot tell", "met"]
    app.segmented_control(key="cis_oligoclonal_bands").set_value("present")
    assert criteria(rerun(app)) == ["met", "met"] and "already MS" in text_of(app)
    assert derived == {"patient_details", "extract_dates", "cis_records"}


def test_the_papers_patients_are_presets_and_a_rejected_age_takes_the_answer_away():
    app = press(open_page("calculator", study="cis"), "Example: man of 55")
    assert criteria(app)[0] == "not met"
    low = int(app.metric[-1].value.strip("<>%"))
    assert criteria(press(app, "Example: woman of 25")) == ["met", "met"]
    assert int(app.metric[-1].value.strip("<>%")) > low + 50
    app.text_input[0].set_value("250")
    assert "Age cannot be 250" in text_of(rerun(app)) and not app.metric and not criteria(app)


def test_the_cis_result_has_one_starting_point_and_questions_contradictions():
    app = press(open_page("calculator", study="cis"), "Example: man of 55")
    assert [metric.label for metric in app.metric] == ["Risk of conversion"]
    assert "Demographic baseline" not in text_of(app) and "Please check" not in text_of(app)
    assert "Having no periventricular lesions lowers the risk" in text_of(app)
    app.text_input(key="cis_age_1").set_value("18")
    app.text_input(key="cis_schooling_years_1").set_value("25")
    app.segmented_control(key="cis_mri_new_lesion_1").set_value("present")
    assert "25 years of schooling is too many at age 18" in text_of(rerun(app))
    assert "“New lesion”, but no lesion in any region" in text_of(app)


def test_a_patients_page_and_printout_give_the_criteria_without_a_model(tmp_path):
    load_texts(tmp_path, cis="patient_id,mri_cortical,mri_spinal_cord,ocb\na,yes,yes,yes")
    app = open_page("patient", cohort="c", patient="a")
    assert criteria(app) == ["met", "met"]
    assert "McDonald 2017: met. Lesions in 2 regions: cortical, spinal cord." in printout_of(app)


def paste(app, rows, separator, lines):
    for layer, *cells in rows.select("Layer", pl.selectors.float()).rows():
        width = len(cells) // lines
        texts = [str(cell).replace(".", ",") for cell in cells]
        grid = (separator.join(texts[start : start + width]) for start in range(0, 64, width))
        app.text_area(key=f"oct_right_{layer}").set_value("\n".join(grid))
    return rerun(app)


def estimates(app):
    return {metric.label: metric.value for metric in app.metric}


def test_a_scan_gets_one_estimate_whether_pasted_or_uploaded(prepared):
    prepared(train_on_simulated_scans)
    rows = grid_rows().with_columns(pl.selectors.float() / 2)
    app = open_page("calculator", study="oct", oct_input="Upload")
    app.file_uploader[0].set_value([("export.csv", rows.write_csv().encode(), "text/csv")])
    uploaded = estimates(rerun(app))
    assert list(uploaded) == ["Probability of MS, right eye"]

    app = open_page("calculator", study="oct")
    assert estimates(paste(app, rows, "\t", 8)) == estimates(paste(app, rows, " ", 1)) == uploaded
    app.checkbox(key="oct_right_neuritis").check()
    assert "has had optic neuritis" in text_of(rerun(app)) and not app.metric
    app.text_area(key="oct_right_GCL").set_value("30 31 32")
    assert "Right eye, GCL needs 8 lines of 8 cells" in text_of(rerun(app))
    assert len(estimates(press(app, "Example"))) == 2


def test_the_eyes_are_mapped_and_compared_without_a_model():
    app = press(open_page("calculator", study="oct"), "Example")
    assert "The eyes differ by" in text_of(app) and "ranvier train oct" in text_of(app)
    assert "4 µm, which is only a guide" in text_of(app)
    assert len(app.get("vega_lite_chart")) == 8


def add_row(page, table):
    """By keyboard, since the button hides whenever the table moves from under the mouse."""
    editor = page.locator(f".st-key-course_{table}_Type")
    editor.get_by_role("button", name="Add row").press("Enter")


def type_into(page, table, row, x, text):
    """The table is a canvas, so a cell is known by its place."""
    grid = page.locator(f".st-key-course_{table}_Type .dvn-scroller")
    grid.dblclick(position={"x": x, "y": 52 + 35 * row}, delay=100)
    cell = page.locator("#portal textarea")
    cell.fill(text)
    cell.press("Enter")
    expect(cell).to_have_count(0)


def choose_study(page, title):
    page.get_by_role("combobox", name="Study").click()
    page.get_by_role("option", name=title).click()


def test_rows_are_added_to_the_tables_and_outlast_a_change_of_study(prepared):
    prepared(train_on_a_small_registry)
    with serving() as address, chromium() as page:
        page.goto(f"{address}/calculator?study=course")
        main = page.get_by_test_id("stMain")
        page.locator(".st-key-course_birth_date_Type input").fill("1970")
        page.keyboard.press("Enter")
        type_into(page, "visits", 0, FIRST_COLUMN, "2020-03-15")
        type_into(page, "visits", 0, EDSS_COLUMN, "4,5")
        expect(main).to_contain_text("Probability of SPMS")
        for table, cells in (
            ("relapses", ("2012-01-20", "2019-07-08")),
            ("treatments", ("Avonex", "Tysabri")),
        ):
            add_row(page, table)
            for row, text in enumerate(cells):
                type_into(page, table, row, FIRST_COLUMN, text)
        expect(main).to_contain_text("Treatments, row 2, Started is empty")
        expect(main).to_contain_text("8 Jul 2019")

        choose_study(page, "Oligoclonal bands")
        expect(main).to_contain_text("To begin, enter")
        choose_study(page, "Disease course")
        expect(main).to_contain_text("Probability of SPMS")
        type_into(page, "treatments", 1, STARTED_COLUMN, "2019-09")
        expect(main).not_to_contain_text("Treatments, row 2")
        expect(main).to_contain_text("Treatments, row 1, Started is empty")
        expect(main).to_contain_text("8 Jul 2019")
        assert not re.search("1970|2019|2020|Tysabri", page.url)
