import pytest

from tests.support.commands import sql
from tests.support.registry import load_texts

pytestmark = pytest.mark.slow


def test_any_named_test_loads_and_known_ones_are_held_to_their_range_and_unit(tmp_path):
    load_texts(
        tmp_path,
        assessments="""patient_id,date,test,score,unit
            a,2020-01-01,Timed 25-foot walk,6.5,sec
            a,2020-01-01,9-HPT non-dominant,24,
            a,2020-01-01,serum NfL,212,ng/L
            a,2020-01-01,JCV index,<0.2,
            a,2020-01-01,Six-minute walk,480,m
            a,2020-01-01,SDMT,50,points
            a,2021-01-01,T25FW,999,s
            a,2022-01-01,T25FW,3.8,ft/s
            a,2022-01-01,3,40,""",
    )
    assert set(sql("SELECT test, score, unit FROM assessments").rows()) == {
        ("t25fw", 6.5, "sec"),
        ("9hpt_nondominant", 24, None),
        ("snfl", 212, "ng/L"),
        ("jcv_index", 0.2, None),
        ("Six-minute walk", 480, "m"),
        ("sdmt", 50, "points"),
    }
    assert set(sql("SELECT problem FROM problems")["problem"]) == {
        "The T25FW score is not from 1 to 180 s",
        "T25FW is not in s",
        "The test is a code, not a name",
    }


def test_reasons_ris_and_half_a_point_are_kept(tmp_path):
    load_texts(
        tmp_path,
        patients="patient_id,course,exit_reason\na,RIS,\nb,RRMS,Deceased",
        visits="patient_id,date,edss\na,2020-01-01,0.5",
        treatments="""patient_id,drug,start_date,end_date,stop_reason
            b,Rebif,2010,2012,Adverse event
            b,Tysabri,2013,2015,Funding""",
    )
    assert sql("SELECT course, exit_reason FROM patients ORDER BY patient_id").rows() == [
        ("RIS", None),
        ("RRMS", "death"),
    ]
    assert sql("SELECT edss, active FROM patient_status WHERE patient_id = 'a'").row(0) == (0.5, 0)
    assert set(sql("FROM treatments")["stop_reason"]) == {"side effects", "Funding"}


def test_the_kappa_index_is_the_laboratorys_or_else_the_ratio_of_the_quotients(tmp_path):
    load_texts(
        tmp_path,
        csf="""patient_id,date,csf_kappa (mg/dL),serum_kappa,csf_albumin,serum_albumin,kappa_index
            a,2020-01-01,0.3,12,200,40,
            b,2020-01-01,,,200,40,7.5""",
    )
    found = sql("SELECT kappa_index FROM ocb_records ORDER BY patient_id")["kappa_index"]
    assert found.to_list() == pytest.approx([(3 / 12) / (200 / 40_000), 7.5])


def test_an_eye_needs_no_grid(tmp_path):
    load_texts(tmp_path, oct="patient_id,date,eye,pRNFL,GCIPL\na,2020-01-01,OD,92,71.5")
    assert sql("SELECT eye, prnfl, gcipl, scored FROM oct_records").rows() == [
        ("right", 92, 71.5, False)
    ]
