"""The patient's page and the clinic's lists, with no model."""

import re
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from dashboard.charts.svg.mix import TIERS
from dashboard.shell.access.people import Person, Role
from tests.support.browser import chromium, click_visit, open_first_patient, pick, serving, settle
from tests.support.clinic import (
    figures_of,
    listed_patients,
    printout_of,
    summary_of,
    tooltips_of,
    traces_of,
)
from tests.support.commands import ranvier, sql
from tests.support.pages import download, follow, open_page, rerun, text_of
from tests.support.people import as_person
from tests.support.registry import load_texts

pytestmark = pytest.mark.slow

CLINIC = {
    "patients": """patient_id,sex,birth_date,onset_date,course,exit_date,site
        pt new,F,1992,2022-09,RRMS,,North
        pt vague,F,1970,2010,RRMS,,North
        pt breaks,M,1980,2015,RRMS,,North
        pt early,M,1980,2015,RRMS,,North
        pt rises,F,1975,2012,PPMS,,South
        pt late,F,1960,1990,SPMS,,South
        pt lost,F,1950,1980,SPMS,,South
        pt left,M,1950,1980,RRMS,2022-02,North""",
    "visits": """patient_id,date,edss
        pt vague,2019,2
        pt vague,2020-06,3.5
        pt vague,2022-03-10,3.5
        pt breaks,2021-12-01,1
        pt breaks,2022-12-01,1
        pt early,2022-12-15,
        pt rises,2021-11-01,3
        pt rises,2022-11-01,4.5
        pt late,2021-06-01,6
        pt lost,2011-05-01,7
        pt left,2021-01-01,2""",
    "relapses": """patient_id,date
        pt new,2022-09
        pt vague,2010
        pt breaks,2022-08-03
        pt early,2022-08-03
        pt left,2022-01-03""",
    "treatments": """patient_id,drug,start_date,end_date,stop_reason
        pt new,Tecfidera,2022-11-01,,
        pt vague,Avonex,2018,,side effects
        pt vague,Tysabri,2020-08,2021-09,JCV positive
        pt breaks,Gilenya,2022-02-03,,
        pt early,Gilenya,2022-02-04,,
        pt left,Gilenya,2015-01-01,,""",
    "mri": """patient_id,date,new_t2_lesions
        pt vague,2019-02,0
        pt breaks,2022-03-01,0
        pt breaks,2022-10-01,2
        pt early,2022-04-01,3""",
    "assessments": """patient_id,date,test,score,unit
        pt vague,2020-06,T25FW,6.5,
        pt vague,2020-06,Vitamin D,62,nmol/L
        pt vague,2022-03-10,Vitamin D,30,ng/mL""",
    "csf": """patient_id,date,csf_igg,serum_igg,csf_albumin,serum_albumin,kappa_index
        pt vague,2010-05,60,10,200,40,48""",
    "oct": """patient_id,date,eye,prnfl,gcipl
        pt vague,2021,left,81,70
        pt vague,2021,right,92,72""",
    "cis": """patient_id,date,mri_periventricular,vep
        pt vague,2010,1,0""",
}


def load_clinic():
    with tempfile.TemporaryDirectory() as folder:
        load_texts(Path(folder), **CLINIC)


@pytest.fixture
def clinic(prepared):
    return prepared(load_clinic)


def patient(patient_id, **query):
    return open_page("patient", cohort="c", patient=patient_id, **query)


def test_a_new_patient_with_no_edss_has_a_top_line_a_timeline_and_a_printout(clinic):
    app = patient("pt new")
    for fact in ("Course | RRMS", "Onset | Sep 2022 | duration 3 months", "Dimethyl fumarate"):
        assert fact in summary_of(app)
    assert "<b>Sep 2022</b><br>Relapse" in tooltips_of(app)
    assert "Tecfidera: Since 1 Nov 2022" in printout_of(app)


def test_no_date_is_more_exact_than_it_was_recorded(clinic):
    app = patient("pt vague", record="2020-06-15")
    assert app.selectbox(key="record").options == ["10 Mar 2022", "Jun 2020", "2019"]
    assert "EDSS 2.0 (2019) to 3.5, confirmed 10 Mar 2022" in text_of(app)
    assert "covers the visit of Jun 2020. The latest was 10 Mar 2022" in printout_of(app)
    shown = [text_of(app), summary_of(app), printout_of(app), *tooltips_of(app)]
    assert not re.search(r"\b(2 Jul|1 Jul|15 [A-Z][a-z]{2}) 20(?!22)", " ".join(shown))

    [row] = open_page("patients", cohort="c", ids="pt vague").dataframe[0].value.to_dict("records")
    assert (row["Last relapse"], row["Last worsening"]) == ("2010", "2020-06")


