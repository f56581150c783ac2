import re

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from etl.simulators.course import SHIFTED_SITE
from tests.models.studies.course.test_course_training import train_only
from tests.support.clinic import listed_patients, printout_of, summary_of, tooltips_of, traces_of
from tests.support.commands import public_data, ranvier, scalar, sql
from tests.support.pages import download, every_tab, follow, open_page, press, rerun, text_of
from tests.support.people import as_person
from tests.support.registry import ODD_ROWS, load_texts
from warehouse.store.generations import current_generation

pytestmark = pytest.mark.slow

SIM = {"cohort": "sim", "study": "course"}
MODELS_LIST = "Looks progressive"


def train_on_a_small_registry():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 200)
    train_only("sim", "history_booster", "edss_alone")


@pytest.fixture
def registry(prepared):
    return prepared(train_on_a_small_registry)


def test_the_timeline_draws_every_stored_event_and_follows_the_slider(registry):
    patient = scalar(
        """SELECT patient_id FROM follow_up f SEMI JOIN assessments USING (patient_id)
           SEMI JOIN lorscheider_spms USING (patient_id) SEMI JOIN mri USING (patient_id)
           SEMI JOIN treatments USING (patient_id)
           ORDER BY relapses DESC, patient_id LIMIT 1"""
    )

    def count(source):
        return scalar(f"SELECT count(*) FROM {source} patient_id = '{patient}'")

    app = open_page("patient", patient=patient, **SIM)
    assert not app.slider and not app.dataframe and "p-value" not in "".join(tooltips_of(app))
    app = open_page("patient", patient=patient, details="true", **SIM)
    for pattern, source in {
        "<b>EDSS": "visits WHERE",
        "<br>Relapse(,|$)": "relapses WHERE",
        "<b>MRI": "mri WHERE",
        "<br>Worsening ": "worsening_events WHERE baseline = 'roving' AND",
        "<b>(SDMT|EQ-5D|MSIS)": "assessments WHERE",
        "<br>(High efficacy|Moderate efficacy|Relapse treatment|Other)": "treatment_periods WHERE",
        "<b>Lorscheider": "lorscheider_spms WHERE",
        "p-value of SPMS": "course_calls('sim', 0.92) WHERE",
    }.items():
        assert sum(bool(re.search(pattern, text)) for text in tooltips_of(app)) == count(source) > 0
    assert "Cohort median" in [trace.get("name") for trace in traces_of(app)]

    for percent in (60, 99):
        rerun(app.slider(key="confidence").set_value(percent).run())
        drawn = sum("cannot tell whether" in text for text in tooltips_of(app))
        assert drawn == count(f"course_calls('sim', {percent / 100}) WHERE call = 'both' AND")


def test_the_visit_in_the_url_is_compared_with_the_one_before(registry):
    patient, day, before, was, now = sql(
        """SELECT patient_id, date, lag(date) OVER p, lag(edss) OVER p AS was, edss
           FROM course_records WHERE scored WINDOW p AS (PARTITION BY patient_id ORDER BY date)
           QUALIFY date < max(date) OVER (PARTITION BY patient_id)
           ORDER BY edss - was DESC NULLS LAST, patient_id LIMIT 1"""
    ).row(0)
    app = open_page("patient", patient=patient, record=str(day), details="true", **SIM)

    assert f"previous visit ({before.day} {before:%b %Y}" in text_of(app)
    assert len(app.get("vega_lite_chart")) == 1
    edss = app.dataframe[0].value.set_index("Finding").loc["EDSS"]
    assert (edss["Before"], edss["Now"]) == (f"{was:g}", f"{now:g}")
    assert edss["Change in its effect"] > 0
    assert "counts more toward SPMS than at the visit before" in text_of(app)


def test_odd_rows_are_shown_sensibly_and_crash_no_page(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)
    pages = {
        patient: open_page("patient", cohort="c", patient=patient)
        for patient in sql("FROM patients")["patient_id"]
    }

    assert pages["before birth"].selectbox(key="record").options == ["1 Jan 2016", "1 Jan 2015"]
    assert "Visit before birth" in text_of(pages["only before birth"])
    odd = pages["odd scores"]
    assert "EDSS | 2.5 | 2017 |" in summary_of(odd)
    for problem in ("Not on the scale", "disagree", "ends before it starts"):
        assert problem in text_of(odd)
    assert "<i>" not in "".join(tooltips_of(odd))
    assert "&lt;i&gt;snake oil" in "".join(tooltips_of(odd))
    assert "Treatment | Unknown | last on fingolimod" in summary_of(odd)
    assert "T2 lesions: &gt;20" in "".join(tooltips_of(odd))
    assert "SPMS | start not recorded" in summary_of(pages["undated"])
    assert "Unknown | fewer than two EDSS scores" in summary_of(pages["one visit"])
    assert "ranvier train course" in text_of(pages["one visit"])
    assert "Primary progressive" in text_of(pages["primary"])
    assert "Last relapse | 1 Jan 2010" in summary_of(pages["no visit"])

    assert len(open_page("patients", cohort="c", show="Everyone").dataframe[0].value) == 9
    assert "ranvier train course" in text_of(open_page("watchlist", cohort="c", tab=MODELS_LIST))


