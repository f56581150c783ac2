"""What a file states about its own cells is believed, and what it cannot show is refused."""

import io
import zipfile
from datetime import date, datetime

import polars as pl
import pyreadstat
import pytest

from dashboard.registry import events
from tests.support.commands import ranvier, refused
from tests.support.exports import workbook_of
from tests.support.files import write
from warehouse.read.population import Population
from warehouse.read.registry.history import find_person, history_of

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}
DAY = date(2011, 8, 23)
DAYS = (DAY - date(1960, 1, 1)).days
SPSS_SECONDS = (datetime(2011, 8, 23) - datetime(1582, 10, 14)).total_seconds()


def load(file):
    return ranvier("load", file, "--cohort", "c")


def answer(query):
    return ranvier("sql", query, "--format", "csv").splitlines()[1:]


def statistics_file(path, columns, **stated):
    ids = [f"p{n}" for n in range(len(next(iter(columns.values()))))]
    WRITERS[path.suffix[1:]](pl.DataFrame({"id": ids, **columns}), path, **stated)
    return path


@pytest.mark.parametrize(
    ("suffix", "stated", "number", "expected"),
    [
        ("dta", "%td", DAYS, "2011-08-23"),
        ("dta", "%tdNN/DD/YY", DAYS, "2011-08-23"),
        ("dta", "%-dD_m_Y", DAYS, "2011-08-23"),
        ("dta", "%tdMon_CCYY", DAYS, "2011-08"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", (DAYS * 24 + 10) * 3_600_000, "2011-08-23"),
        ("dta", "%tw", 51 * 52 + 30, "2011-08"),
        ("dta", "%tm", 51 * 12 + 7, "2011-08"),
        ("dta", "%tm", -1, "1959-12"),
        ("dta", "%tq", 51 * 4 + 3, "2011"),
        ("dta", "%th", 51 * 2 + 1, "2011"),
        ("dta", "%ty", 2011, "2011"),
        ("sav", "EDATE10", SPSS_SECONDS, "2011-08-23"),
        ("sav", "DATETIME20", SPSS_SECONDS + 36_000, "2011-08-23"),
        ("sav", "MOYR8", SPSS_SECONDS, "2011-08"),
        ("sav", "QYR8", SPSS_SECONDS, "2011"),
        ("xpt", "WORDDATE18.", DAYS, "2011-08-23"),
        ("xpt", "E8601DT19.", DAYS * 86_400, "2011-08-23"),
        ("xpt", "MONYY7.", DAYS, "2011-08"),
        ("xpt", "YYQ6.", DAYS, "2011"),
    ],
)
def test_a_date_is_never_more_exact_than_its_format(tmp_path, suffix, stated, number, expected):
    file = tmp_path / f"patients.{suffix}"
    load(statistics_file(file, {"dob": [float(number)]}, variable_format={"dob": stated}))
    assert answer("SELECT day_text(birth_date, birth_date_precision) FROM patients") == [expected]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({1: "0 - normal", 2: "1.0 no disability", 3: "EDSS 1,5 (two signs)"}, "0.0 1.0 1.5"),
        ({1: "Normal", 2: "1.0: one sign", 3: "1.5: two signs"}, "none 1.0 1.5"),
        ({1: "0.0", 2: "1.0"}, "0.0 1.0 none"),
        ({1: "1 - no disability", 2: "minimal", 3: "moderate"}, "1.0 2.0 3.0"),
        ({1: "2 signs at most", 2: "500 m", 3: "not done"}, "1.0 2.0 none"),
    ],
)
def test_a_position_in_a_list_is_never_stored_as_a_score(tmp_path, labels, expected):
    columns = {"date": [DAY] * 3, "edss": [1, 2, 3]}
    load(statistics_file(tmp_path / "visits.sav", columns, variable_value_labels={"edss": labels}))
    scores = answer("SELECT coalesce(edss::TEXT, 'none') FROM visits ORDER BY patient_id")
    assert scores == expected.split()


