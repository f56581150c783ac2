"""Rules, from the file that a manager writes to the tables and pages that show what they find."""

import io
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.shell.access.people import Person, Role
from tests.support.commands import attempt, ranvier, refused, sql
from tests.support.pages import download, open_page, press, rerun, text_of
from tests.support.people import as_person
from tests.support.registry import load_texts
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.home import folder, home
from warehouse.read.population import Population
from warehouse.read.registry.rules import count_rule, limits_of_test, names_without_data, rules_of
from warehouse.rules.rule import Rule
from warehouse.rules.rules_file import all_rules, possible_values, save_rule, shipped_rules
from warehouse.selection.conditions import Between
from warehouse.store.definitions import MACROS
from warehouse.store.targets import set_target

TAKING = {
    "low": ("North", "Tecfidera", "2018-01-01"),
    "recovered": ("North", "Tecfidera", "2018-01-01"),
    "borderline": ("North", "Vumerity", "2018-01-01"),
    "untested": ("North", "Tecfidera", "2018-01-01"),
    "no lab": ("South", "Tecfidera", "2018-01-01"),
    "fingolimod": ("North", "Gilenya", "2018-01-01"),
    "jcv late": ("North", "Tysabri", "2019-12-31"),
    "jcv early": ("North", "Tysabri", "2020-01-01"),
    "jcv at limit": ("North", "Tysabri", "2018-01-01"),
    "igg": ("North", "Ocrevus", "2021-09-01"),
}
RESULTS = """patient_id,date,test,score
    low,2021-06-01,lymphocytes,0.9
    low,2021-10-01,lymphocytes,0.15
    low,2021-11-01,Vitamin D,40
    recovered,2021-06-01,lymphocytes,0.15
    recovered,2021-10-01,lymphocytes,0.9
    recovered,2019-03-01,vitamin d,60
    borderline,2021-06-30,lymphocytes,0.5
    fingolimod,2020-12-30,lymphocytes,0.3
    jcv late,2021-10-01,JCV index,1.6
    jcv early,2021-10-01,JCV index,3
    jcv at limit,2021-10-01,JCV index,1.5
    igg,2021-10-01,IgG,4"""
VITAMIN_D = """# Agreed by the steering committee.
[vitamin_d]
title = "Vitamin D measured in the last year"
among = { course = ["RRMS"] }
met = { "months_since.vitamin d" = { below = 12 } }
"""


def load_clinic():
    def rows(header, line):
        return "\n".join([header, *(line.format(id_, *about) for id_, about in TAKING.items())])

    files = home().parent / "files"
    files.mkdir(exist_ok=True)
    load_texts(
        files,
        patients=rows("patient_id,site,sex,course,onset_date", "{0},{1},F,RRMS,2015-01-01"),
        visits=rows("patient_id,date,edss", "{0},2017-06-01,1\n{0},2019-06-01,1\n{0},2021-12-31,2"),
        treatments=rows("patient_id,drug,start_date", "{0},{2},{3}"),
        assessments=RESULTS,
        events="patient_id,date,kind\nlow,2020-05-01,Herpes zoster",
    )


@pytest.fixture
def clinic(prepared):
    prepared(load_clinic)
    return Population("c")


def write_rules(text):
    (folder("settings") / "rules.toml").write_text(text, "utf-8-sig")


def warned():
    return {
        (row[0], row[1]): row[2] for row in sql("SELECT * EXCLUDE (cohort) FROM warnings").rows()
    }


def test_the_shipped_warnings_find_exactly_those_beyond_a_limit_or_overdue(clinic):
    assert warned() == {
        ("low", "low_lymphocytes_on_fumarate"): "Lymphocytes: 0.15 × 10⁹/L on 1 Oct 2021",
        ("jcv late", "high_jcv_on_natalizumab"): "JCV index: 1.6 on 1 Oct 2021",
        ("igg", "low_igg"): "IgG: 4 g/L on 1 Oct 2021",
        ("untested", "lymphocytes_overdue_on_fumarate"): "No lymphocytes on record",
        ("fingolimod", "lymphocytes_overdue_on_s1p"): "No lymphocytes since 30 Dec 2020",
    }
    assert limits_of_test(clinic, "low", "lymphocytes") == {0.5: "Low lymphocytes on a fumarate"}
    assert [*limits_of_test(clinic, "fingolimod", "lymphocytes")] == [0.2]


def test_a_new_result_takes_a_warning_away_and_an_undo_brings_it_back(clinic, tmp_path):
    before = warned()
    (tmp_path / "assessments.csv").write_text("patient_id,date,test,score\nlow,2021-12-01,ALC,1.1")
    ranvier("load", tmp_path / "assessments.csv", "--cohort", "c", "--merge")
    assert before.keys() - warned().keys() == {("low", "low_lymphocytes_on_fumarate")}
    ranvier("undo", "--cohort", "c")
    assert warned() == before


