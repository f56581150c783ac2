import re

import pytest

from tests.support.clinic import printout_of
from tests.support.commands import ranvier, scalar, sql
from tests.support.pages import every_tab, open_page, page_names, rerun, text_of
from tests.support.registry import load_texts
from tests.support.table_one import table_one_of
from warehouse.read.describing.comparison import together
from warehouse.read.population import Scope
from warehouse.read.quality.queue import TO_DO, Queue
from warehouse.read.studies.description import missingness
from warehouse.tables.cis import FINDINGS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("page", page_names())
def test_on_an_empty_warehouse_every_page_says_how_to_fill_it(page):
    app = open_page(page)
    assert app.title
    assert page in ("calculator", "patient", "import_files") or "ranvier demo" in text_of(app)


def test_before_training_every_page_opens_and_results_say_how_to_train():
    ranvier("simulate", "cis", "--cohort", "sim", "--patients", 40)
    texts = {
        page: text_of(open_page(page, cohort="sim", patient="SIM-000001")) for page in page_names()
    }
    for page in (
        "leaderboard",
        "explanations",
        "patient",
        "review",
        "drift",
        "robustness",
    ):
        assert "ranvier train cis --cohort sim" in texts[page]
    assert "40 patients" in texts["cohort"] and "40 patients" in texts["patients"]


def test_table_one_compares_outcomes(public_cohorts):
    table = table_one_of(open_page("cohort", cohort="mexico")).set_index("Characteristic")
    women = table.loc["Sex: female"]
    assert (women["converted (n = 125)"], women["not converted (n = 148)"]) == (
        "61 (49%)",
        "107 (72%)",
    )
    assert women["Standardised difference"] == "0.50"
    assert table.loc["Oligoclonal bands: present", "Unknown"] == "11"
    several = table.loc["Polysymptomatic: yes"]
    assert (several["Overall (n = 273)"], several["Unknown"]) == ("186 (70%)", "6")


def test_symptoms_are_described_as_recorded_and_not_as_the_model_fills_them_in(tmp_path):
    load_texts(tmp_path, cis="patient_id,symptom_visual,symptom_motor\na,yes,\nb,yes,no")
    scope = Scope("c", study="cis")
    missing = dict(missingness(together(scope), scope).select("label", "value").rows())
    assert (missing["Motor symptoms"], missing["Polysymptomatic"]) == (0.5, 1)
    app = open_page("patient", cohort="c", patient="a", details="true")
    assert "- Motor symptoms: unknown" in text_of(app)
    assert "so the model assumes: sensory symptoms (absent), motor" in text_of(app)
    assert app.dataframe[0].value.set_index("Finding")["Value"]["Polysymptomatic"] == "unknown"
    assert "Unknown: Sensory symptoms, Motor symptoms" in printout_of(app)


def test_cohort_filters_come_from_the_url(public_cohorts):
    expected = scalar(
        """SELECT count(*) FROM cis
           WHERE cohort = 'mexico' AND sex = 'male' AND age BETWEEN 30 AND 40"""
    )
    assert f"{expected} patients" in text_of(
        open_page("cohort", cohort="mexico", sex="male", age=["30", "40"])
    )


@pytest.mark.parametrize(
    ("cohort", "run"), [("mexico", "Run 1"), ("mexico", "Run 3: paper protocol"), ("lithuania", "")]
)
def test_the_fall_in_lithuania_is_on_every_tab_of_the_leaderboard(public_cohorts, cohort, run):
    for app in every_tab("leaderboard", cohort=cohort, run=run).values():
        assert "In lithuania, AUC falls to 0.6" in text_of(app)


def test_the_papers_figures_stand_beside_ours(public_cohorts):
    first = open_page("leaderboard", cohort="mexico", tab="Paper").dataframe[0].value.iloc[0]
    assert first["The paper"] == first["Its protocol, here"][:5] == "0.909"
    assert first["Default protocol, here"].startswith("0.88")


def test_the_threshold_slider_changes_who_is_found(public_cohorts):
    app = open_page("leaderboard", cohort="mexico", tab="Threshold")
    app.slider(key="threshold").set_value(20)
    found = scalar(
        """SELECT avg((probability >= 0.2)::INT) FROM predictions
           WHERE is_champion AND label = 'converted'"""
    )
    assert f"Converted: the model finds {found:.0%} of the 125" in text_of(rerun(app))


def test_a_pasted_list_finds_exactly_those_patients(public_cohorts):
    app = open_page("patients", cohort="mexico", ids="12, 7 217#1;999")
    links = app.dataframe[0].value["Patient"]
    assert {link.rpartition("=")[2] for link in links} == {"12", "7", "217%231"}
    assert "Not in this cohort: 999" in text_of(app)
    assert "2 patients" in text_of(open_page("patients", cohort="mexico", ids="217"))


