"""A clinic whose true risks are known: 60% with an active scan, and 10% without."""

import html
import re
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import load_frame, write
from tests.support.pages import download, open_page, rerun, text_of
from tests.support.people import as_person
from tests.support.studies import train_only
from warehouse.read.population import Scope, Viewer
from warehouse.read.studies.prognosis import similar_patients

pytestmark = pytest.mark.slow

PATIENTS, PLACE = 900, {"cohort": "clinic", "study": "prognosis"}
SITES = ["Tiny"] * 5 + ["Small"] * 15 + ["North", "South"] * 440
LIKE_THEM = {"edss": 2.0, "age": 40.0, "disease_duration": 10.0, "course": "RRMS"}
LIKE_THEM |= {"known_spms": False, "known_ppms": False}


def truth():
    """Everyone starts at EDSS 2, and those who worsen are at 4 a year later."""
    rng = np.random.default_rng(0)
    active = rng.random(PATIENTS) < 0.4
    return pl.DataFrame(
        {
            "patient_id": [f"p{n:03}" for n in range(PATIENTS)],
            "site": SITES,
            "birth_date": [date(1975, 3, 1) - timedelta(10 * n) for n in range(PATIENTS)],
            "active": active,
            "worsens": rng.random(PATIENTS) < np.where(active, 0.6, 0.1),
        }
    )