def load_more(tmp_path, **tables):
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text, "utf-8")
    ranvier("load", *(tmp_path / f"{name}.csv" for name in tables), "--cohort", "c", "--merge")


def test_a_result_written_as_a_limit_is_on_that_side_of_it(clinic, tmp_path):
    load_more(
        tmp_path,
        assessments="""patient_id,date,test,score,unit
            borderline,2021-06-30,lymphocytes,< 500,cells/µL
            untested,2021-12-01,lymphocytes,≤0.5,
            jcv at limit,2021-10-01,JCV index,>1.5,""",
    )
    found = {id_: details for (id_, _), details in warned().items()}
    assert found["borderline"] == "Lymphocytes: <0.5 × 10⁹/L on 30 Jun 2021"
    assert found["jcv at limit"] == "JCV index: >1.5 on 1 Oct 2021"
    assert "untested" not in found


def test_a_limit_is_applied_only_to_results_in_its_unit(clinic, tmp_path):
    def low_vitamin_d():
        return {(id_, rule) for id_, rule in warned() if rule in ("bare", "molar", "mass")}

    rule = '[{0}]\ntitle = "{0}"\nwarn = {{ "test.vitamin d{1}" = {{ below = {2} }} }}\n'
    limits = (("bare", "", 50), ("molar", " (nmol/L)", 50), ("mass", " (ng/mL)", 20))
    write_rules("".join(rule.format(*each) for each in limits))
    header = "patient_id,date,test,score,unit\n"
    load_more(tmp_path, assessments=f"{header}igg,2021-06-01,Vitamin D,30,nmol/l")
    assert low_vitamin_d() == {(id_, r) for id_ in ("low", "igg") for r in ("bare", "molar")}

    results = "igg,2021-12-01,Vitamin D,40,ng/mL\nuntested,2021-12-01,Vitamin D,15,ng/mL"
    load_more(tmp_path, assessments=f"{header}{results}\nno lab,2021-12-01,Vitamin D,45,nmol/L")
    assert low_vitamin_d() == {("untested", "mass"), ("no lab", "molar")}
    rules = rules_of(clinic)
    assert count_rule(clinic, rules["bare"]).left_out["the rule does not name their unit"] == 5
    assert not names_without_data(clinic, rules["molar"])
    listed = "".join(table.value.to_csv() for table in open_page("rules", tab="Warnings").table)
    assert listed.count("several units") == 1


def test_a_unit_is_recognised_in_its_usual_spellings(clinic, tmp_path):
    rule = '[{0}]\ntitle = "{0}"\nwarn = {{ "test.{1}" = {{ below = 5 }} }}\n'
    tests = {"bare": "ferritin", "named": "ferritin (mcg / L)", "known": "IgG (g/L)"}
    write_rules("".join(rule.format(*each) for each in tests.items()))
    units = {"low": "µg/L", "igg": "ug/l", "untested": "mcg / L", "no lab": "\u03bcg/L"}
    results = (f"{id_},2021-06-01,Ferritin,3,{unit}" for id_, unit in units.items())
    load_more(tmp_path, assessments="\n".join(["patient_id,date,test,score,unit", *results]))
    assert {(id_, rule) for id_, rule in warned() if rule in tests} == {
        ("igg", "known"),
        *((id_, rule) for id_ in units for rule in ("bare", "named")),
    }
    write_rules(rule.format("other", "IgG (mg/dL)"))
    assert "IgG results are stored in g/L" in attempt("status").err


def test_a_warning_uses_whatever_the_patients_page_shows(clinic, tmp_path):
    """West has too few drugs and events to count as recording them, and the count is a stray."""
    write_rules(
        """[pml]
           title = "PML after a recent relapse"
           warn = { "event.pml" = [true], "months_since.relapse" = { below = 24 } }
           [no_pml]
           title = "No PML"
           met = { "event.pml" = [false] }
           [no_cancer]
           title = "No cancer"
           met = { "event.cancer" = [false] }"""
    )
    ids = [f"w{number}" for number in range(120)]
    load_more(
        tmp_path,
        patients="patient_id,site\n" + "\n".join(f"{id_},West" for id_ in ids),
        visits="patient_id,date,edss\n" + "\n".join(f"{id_},2021-12-01,1" for id_ in ids),
        treatments="patient_id,drug,start_date\nw0,Tecfidera,2020-01-01",
        relapses="patient_id,date\nw0,2021-11-01",
        events="patient_id,date,kind\nw0,2021-12-01,PML",
        assessments="patient_id,date,test,score\nw0,2022-09-01,lymphocytes,0.2",
    )
    assert sql("SELECT extract_date FROM extract_dates").item() == date(2021, 12, 31)
    assert {rule for id_, rule in warned() if id_ == "w0"} == {"low_lymphocytes_on_fumarate", "pml"}
    for name in ("no_pml", "no_cancer"):
        counts = count_rule(clinic, rules_of(clinic)[name])
        assert (counts.holding, counts.judged) == (9, 9)