def test_a_patient_shows_one_risk_what_was_assumed_and_the_source_line(public_cohorts):
    patient = scalar(
        "SELECT min(patient_id) FROM cis WHERE cohort = 'mexico' AND oligoclonal_bands IS NULL"
    )
    app = open_page("patient", cohort="mexico", patient=patient, details="true")
    assert [metric.label for metric in app.metric] == ["Risk of conversion", "Recorded"]
    assert "Demographic baseline" in text_of(app)
    assert (
        app.dataframe[0].value.set_index("Finding")["Value"]["Oligoclonal bands"]
        == "unknown (assumed absent)"
    )
    line = scalar(f"SELECT line FROM cis WHERE cohort = 'mexico' AND patient_id = '{patient}'")
    assert f"mexico.xlsx, sheet Hoja1, line {line}" in text_of(app)


def enter(app, **findings):
    for name, answer in findings.items():
        app.segmented_control(key=f"cis_{name}").set_value(answer)
    return rerun(app)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def risk(app):
    return next((m.value for m in app.metric if m.label == "Risk of conversion"), None)


def test_the_calculator_works_without_data_needs_an_mri_and_gives_no_advice(home):
    app = open_page("calculator", study="cis")
    before = contents(home)
    assert not app.metric and "may not fit your clinic" in text_of(app)
    normal = {c.name: c.kind.words[0] for c in FINDINGS if c.name != "polysymptomatic"}
    without_mri = {name: word for name, word in normal.items() if not name.startswith("mri")}
    assert not risk(enter(app, **without_mri, breastfed="yes", varicella="yes"))
    assert "No MRI finding is known" in text_of(app)
    low = risk(enter(app, **normal))
    assert not re.search("Low|check-up|suggests (routine|a|an) ", text_of(app))
    assert app.metric[-1].delta == "time frame unknown"
    high = risk(enter(app, mri_periventricular="present", oligoclonal_bands="present"))
    assert int(low.rstrip("%")) + 30 < int(high.rstrip("%"))
    assert contents(home) == before


def test_a_drift_alert_leads_to_its_records(public_cohorts):
    app = open_page("drift", cohort="lithuania", alert="Age", details="true")
    assert "in lithuania than in mexico" in text_of(app)
    oldest = app.dataframe[1].value.iloc[0]
    assert (
        oldest["Value"]
        == f"{scalar('''SELECT max(age) FROM cis WHERE cohort = 'lithuania' '''):g} years"
    )
    assert oldest["File"] == "lithuania.xlsx"


def test_a_champion_that_loses_to_the_plain_baseline_says_so_where_it_is_used(public_cohorts):
    assert "worse than a plain rule" not in text_of(open_page("patients"))
    report = ranvier("train", "cis", "--cohort", "mexico", "--quick", "--model", "decision_tree")
    assert "Against the plain baseline (Lesion count) it is worse." in report
    assert "worse than a plain rule (Lesion count)" in text_of(open_page("patients"))


def test_the_calculator_gives_no_risk_after_a_second_attack():
    app = open_page("calculator", study="cis")
    normal = {c.name: c.kind.words[0] for c in FINDINGS if c.name != "polysymptomatic"}
    found = {"mri_periventricular": "present", "oligoclonal_bands": "present"}
    assert risk(enter(app, **normal | found))
    assert not risk(enter(app, second_attack="yes"))
    assert "the attack's site is not recorded" in text_of(app)
    assert "clinically definite MS. No risk of conversion is given." in text_of(app)


def test_a_second_attack_takes_a_stored_risk_away_everywhere(simulated_workups, tmp_path):
    def queued():
        return Queue(Scope("sim", True, study="cis")).patients(TO_DO)["patient_id"].to_list()

    def shown():
        listed = open_page("patients", cohort="sim", ids=patient).dataframe[0].value
        app = open_page("patient", cohort="sim", patient=patient)
        return {
            "page": "Risk of conversion" in text_of(app) or bool(risk(app)),
            "printout": "Risk of conversion" in printout_of(app),
            "list": any(listed.filter(like="Risk").notna().values.flat),
            "queue": patient in queued(),
        }

    patient = queued()[0]
    assert all(shown().values())
    workup = sql(f"FROM cis WHERE patient_id = '{patient}'")
    findings = workup.select("patient_id", "date", *(column.name for column in FINDINGS))
    findings.with_columns(second_attack=True).write_csv(tmp_path / "cis.csv")
    ranvier("load", tmp_path / "cis.csv", "--cohort", "sim", "--merge")
    assert not any(shown().values())
    ranvier("score", "--cohort", "sim")
    assert not any(shown().values())