def test_the_timeline_has_every_test_with_its_unit_and_how_treatments_ended(clinic):
    app = patient("pt vague")
    lanes = figures_of(app)[0]["layout"]["yaxis3"]["ticktext"]
    assert lanes[-3:] == ["T25FW (s)", "Vitamin D (ng/mL)", "Vitamin D (nmol/L)"]
    tooltips = "\n".join(tooltips_of(app))
    assert "From 2018; ended on an unknown day<br>Stopped: side effects" in tooltips
    assert "Aug 2020 to Sep 2021<br>Stopped: safety" in tooltips
    assert "Overdue | MRI" in summary_of(
        app
    ) and "Last MRI | Feb 2019 | no new lesions" in summary_of(app)


def test_the_parts_are_named_for_what_was_examined_and_need_no_model(clinic):
    app = patient("pt vague", study="ocb")
    parts = ["Timeline", "CSF, May 2010", "First attack, 2010", "OCT, 2021"]
    shown = app.segmented_control(key="open_study").options
    assert [part for part in shown if not part.startswith("Prognosis, ")] == parts
    assert len(shown) == len(parts) + 1
    assert "IgG index: 1.20" in text_of(app) and "Kappa index: 48.0" in text_of(app)
    assert app.get("vega_lite_chart") and not app.get("plotly_chart")
    assert "Periventricular lesions: present" in text_of(patient("pt vague", study="cis"))
    eyes = "11.0 µm in pRNFL: right 92.0, left 81.0. That is at or above"
    assert eyes in text_of(patient("pt vague", study="oct")) and eyes in printout_of(
        patient("pt vague")
    )


def test_a_suspect_sample_says_so_beside_its_index_and_in_print(tmp_path):
    load_texts(
        tmp_path,
        csf="""patient_id,date,csf_igg,serum_igg,csf_albumin,serum_albumin,csf_protein
            a,2010-05,60,10,500,40,20""",
        oct="""patient_id,date,eye,gcipl
            a,2021,left,70
            a,2021,right,73.96""",
    )
    app = patient("a", study="ocb")
    for shown in (text_of(app), printout_of(app)):
        assert "CSF albumin exceeds total protein" in shown and "500 mg/L of albumin" in shown
    assert "differ by 3.9 µm" in printout_of(app)


def test_an_earlier_visits_printout_has_the_examinations_of_its_time(tmp_path):
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\na,2015-01-01,2\na,2020-01-01,3",
        csf="""patient_id,date,csf_igg,serum_igg,csf_albumin,serum_albumin
            a,2014-05-01,25,10,200,40
            a,2020-05-01,50,10,200,40""",
        oct="patient_id,date,eye,gcipl\na,2019-03-01,left,70",
    )
    earlier, latest = printout_of(patient("a", record="2015-01-01")), printout_of(patient("a"))
    assert "CSF, 1 May 2014" in earlier and "IgG index 0.50" in earlier and "µm" not in earlier
    assert "not shown: OCT, 1 Mar 2019; CSF, 1 May 2020" in earlier
    assert "IgG index 1.00" in latest and "70.0 µm" in latest and "not shown" not in latest


def test_rows_after_a_stated_extract_date_change_nothing_of_where_a_patient_stands(tmp_path):
    rows = {
        "visits": ("date,edss", "2018-01-01,2\na,2019-06-01,4", "2020-03-01,4\na,2021-06-01,6"),
        "relapses": ("date", "2017-01-01", "2020-08-01"),
        "mri": ("date,new_t2_lesions", "2016-01-01,0", "2020-08-01,3"),
        "treatments": ("drug,start_date", "Avonex,2018-01-01", "Tysabri,2020-09-01"),
    }
    seen = []
    for cohort, parts in (("then", 2), ("since", 3)):
        (tmp_path / cohort).mkdir()
        for table, lines in rows.items():
            text = "patient_id," + "\na,".join(lines[:parts])
            (tmp_path / cohort / f"{table}.csv").write_text(text)
        ranvier("load", tmp_path / cohort, "--cohort", cohort, "--as-of", "2020-01-01")
        listed = open_page("patients", cohort=cohort).dataframe[0].value.drop(columns="Patient")
        outcomes = [
            sql(f"SELECT * EXCLUDE (cohort) FROM {table} WHERE cohort = '{cohort}'").rows()
            for table in ("patient_status", "follow_up", "worsening_events", "milestones")
        ]
        top_line = summary_of(open_page("patient", cohort=cohort, patient="a"))
        seen.append((top_line, listed.to_csv(), outcomes))
    assert seen[0] == seen[1]
    for fact in ("Unconfirmed | 1 Jun 2019", "Last MRI | 1 Jan 2016", "last seen 1 Jun 2019"):
        assert fact in top_line