def test_a_limit_between_two_steps_of_a_scale_keeps_its_meaning():
    assert Between.within("edss", above=3.2, up_to=5.8) == Between("edss", 3.5, 6)


def test_a_name_that_the_cohort_lacks_is_pointed_out(clinic):
    write_rules(VITAMIN_D.replace("vitamin d", "vitamn d"))
    lacking = {n: names_without_data(clinic, rule) for n, rule in rules_of(clinic).items()}
    assert {name: names for name, names in lacking.items() if names} == {"vitamin_d": ["vitamn d"]}


def test_switching_a_shipped_rule_off_stores_no_copy_of_it(clinic):
    on, file = all_rules()["low_igg"], folder("settings") / "rules.toml"
    off = replace(on, enabled=False)
    save_rule("low_igg", off, replaces=on)
    assert file.read_text("utf-8").strip() == "[low_igg]\nenabled = false"
    save_rule("low_igg", on, replaces=off)
    assert not file.read_text("utf-8").strip()


def test_an_indicator_in_the_file_is_counted_where_its_test_is_recorded(clinic, tmp_path):
    write_rules(VITAMIN_D)
    counted = "SELECT year, numerator, denominator FROM indicators WHERE indicator = 'vitamin_d'"
    assert sql(f"{counted} AND site IS NULL ORDER BY 1").rows() == [
        (2019, 1, 9),
        (2020, 0, 9),
        (2021, 1, 9),
    ]
    left_out = count_rule(clinic, rules_of(clinic)["vitamin_d"]).left_out
    assert left_out == {"the site was not recording that test or event": 1}
    ranvier("report", "--cohort", "c", "--exact", "--out", tmp_path / "r.html")
    assert "Months since the latest vitamin D: under 12" in (tmp_path / "r.html").read_text("utf-8")


