"""Pages say whom they leave out, and follow what a manager states about a site's recording."""

import tempfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from dashboard.registry.summary import summary_facts
from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, scalar, sql
from tests.support.pages import open_page, press, rerun, text_of
from tests.support.people import as_person
from tests.support.registry import load_texts
from tests.support.table_one import first_table
from warehouse.errors import UserError
from warehouse.read.describing.comparison import together
from warehouse.read.population import Population
from warehouse.read.registry import outcomes
from warehouse.read.registry.history import find_person, history_of
from warehouse.store.recording import Statement, state_recording

pytestmark = pytest.mark.slow

NORTH, SOUTH = ([f"{letter}{n}" for n in range(30)] for letter in "NS")
RATE = "SELECT round(rate, 2) FROM relapse_rates WHERE site = 'North'"


def load_two_sites():
    """All are seen each January from 2008 to 2024, 10 to 20 years after onset. North records
    relapses from 2018, and its EDSS steps to 4 one patient at a time. South records neither."""
    years = range(2008, 2025)
    patients = (
        f"{id_},{id_.replace('N', 'North').replace('S', 'South')[:5]},RRMS,{1998 - n % 10}-01-01"
        for n, id_ in enumerate(NORTH + SOUTH)
    )
    scored = (
        f"{i},{y}-01-01,{4 if y > 2009 + n // 2 else 2}" for n, i in enumerate(NORTH) for y in years
    )
    unscored = (f"{id_},{year}-01-01," for id_ in SOUTH for year in years)
    attacks = (f"{i},{y}-06-01" for n, i in enumerate(NORTH) for y in range(2018 + n % 3, 2024, 3))
    with tempfile.TemporaryDirectory() as folder:
        load_texts(
            Path(folder),
            patients="\n".join(
                ["patient_id,site,course,onset_date", *patients, "once,North,RRMS,"]
            ),
            visits="\n".join(["patient_id,date,edss", *scored, *unscored, "once,2020-01-01,1"]),
            relapses="\n".join(["patient_id,date", *attacks]),
            treatments="\n".join(
                ["patient_id,drug,start_date", *(f"{i},Rebif,1999-01-01" for i in NORTH)]
            ),
        )


@pytest.fixture(autouse=True)
def registry(prepared):
    return prepared(load_two_sites)


def rows_of(app):
    shown = pl.from_pandas(first_table(app))
    return shown.rows_by_key(shown.columns[0], named=True, unique=True)


def test_the_relapse_rate_says_which_patients_and_how_much_time_it_leaves_out():
    said = text_of(open_page("cohort", tab="Relapses"))
    assert (
        "31 patients are left out: relapses were not being recorded (30); seen only once (1)."
        in said
    )
    assert "The rate omits 300 person-years" in said


def test_the_rate_on_a_drug_and_its_curve_begin_when_the_patients_were_observed():
    [rate] = rows_of(open_page("cohort", tab="Treatments", view="Relapses")).values()
    assert rate["Annual rate (95% CI)"].startswith("0.333") and rate["Year before"] is None
    app = open_page("cohort", tab="Treatments", view="Persistence")
    assert "only patients who were still on the drug at 9 years" in text_of(app)


def test_the_use_of_drugs_says_whose_drug_is_unknown():
    said = text_of(open_page("cohort", tab="Treatments"))
    assert "2024, 30 active patients are left out: treatments were not being recorded." in said


def test_a_patients_page_counts_an_attack_that_was_entered_twice_once(tmp_path):
    (tmp_path / "relapses.csv").write_text("patient_id,date\nN0,2021-06-10")
    ranvier("load", tmp_path / "relapses.csv", "--cohort", "c", "--merge")
    everyone = Population("c")
    facts = summary_facts(history_of(everyone, find_person(everyone, "N0")))
    assert ("Last relapse", "1 Jun 2021", "2 recorded") in [fact[:3] for fact in facts]


def test_a_patients_page_says_that_the_site_stopped_recording_relapses():
    def last_relapse():
        everyone = Population("c")
        facts = summary_facts(history_of(everyone, find_person(everyone, "N0")))
        return next(fact[1:3] for fact in facts if fact[0] == "Last relapse")

    state_recording("c", "North", "relapses", Statement(recorded=True, to_date=date(2021, 12, 31)))
    assert last_relapse() == ("1 Jun 2021", "the site stopped recording on 31 Dec 2021")
    state_recording("c", "North", "relapses", None)
    assert last_relapse() == ("1 Jun 2021", "2 recorded")


def test_a_site_without_any_edss_has_unknown_worsening():
    app = open_page("cohort", tab="Worsening", compare="Site")
    rows = rows_of(app)
    assert (rows["South"]["Patients"], rows["South"]["Patients worsened"]) == (0, None)
    assert (rows["North"]["Patients"], rows["North"]["Patients worsened"]) == (30, 28)
    assert "no EDSS is recorded (30); too few EDSS scores to confirm a rise (1)" in text_of(app)