def test_a_link_to_a_visit_or_sample_that_is_gone_says_so(clinic):
    assert "visit is not on record" in text_of(patient("pt vague", record="2001-01-01"))
    assert "has no sample" in text_of(patient("pt new", study="ocb"))


def test_patients_opens_on_the_active_and_says_whom_it_hides(clinic):
    app = open_page("patients", cohort="c")
    assert listed_patients(app) == ["pt early", "pt breaks", "pt rises", "pt vague", "pt late"]
    assert "5 active patients of 8. “Active” hides 3 who" in text_of(app)
    app.multiselect(key="site").set_value(["South"])
    assert "Your filters hide 3 (Site: South)" in text_of(rerun(app))


@pytest.mark.parametrize("between", ["\n", " ", "\r\n", ", "])
def test_a_pasted_column_keeps_ids_with_spaces_and_names_those_not_listed(clinic, between):
    ids = between.join(["pt lost", "pt 98", "pt 99", "PT NEW", "pt late"])
    app = open_page("patients", cohort="c", ids=ids, course="SPMS")
    assert listed_patients(app) == ["pt late", "pt lost"]
    assert "Not in this cohort: pt 98, pt 99" in text_of(app)
    assert "hidden by a filter: pt new" in text_of(app)


def test_a_cohort_with_no_visits_and_no_study_lists_and_opens_its_patients(tmp_path):
    load_texts(tmp_path, relapses="patient_id,date\na,2020-03")
    [link] = open_page("patients", cohort="c").dataframe[0].value["Patient"]
    assert "Last relapse | Mar 2020" in summary_of(follow(link))
    assert "need visits" in text_of(open_page("watchlist", cohort="c"))


WORK_LISTS = {
    "Activity on treatment": {
        "pt breaks": "Relapse 3 Aug 2022 and new lesions 1 Oct 2022; on the drug since Feb 2022"
    },
    "Recent PIRA": {"pt vague": "EDSS 2.0 (2019) to 3.5 (Jun 2020), confirmed 10 Mar 2022"},
    "Awaiting confirmation": {
        "pt rises": "EDSS 3.0 (1 Nov 2021) to 4.5 (1 Nov 2022); too recent to confirm"
    },
    "Overdue": {"pt late": "No visit since 1 Jun 2021", "pt vague": "No MRI since Feb 2019"},
}


@pytest.mark.parametrize("tab", WORK_LISTS)
def test_a_work_list_and_its_download_give_each_reason(clinic, tab):
    app, expected = open_page("watchlist", cohort="c", tab=tab), list(WORK_LISTS[tab].items())
    assert list(zip(listed_patients(app), app.dataframe[0].value["Why"], strict=True)) == expected
    assert pl.read_csv(download(app, "CSV")).select("Patient", "Why").rows() == expected


def test_a_work_list_follows_the_site_and_its_download_keeps_every_row(clinic, monkeypatch):
    app = open_page("watchlist", cohort="c", tab="Overdue", site="South")
    assert listed_patients(app) == ["pt late"] and "leaves out 1 patient last" in text_of(app)

    monkeypatch.setattr("dashboard.registry.rule_lists.SHOWN_PATIENTS", 1)
    app = open_page("watchlist", cohort="c", tab="Overdue")
    assert len(listed_patients(app)) == 1 and pl.read_csv(download(app, "CSV")).height == 2


