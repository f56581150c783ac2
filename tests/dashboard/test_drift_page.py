"""The Drift page, on work-ups that grow older, with one site whose results change for good."""

import io
import re

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, scalar, sql
from tests.support.files import load_frame, workups
from tests.support.pages import deferred, every_tab, open_page, text_of
from tests.support.people import as_person
from tests.support.recounting import assert_recomputable
from warehouse.home import home
from warehouse.read.population import Scope
from warehouse.read.quality.drift import alerts
from warehouse.store.generations import publish

pytestmark = pytest.mark.slow
SCOPE = Scope("c", simulated=True, study="cis")
SHIFTED = "Northgate"


def train_on_drifting_workups():
    folder = home() / "files"
    year = 2011 + pl.int_range(pl.len()) % 11
    rows = workups(folder, 900, real=False).with_columns(
        date=pl.date(year, 6, 1),
        age=pl.col("age") + year - 2011,
        vep=pl.col("vep") | ((pl.col("site") == SHIFTED) & (year >= 2017)),
    )
    load_frame(rows, folder, "cis", "c")
    ranvier("train", "cis", "--cohort", "c", "--quick", "--model", "decision_tree")


@pytest.fixture(autouse=True)
def drifting(prepared):
    return prepared(train_on_drifting_workups)


def records_downloaded(app):
    return pl.read_csv(io.BytesIO(deferred(app.download_button(key="drifted_records_csv"))))


def test_each_change_is_one_alert_with_its_start():
    found = sql("SELECT site, feature, since FROM drift_changes WHERE feature IN ('age', 'vep')")
    assert found.filter(feature="vep").rows() == [(SHIFTED, "vep", 2017)]
    assert found.filter(feature="age")["site"].to_list() == [None]
    assert [shift.since for shift in alerts(SCOPE) if shift.feature == "vep"] == [2017]
    years = sql(f"FROM drift WHERE site = '{SHIFTED}' AND feature = 'vep' AND status = 'alert'")
    assert set(years["period"].drop_nulls()) == {str(year) for year in range(2017, 2022)}
    pages = every_tab("drift", alert="Age, All sites")
    assert re.search(
        r"Age has been higher at all sites since \d+ \(a gradual", text_of(pages["Alerts"])
    )
    assert "No new records" in text_of(pages["Against training"])


def test_the_download_gives_the_figures_on_the_page():
    app = open_page("drift", alert="Age, All sites", details="true")
    rows = records_downloaded(app).filter("Counted")
    here, there = (rows.filter(Side=side)["Value"] for side in ("alert", "reference"))
    assert f"{here.mean():.3g} years in {len(here)} patients" in text_of(app)
    assert f"against {there.mean():.3g} years in {len(there)} patients before" in text_of(app)
    assert_recomputable(SCOPE)


def test_new_records_are_held_against_the_training_data_until_the_next_training(tmp_path):
    new = workups(tmp_path, 80, real=False, seed=1).with_columns(
        pl.col("patient_id") + "b", date=pl.date(2021, 9, 1), age=pl.col("age") + 25
    )
    corrected = pl.read_csv(home() / "files" / "cis.csv").head(30).with_columns(age=50)
    for rows in (new, corrected):
        load_frame(rows, tmp_path, "cis", "c", "--merge")
        ranvier("score", "cis", "--cohort", "c")
    found = sql("FROM drift_changes WHERE compared = 'new'")
    assert found.filter(feature="age").select("n", "status").rows() == [(80, "alert")]
    assert found.filter(feature="female")["status"].to_list() == ["ok"]
    assert "New records: 80 patients" in text_of(open_page("drift", tab="Against training"))
    assert_recomputable(SCOPE)
    ranvier("train", "cis", "--cohort", "c", "--quick", "--model", "decision_tree")
    assert scalar("SELECT count(*) FROM drift_changes WHERE compared = 'new'") == 0
    assert "There is no alert" in text_of(open_page("drift", alert="Age, New records"))


def test_someone_limited_to_a_site_sees_no_other_sites_alert_or_record():
    own = scalar(f"SELECT min(site) FROM cis WHERE site <> '{SHIFTED}'")
    with as_person(Person(Role.VIEWER, "a@example.org", (own,))):
        app = open_page("drift", alert="Age, All sites", details="true")
        rows = records_downloaded(app)
        charted = open_page("drift", tab="Inputs and predictions").dataframe[0].value
    assert set(rows["Site"]) == {own} and set(charted["Site"]) == {own, "All sites"}
    assert SHIFTED not in text_of(app) + app.dataframe[0].value.to_string()
    assert "whom you may not see" in text_of(app)


def test_a_cohort_without_dates_is_compared_by_site_and_with_its_training_cohort(tmp_path):
    load_frame(pl.read_csv(home() / "files" / "cis.csv").drop("date"), tmp_path, "cis", "timeless")
    ranvier("score", "cis", "--cohort", "timeless", "--using", "c")
    found = assert_recomputable(Scope("timeless", simulated=True, study="cis"))
    assert [(a.site, a.since) for a in found if a.feature == "vep"] == [(SHIFTED, None)]
    assert scalar("SELECT count(period) FROM drift WHERE cohort = 'timeless'") == 0
    pages = every_tab("drift", cohort="timeless")
    assert "timeless against c: 900 patients" in text_of(pages["Against training"])


def test_results_from_before_lasting_changes_were_sought_claim_no_all_clear():
    with publish() as db:
        db.run("DELETE FROM store.drift WHERE compared <> 'window'")
        db.run("UPDATE store.drift SET spread = NULL, expected = NULL")
    text = text_of(every_tab("drift")["Inputs and predictions"])
    assert "score cis --cohort c" in text and "No drift" not in text