def test_without_relapses_pages_say_unknown_rather_than_none():
    ranvier("load", public_data("worsening/registry/visits.csv"), "--cohort", "sample")

    patient = open_page("patient", cohort="sample", patient="ipt 04")
    assert "Last relapse | Unknown" in summary_of(patient)
    assert "PIRA" not in summary_of(patient) + "".join(tooltips_of(patient))


def test_the_patients_page_filters_on_the_registrys_own_columns(registry):
    app = open_page("patients", **SIM)
    app.multiselect(key="treatment").set_value(["second-line", "interferon beta"])
    app.multiselect(key="recent").set_value(["Relapse", "Confirmed worsening"])
    app.multiselect(key="course").set_value(["RRMS"])
    app.slider(key="edss").set_range(1.0, 6.0)
    expected = sql(
        """FROM patient_status WHERE active AND course = 'RRMS' AND edss BETWEEN 1 AND 6
           AND (treatment_class = 'second-line' OR treatment = 'interferon beta')
           AND greatest(last_relapse, last_worsening_confirmed) > as_of - INTERVAL 2 YEAR"""
    )
    assert sorted(listed_patients(rerun(app))) == sorted(expected["patient_id"]) != []


def test_a_call_and_its_confidence_go_from_a_list_to_the_page_and_its_printout(registry):
    patient, day = sql(
        "SELECT patient_id, date FROM course_calls('sim', 0.99) WHERE call = 'both' ORDER BY ALL"
    ).row(0)
    listed = open_page("patients", ids=patient, confidence="99", **SIM).dataframe[0].value
    latest = scalar(
        f"""SELECT arg_max(probability, date) FROM course_calls('sim', 0.99)
            WHERE patient_id = '{patient}'"""
    )
    assert listed["Probability of SPMS"][0] == pytest.approx(100 * latest, abs=1)
    assert "Course" in listed and not {"Call", "Recorded"} & set(listed)

    app = follow(f"{listed['Patient'][0]}&record={day}")
    for shown in (text_of(app), printout_of(app)):
        assert "The model cannot tell whether this visit is RRMS or SPMS." in shown
        assert not re.search(r"(?i)\b(call|confidence|both)\b", shown)
    assert f"covers the visit of {day.day} {day:%b %Y}" in printout_of(app)
    detailed = follow(f"{listed['Patient'][0]}&record={day}&details=true")
    assert "Call at 99% confidence: RRMS or SPMS" in text_of(detailed)


def test_the_watchlist_is_in_order_of_urgency_with_reasons(registry):
    app = open_page("watchlist", cohort="sim", tab=MODELS_LIST, confidence="85")
    expected = sql("FROM course_watchlist('sim', 0.85)")["patient_id"].to_list()
    assert listed_patients(app) == expected != []
    assert pl.read_csv(download(app, "CSV"))["Patient"].to_list() == expected
    assert all(app.dataframe[0].value["What raises the estimate"])
    assert "false alarm" in text_of(app)
    signs = " ".join(app.dataframe[0].value["Signs in the record"])
    assert re.search(r"EDSS \d\.\d \(\w+ \d{4}\) to \d\.\d \(\w+ \d{4}\), confirmed", signs)


def test_the_watchlists_chance_figure_follows_the_site_filter(registry):
    eligible = scalar(
        """SELECT count(*) FROM (
               SELECT patient_id FROM course_calls('sim', 0.92) WHERE still_relapsing
               GROUP BY ALL HAVING count(*) > 1
           ) JOIN patient_status USING (patient_id) JOIN patients USING (patient_id)
           WHERE active AND site = 'Northgate'"""
    )
    app = open_page("watchlist", cohort="sim", tab=MODELS_LIST, site="Northgate", details="true")
    assert f"Of {eligible} active RRMS patients" in text_of(app)


def test_the_transitions_tab_counts_the_transitions_that_were_called(registry):
    called, recorded = sql(
        """SELECT count(predicted_date), count(*) FROM course_transitions('sim', 0.92)
           WHERE recorded_as = 'transition'"""
    ).row(0)
    app = open_page("leaderboard", tab="Transitions", **SIM)
    assert f"{called} of {recorded} recorded transitions" in text_of(app)


def test_the_calculator_draws_a_typed_history_and_stores_nothing(registry):
    before = current_generation(), set(registry.rglob("*.csv"))
    app = open_page("calculator", course_input="Example", details="true", **SIM)

    assert sum("p-value of SPMS" in text for text in tooltips_of(app)) == 7
    assert "EDSS | 6.0 | 12 Mar 2020" in summary_of(app) and "Overdue" not in summary_of(app)
    rerun(app.selectbox(key="course_visit").set_value("2014-03-12").run())
    assert "2014" not in str(app.query_params)
    assert (current_generation(), set(registry.rglob("*.csv"))) == before


