import pytest

from tests.support.commands import sql
from tests.support.queries import PATIENTS, VISITS, load_export
from warehouse.read.population import Population
from warehouse.read.quality.completeness import completeness

pytestmark = pytest.mark.slow

PLANTED = {
    "patients": """patient_id,sex,birth_date,onset_date,course,spms_date,exit_date
        early,F,1980,2012-06,RRMS,,
        dead,F,1950,1990,RRMS,,2015-06-01
        back,F,1950,1990,SPMS,2014,
        twin 1,M,1970-02-03,2001-04-05,RRMS,,
        twin 2,M,1970-02-03,2001-04-05,RRMS,,
        look-alike,M,1970-02-03,2001-04-05,RRMS,,""",
    "visits": """patient_id,date,edss,pyramidal_fs,course
        early,2011-03-04,1,,
        leap,2014-01-01,1,,
        leap,2015-01-01,9.5,,
        leap,2016,1,,
        attack,2014-01-01,1,,
        attack,2015-01-01,5,,
        attack,2016-01-01,1,,
        ten,2014-01-01,10,,
        ten,2015-01-01,8,,
        ten,2016-01-01,8,,
        really ten,2014-01-01,10,,
        weak,2015-01-01,0,5,
        sound,2015-01-01,3,3,
        back,2014-12-01,4,,RRMS
        back,2015-01-01,4,,RRMS
        back,2016-01-01,4,,RRMS
        twin 1,2015-01-01,2,,
        twin 2,2015-01-01,2,,
        look-alike,2015-02-01,2,,
        future,2026-01-01,2,,""",
    "relapses": """patient_id,date
        attack,2014-12-10
        dead,2016-01-01
        twice,2015-01-01
        twice,2015-01-30
        twice,2015-03-01
        vague,2015-01
        vague,2015-01-20""",
    "treatments": """patient_id,drug,start_date,end_date
        both,Tysabri,2012-01-01,2015-01-01
        both,Gilenya,2013-01-01,2016-01-01
        switch,Tysabri,2012-01-01,2013-03-01
        switch,Gilenya,2013-01-01,
        switch,Rebif,2015-01-01,
        switch,baclofen,2012-01-01,2016-01-01
        pioneer,Ocrevus,1999,2000
        trial,Ocrevus,2009,2010
        backward,Rebif,2012-09-25,2011""",
}


def test_each_planted_fault_is_found_in_words_and_its_sound_neighbour_is_not(tmp_path):
    load_export(tmp_path, **PLANTED)
    twins = (
        "Another id has the same sex, birth (3 Feb 1970) and onset (5 Apr 2001), "
        "and a visit on the same day (1 Jan 2015)."
    )
    assert sql("SELECT patient_id, details FROM problems ORDER BY ALL").rows() == [
        ("back", "RRMS at the visit of 1 Jan 2015 and 1 more after it, but SPMS from 2014."),
        ("backward", "The row has: Drug Rebif, Started 2012-09-25, Ended 2011"),
        (
            "both",
            "Gilenya, started 1 Jan 2013, overlaps for 730 days with Tysabri, started 1 Jan 2012.",
        ),
        ("dead", "Relapse: 1 Jan 2016. Death or end of follow-up: 1 Jun 2015."),
        ("early", "Visit: 4 Mar 2011. Onset: Jun 2012."),
        ("future", "Visit: 1 Jan 2026. Extract date: 2 Jul 2016."),
        ("leap", "EDSS 9.5 on 1 Jan 2015, between 1.0 (1 Jan 2014) and 1.0 (2016)."),
        ("pioneer", "Ocrevus started 1999, but it was first tried in MS in about 2008."),
        ("ten", "EDSS 10, which is death from MS, on 1 Jan 2014, but a visit on 1 Jan 2015."),
        ("twice", "Relapses on 1 Jan 2015 and 30 Jan 2015."),
        ("twin 1", twins),
        ("twin 2", twins),
        ("weak", "EDSS 0.0 on 1 Jan 2015, with a pyramidal score of 5."),
    ]
    assert sql("FROM visits").height == 20


@pytest.fixture
def faulty_export(prepared, tmp_path):
    def load_faulty_export():
        load_export(tmp_path, patients=PATIENTS, visits=VISITS)

    prepared(load_faulty_export)


def problems():
    return sql("SELECT problem_id, patient_id, site, details FROM problems ORDER BY ALL")


def test_a_set_aside_row_is_filed_under_its_own_site_cell(faulty_export):
    set_aside = sql("SELECT patient_id, site FROM problems WHERE action = 'row set aside'")
    assert set(set_aside.rows()) == {
        *(("n2", "North"), ("stranger", "North"), (None, "North")),
        *(("s1", "North"), ("southerner", "South")),
    }
    assert "EDSS is “3.2” in the row for 2015-01-01." in problems()["details"]


def rows_of(text, keep):
    header, *rows = text.splitlines()
    return "\n".join([header, *filter(keep, reversed(rows))])


@pytest.mark.parametrize(
    ("resent", "corrected"),
    [
        (lambda row: True, ("3.2", "31/02")),
        (lambda row: "North" in row, ("3.2", "31/02")),
        (lambda row: "n1,2015" in row, ("3.2",)),
        (lambda row: "n2" in row, ("31/02",)),
        (lambda row: "n2,2017" in row, ()),
    ],
)
def test_a_merge_closes_what_it_corrects_and_doubles_nothing(
    faulty_export, tmp_path, resent, corrected
):
    before = problems().rows()
    mended = VISITS.replace("3.2", "3").replace("31/02/2016", "2016-02-28")
    load_export(tmp_path, "--merge", visits=rows_of(mended, resent))
    assert problems().rows() == [p for p in before if not any(bad in p[3] for bad in corrected)]


def test_a_merge_that_lacks_a_column_corrects_nothing_in_it(faulty_export, tmp_path):
    before = problems()
    load_export(tmp_path, "--merge", visits="patient_id,date,course\nn1,2015-01-01,RRMS")
    assert problems().equals(before)


def test_completeness_counts_the_patients_seen_at_each_site_in_each_year(tmp_path):
    load_export(
        tmp_path,
        patients="""patient_id,site,onset_date,diagnosis_date,course
            a,X,2000,2001,RRMS
            b,X,,,
            cis,X,2014,,CIS
            healthy,X,,,control
            d,,2000,,""",
        visits="""patient_id,date,edss,course
            a,2015-01-01,,
            a,2015-06-01,2,
            b,2015-01-01,,
            cis,2015-01-01,1,
            healthy,2015-01-01,,
            d,2016-01-01,,RRMS""",
    )
    assert completeness(Population("c")).rows() == [
        ("X", 2015, "Course", 2, 3),
        ("X", 2015, "Diagnosis", 1, 2),
        ("X", 2015, "EDSS", 2, 3),
        ("X", 2015, "Onset", 2, 3),
        (None, 2016, "Course", 1, 1),
        (None, 2016, "Diagnosis", 0, 1),
        (None, 2016, "EDSS", 0, 1),
        (None, 2016, "Onset", 1, 1),
    ]


def test_a_visits_course_counts_toward_completeness_from_its_year_on(tmp_path):
    visits = "patient_id,date,edss,course\na,2014-01-01,1,\na,2015-01-01,1,RRMS\na,2017-01-01,1,"
    load_export(tmp_path, visits=visits)
    found = completeness(Population("c")).filter(item="Course")
    assert found.select("year", "recorded").rows() == [(2014, 0), (2015, 1), (2017, 1)]
