"""Exports that are not one row a record: wide, long, REDCap's, and the registries' own."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.checking.delivery import deliver
from etl.mapping.suggest import suggest_maps
from tests.support.commands import ranvier, refused, sql
from tests.support.exports import batch_of, delivered, lines_of, refusal, sheets_of
from tests.support.files import write
from warehouse.errors import Setting, UserError

VISIT = ("patient_id", "date", "edss")
SCORE = ("patient_id", "date", "test", "score")


def as_suggested(files):
    """Reads the files with the suggested maps, as if a person had confirmed those maps."""
    return deliver([replace(each, question=None) for each in suggest_maps(sheets_of(files))])


WIDE = """ID,Date of birth,Site,{0},{1},{2},{3}
a,1970,X,2018-01-20,2,2019-01-20,3
b,1980,Y,2018-02-20,4,,
"""
WIDE_VISITS = ["a,2018-01-20,2.0", "a,2019-01-20,3.0", "b,2018-02-20,4.0"]


@pytest.mark.parametrize(
    "headers",
    [
        "Date EDSS Date_2 EDSS_2",
        "date.1 edss.1 date.2 edss.2",
        "date edss date.1 edss.1",
        "date edss date_fu edss_fu",
        "date_bl edss_bl date_fu edss_fu",
        "Baseline-date Baseline-EDSS Follow-up-date Follow-up-EDSS",
        "Visit_date EDSS Date(2) EDSS(2)",
        "v1_date v1_edss v2_date v2_edss",
        "VISDAT_E1_1_C1 EDSS_E1_1_C1 VISDAT_E1_2_C1 EDSS_E1_2_C1",
    ],
)
def test_a_wide_sheet_gives_a_visit_for_each_ending(headers):
    text = WIDE.format(*headers.split())
    for delivery in (delivered({"visits": text}), as_suggested({"export": text})):
        assert lines_of(delivery, "visits", *VISIT) == WIDE_VISITS
        assert batch_of(delivery, "visits").problems.is_empty()


def test_other_shared_endings_are_asked_about_and_suggested_but_a_precision_is_none():
    files = {"visits": WIDE.format("date", "edss", "date_last", "edss_last")}
    assert 'date = "date{n}" and edss = "edss{n}"' in str(refusal(files))
    assert lines_of(as_suggested(files), "visits", *VISIT) == WIDE_VISITS
    assert batch_of(delivered(files, 'visits.date = "date"'), "visits").rows.height == 2
    own = "id,drug,start_date,start_date_precision,end_date,end_date_precision\na,x,2010,year,,"
    assert batch_of(delivered({"treatments": own}), "treatments").rows.height == 1


def test_a_finding_of_the_first_visit_is_not_copied_to_the_next_but_the_site_is():
    text = "id,site,date,edss,pyramidal,date_2,edss_2\na,X,2018,2,1,2019,3"
    for delivery in (delivered({"visits": text}), as_suggested({"visits": text})):
        assert lines_of(delivery, "visits", "edss", "pyramidal_fs") == ["2.0,1.0", "3.0,"]
    assert lines_of(delivered({"visits": text}), "visits", "site") == ["X", "X"]


def test_a_baseline_date_alone_makes_no_sheet_wide():
    files = {"visits": "id,date,edss,baseline_date\na,2019,2,2018"}
    for delivery in (delivered(files), as_suggested(files)):
        assert lines_of(delivery, "visits", *VISIT) == ["a,2019-07-02,2.0"]


def test_a_score_whose_ending_no_date_has_is_not_dropped():
    files = {"visits": WIDE.format("date", "edss_bl", "date_fu", "edss_fu")}
    assert "no column 'datebl'" in str(refusal(files))


def test_a_map_reads_endings_that_are_words_and_may_use_them_as_values():
    text = WIDE.format("When baseline", "EDSS baseline", "When last", "EDSS last")
    delivery = delivered({"x": text}, 'visits = { date = "When {n}", edss = "EDSS {n}" }')
    assert lines_of(delivery, "visits", *VISIT) == WIDE_VISITS
    by_year = delivered(
        {"x": "id,EDSS2018,EDSS2019\na,1,2\nb,,3"},
        'visits = { date = { value = "{n}" }, edss = "EDSS{n}" }',
    )
    assert lines_of(by_year, "visits", *VISIT) == [
        "a,2018-07-02,1.0",
        "a,2019-07-02,2.0",
        "b,2019-07-02,3.0",
    ]


def test_numbered_dates_alone_are_asked_about_and_a_plain_sheet_is_not_wide_or_long():
    files = {"relapses": "id,date_1,date_2\na,2015,2017\nb,2016,"}
    assert refusal(files).choices == ("date{n}",)
    assert batch_of(delivered(files, 'relapses.date = "date{n}"'), "relapses").rows.height == 3
    [scans] = suggest_maps(sheets_of({"mri": "id,date,t2,gd_brain\na,2015,3,1"}))
    assert not any(block.reshapes for block in scans.column_map.blocks)


@pytest.mark.slow
@given(st.lists(st.lists(st.none() | st.integers(1, 9), min_size=3, max_size=3), min_size=1))
def test_a_wide_sheet_holds_what_the_same_visits_one_to_a_row_do(patients):
    scores = [[1, 2, 3], *patients]
    pairs = [[f"{2010 + n},{s}" if s else "," for n, s in enumerate(own)] for own in scores]
    wide = ["id,date1,edss1,date2,edss2,date3,edss3"]
    wide += [f"p{i},{','.join(own)}" for i, own in enumerate(pairs)]
    tall = ["id,date,edss", *(f"p{i},{p}" for i, own in enumerate(pairs) for p in own if p != ",")]
    one, other = (delivered({"visits": "\n".join(lines)}) for lines in (wide, tall))
    assert lines_of(one, "visits", *VISIT) == lines_of(other, "visits", *VISIT)


LONG = """USUBJID,QSTESTCD,QSSTRESN,QSDTC
s1,EDSS0101,2,2018-01-20
s1,BDI0101,1,2018-03-20
s1,SDMT0101,48,2018-01-20
s2,EDSS0101,4.5,2018-02-20
"""


def test_only_the_chosen_items_of_a_long_sheet_are_read():
    unchosen = 'visits = { patient_id = "USUBJID", date = "QSDTC", edss = "QSSTRESN" }'
    error = refusal({"trial": LONG}, unchosen)
    assert (error.setting, error.header) == (Setting.WHERE, "QSTESTCD")
    chosen = delivered({"trial": LONG}, unchosen[:-1] + ', where = { QSTESTCD = "edss*" } }')
    assert "leaves out 2 rows" in chosen.notes[0]
    suggested = as_suggested({"trial": LONG})
    for delivery in (chosen, delivered({"qs": LONG}), suggested):
        assert lines_of(delivery, "visits", *VISIT) == ["s1,2018-01-20,2.0", "s2,2018-02-20,4.5"]
    assert lines_of(suggested, "assessments", *SCORE) == ["s1,2018-01-20,sdmt,48.0"]


def test_scans_of_several_regions_are_not_read_as_one():
    files = {"mri": "id,date,region,t2\na,2018,brain,14\na,2018,cord,2\nb,2019,brain,5"}
    assert refusal(files).choices == ("brain", "cord")
    brains = delivered(files, 'mri.where = { region = "!cord" }')
    assert lines_of(brains, "mri", "t2_lesions") == ["14.0", "5.0"]


def test_a_column_for_each_test_gives_a_row_for_each_score():
    text = "id,date,EDSS,SDMT,T25FW (s)\na,2020-01-20,2,52,NA\nb,2020-01-21,3,,6.5"
    scores = ["a,2020-01-20,sdmt,52.0", "b,2020-01-21,t25fw,6.5"]
    blocks = "".join(
        f'[[assessments]]\ntest = {{ value = "{test}" }}\nscore = "{header}"\n'
        for test, header in (("sdmt", "SDMT"), ("t25fw", "T25FW (s)"))
    )
    mapped = delivered({"visits": text}, f"[visits]\n{blocks}")
    assert batch_of(mapped, "visits").rows.height == 2
    for delivery in (mapped, delivered({"visits": text}), delivered({"assessments": text})):
        assert lines_of(delivery, "assessments", *SCORE) == scores
        assert batch_of(delivery, "assessments").problems.is_empty()


def test_rows_that_complete_each_other_are_one_patient_and_a_conflict_leaves_a_blank():
    files = {"patients_a": "id,sex,dob\n1,F,\n1,,1970\n2,F,\n2,M,", "patients_b": "id,site\n1,X"}
    assert lines_of(delivered(files), "patients", "patient_id", "sex", "birth_date", "site") == [
        "1,female,1970-07-02,X",
        "2,,,",
    ]
    assert not delivered({"patients": "id,sex,dob\n1,F,\n1,,1970"}).batches[0].ids_made_up


RAW = """study_no,redcap_repeat_instrument,redcap_repeat_instance,redcap_data_access_group,\
sex,dob,start_complete,visit_date,edss,visit_complete,dmt,dmt_start,dmt_stop,dmt_complete
7,,,east,F,NASK,2,,,,,,,
7,visit,1,east,,,,2018-01-20,2,2,,,,
7,dmt,1,east,,,,,,,Rebif,2015-01-20,UNK,2
8,,,west,M,1980-01-20,2,,,,,,,
8,visit,1,west,,,,2018-02-20,UNK,2,,,,
"""
LABELS = """Record ID,Repeat Instrument,Repeat Instance,Date,EDSS,Complete?,Date,\
Signs (choice=Optic neuritis),Signs (choice=Sensory),Complete?
7,Visit,1,2018-01-20,2,Complete,,,,
7,Relapse,1,,,,2018-06-20,Checked,Unchecked,Complete
7,Relapse,2,,,,2019-06-20,Unchecked,Unchecked,Incomplete
"""


def test_a_redcap_export_has_its_first_field_as_id_and_its_access_group_as_site():
    alone = delivered({"export": RAW}, 'patients.sex = "sex"')
    suggested = delivered({"export": RAW})
    for delivery in (alone, suggested):
        assert lines_of(delivery, "patients", "patient_id", "sex", "birth_date", "site") == [
            "7,female,,east",
            "8,male,1980-01-20,west",
        ]
        assert all(batch.problems.is_empty() for batch in delivery.batches)
    assert lines_of(suggested, "visits", *VISIT) == ["7,2018-01-20,2.0", "8,2018-02-20,"]
    assert lines_of(suggested, "treatments", "drug", "end_unknown") == ["Rebif,true"]


def test_a_label_exports_headers_are_chosen_by_position_and_unanswered_boxes_are_unknown():
    unplaced = 'visits = { patient_id = "Record ID", date = "Date" }'
    assert refusal({"export": LABELS}, unplaced).setting is Setting.POSITION
    settings = """visits.date = { from = "Date", position = 1 }
        [relapses]
        date = { from = "Date", position = 2 }
        optic_neuritis = "Signs (choice=Optic neuritis)"
        sensory = "Signs (choice=Sensory)" """
    for delivery in (delivered({"export": LABELS}, settings), as_suggested({"export": LABELS})):
        assert lines_of(delivery, "visits", *VISIT) == ["7,2018-01-20,2.0"]
        assert lines_of(delivery, "relapses", "date", "optic_neuritis", "sensory") == [
            "2018-06-20,true,false",
            "2019-06-20,,",
        ]


@pytest.mark.parametrize("title", ["", "Exported in March\n\n"])
def test_a_redcap_patients_events_are_one_work_up(title):
    text = """record_id,redcap_event_name,s___1,s___2,s___unk,attack_complete,converted
        1,first,0,0,0,2,\n1,later,,,,,1\n2,first,0,0,0,0,\n2,later,,,,,0\n3,first,0,0,1,2,0"""
    delivery = delivered({"cis": title + text}, 'cis.symptom_visual = "s___1"')
    assert lines_of(delivery, "cis", "patient_id", "symptom_visual", "converted") == [
        "1,false,true",
        "2,,false",
        "3,,false",
    ]


MSBASE = {
    "msb_patient": "PATIENT_ID,GENDER,BIRTH_DATE,SYMPTOMS_DATE,MS_DIAGNOSIS_DATE,MSCOURSE_2,"
    """MSCOURSE_2_DATE,START_OF_PROGRESSION,IS_NMO,CURRENT_CENTER_CODE
    a,F,01.02.1970,01.02.2000,01.02.2001,SP,03.04.2015,05.06.2014,false,X
    b,M,01.02.1971,01.02.2002,01.02.2003,PP,01.02.2002,01.02.2002,false,X
    c,F,01.02.1972,01.02.2004,01.02.2005,SP,07.08.2016,,false,Y
    d,F,01.02.1973,01.02.2006,01.02.2007,RR,01.02.2007,,true,Y""",
    "msb_mri": """PATIENT_ID,EXAM_DATE,EXAM_TYPE,T2_LESION,NEW_LESION,T1_GADOLINIUM_LESION
    a,01.02.2018,BRAIN,9,1,0\na,01.02.2018,CERVICAL_CORD,2,0,1\na,01.02.2018,THORACIC_CORD,1,0,1
    a,01.02.2019,WHOLE_SPINAL_CORD,3,0,0""",
    "msb_treatment": """PATIENT_ID,VISIT_ID,TREATMENT,START_DATE,END_DATE
    a,MS_SPECIFIC,Tysabri,01.02.2010,\na,SYMPTOMATIC,Fampyra,01.02.2018,""",
    "msb_relapse": "PATIENT_ID,DATE_OF_ONSET\na,01.02.2008",
    "msb_pregnancy": "PATIENT_ID,START_DATE\na,01.02.2005",
}


def test_an_msbase_extract_needs_no_map():
    delivery = delivered(MSBASE)
    assert lines_of(delivery, "patients", "patient_id", "course", "spms_date") == [
        "a,SPMS,2014-06-05",
        "b,PPMS,",
        "c,SPMS,2016-08-07",
        "d,other,",
    ]
    assert lines_of(delivery, "mri", "date", "t2_lesions", "gd_brain", "gd_spine") == [
        "2018-02-01,9.0,0.0,2.0",
        "2019-02-01,,,0.0",
    ]
    assert lines_of(delivery, "treatments", "drug") == ["Tysabri"]
    assert lines_of(delivery, "relapses", "date") == ["2008-02-01"]
    assert "msb_pregnancy.csv" in delivery.skipped[0]
    assert all(batch.problems.is_empty() for batch in delivery.batches)


@pytest.mark.parametrize("header", ["EXAM_TYPE", "T2_LESION"])
def test_a_registrys_header_that_differs_is_named(header):
    assert header in refusal({"msb_mri": MSBASE["msb_mri"].replace(header, "OTHER")}).cause


def test_the_swedish_files_load_by_the_maps_name(tmp_path):
    files = {
        "basdata": "patient code,progress,to sp,birthday,sex,debut date,diagnosis date\n"
        "1,SP - Secondary Progressive,2012.0,1960-01-20,KVINNA,1990-01-20,1991-01-20",
        "msis_29": "patient code,date,physically_100,psychologically_100\n1,2018-01-20,10,20",
        "sdmt": "patient code,date,number passed\n1,2018-01-20,44",
    }
    for name, text in files.items():
        write(tmp_path / "in" / f"{name}.csv", text)
    write(tmp_path / "in" / "codebook.pdf", "%PDF")
    assert "msbase" in refused("load", tmp_path / "in", "--cohort", "c", "--map", "svensk")
    printed = ranvier("load", tmp_path / "in", "--cohort", "c", "--map", "swedish")
    assert "Skipped: codebook.pdf" in printed
    assert sql("SELECT sex, course, year(spms_date) FROM patients").rows() == [
        ("female", "SPMS", 2012)
    ]
    assert sql("SELECT score FROM assessments ORDER BY test")["score"].to_list() == [10, 20, 44]
    assert len(delivered(files).batches) == 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("visits.date.origin = 1960", "origin must be a day"),
        ('time_zone = "Stockholm"', "time_zone must be"),
        ("visits.date.position = 0", "position must be"),
        ('visits.where = "x"', "where must be"),
        ('visits.edss = "EDSS{n}"', "needs {n} too"),
        ('visits.edss = { from = "x", value = 1 }', "both a value and a header"),
        ("visits.where.kind = 1", "no column 'kind'"),
    ],
)
def test_a_map_that_cannot_be_meant_is_refused(settings, cause):
    with pytest.raises(UserError) as raised:
        delivered({"visits": "id,date,edss\na,2020,1"}, settings)
    assert cause in str(raised.value)
