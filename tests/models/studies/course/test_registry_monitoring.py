"""Flags and drift on a registry with known faults: swapped courses, and one site's shift."""

import numpy as np
import polars as pl
import pytest
from filelock import FileLock, Timeout

from etl.simulators.course import SHIFTED_FEATURE, SHIFTED_FROM_YEAR, SHIFTED_SITE, SIMULATOR
from models.monitoring import findings
from tests.support.commands import ranvier, scalar, sql
from tests.support.course import train_only
from tests.support.files import load_frame, stored
from tests.support.pages import follow, open_page, text_of
from tests.support.recounting import assert_recomputable
from warehouse.home import home
from warehouse.read.population import Scope
from warehouse.store.generations import publish

pytestmark = pytest.mark.slow

PATIENTS = 4000


def train_on_a_registry_with_swapped_courses():
    tables = SIMULATOR.draw(PATIENTS, np.random.default_rng(0))
    course = pl.col("course")
    eligible = tables["patients"].filter(course.is_in(["RRMS", "SPMS"]))
    swapped = eligible.sample(PATIENTS // 50, seed=0)["patient_id"]
    is_swapped = pl.col("patient_id").is_in(swapped.implode())
    tables["patients"] = tables["patients"].with_columns(
        course=pl.when(is_swapped)
        .then(course.replace({"RRMS": "SPMS", "SPMS": "RRMS"}))
        .otherwise(course),
        spms_date=pl.when(~is_swapped).then("spms_date").when(course == "RRMS").then("onset_date"),
    )
    files = home() / "files"
    files.mkdir()
    for name in ("patients", "visits", "relapses", "treatments", "mri", "assessments"):
        tables[name].write_csv(files / f"{name}.csv")
    (home() / "swapped").write_text("\n".join(swapped))
    ranvier("load", files, "--cohort", "registry")
    # Named, since a baseline that took its place would leave only the EDSS to monitor.
    train_only("registry", "history_booster", "edss_alone", model="history_booster")


@pytest.fixture(autouse=True)
def registry(prepared):
    return prepared(train_on_a_registry_with_swapped_courses)


def test_most_swapped_courses_are_among_the_top_ranked_twentieth(registry):
    swapped = set((registry / "swapped").read_text().split())
    top = set(sql(f"SELECT patient_id FROM flags WHERE rank <= {PATIENTS // 20}")["patient_id"])
    found = len(swapped & top) / len(swapped)
    print(f"Found {found:.0%} of {len(swapped)}")
    assert found >= 0.8


def test_the_planted_shift_is_found_at_its_site_and_ageing_does_not_bury_it():
    alerts = sql("FROM drift WHERE status = 'alert'")
    at_a_site = alerts.drop_nulls(["site", "period"])
    planted = at_a_site.filter(site=SHIFTED_SITE, feature=SHIFTED_FEATURE)
    assert planted.height >= 3 and planted["period"].cast(int).min() >= SHIFTED_FROM_YEAR
    assert f"at {SHIFTED_SITE}" in open_page("drift").warning[0].value
    elsewhere = sql(
        f"""SELECT bool_or(status = 'alert') AS alerts FROM drift
            WHERE site <> '{SHIFTED_SITE}' AND status <> 'too_few'
            GROUP BY site, period"""
    )
    assert elsewhere["alerts"].mean() <= 0.05
    assert alerts.filter(pl.col("site").is_null(), feature="age").is_empty()


def test_the_planted_shift_is_one_alert_and_every_alert_can_be_recomputed():
    found = assert_recomputable(Scope("registry", simulated=True, study="course"))
    of_the_feature = [(a.site, a.since, a.until) for a in found if a.feature == SHIFTED_FEATURE]
    assert of_the_feature == [(SHIFTED_SITE, SHIFTED_FROM_YEAR, None)]
    assert {alert.compared for alert in found} == {"change", "window"}
    page = open_page("drift", study="course", alert=f"EDSS, {SHIFTED_SITE}")
    assert f"{SHIFTED_SITE} seems to have rated the EDSS" in text_of(page)


def test_the_latest_year_which_is_held_back_has_only_estimates():
    latest = sql("FROM window_metrics WHERE site IS NULL AND period = '2022'")["metric"]
    assert set(latest) == {"estimated_accuracy", "estimated_roc_auc"}


def test_an_alert_leads_to_the_very_visit_and_line():
    records = open_page("drift", details="true").dataframe[-1].value.head(3)
    for link, line in zip(records["Patient"], records["Line"], strict=True):
        assert f"visits.csv, line {line}" in text_of(follow(f"{link}&details=true"))


def test_a_spell_of_mistyped_high_scores_is_flagged_as_a_reversal(tmp_path):
    # The forest sees only today's EDSS. The booster remembers the wrong scores and may not reverse.
    train_only("registry", "random_forest", model="random_forest")
    patient = scalar(
        """SELECT patient_id FROM course_calls('registry', 0.92) JOIN patients USING (patient_id)
           GROUP BY patient_id HAVING count(*) >= 4 AND bool_and(call = 'RRMS')
           ORDER BY min(birth_date) LIMIT 1"""
    )
    visits = stored("visits", "registry").filter(patient_id=patient).drop_nulls("edss")
    mistyped = visits.sort("date").head(-1).select("patient_id", "date", edss=8.0)
    load_frame(mistyped, tmp_path, "visits", "registry", "--merge")
    ranvier("score", "course", "--cohort", "registry")
    flagged = sql("SELECT prediction_id, patient_id FROM flags WHERE reason = 'course reversal'")
    reversals = sql("SELECT prediction_id, patient_id FROM course_reversals('registry', 0.92)")
    assert patient in flagged["patient_id"] and set(flagged.rows()) == set(reversals.rows())


def test_a_corrected_edss_is_rescored(tmp_path):
    safest = sql("FROM predictions WHERE is_champion ORDER BY probability, record_id LIMIT 1").row(
        0, named=True
    )
    visit = stored("visits", "registry").filter(
        patient_id=safest["patient_id"], date=safest["date"]
    )
    load_frame(
        visit.select("patient_id", "date", edss=7.0), tmp_path, "visits", "registry", "--merge"
    )
    ranvier("score", "course", "--cohort", "registry")
    now = scalar(
        f"""SELECT probability FROM predictions
            WHERE is_champion AND record_id = '{safest["record_id"]}'"""
    )
    assert now > safest["probability"]
    assert set(sql("SELECT patient_id FROM predictions WHERE superseded")["patient_id"]) == {
        safest["patient_id"]
    }


def writer_lock_is_held():
    try:
        with FileLock(home() / "warehouse" / "writer.lock", timeout=0):
            return False
    except (Timeout, RuntimeError):  # The second says that this very thread holds it.
        return True


def monitored():
    return [sql(f"FROM store.{table} ORDER BY ALL") for table in ("drift", "window_metrics")]


def test_scoring_judges_only_the_windows_that_changed_and_holds_no_lock_meanwhile(
    tmp_path, monkeypatch
):
    latest = stored("visits", "registry").drop_nulls("edss").sort("date").tail(30)
    load_frame(
        latest.select("patient_id", "date", edss=8.0), tmp_path, "visits", "registry", "--merge"
    )
    locked, compare_all = [], findings.compare_all

    def noting(*sides):
        locked.append(writer_lock_is_held())
        return compare_all(*sides)

    monkeypatch.setattr(findings, "compare_all", noting)
    ranvier("score", "course", "--cohort", "registry")
    some, found = len(locked), monitored()
    assert some > 0 and not any(locked)

    with publish() as db:
        db.run("UPDATE store.drift SET window_digest = NULL")
    ranvier("promote", 1)
    assert len(locked) - some > 10 * some and all(locked[some:])
    assert all(frame.equals(again) for frame, again in zip(found, monitored(), strict=True))


def test_scoring_with_nothing_new_opens_no_model(registry):
    for file in (registry / "models").iterdir():
        file.write_bytes(b"damaged")
    assert "scored 0 new" in ranvier("score", "course", "--cohort", "registry")
