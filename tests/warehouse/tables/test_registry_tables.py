from datetime import date

import pytest

from tests.support.commands import refused, sql
from tests.support.registry import ODD_ROWS, load_texts
from warehouse.home import folder
from warehouse.outcomes.drugs import SHIPPED_CLASSES, classify

pytestmark = pytest.mark.slow


def test_odd_rows_are_each_reported_and_kept_out_of_outcomes(tmp_path):
    load_texts(tmp_path, **ODD_ROWS)

    assert set(sql("SELECT patient_id, problem, action FROM problems").rows()) >= {
        ("before birth", "Visit before birth", "kept"),
        ("odd scores", "Not on the scale 0, 0.5, 1 … 10", "value made missing"),
        ("odd scores", "Rows for the same patient_id and date disagree", "value made missing"),
        ("odd scores", "The treatment ends before it starts", "row set aside"),
        ("odd scores", "The drug is not in drug_classes.toml, so it counts as 'other'", "kept"),
        ("undated", "SPMS without a date", "kept"),
    }
    followed = dict(sql("SELECT patient_id, first_visit FROM follow_up").rows())
    assert followed["before birth"] == date(2015, 1, 1)
    assert "only before birth" not in followed
    assert sql("FROM worsening_events WHERE patient_id = 'before birth'").is_empty()


def test_vague_dates_are_out_of_order_only_when_they_certainly_are(tmp_path):
    load_texts(
        tmp_path,
        patients="patient_id,onset_date\na,2010\nb,2010-06",
        visits="patient_id,date\na,2010-03-01\nb,2010-06-01\nb,2010-05-31",
        treatments="""patient_id,drug,start_date,end_date
            a,Rebif,2010-09-01,2010
            b,Rebif,2010-09-25,2010-09
            b,Rebif,2012-09-25,2011""",
    )
    assert sorted(sql("SELECT table_name, line FROM problems").rows()) == [
        ("treatments", 4),
        ("visits", 4),
    ]
    assert sql("SELECT end_date = start_date FROM treatment_periods").to_series().all()


def test_a_score_outside_its_own_tests_range_is_set_aside(tmp_path):
    load_texts(
        tmp_path,
        assessments="patient_id,date,test,score\na,2020-01-01,EQ-5D,75\na,2020-01-01,SDMT,75",
    )
    assert sql("SELECT test, score FROM assessments").rows() == [("sdmt", 75)]


def test_drugs_are_recognised_by_any_name_in_any_case_but_only_as_whole_words():
    expected = {
        "fingolimod (Gilenya)": "second-line",
        "TECFIDERA 240mg": "first-line",
        "Rebif44": "first-line",
        "Peginterferon beta-1a": "first-line",
        "solu medrol": "relapse treatment",
        "aHSCT": "stem cell",
        "Ocrevus with methylprednisolone": "second-line",
        "admfx": "other",
    }
    assert dict(classify(expected).select("drug", "drug_class").rows()) == expected


def test_a_blank_end_lasts_until_the_next_drug_or_a_month_for_steroids(tmp_path):
    load_texts(
        tmp_path,
        treatments="""patient_id,drug,start_date
            a,Rebif,2010-01-01
            a,prednisolone,2011-01-01
            a,Tysabri,2012-01-01""",
    )
    assert sql(
        "SELECT end_date, end_assumed FROM treatment_periods ORDER BY start_date"
    ).rows() == [
        (date(2012, 1, 1), True),
        (date(2011, 1, 31), True),
        (None, False),
    ]


def test_editing_the_drug_classes_reclassifies_what_is_already_loaded(tmp_path):
    assert "'other'" in load_texts(
        tmp_path, treatments="patient_id,drug,start_date\na,Newzumab,2020"
    )
    edited = SHIPPED_CLASSES.read_text().replace("[second-line]", "[second-line]\nnewzumab = []")
    (folder("settings") / SHIPPED_CLASSES.name).write_text(edited)

    assert sql("SELECT drug_class FROM treatment_periods").item() == "second-line"
    assert sql("FROM problems").is_empty()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[first-line", "cannot be read"),
        ("[third-line]\nx = []", "not one of the classes"),
        ('[other]\nx = "y"', "write the names of x"),
        ("[other]\nx = []\n[first-line]\nX = []", "in two classes"),
    ],
)
def test_a_mistake_in_the_drug_classes_is_named(tmp_path, text, message):
    (folder("settings") / SHIPPED_CLASSES.name).write_text(text)
    (tmp_path / "treatments.csv").write_text("patient_id,drug,start_date\na,x,2020")
    assert message in " ".join(
        refused("load", tmp_path / "treatments.csv", "--cohort", "c").split()
    )