@pytest.mark.parametrize(
    ("suffix", "ends", "stated"),
    [
        (
            "dta",
            [float(DAYS), None, "r", "x", "o"],
            {
                "variable_format": {"end_date": "%td"},
                "missing_user_values": {"end_date": ["r", "x", "o"]},
                "variable_value_labels": {"end_date": {"r": "not in the chart", "o": "Ongoing"}},
            },
        ),
        (
            "sav",
            [SPSS_SECONDS, None, 97.0, 98.0, 99.0],
            {
                "variable_format": {"end_date": "DATE11"},
                "missing_ranges": {"end_date": [{"lo": 97, "hi": 99}]},
                "variable_value_labels": {"end_date": {97: "refused", 99: "Not applicable"}},
            },
        ),
    ],
)
def test_a_missing_end_is_unknown_unless_its_label_says_there_is_none(
    tmp_path, suffix, ends, stated
):
    columns = {
        "drug": ["Rebif"] * 5,
        "start_date": ["2010-01-20"] * 5,
        "end_date": pl.Series(ends, dtype=pl.Object),
    }
    load(statistics_file(tmp_path / f"treatments.{suffix}", columns, **stated))
    rows = answer("SELECT end_date, end_unknown IS true FROM treatments ORDER BY patient_id")
    assert rows == ["2011-08-23,false", ",false", ",true", ",true", ",false"]


@pytest.mark.parametrize("version", [5, 8])
def test_a_special_missing_end_in_a_transport_file_is_unknown(tmp_path, version):
    columns = {"drug": ["Rebif"] * 4, "start": ["2010-01-20"] * 4, "end": [DAYS, None, None, None]}
    stated = {"variable_format": {"end": "DATE9."}, "file_format_version": version}
    file = statistics_file(tmp_path / "treatments.xpt", columns, **stated)
    # The library cannot write special missing values, so two plain ones are changed to them.
    plain = b"." + bytes(7)
    before, between, after = file.read_bytes().rsplit(plain, 2)
    file.write_bytes(before + b"U" + bytes(7) + between + b"_" + bytes(7) + after)
    load(file)
    rows = answer("SELECT end_date, end_unknown IS true FROM treatments ORDER BY patient_id")
    assert rows == ["2011-08-23,false", ",false", ",true", ",true"]


def workbook_with_formula(path, result, *, marked):
    """`result` is the formula's stored value as XML, and `marked` asks for a calculation."""

    def fill(sheet, _):
        sheet.write_row("A1", ("id", "date", "edss"))
        sheet.write_row("A2", ("a", DAY, "=1-1"))

    with zipfile.ZipFile(io.BytesIO(workbook_of(fill))) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode().replace("</f><v>0</v>", f"</f>{result}")
            new.writestr(name, xml if marked else xml.replace(' fullCalcOnLoad="1"', ""))
    return path


@pytest.mark.parametrize(("result", "marked"), [("<v>0</v>", True), ("<v/>", True), ("", False)])
def test_formulas_that_were_never_calculated_are_refused(tmp_path, result, marked):
    file = workbook_with_formula(tmp_path / "visits.xlsx", result, marked=marked)
    assert "Open it in Excel and save it" in refused("load", file, "--cohort", "c")


def test_a_calculated_zero_is_a_score(tmp_path):
    load(workbook_with_formula(tmp_path / "visits.xlsx", "<v>0</v>", marked=False))
    assert answer("SELECT edss FROM visits") == ["0.0"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"St \"Anna\", east"', 'St "Anna", east'),
        (r'"Ward 3\" \\"', 'Ward 3" \\'),
        (r'"North\"', "North\\"),
        (r'"a\"" b"', r"a\" b"),
    ],
)
def test_a_backslash_escapes_a_quote_only_where_the_file_needs_it(tmp_path, written, meant):
    text = f'id,site,date,edss\na,{written},2020,2\nb,"South",2021,3\n'
    load(write(tmp_path / "visits.csv", text))
    assert answer(f"SELECT edss FROM visits WHERE site IN ('{meant}', 'South') ORDER BY 1") == [
        "2.0",
        "3.0",
    ]


