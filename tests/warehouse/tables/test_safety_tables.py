"""Laboratory values and events, as they are read."""

import pytest
import xlsxwriter

from tests.support.exports import batch_of, delivered, lines_of, refusal

RESULT = ("test", "score", "unit")


def results(*rows):
    lines = (f"p{number},2020-01-01,{row}" for number, row in enumerate(rows))
    return {"assessments": "\n".join(["id,date,test,score,unit", *lines])}


def tables_fed(files):
    return {batch.table.name for batch in delivered(files).batches}


def test_every_way_to_write_a_laboratory_value_gives_one_number():
    billions = (
        "10^9/L",
        "x10E9/L",
        "× 10⁹/l",
        "10*9/L",
        "G/L",
        "/nL",
        "10^3/µL",
        "x10³/μl",
        "K/uL",
    )
    cells = ("cells/µL", "/mm3", "cells/mm³", "per uL", "/mcL")
    delivery = delivered(
        results(
            *(f"Lymphocyte count,0.45,{unit}" for unit in billions),
            *(f"ALC,450,{unit}" for unit in cells),
            *("IgG,4.5,g/l", "Serum IgG,450,mg/dL", "immunoglobulin G,0.45,g/dL"),
        )
    )
    assert lines_of(delivery, "assessments", *RESULT) == [
        *["igg,4.5,g/L"] * 3,
        *["lymphocytes,0.45,10⁹/L"] * (len(billions) + len(cells)),
    ]


def test_a_value_in_a_doubtful_unit_is_never_taken_as_it_is():
    delivery = delivered(
        results(
            *("lymphocytes,<0.1,", "lymphocytes,0,G/L", "Lymphocytes,8,%", "Lymphocytes %,9,"),
            *("lymphocytes,450,", "lymphocytes,1.2,cells/µL", "lymphocytes,1.2,mmol/L"),
            *("IgG,900,", "IgG,35,mg/L", "IgG,3.5,mg/dL", "IgG,4,10^9/L"),
        )
    )
    assert lines_of(delivery, "assessments", "test", "score") == [
        *("Lymphocytes %,8.0", "Lymphocytes %,9.0", "lymphocytes,0.0", "lymphocytes,0.1")
    ]
    assert batch_of(delivery, "assessments").problems.height == 7


def test_a_sign_stays_only_with_the_number_that_it_was_written_with():
    text = "id,date,test,score\na,2020-01-01,ALC,<0.5\na,2020-01-01,ALC,0.9"
    for way, stored in {"lowest": "0.5,<", "highest": "0.9,", "mean": "0.7,"}.items():
        settings = f'assessments.score.combine = "{way}"'
        delivery = delivered({"assessments": text}, settings)
        assert lines_of(delivery, "assessments", "score", "score_sign") == [stored]


def test_a_number_that_may_have_thousands_is_asked_about():
    assert "decimals or thousands" in str(refusal(results('IgG,"1,120",mg/dL')))


@pytest.mark.parametrize("header", ["test,score", "{test}"])
@pytest.mark.parametrize(
    ("test", "scores", "unit", "first"),
    [
        ("Lymphocytes", (6, 25, 31), "%", "Lymphocytes %,6.0"),
        ("Lymphocytes", (450, 1200, 1800), "/µL", "lymphocytes,0.45"),
        ("IgG", (1.1, 0.9, 1.3), "g/dL", "igg,11.0"),
        ("IgG", (1.1, 0.9, 1.3), "g/L", "igg,1.1"),
    ],
)
def test_results_that_are_unlikely_in_the_standard_unit_need_a_unit(
    header, test, scores, unit, first
):
    named = f"{test}," if "," in header else ""
    lines = (f"p{number},2020-01-01,{named}{score}" for number, score in enumerate(scores))
    files = {"labs": "\n".join([f"id,date,{header.format(test=test)}", *lines])}
    assert unit in refusal(files).choices
    answered = delivered(files, f'assessments.score.unit = "{unit}"')
    assert lines_of(answered, "assessments", "patient_id", "test", "score")[0] == f"p0,{first}"


def test_an_unknown_test_takes_the_concentration_in_its_columns_header():
    headers = {"Vitamin D": "Vit D (nmol/L)", "MoCA": "MoCA (total)"}
    block = '[[assessments]]\npatient_id = "id"\ndate = "date"\n'
    column_map = "".join(
        f'{block}test = {{ value = "{test}" }}\nscore = "{header}"\n'
        for test, header in headers.items()
    )
    files = {"labs": f"id,date,{','.join(headers.values())}\na,2020-01-20,40,26"}
    stored = lines_of(delivered(files, column_map), "assessments", *RESULT)
    assert sorted(stored) == ["MoCA,26.0,", "Vitamin D,40.0,nmol/L"]