def test_the_registry_changes_or_switches_off_a_shipped_rule(clinic):
    write_rules(
        """low_lymphocytes_on_fumarate = { enabled = false }
           [low_igg]
           title = "Low IgG"
           among = { drug = ["Ocrelizumab"], sex = "female" }
           warn = { test.IgG = { below = 4 } }
           [zoster]
           title = "Zoster'); DROP TABLE visits; -- $cohort"
           warn = { "event.Herpes Zoster" = [true], "months_since.x'); --$a" = { low = 0 } }
           [had_zoster]
           title = "Has had zoster"
           warn = { "event.Herpes Zoster" = [true] }"""
    )
    assert {key for key in warned() if "overdue" not in key[1]} == {
        ("jcv late", "high_jcv_on_natalizumab"),
        ("low", "had_zoster"),
    }


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('met = { corse = ["RRMS"] }', "Did you mean 'course'"),
        ('met = { course = ["RMS"] }', "'RMS' is not a value of 'course'"),
        ('met = { drug = ["ocrelizumb"] }', "'ocrelizumb' is not a value of 'drug'"),
        ("met = { edss = [3] }", "'edss' is a number"),
        ("met = { edss = { under = 3 } }", "'edss' is a number"),
        ("met = { edss = { low = nan } }", "'edss' is a number"),
        ("met = { edss = { low = 4, below = 2 } }", "matches nobody"),
        ("warn = { test.IgG = { below = 565 } }", "IgG is stored as 0.1 to 60 g/L"),
        ("met = { course = { low = 1 } }", "takes a list"),
        ('met = { "1 = 1; DROP TABLE visits" = [true] }', "cannot ask about"),
        ("met = {}", "at least one condition"),
        ("meet = { treated = [true] }", "A rule has no part 'meet'"),
        ("met = { treated = [true] }\nwarn = { treated = [false] }", "either"),
        ("met = {", "cannot be read"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(clinic, written, cause):
    write_rules(f'[ours]\ntitle = "Ours"\n{written}')
    message = refused("release", "2021", "--cohort", "c")
    assert cause in message and "rules.toml" in message


def test_pages_and_commands_go_on_with_the_earlier_rules_until_a_mistake_is_mended(
    clinic, tmp_path
):
    write_rules(VITAMIN_D)
    set_target("vitamin_d", 80)
    before, warnings = sql("FROM rules ORDER BY ALL"), warned()
    write_rules("[vitamin_d")
    result = attempt("sql", "FROM warnings")
    assert result.code == 0 and result.err.count("rules.toml cannot be read") == 1
    assert warned() == warnings
    for page in ("overview", "indicators", "rules"):
        app = open_page(page)
        assert "cannot be read" in app.warning[0].value and not app.error
    assert "Vitamin D measured" in app.table[0].value.to_csv()
    assert "New rule" not in [button.label for button in app.button]

    results = tmp_path / "assessments.csv"
    results.write_text("patient_id,date,test,score\nuntested,2021-12-01,lymphocytes,0.1")
    ranvier("load", results, "--cohort", "c", "--merge")
    ranvier("drop", "c", "--patient", "low", "--yes")
    assert sql("FROM rules ORDER BY ALL").equals(before)
    assert {id_ for id_, _ in warned().keys() ^ warnings.keys()} == {"low", "untested"}
    assert "rules.toml" in refused("load", results, "--cohort", "new")

    write_rules("")
    assert not attempt("status").err and "vitamin_d" not in sql("FROM rules")["rule"]


def test_every_shipped_rule_is_written_back_as_it_was_read():
    for name, rule in shipped_rules().items():
        assert Rule.read(name, rule.written(), possible_values()) == rule
        assert rule.source or not rule.is_warning


@given(st.sampled_from(["low", "above", "below", "up_to"]), st.integers(-(10**6), 10**6))
def test_a_limit_keeps_its_number_and_whether_it_is_in_the_range(kind, thousandths):
    limits = {kind: thousandths / 1000}
    assert Between.within("test.igg", **limits).limits == limits


def test_months_are_counted_back_from_the_day_as_a_calendar_does():
    with Database() as db:
        db.run(MACROS.read_text("utf-8"))
        wrong = db.value(
            """SELECT count(*) FROM (SELECT $first + range::INT AS later FROM range(800)),
                                    (SELECT range::INT AS days FROM range(800)),
                                    range(1, 25) t(months)
               WHERE (months_between(later - days, later) <= months)
                  <> (later - days >= later - to_months(months))""",
            first=date(2023, 1, 1),
        )
    assert wrong == 0


def test_nobody_overwrites_a_rule_unseen_and_the_files_comments_stay(clinic):
    write_rules(VITAMIN_D)
    opened = all_rules()["low_igg"]
    stricter = Rule("low_igg", "Low IgG", (), (Between("test.igg", below=7),), is_warning=True)
    save_rule("low_igg", stricter, replaces=opened)
    with pytest.raises(UserError, match="Someone changed this rule"):
        save_rule("low_igg", None, replaces=opened)
    assert all_rules()["low_igg"] == stricter
    assert VITAMIN_D in (folder("settings") / "rules.toml").read_text("utf-8")


@pytest.mark.slow
def test_a_warning_is_on_the_patients_page_the_printout_and_the_watchlist(clinic):
    warning = "Low lymphocytes on a fumarate. Lymphocytes: 0.15 × 10⁹/L on 1 Oct 2021."
    app = open_page("patient", cohort="c", patient="low")
    assert warning in text_of(app) and warning in download(app, "Summary to print").decode()
    untested = open_page("patient", cohort="c", patient="untested")
    assert not untested.error and ">Lymphocytes<" in "".join(
        each.proto.body for each in untested.get("html")
    )

    def listed(page, **query):
        return pl.read_csv(io.BytesIO(download(open_page(page, cohort="c", **query), "CSV")))

    assert set(listed("watchlist")["Patient"]) == {"low", "jcv late", "igg"}
    assert set(listed("watchlist", tab="Overdue")["Patient"]) == {"untested", "fingolimod"}
    write_rules(VITAMIN_D)
    on_watchlist = listed("watchlist", tab="Overdue", rule="Vitamin D measured in the last year")
    on_its_page = listed("indicators", tab="Overdue patients", indicator="vitamin_d")
    assert on_watchlist.height == 8 and on_watchlist.equals(on_its_page.drop("Still active"))
    with as_person(Person(Role.VIEWER, "a@b", ("South",))):
        assert "0 patients had a warning" in text_of(open_page("watchlist", cohort="c"))


@pytest.mark.slow
def test_a_manager_writes_a_rule_on_the_page_and_removes_it(clinic):
    app = press(open_page("rules", cohort="c"), "New rule")
    app.text_input[0].set_value("Lymphopenia")
    app.radio[0].set_value("Warning")
    rerun(app).multiselect[1].set_value(["test.lymphocytes"])
    rerun(app).number_input[1].set_value(0.5)
    assert "3 of 4 patients (75%) would have this warning" in text_of(rerun(app))
    app.selectbox[-1].set_value("below")
    assert "2 of 4 patients" in text_of(rerun(app))
    press(app, "Save")
    assert {id_ for id_, rule in warned() if rule == "lymphopenia"} == {"low", "fingolimod"}
    press(open_page("rules", cohort="c", rule="lymphopenia"), "Remove it for everyone")
    assert all_rules() == shipped_rules()
    with as_person(Person(Role.REVIEWER, "a@b")):
        assert not open_page("rules", cohort="c", rule="low_igg").text_input