@pytest.mark.parametrize(
    ("saved", "stated", "is_read"),
    [
        ("cp1252", "utf-8", False),
        ("utf-8", "ascii", False),
        ("cp1252", "Latin_1", True),
        ("utf-8-sig", "UTF8", True),
        ("utf-16", "cp1252", True),
    ],
)
def test_a_stated_encoding_yields_only_to_a_byte_order_mark(files, saved, stated, is_read):
    command = files(f'encoding = "{stated}"')
    write(command[1] / "visits.csv", "id,date,site\na,2020,Tromsø\n", saved)
    if is_read:
        ranvier(*command)
        assert answer("SELECT site FROM visits") == ["Tromsø"]
    else:
        assert f"not written in the stated encoding, {stated}" in refused(*command)


@pytest.mark.parametrize("length", [32_768, 2_000_000])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta", "xlsx"])
def test_a_cell_over_the_limit_is_refused(tmp_path, suffix, length):
    file = tmp_path / f"visits.{suffix}"
    rows = pl.DataFrame({"id": ["a"], "date": ["2020"], "site": ["é" * length]})
    if suffix == "xlsx":
        short = io.BytesIO()
        rows.with_columns(site=pl.lit("LONG")).write_excel(short)
        with zipfile.ZipFile(short) as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).decode().replace("LONG", rows["site"][0]))
    elif suffix == "dta":
        pyreadstat.write_dta(rows, file)
    else:
        getattr(rows, f"write_{suffix}")(file)
    assert "limit of 32,767 characters" in refused("load", file, "--cohort", "c")


def test_a_cell_at_the_limit_is_read(files):
    ranvier(*files(visits=f"id,date,site\na,2020,{'x' * 32_767}\n"))
    assert answer("SELECT length(site) FROM visits") == ["32767"]


def test_a_redcap_site_may_be_named_like_a_missing_data_code(files):
    export = "record_id,hosp,sex,start_complete\nNI,MSK,MSK,2\n2,NASK,F,2\n"
    column_map = '[patients]\npatient_id = "record_id"\nsite = "hosp"\nsex = "sex"'
    ranvier(*files(column_map, patients=export))
    assert answer("SELECT patient_id, site, sex FROM patients ORDER BY 1") == [
        "2,,female",
        "NI,MSK,",
    ]
    assert answer("FROM problems") == []


def test_plain_ms_is_ms_and_gives_way_to_a_stated_course(files):
    patients = "id,course,spms_date\na,MS,\nb,RRMS,\nc,multiple sclerosis,\nd,MS,2015\ne,HC,\n"
    visits = "id,date,edss,course\na,2020,2,MS\nb,2020,2,MS\nc,2020,2,PPMS\nd,2020,6,MS\n"
    ranvier(*files(patients=patients, visits=visits))
    assert answer("FROM problems") == []
    assert answer("SELECT course, has_ms(course) FROM patient_status ORDER BY patient_id") == [
        *("MS,true", "RRMS,true", "PPMS,true", "SPMS,true", "control,false")
    ]
    assert answer("SELECT label, scored FROM course_records ORDER BY patient_id") == [
        *(",true", "RRMS,true", ",false", "SPMS,true")
    ]
    assert answer("SELECT exclusion FROM course_records WHERE patient_id = 'a'") == [
        "Course not recorded"
    ]


@pytest.mark.parametrize(("test", "limit"), [("9HPT", 300), ("T25FW", 180)])
def test_a_patient_who_was_unable_is_kept_and_shown_so(files, test, limit):
    scores = [777, 777, limit, limit + 20, *range(20, 40), 5000]
    rows = "".join(f"a,{1990 + n},{test},{score}\n" for n, score in enumerate(scores))
    ranvier(*files(assessments=f"id,date,test,score\n{rows}"))
    assert answer("SELECT count(*), max(score) FROM assessments") == ["24,777.0"]
    assert answer("SELECT line FROM problems ORDER BY line") == ["5", "26"]
    cohort = Population("c", simulated=False)
    shown = list(map(events.score, history_of(cohort, find_person(cohort, "a")).tests))
    assert shown[:5] == [f"{test}: unable"] * 4 + [f"{test}: 20 s"]