def test_an_estimate_from_before_the_diagnosis_is_history(simulated_workups, tmp_path):
    load_texts(
        tmp_path,
        patients="patient_id,course\nSIM-1,RRMS\nSIM-2,CIS",
        cis="""patient_id,age,sex,symptom_visual,symptom_sensory,symptom_motor,symptom_other,ocb,vep,baep,mri_periventricular,mri_cortical,mri_infratentorial,mri_spinal_cord
            SIM-1,30,F,1,0,0,0,1,0,0,1,0,0,0
            SIM-2,30,F,1,0,0,0,1,0,0,1,0,0,0""",
    )
    ranvier("score", "cis", "--cohort", "c", "--using", "sim")
    assert "Risk of conversion" in [metric.label for metric in patient("SIM-2").metric]
    known = patient("SIM-1")
    history = "The diagnosis is known: RRMS. The model's estimate is kept only for reference"
    assert not known.metric and history in text_of(known) and history in printout_of(known)
    for text in (printout_of(known), text_of(open_page("patients", cohort="c"))):
        assert "trained on another cohort (sim)" in text


def test_the_legend_names_every_mark_and_uses_the_overviews_tiers(clinic):
    traces = traces_of(patient("pt vague"))
    legend = [trace["name"] for trace in traces if trace["showlegend"]]
    assert len(legend) == len(set(legend))
    assert {
        *("This patient's EDSS", "PIRA: worsening without relapse", "R: RRMS", "The chosen visit"),
        *("Treatment: high efficacy", "Treatment: moderate efficacy", "Stopped on an unknown day"),
        *("Relapse (and its dotted line)", "MRI: no new lesions", "Test, with its score"),
    } <= set(legend)
    bars = [trace["marker"]["color"] for trace in traces if trace.get("width") == 0.96]
    assert list(chain(*bars)) == [TIERS["moderate"].colour, TIERS["high"].colour]


def test_a_verdict_on_an_old_work_up_says_how_old_it_is(clinic):
    app = patient("pt vague", study="cis")
    for shown in (text_of(app), printout_of(app)):
        assert "as of the work-up of 2010, about 12 years before the extract date" in shown
        assert "The diagnosis is known: RRMS" in shown


def test_pira_beside_a_relapse_gives_the_rule(tmp_path):
    visits = (
        f"{id_},{visit}"
        for id_ in ("near", "far")
        for visit in ("2019-06-01,2", "2020-06-01,4", "2021-01-01,4")
    )
    load_texts(
        tmp_path,
        visits="\n".join(["patient_id,date,edss", *visits]),
        relapses="patient_id,date\nnear,2020-01-10\nfar,2012-01-01",
    )
    far, near = (patient(id_, record="2020-06-01") for id_ in ("far", "near"))
    rise = "(PIRA): EDSS 2.0 (1 Jun 2019) to 4.0, confirmed 1 Jan 2021"
    rule = f"{rise}. A worsening counts as PIRA when no relapse began in the 90 days before"
    assert rule in text_of(near) and rule in printout_of(near)
    assert "PIRA | 1 Jun 2020, no relapse in the 90 days before" in summary_of(near)
    assert rise in text_of(far) and rule not in text_of(far)


def test_activity_on_treatment_is_narrowed_by_drug_and_tier(tmp_path):
    drugs = {"a": "Avonex", "b": "Tysabri", "c": "Ocrevus"}
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\n" + "\n".join(f"{id_},2022-09-01,2" for id_ in drugs),
        relapses="patient_id,date\n" + "\n".join(f"{id_},2022-08-01" for id_ in drugs),
        treatments="patient_id,drug,start_date\n"
        + "\n".join(f"{id_},{drug},2021-06-01" for id_, drug in drugs.items()),
    )
    activity = partial(open_page, "watchlist", tab="Activity on treatment")
    high = activity(tier="High efficacy")
    assert listed_patients(high) == ["b", "c"] and "filters hide 1 more" in text_of(high)
    assert pl.read_csv(download(high, "CSV"))["Tier"].to_list() == ["High efficacy"] * 2
    assert listed_patients(activity(drug="natalizumab")) == ["b"]
    assert not activity(drug="natalizumab", tier="Moderate efficacy").dataframe


def links_of(app):
    return {link.proto.label: link.proto for link in app.get("page_link")}


def test_a_list_is_stepped_through_only_by_those_who_may_see_all_of_it(clinic):
    listed = open_page("watchlist", cohort="c", tab="Overdue")
    last = listed.dataframe[0].value["Patient"].iloc[-1]
    links = links_of(follow(last))
    assert "tab=Overdue" in links["Back to Watchlist"].query_string
    assert "patient=pt+late" in links["Previous"].query_string and links["Next"].disabled

    with as_person(Person(Role.VIEWER, "berg@example.org", ("North",))):
        assert list(links_of(follow(last))) == ["All patients"]
    ranvier("drop", "c", "--patient", "pt late", "--yes")
    assert list(links_of(follow(last))) == ["All patients"]