def load_the_clinic():
    people, years = truth(), pl.DataFrame({"year": range(2015, 2019)})
    tables = {
        "patients": people.select(
            "patient_id",
            "site",
            "birth_date",
            sex=pl.lit("F"),
            course=pl.lit("RRMS"),
            onset_date=date(2005, 3, 1),
        ),
        "visits": people.join(years, how="cross").select(
            "patient_id",
            date=pl.date("year", 3, 1),
            edss=2 + 2 * (pl.col("worsens") & (pl.col("year") > 2015)),
        ),
        "mri": people.select(
            "patient_id", date=date(2015, 2, 1), new_t2_lesions=2 * pl.col("active")
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in tables.items():
            rows.write_csv(Path(folder) / f"{name}.csv")
        ranvier("load", folder, "--cohort", "clinic")
    train_only("prognosis", "clinic", "booster", "edss_age_course")


@pytest.fixture
def clinic(prepared):
    prepared(load_the_clinic)


def test_held_out_risks_are_the_true_risks_by_patient_and_at_a_site_left_out(clinic):
    for split in ("cv", "leave_site_out"):
        risks = sql(f"FROM predictions WHERE model = 'booster' AND split = '{split}'")
        risks = risks.join(truth(), on="patient_id")
        assert risks.height == PATIENTS
        assert (risks["label"] == "worsened").equals(risks["worsens"])
        means = dict(risks.group_by("active").agg(pl.mean("probability")).rows())
        assert means == pytest.approx({True: 0.6, False: 0.1}, abs=0.05)


def test_nobody_is_flagged_for_worsening_despite_a_low_risk(clinic):
    surprises = "FROM predictions WHERE is_champion AND label = 'worsened' AND probability < 0.1"
    assert sql(surprises).height > 5
    flagged = sql("FROM flags JOIN prognosis_records USING (cohort, patient_id, record_id)")
    assert flagged["is_latest"].all()
    assert set(flagged["reason"]) == {"inputs outside the training range"}


def test_similar_patients_are_the_nearest_others_that_the_viewer_may_see(clinic):
    def similar(sites=None, other_than="", **values):
        scope = Scope("clinic", viewer=Viewer(sites=sites), study="prognosis")
        return similar_patients(scope, LIKE_THEM | values, other_than)

    worsens = truth()["worsens"]
    found = similar(other_than="p000")
    assert (found.patients, found.worsened) == (50, worsens[1:51].sum())
    assert found.band.select("years", "patients", "p10", "p90").rows() == [
        (0, 50, 2, 2),
        (1, 50, 2, 4),
        (2, 50, 2, 4),
    ]
    small = similar(("Small",), other_than="p005")
    assert (small.patients, small.worsened) == (14, worsens[6:20].sum())
    assert similar(("Tiny",)) is None and similar(edss=6.0) is None
    assert similar(age=None, disease_duration=None).patients == 50


def load_courses(folder, scores, courses):
    """Load each patient's yearly `scores` from the age of 34, and their course as of today."""
    ids = [f"p{n:03}" for n in range(len(scores))]
    patients = pl.DataFrame({"patient_id": ids, "course": courses}).with_columns(
        birth_date=date(1970, 3, 1), onset_date=date(2000, 3, 1)
    )
    visits = pl.DataFrame(
        {"patient_id": patient, "date": date(2004 + year, 3, 1), "edss": float(edss)}
        for patient, own in zip(ids, scores, strict=True)
        for year, edss in enumerate(own)
    )
    patients.write_csv(folder / "patients.csv")
    visits.write_csv(folder / "visits.csv")
    ranvier("load", *folder.glob("*.csv"), "--cohort", "c")
    return Scope("c", study="prognosis")


def test_a_similar_patients_visit_is_not_chosen_by_what_followed_it(tmp_path):
    # Half are at EDSS 2 at the age of 40, and stay there. The others had left it for 4 by then, so
    # their visit that is most like this one is always their last before a worsening.
    scores = [[2] * 12] * 20 + [[2] * 4 + [4] * 8] * 20
    found = similar_patients(load_courses(tmp_path, scores, "RRMS"), LIKE_THEM)
    assert (found.patients, found.worsened) == (20, 0)


@pytest.mark.parametrize(("today", "later"), [("CIS", "RRMS"), ("RRMS", "SPMS")])
def test_similar_patients_are_not_chosen_by_the_course_that_they_have_today(tmp_path, today, later):
    # Everyone was alike at the age of 40. Every second patient then worsened, and their course
    # was changed without a date.
    scores = [[2] * 12, [2] * 7 + [4] * 5] * 60
    scope = load_courses(tmp_path, scores, [today, later] * 60)
    found = similar_patients(scope, LIKE_THEM | {"course": today})
    assert (found.patients, found.worsened) == (50, 25)


def test_progressive_and_relapsing_patients_are_never_similar(tmp_path):
    scores = [[2] * 7 + [4] * 5] * 12 + [[2] * 12] * 30
    scope = load_courses(tmp_path, scores, ["PPMS"] * 12 + ["RRMS"] * 30)
    progressive = similar_patients(scope, LIKE_THEM | {"course": "SPMS", "known_spms": True})
    relapsing = similar_patients(scope, LIKE_THEM)
    assert (progressive.patients, progressive.worsened) == (12, 12)
    assert (relapsing.patients, relapsing.worsened) == (30, 0)


def test_the_page_and_printout_give_the_risk_its_reasons_and_similar_patients(clinic):
    patient = truth().filter("active", "worsens", site="North")["patient_id"][0]
    page = open_page("patient", patient=patient, record="2015-03-01", **PLACE)
    risk = scalar(
        f"""SELECT probability FROM predictions
            WHERE is_champion AND record_id = '{patient}|2015-03-01'"""
    )
    said = text_of(page)
    assert f"expects about {100 * risk:.0f} to have worsened within two years" in said
    assert "Raising the estimate: MRI activity in the last 2 years (yes)" in said
    assert "did worsen within two years" in said
    assert re.search(r"\d+ of 50 similar patients worsened within two years", said)
    assert set(re.findall(r"p\d{3}", said)) == {patient}

    steady = truth().filter(~pl.col("worsens"), site="Tiny")["patient_id"][0]
    page = open_page("patient", patient=steady, **PLACE)
    printout = html.unescape(download(page, "Summary to print").decode())
    for pattern in (r"Of 100 patients.*?years\.", r"\d+ of 50 similar patients"):
        assert re.search(pattern, text_of(page))[0] in printout
    with as_person(Person(Role.VIEWER, "a@example.org", ("Tiny",))):
        assert "No similar patients" in text_of(open_page("patient", patient=steady, **PLACE))


def test_similar_patients_need_no_model_and_no_dates(tmp_path):
    rows = truth().head(12).join(pl.DataFrame({"age": [40, 41, 43]}), how="cross")
    visits = rows.select("patient_id", "age", edss=2 + (pl.col("worsens") & (pl.col("age") > 40)))
    by_age = write(tmp_path / "map.toml", '[visits]\ndate = { from = "age", as = "age" }')
    load_frame(visits, tmp_path, "visits", "ages", "--map", by_age)
    page = open_page("patient", cohort="ages", study="prognosis", patient="p000")
    assert f"{truth()['worsens'][1:12].sum()} of 11 similar patients" in text_of(page)
    assert "ranvier train prognosis --cohort ages" in text_of(page)


def test_a_later_visit_gives_an_earlier_one_its_label(clinic, tmp_path):
    labelled = "SELECT count(label) FROM prognosis_records WHERE patient_id = 'p100'"
    assert scalar(labelled) == 1
    later = write(tmp_path / "visits.csv", "patient_id,date,edss\np100,2018-09-15,4\n")
    ranvier("load", later, "--cohort", "clinic", "--merge", "--as-of", "2018-09-15")
    assert scalar(labelled) == 2
    ranvier("score", "--cohort", "clinic")
    assert scalar("SELECT count(*) FROM store.current_predictions WHERE patient_id = 'p100'") == 5


def test_the_calculator_gives_the_true_risk_and_refuses_a_contradiction(clinic):
    page = open_page("calculator", **PLACE)
    assert "To begin" in text_of(page)
    for name, value in {"edss_0": 2.0, "course": "RRMS", "mri_activity": 1}.items():
        page.selectbox(key=f"prognosis_{name}").set_value(value)
    page.text_input(key="prognosis_age").set_value("50")
    page.text_input(key="prognosis_disease_duration").set_value("10")
    said = text_of(rerun(page))
    assert 45 < int(re.search(r"expects about (\d+)", said)[1]) < 75 and "of 50 similar" in said
    assert "recent average" not in said
    for a_year_ago, today in ((3.0, "below"), (1.0, "above")):
        page.selectbox(key="prognosis_edss_365").set_value(a_year_ago)
        assert f"This EDSS is {today} the recent average" in text_of(rerun(page))
    page.text_input(key="prognosis_disease_duration").set_value("60")
    assert "cannot be more than the age" in text_of(rerun(page))
    assert "expects" not in text_of(page)


def test_the_evaluation_opens_on_calibration_reports_who_is_left_out_and_has_no_paper(clinic):
    assert "follows no paper" in refused(
        "train", "prognosis", "--cohort=clinic", "--protocol=paper"
    )
    page = open_page("leaderboard", **PLACE)
    assert page.tabs[0].label == "Calibration" and "Decision curve" in text_of(page)
    card = download(page, "Model card").decode()
    assert "2,700 eligible visits, left out" in card and "paper" not in card
    assert "Paper" not in [
        tab.label for tab in open_page("leaderboard", tab="Details", **PLACE).tabs
    ]
    left_out = open_page("cohort", tab="Left out of training", **PLACE).dataframe[0].value
    assert left_out.set_index("Finding").loc["EDSS", "Trained on (n = 900)"] == "2.00"
