"""Pages over a model that came from another registry."""

import re

import pytest

from dashboard.shell.access.people import Person, Role
from models.studies import find_study
from tests.support.commands import ranvier, scalar, sql
from tests.support.crawling import crawl
from tests.support.pages import download, open_page, press, rerun, text_of
from tests.support.people import as_person
from tests.support.studies import train_only
from warehouse.read.population import Scope
from warehouse.read.results.status import champion_of
from warehouse.studies import record_sets

pytestmark = pytest.mark.slow
MODEL_PAGES = ("leaderboard", "explanations", "drift", "review", "patients", "calculator")
# These pages show one study, or show every study's imported model in the same way.
ONE_STUDY_PAGES = {"course": ("watchlist",), "ocb": ("triage",), "cis": ("overview", "robustness")}
PROMISES = rb"Call at|cannot rule out|ruled out at|wrongly rules out"
INSTEAD_OF_OWN = {"oct": "lda", "treatment": "cart"}
PATIENTS = {"oct": 50, "treatment": 300}


def export_from_a_simulated_cohort(study, file):
    found, size = find_study(study), PATIENTS.get(study, 150)
    ranvier("simulate", found.records.simulator, "--cohort", "theirs", "--patients", size)
    baseline = next(each.name for each in found.candidates if each.role == "baseline")
    train_only(study, "theirs", INSTEAD_OF_OWN.get(study, found.own_models[0]), baseline)
    ranvier("export-model", study, "--cohort", "theirs", "--out", file)
    return size


@pytest.mark.parametrize("study", record_sets())
def test_every_page_shows_an_imported_model_whether_tested_or_not(study, tmp_path):
    size = export_from_a_simulated_cohort(study, file := tmp_path / "sent.model")
    simulator = record_sets()[study].simulator
    recalibrate = ["--recalibrate"] * (len(record_sets()[study].classes) == 2)
    for cohort, patients in {"few": 9, "ours": size}.items():
        ranvier("simulate", simulator, "--cohort", cohort, "--patients", patients, "--seed", 3)
        ranvier("import-model", file, "--cohort", cohort, *recalibrate)
        is_tested = champion_of(Scope(cohort, True, study=study)).run.main_score is not None
        assert is_tested == (cohort == "ours")
        pages = MODEL_PAGES[:2] if is_tested else (*MODEL_PAGES, *ONE_STUDY_PAGES.get(study, ()))
        patient = scalar(f"SELECT min(patient_id) FROM predictions WHERE cohort = '{cohort}'")
        place = {"cohort": cohort, "study": study}
        starts = [*((page, place) for page in pages), ("patient", place | {"patient": patient})]
        crawled = dict(crawl(starts))
        sent = b"".join(crawled.values())
        assert any("download Validation" in place for place in crawled) == is_tested
        assert b"theirs" in sent
        assert is_tested or not re.search(PROMISES, sent)


def test_a_model_travels_through_the_pages_and_its_validation_is_rounded(tmp_path):
    export_from_a_simulated_cohort("cis", file := tmp_path / "sent.model")
    ranvier("simulate", "cis", "--cohort", "ours", "--patients", 173, "--seed", 3)
    app = open_page("import_files", tab="Import a model")
    app.file_uploader[0].upload("sent.model", file.read_bytes()[:-40])
    assert "damaged" in press(rerun(app), "Import the model").error[0].value

    app = open_page("import_files", tab="Import a model")
    app.file_uploader[0].upload("sent.model", file.read_bytes())
    app.selectbox(key="choose_cohort").set_value("ours")
    said = press(rerun(app), "Import the model").success[0].value
    assert "champion of ours" in said and "Its AUC in your patients is **0." in said

    app = open_page("leaderboard", cohort="ours")
    assert "plain baseline (Lesion count" in text_of(app)
    rounded, exact = (download(app, label).decode() for label in ("Validation", "Exact copy"))
    tested = sql("FROM leaderboard WHERE cohort = 'ours'")["patients"][0]
    assert f"tested in {tested} patients" in exact and tested % 5
    assert f"tested in {5 * round(tested / 5)} patients" in rounded
    assert "Sensitivity" not in rounded and "SIM-" not in rounded

    assert "Northgate" in rounded
    with as_person(Person(Role.VIEWER, "a@example.org", sites=("Riverside",))):
        app = open_page("leaderboard", cohort="ours")
        limited = download(app, "Validation").decode()
    assert "Riverside" in limited and "Northgate" not in limited
    assert [button.label for button in app.download_button].count("Exact copy") == 0
