"""What every study must do with no code of its own, checked on the demo."""

import html
import re

import polars as pl
import pytest

from dashboard.wording import percent
from tests.support.browser import chromium
from tests.support.commands import ROOT, ranvier, scalar, sql
from tests.support.pages import download, every_tab, open_page, text_of
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.dictionary import as_markdown
from warehouse.store.generations import current_generation
from warehouse.studies import record_sets

pytestmark = pytest.mark.slow

SHARED_PAGES = (
    "cohort",
    "patients",
    "patient",
    "review",
    "drift",
    "data_quality",
    "leaderboard",
    "explanations",
    "robustness",
)


def run_the_demo():
    ranvier("demo", "--no-serve")


@pytest.fixture
def demo(prepared):
    return prepared(run_the_demo)


@pytest.fixture(params=record_sets())
def scope(request, demo):
    return {"study": request.param, "cohort": f"demo_{record_sets()[request.param].simulator}"}


def test_the_demo_trains_every_study_and_skips_what_is_there(demo):
    assert set(sql("SELECT study FROM champions")["study"]) == set(record_sets())
    generation = current_generation()
    run_the_demo()
    assert current_generation() == generation


def test_every_champion_prediction_adds_up_and_has_p_values_for_each_class(demo):
    checked = sql(
        """SELECT study, count(*) AS predictions, max(abs(base_value + total - output)) AS gap,
                  count(total) AS explained, min(coalesce(classes, 0)) AS classes
           FROM predictions
           LEFT JOIN (SELECT prediction_id, sum(shap) AS total FROM shap_values GROUP BY 1)
               USING (prediction_id)
           LEFT JOIN (SELECT prediction_id, count(*) AS classes FROM conformal_p_values GROUP BY 1)
               USING (prediction_id)
           WHERE is_champion GROUP BY study"""
    )
    assert checked.height == len(record_sets())
    for row in checked.to_dicts():
        assert row["gap"] < 1e-5 and row["explained"] == row["predictions"]
        assert row["classes"] == len(record_sets()[row["study"]].classes)


def test_every_tab_of_every_shared_page_opens_and_is_marked_simulated(scope):
    patient = scalar(
        f"""SELECT min(patient_id) FROM flags
            WHERE study = '{scope["study"]}' AND cohort = '{scope["cohort"]}'"""
    )
    for page in SHARED_PAGES:
        for tab, app in every_tab(page, patient=patient, **scope).items():
            assert "Simulated data" in text_of(app) and not app.error, (page, tab)


def test_every_study_can_be_reviewed_monitored_rescored_and_reported(scope):
    give_verdict(start_reviewing(**scope))
    assert set(sql("SELECT study FROM reviews")["study"]) == {scope["study"]}
    assert scalar(f"SELECT count(*) FROM window_metrics WHERE study = '{scope['study']}'") > 0
    assert "scored 0 new" in ranvier("score", scope["study"], "--cohort", scope["cohort"])
    assert b"Calibration" in download(open_page("leaderboard", **scope), "Model card")
    assert b"Characteristics by outcome" in download(open_page("cohort", **scope), "Report")


def test_a_patients_figures_are_the_same_in_the_list_its_download_their_page_and_printout(scope):
    records = record_sets()[scope["study"]]
    latest = sql(
        f"""SELECT patient_id, list(probability ORDER BY record_id) AS probabilities
            FROM predictions JOIN {records.table} USING (cohort, patient_id, record_id)
            WHERE is_champion AND is_latest AND study = '{scope["study"]}'
              AND cohort = '{scope["cohort"]}'
            GROUP BY ALL ORDER BY max(probability) - min(probability) DESC, patient_id LIMIT 1"""
    )
    patient, probabilities = latest.row(0)
    listing = open_page("patients", ids=patient, **scope)
    downloaded = pl.read_csv(download(listing, "CSV"))
    for listed in (listing.dataframe[0].value, downloaded):
        assert sorted(listed[records.probability_of]) == pytest.approx(
            sorted(100 * p for p in probabilities), abs=1
        )
    page = open_page("patient", patient=patient, eyes="Model's estimate", **scope)
    printout = html.unescape(download(page, "Summary to print").decode())
    assert percent(probabilities[0]) in text_of(page)
    assert all(percent(probability) in printout for probability in probabilities)
    if scope["study"] == "oct":
        assert set(downloaded["Which"]) == {"left", "right"}
        assert f"{percent(probabilities[0])} (left)" in printout


def test_one_patient_shows_all_their_results_and_prints_on_one_page(demo):
    cohort, patient, studies = sql(
        """SELECT cohort, patient_id, count(DISTINCT study) AS studies
           FROM predictions WHERE is_champion
           GROUP BY ALL ORDER BY studies DESC, count(*) DESC LIMIT 1"""
    ).row(0)
    app = open_page("patient", cohort=cohort, patient=patient)
    assert len(app.segmented_control(key="open_study").options) == studies >= 4
    with chromium() as page:
        page.set_content(download(app, "Summary to print").decode())
        assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_the_documented_queries_run_and_every_public_table_is_documented(demo):
    give_verdict(start_reviewing())
    manual = (ROOT / "docs" / "tables.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(queries) >= 5
    for query in queries:
        assert sql(query).height, query
    assert [name for name in sql("SHOW TABLES")["name"] if f"`{name}`" not in manual] == []


def test_the_data_dictionary_is_current():
    assert (ROOT / "docs" / "dictionary.md").read_text("utf-8") == as_markdown() + "\n"
