from tests.support.queries import load_export
from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.read.quality.source_rows import source_lines

SCOPE = Scope("c", study="course")


def source(feature):
    lines = source_lines(SCOPE, feature, "$ids")
    sql = f"SELECT file || ':' || line FROM ({lines}) JOIN loads USING (load_id)"
    return next(iter(ask(SCOPE, sql, ids=["a|2020-06-01"]).to_series()), None)


def test_a_features_source_is_the_line_that_holds_its_value(tmp_path):
    load_export(
        tmp_path,
        patients="""patient_id,sex,birth_date,onset_date
            b,M,1960-01-01,2010-01-01
            a,F,1970-01-01,2015-01-01""",
        visits="""patient_id,date,edss
            a,2016-01-01,1
            b,2016-01-01,1
            a,2020-06-01,2
            a,2022-01-01,3""",
        relapses="""patient_id,date,sensory,optic_neuritis
            a,2016-02-01,no,no
            a,2017-01-01,yes,no
            a,2018-01-01,no,no
            a,2018-01-05,yes,no
            a,2021-01-01,yes,yes""",
        assessments="""patient_id,date,test,score
            a,2018-01-01,SDMT,50
            a,2019-01-01,SDMT,45
            a,2020-01-01,EQ-5D,0.8
            a,2021-01-01,SDMT,40""",
        treatments="""patient_id,drug,start_date,end_date
            a,interferon beta-1a,2016-01-01,2018-01-01
            a,natalizumab,2018-02-01,""",
        mri="""patient_id,date,t2_lesions
            a,2019-01-01,4
            a,2020-07-01,12""",
    )
    expected = {
        "edss": "visits.csv:4",
        "prediction": "visits.csv:4",
        **dict.fromkeys(("age", "female", "age_at_onset"), "patients.csv:3"),
        "age_at_first_relapse": "relapses.csv:2",
        "sensory_relapses": "relapses.csv:3",
        "age_at_last_relapse": "relapses.csv:4",  # The next row is the same attack.
        "sdmt": "assessments.csv:3",
        "eq5d": "assessments.csv:4",
        "on_second_line": "treatments.csv:3",
        "t2_lesions": "mri.csv:2",
        **dict.fromkeys(("optic_neuritis_relapses", "on_first_line", "msis29_physical")),
    }
    sources = {name: source(name) for name in (*SCOPE.records.feature_names, "prediction")}
    assert {name: sources[name] for name in expected} == expected