def test_the_calculator_reads_typed_cells_as_people_write_them(registry):
    def typed(*visits):
        app = open_page("calculator", **SIM)
        cells = {n: {"date": date, "edss": edss} for n, (date, edss) in enumerate(visits)}
        app.session_state["course_visits_Type"] = {
            "edited_rows": cells,
            "added_rows": [],
            "deleted_rows": [],
        }
        return rerun(app)

    assert "EDSS | 4.5 | 15 Mar 2024" in summary_of(typed(("2020", "2"), ("15.03.2024", "4,5")))
    for visit in (("03/04/2024", "4"), (None, "4")):
        message = text_of(typed(visit))
        assert "Write dates as" in message and not re.search("csv|column map", message)
    message = text_of(typed(("2020", "2"), (None, None), (None, "3"), ("2022", "3,2")))
    assert "Visits, row 3, Date is empty" in message
    assert "Visits, row 4, EDSS: “3,2” is not possible" in message
    app = typed(("2020", "2"))
    app.text_input(key="course_birth_date_Type").set_value("2170-01-01")
    assert "“2170-01-01” is unreadable, in the future" in text_of(rerun(app))


def test_the_calculator_takes_added_rows_with_blanks_and_keeps_them_across_studies(registry):
    app = open_page("calculator", **SIM)
    app.selectbox(key="course_sex_Type").set_value("female")
    app.text_input(key="course_birth_date_Type").set_value("1970")
    added = {
        "visits": [{"date": "2020-03-15", "edss": "4"}],
        "relapses": [{"date": "2012"}, {"date": "2018-05", "steroids": "yes"}, {}],
        "treatments": [{"drug": "Tysabri", "start_date": "2019"}, {"drug": "Avonex"}],
    }
    for name, rows in added.items():
        edits = {"edited_rows": {}, "added_rows": rows, "deleted_rows": []}
        app.session_state[f"course_{name}_Type"] = edits
    before = text_of(rerun(app)), summary_of(app)
    assert "Probability of SPMS: " in before[0] and "May 2018" in before[1]

    for study in ("cis", "course"):
        app.selectbox(key="choose_study").set_value(study)
        rerun(app)
    assert (text_of(app), summary_of(app)) == before
    assert set(app.query_params) <= {"study", "cohort"}
    assert "Enter or upload a visit" in text_of(press(app, "Clear"))


def test_the_clinics_pages_open_for_someone_whose_sites_have_no_patient(registry):
    with as_person(Person(Role.VIEWER, "berg@example.org", ("Nowhere",))):
        tabs = every_tab("explanations", **SIM)
        assert tabs["Importance"].get("vega_lite_chart")
        assert "none of the patients whom you may see" in text_of(tabs["Beeswarm"])
        for page in ("patients", "patient", "watchlist", "calculator"):
            for app in every_tab(page, **SIM).values():
                assert app.title and "SIM-" not in text_of(app)


def upload(app, **files):
    uploads = [(f"{name}.csv", text.encode(), "text/csv") for name, text in files.items()]
    return rerun(app.file_uploader[0].set_value(uploads).run())


def test_the_calculator_reads_uploads_as_a_load_would(registry):
    app = open_page("calculator", course_input="Upload", **SIM)
    visits = "ID;Visit date;EDSS\na;25.01.2015;2,0\na;25.01.2016;3,2\na;25.01.2017;4,5"

    upload(app, visits=visits)
    assert "Not on the scale" in text_of(app)
    assert "no estimate yet. Please add: Sex, " in text_of(app)
    assert "Last relapse | Unknown" in summary_of(app) and "The model " not in text_of(app)

    upload(app, visits=visits, patients="id,sex,dob,onset\na,F,1970,2016")
    rerun(app.checkbox(key="course_no_relapses_Upload").check().run())
    assert "Visit before onset" in text_of(app)
    assert "Last relapse | None recorded" in summary_of(app) and "Probability of SPMS" in text_of(
        app
    )

    upload(app, visits=visits, patients="id,sex,dob\na,F,1970", relapses="id,date\na,2012")
    assert "You ticked “No relapse ever”, but entered a relapse" in text_of(app)
    upload(app, visits=visits, patients="id,sex,dob,onset\na,F,1990,1985")
    assert "Onset before birth" in text_of(app) and "Probability of SPMS" not in text_of(app)

    assert "hold 2 patients" in text_of(upload(app, visits=f"{visits}\nb;25.01.2015;1"))
    assert "no visits" in text_of(upload(app, relapses="id,date\na,2015"))


def test_the_list_says_once_that_a_sites_rating_has_shifted():
    ranvier("simulate", "course", "--cohort", "sim", "--patients", 600)
    train_only("sim", "history_booster")
    for site, times in ((None, 1), (SHIFTED_SITE, 1), ("Riverside", 0)):
        page = open_page("watchlist", tab=MODELS_LIST, **({"site": site} if site else {}))
        assert text_of(page).count(f"{SHIFTED_SITE} seems to have rated the EDSS") == times