def test_low_results_in_the_standard_unit_need_no_unit():
    low = (*(f"ALC,{x}," for x in (0.1, 0.15, 0.2, 6)), *(f"IgG,{x}," for x in (1.1, 3, 4)))
    assert batch_of(delivered(results(*low)), "assessments").rows.height == 7
    assert lines_of(delivered(results("IgG,1.1,")), "assessments", "score") == ["1.1"]


def test_the_unit_of_a_column_is_only_for_the_tests_that_can_have_it():
    files = results("IgG,1.1,", "IgG,9,g/L", "ALC,0.4,", "SDMT,50,")
    assert lines_of(
        delivered(files, 'assessments.score.unit = "g/dL"'), "assessments", *RESULT
    ) == [*("igg,11.0,g/L", "igg,9.0,g/L", "lymphocytes,0.4,", "sdmt,50.0,")]
    assert "Add a column of units" in refusal(results(*("IgG,1.1,", "ALC,25,") * 3)).remedy


@pytest.mark.parametrize(
    "text",
    [
        "id,date,Lymphocytes (%),Lymphocytes (cells/µL),IgG (mg/dL)\na,2020-01-01,8,450,620",
        "id,date,Lymphocytes %,Lymphocytes,Unit,IgG,IgG unit\na,2020-01-01,8,450,/µL,620,mg/dL",
        "id,date,ALC (/nL),Serum IgG (g/L)\na,2020-01-01,0.45,6.2",
        "id,date,Lymphocytes cells/uL,igg_mg_dl\na,2020-01-01,450,620",
        "id,date,test,score\na,2020-01-01,Lymphocytes (/µL),450\na,2020-01-01,IgG [mg/dl],620",
        "id,date,item,value\na,2020-01-01,ALC (x10E9/L),0.45\na,2020-01-01,IgG mg/dL,620",
        "id,date,item,value,unit\na,2020-01-01,ALC,450,/mm3\na,2020-01-01,IgG,620,mg/dL",
        "id,date,LBTESTCD,LBSTRESN,LBSTRESU\na,2020-01-01,LYM,450,/uL\na,2020-01-01,IGG,6.2,g/L",
    ],
)
def test_wide_and_long_laboratory_sheets_bring_their_units(text):
    assert tables_fed({"labs": text}) == {"assessments"}
    found = lines_of(delivered({"labs": text}), "assessments", *RESULT)
    assert found == ["igg,6.2,g/L", "lymphocytes,0.45,10⁹/L"]


def test_a_csf_sample_gives_no_blood_values():
    text = "id,date,CSF albumin,Serum IgG,IgG,Lymphocytes\na,2020-01-01,200,10,35,4"
    for name in ("csf", "samples"):
        assert tables_fed({name: text}) == {"csf"}


@pytest.mark.parametrize("name", ["events", "Adverse events 2024", "safety"])
def test_events_load_with_one_spelling_of_each_kind(name):
    text = (
        "Patient,Start date,End date,Adverse event,Serious\n"
        "a,2020-01-01,2020-01-20,Herpes  zoster,no\n"
        "b,2020-01-01,2019-01-01,herpes zoster ,Serious\n"
        "b,2020-01-01,,Pregnant,\n"
    )
    assert lines_of(delivered({name: text}), "events", "kind", "end_date", "serious") == [
        *("herpes zoster,,true", "herpes zoster,2020-01-20,false", "pregnancy,,")
    ]


@pytest.mark.parametrize(
    ("name", "text", "table"),
    [
        ("relapse_events", "id,date,event\na,2020-01-01,relapse", "relapses"),
        ("relapses and events", "id,date\na,2020-01-01", "relapses"),
        ("events", "id,relapse date,event\na,2020-01-01,first", "relapses"),
        ("events", "id,date,event,steroids\na,2020-01-01,relapse,yes", "relapses"),
        ("events", "id,date,event,edss\na,2020-01-01,Baseline,2", "visits"),
        ("export", "id,visit date,edss,event,event date\na,2020-01-01,2,M6,2020-01-02", "visits"),
        ("export", "id,drug,start,event\na,Tysabri,2020-01-01,switch", "treatments"),
        ("export", "id,date,event,SDMT\na,2020-01-01,Baseline,50", "assessments"),
    ],
)
def test_the_word_event_does_not_change_what_other_sheets_are(name, text, table):
    assert tables_fed({name: text}) == {table}


def test_a_workbooks_list_of_study_events_is_skipped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "study.xlsx") as workbook:
        for name, rows in {
            "visits": [("id", "date", "edss"), ("a", "2020-01-01", 2)],
            "Events": [("event_name", "arm_num", "unique_event_name"), ("Baseline", 1, "b_arm_1")],
        }.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert tables_fed({"study.xlsx": (tmp_path / "study.xlsx").read_bytes()}) == {"visits"}