def step_through_a_list(page, address):
    def is_at(heading):
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        settle(page)

    def is_at_the_filtered_list():
        is_at("Patients")
        expect(page.get_by_text("Your filters hide 2 (Site: North)")).to_be_visible()

    page.goto(f"{address}/patients?cohort=c")
    settle(page)
    pick(page, "Site", "North")
    is_at_the_filtered_list()
    open_first_patient(page)
    is_at("Patient pt early")
    page.get_by_role("link", name="Next").click()
    is_at("Patient pt breaks")
    pick(page, "Visit", "1 Dec 2021")
    expect(page).to_have_url(re.compile("record=2021-12-01"))
    page.reload()
    expect(page.get_by_text("2 of 3")).to_be_visible()
    page.get_by_role("link", name="Next").click()
    is_at("Patient pt vague")
    page.get_by_role("link", name="Previous").click()
    is_at("Patient pt breaks")
    expect(page.get_by_role("combobox", name="Visit")).to_have_value("1 Dec 2022")

    page.go_back()
    is_at_the_filtered_list()
    page.go_forward()
    is_at("Patient pt breaks")
    page.get_by_role("link", name="All patients").click()
    is_at_the_filtered_list()
    page.get_by_role("link", name="Watchlist").click()
    is_at("Watchlist")
    page.go_back()
    is_at_the_filtered_list()
    page.go_back()
    is_at("Patient pt breaks")
    assert len(page.context.pages) == 1


def test_next_and_back_keep_the_list_and_choosing_a_visit_keeps_the_zoom(clinic):
    with serving() as address, chromium() as page:
        step_through_a_list(page, address)

        page.goto(f"{address}/patient?cohort=c&patient=pt%20vague")
        settle(page)
        plot = page.locator(".js-plotly-plot")
        area = page.locator(".nsewdrag").first.bounding_box()
        whole = plot.evaluate("plot => plot.layout.xaxis.range")
        page.mouse.move(area["x"] + 0.3 * area["width"], area["y"] + 10)
        page.mouse.down()
        page.mouse.move(area["x"] + 0.8 * area["width"], area["y"] + 10, steps=4)
        page.mouse.up()
        page.wait_for_function(
            "start => document.querySelector('.js-plotly-plot').layout.xaxis.range[0] != start",
            arg=whole[0],
        )
        zoomed = plot.evaluate("plot => plot.layout.xaxis.range")

        click_visit(page, 1)
        expect(page.get_by_text("previous visit (2019, about 1 year earlier)")).to_be_visible()
        expect(page).to_have_url(re.compile("record=2020-06-15"))
        expect(page.locator(".subplot.xy .point").nth(1)).to_have_css("opacity", "0.12")
        assert plot.evaluate("plot => plot.layout.xaxis.range") == zoomed
        with page.expect_download() as printed:
            page.get_by_role("button", name="Summary to print").click()
        assert "covers the visit of Jun 2020" in printed.value.path().read_text("utf-8")


def test_new_lesions_are_activity_on_treatment_only_since_a_scan_on_the_drug(tmp_path):
    ids = ("old scan", "no scan", "rescanned", "enhancing")
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\n" + "\n".join(f"{id_},2022-09-01,2" for id_ in ids),
        treatments="patient_id,drug,start_date\n"
        + "\n".join(f"{id_},Gilenya,2022-01-01" for id_ in ids),
        mri="""patient_id,date,new_t2_lesions,gd_brain
            old scan,2019-01-01,0,0
            old scan,2022-08-01,3,0
            no scan,2022-08-01,3,
            rescanned,2022-04-01,0,0
            rescanned,2022-08-01,3,0
            enhancing,2022-08-01,3,1""",
    )
    listed = listed_patients(open_page("watchlist", tab="Activity on treatment"))
    assert sorted(listed) == ["enhancing", "rescanned"]


def test_a_worsening_is_recent_by_its_confirmation_on_patients_as_on_the_watchlist(tmp_path):
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\na,2019-06-01,2\na,2020-06-01,4\na,2022-08-01,4",
        relapses="patient_id,date\na,2015-01-01",
    )
    assert listed_patients(open_page("watchlist", tab="Recent PIRA")) == ["a"]
    assert listed_patients(open_page("patients", recent="Confirmed worsening")) == ["a"]