def test_a_site_that_is_stated_to_record_no_edss_has_no_rise_awaiting_confirmation():
    def unconfirmed():
        return outcomes.worsening(together(Population("c")), "roving", 3)["unconfirmed"].item()

    assert unconfirmed() == 2
    state_recording("c", "North", "edss", Statement(False))
    assert unconfirmed() == 0


def test_a_curve_that_starts_late_is_labelled_as_conditional():
    app = open_page("cohort", tab="Milestones")
    said = text_of(app)
    assert rows_of(app)["All patients"]["Median years (95% CI)"].endswith("*")
    assert "The curve and its median are conditional" in said
    assert "had not reached EDSS 4 at 13 years" in said
    assert "conditional" not in text_of(
        open_page("cohort", tab="Milestones", since="From first visit")
    )


def test_table_one_knows_no_relapses_of_someone_who_was_seen_once():
    row = rows_of(open_page("cohort", compare="Nothing"))["Relapses in 2 years: none"]
    assert (row["All patients (n = 61)"], row["Unknown"]) == ("10 (33%)", "31")


def test_an_indicator_says_whom_it_leaves_out():
    app = open_page("indicators", indicator="relapse_free_on_treatment", year="2015")
    assert (
        "60 patients are left out: relapses were not being recorded (30); treatments were not "
        "being recorded (30)." in text_of(app)
    )


def state_on_the_page(answer, day=None):
    app = open_page("data_quality", tab="Recording")
    next(box for box in app.selectbox if box.label == "Kind of data").set_value("relapses")
    rerun(app).radio[0].set_value(answer)
    rerun(app)
    if day:
        app.date_input[0].set_value(day)
        rerun(app)
    return rows_of(press(app, "Save"))["North"]["Relapses"]


def test_a_statement_holds_through_later_loads_until_it_is_taken_back(tmp_path):
    rows = rows_of(open_page("data_quality", tab="Recording"))
    assert list(rows["North"].values()) == [
        "Always",
        "From 1 Jan 2018",
        "Always",
        *["Not recorded"] * 2,
    ]
    assert scalar(RATE) == 0.33

    assert state_on_the_page("Between dates", date(2012, 1, 1)) == "From 1 Jan 2012 (stated)"
    (tmp_path / "visits.csv").write_text("patient_id,date,edss\nS0,2023-06-01,1")
    ranvier("load", tmp_path / "visits.csv", "--cohort", "c", "--merge")
    assert scalar(RATE) == 0.17
    assert state_on_the_page("Not recorded") == "Not recorded (stated)"
    assert sql(RATE).is_empty()
    assert state_on_the_page("Use the estimate") == "From 1 Jan 2018"
    assert scalar(RATE) == 0.33


def test_a_stated_last_day_ends_observed_time():
    last, ids = date(2020, 12, 31), "patient_id LIKE 'N%'"
    for kind in ("relapses", "treatments"):
        state_recording("c", "North", kind, Statement(True, date(2018, 1, 1), last))
    rows = rows_of(open_page("data_quality", tab="Recording"))
    assert rows["North"]["Relapses"] == "1 Jan 2018 to 31 Dec 2020 (stated)"
    assert scalar(RATE) == 0.33
    for known in (
        "year_ends WHERE relapses IS NOT NULL",
        "year_ends WHERE treated IS NOT NULL",
        "patient_years WHERE relapses IS NOT NULL",
        "patient_years WHERE treatment_class IS NOT NULL",
    ):
        assert scalar(f"SELECT max(year) FROM {known} AND {ids}") == 2020
    assert (
        scalar(f"SELECT max(start_date + days_on_drug) FROM treatment_starts WHERE {ids}") == last
    )
    with pytest.raises(UserError, match="before the first"):
        state_recording("c", "North", "mri", Statement(True, last, date(2018, 1, 1)))


def test_a_stated_day_can_be_moved_by_over_ten_years():
    state_recording("c", "North", "relapses", Statement(True, date(2009, 1, 1)))
    assert state_on_the_page("Between dates", date(2022, 1, 1)) == "From 1 Jan 2022 (stated)"


def test_a_day_after_the_extract_date_is_refused():
    with pytest.raises(UserError, match="after the extract date, 2024-01-01"):
        state_recording("c", "North", "relapses", Statement(True, date(2025, 1, 1)))


def test_others_see_only_their_own_sites_and_cannot_state_anything():
    with as_person(Person(Role.REVIEWER, "a@example.org", sites=("South",))):
        app = open_page("data_quality", tab="Recording")
    assert list(rows_of(app)) == ["South"] and not app.radio
