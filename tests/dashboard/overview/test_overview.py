from unittest.mock import patch
from urllib.parse import parse_qsl

import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.clinics import drawn_on, load_clinics, words_of
from tests.support.commands import public_data, ranvier, scalar
from tests.support.pages import download, open_page, rerun, text_of
from tests.support.people import as_person
from tests.support.registry import ODD_ROWS, load_texts

pytestmark = pytest.mark.slow


def test_a_registry_is_described_before_any_training(prepared):
    prepared(load_clinics)
    app = open_page("overview")
    drawn = drawn_on(app)
    assert "35 no change since 2020" in drawn
    assert "RRMS 91% 32 SPMS 9% 3" in drawn
    assert "No treatments are recorded" in drawn
    assert "Indicators in 2020" in drawn and "80% of 35" in drawn
    assert "data up to 1 Jun 2021" in drawn
    assert [button.key for button in app.main.button] == ["train_course", "train_prognosis"]
    assert "Annual report 2020" in words_of(download(app, "Download").decode())


def test_each_card_opens_its_page_on_the_tab_that_it_names(prepared):
    prepared(load_clinics)
    links = [link.proto for link in open_page("overview").main.get("page_link")]
    assert len(links) == 14
    for link in (link for link in links if "tab=" in link.query_string):
        address = dict(parse_qsl(link.query_string))
        assert address["tab"] in [tab.label for tab in open_page(link.page, **address).tabs]


def test_the_train_button_starts_the_job_and_goes_to_its_progress(prepared):
    prepared(load_clinics)
    app = open_page("overview")
    app.button(key="train_course").click()
    with patch("dashboard.importing.jobs.start") as start:
        rerun(app)
    start.assert_called_once_with("train", "course", "c")
    assert app.title[0].value == "Import" and "Quick training" in app.toggle[0].label


def test_someone_limited_to_a_site_sees_its_figures_and_cannot_train(prepared):
    prepared(load_clinics)
    with as_person(Person(Role.VIEWER, "a@b", ("South",))):
        app = open_page("overview")
    assert "RRMS 100% 12" in drawn_on(app) and "100% of 12" in drawn_on(app)
    assert not [button for button in app.main.button if button.label == "Train"]
    with as_person(Person(Role.VIEWER, "a@b", ("Elsewhere",))):
        assert "no patient at Elsewhere" in text_of(open_page("overview"))


def test_its_figures_are_those_of_the_other_pages():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 150)
    active = scalar("SELECT count(*) FROM patient_status WHERE active")
    treated = scalar("SELECT count(efficacy) FROM patient_status WHERE active")
    drawn = drawn_on(open_page("overview"))
    assert f"{active} active" in drawn
    assert f"{treated / active:.0%} of {active} on a disease-modifying drug" in drawn


def test_odd_rows_do_not_break_it(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)
    assert "ever registered" in drawn_on(open_page("overview"))
    assert "at least two sites" in drawn_on(open_page("indicators"))


def test_a_cohort_of_workups_is_described_by_its_outcome():
    ranvier("load", public_data("cis/mexico.xlsx"), "--table", "cis", "--cohort", "mexico")
    drawn = drawn_on(open_page("overview"))
    assert "Not converted 54% 148 Converted 46% 125" in drawn
    assert "Female 62% 168" in drawn
    lesions = "SELECT avg(mri_periventricular::INT) FROM cis_records WHERE label = '{}'"
    shares = [f"{scalar(lesions.format(label)):.0%}" for label in ("not converted", "converted")]
    assert f"a value. Present Not converted {shares[0]} Converted {shares[1]}" in drawn
    assert "there are no visits" in text_of(open_page("indicators"))


@pytest.mark.parametrize("study", ["ocb", "oct", "treatment"])
def test_every_other_kind_of_cohort_has_an_overview(study):
    ranvier("simulate", study, "--cohort", "sim", "--patients", 60)
    assert "60 patients" in drawn_on(open_page("overview"))
