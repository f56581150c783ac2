import polars as pl
import pytest
import xlsxwriter

from etl.mapping.suggest import suggest_maps
from etl.reading.sheets import read_sheets
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import stored, write
from tests.support.pages import open_page, text_of
from warehouse.store.generations import current_generation

pytestmark = pytest.mark.slow

JANUARY = "patient_id,date,edss,site\na,2020-01-05,2,X\nb,2020-01-06,3,Y\n"
FLAT = (
    "Nr;Namn;Kön;Född;Datum;EDSS;Skov\n1;Anna Berg;K;1970;14.03.2020;2,5;\n"
    "1;Anna Berg;K;1970;15.09.2020;3;20.08.2020\n2;Bo Ek;M;1981;16.04.2020;;\n"
)
FLAT_MAP = """
[patients]
patient_id = "Nr"
birth_date = "Född"
sex = { from = "Kön", codes = { K = "female" } }
[visits]
patient_id = "Nr"
date = "Datum"
[relapses]
patient_id = "Nr"
date = "Skov"
"""


@pytest.fixture
def load(tmp_path):
    def run(text, *options, table="visits", using=ranvier):
        return using("load", write(tmp_path / f"{table}.csv", text), "--cohort", "c", *options)

    return run


def test_loading_the_same_file_twice_changes_nothing(load):
    load(JANUARY)
    generation = current_generation()
    assert "Nothing changed" in load(JANUARY)
    assert current_generation() == generation


def test_next_months_export_adds_and_updates_and_says_how_many(load):
    load(JANUARY)
    assert "1 added, 1 updated, 1 unchanged" in load(
        JANUARY.replace(",3,", ",3.5,") + "c,2020-02-01,1,X\n"
    )
    assert stored("visits", "c")["edss"].to_list() == [2, 3.5, 1]
    assert sql("SELECT added, updated FROM loads ORDER BY load_id").rows() == [(2, 0), (1, 1)]


def test_a_corrected_date_does_not_survive_twice(load):
    load(JANUARY)
    corrected = JANUARY.replace("01-06", "06-01")
    assert "--replace" in load(corrected, using=refused)
    assert "1 removed" in load(corrected, "--replace")
    assert scalar("SELECT list(date::TEXT) FROM visits WHERE patient_id = 'b'").to_list() == [
        "2020-06-01"
    ]


def test_merging_a_part_keeps_the_rows_and_columns_that_it_lacks(load):
    load(JANUARY)
    load("patient_id,date,edss\na,2020-01-05,4\n", "--merge")
    assert stored("visits", "c").select("edss", "site").rows() == [(4, "X"), (3, "Y")]


def test_one_bad_file_in_a_folder_stops_the_whole_load(tmp_path):
    write(tmp_path / "export" / "patients.csv", "patient_id,sex\na,F\n")
    write(tmp_path / "export" / "visits.csv", "patient_id,edss\na,1\n")
    assert "visits.csv: It has no column 'date'" in refused(
        "load", tmp_path / "export", "--cohort", "c"
    )


def test_a_flat_sheet_feeds_several_tables_and_names_are_never_stored(tmp_path, home):
    map_file = write(tmp_path / "map.toml", FLAT_MAP)
    assert "not stored: Namn" in ranvier(
        "load", write(tmp_path / "x.csv", FLAT), "--cohort", "c", "--map", map_file
    )
    assert stored("patients", "c")["sex"].to_list() == ["female", "male"]
    assert stored("visits", "c")["edss"].to_list() == [2.5, 3, None]
    assert stored("relapses", "c").height == 1
    assert scalar("SELECT count(*) FROM problems") == 0
    assert not any(b"Anna" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_flat_sheets_unusable_lines_are_each_reported_once(tmp_path):
    map_file = write(
        tmp_path / "map.toml",
        """patients = { patient_id = "id", sex = "sex" }
           visits = { patient_id = "id", date = "seen", edss = "edss" }
           relapses = { patient_id = "id", date = "attack" }""",
    )
    lines = [
        "id,sex,seen,edss,attack",
        "a,F,2020-01-05,2,",
        ",F,2020-01-06,3,",
        "b,,,NA,",
        "c,M,2020-01-08,1,",
        "Summe: 3 Patienten,,,,",
    ]
    flat = write(tmp_path / "x.csv", "\n".join(lines))
    report = ranvier("load", flat, "--cohort", "c", "--map", map_file)
    for problem, line in (("No patient_id", 3), ("for any table", 4), ("under the data", 6)):
        assert f"{problem}. 1 row is set aside (line {line})." in report
    assert stored("visits", "c")["patient_id"].to_list() == ["a", "c"]
    assert "in 3 rows" in text_of(open_page("data_quality"))
    assert open_page("data_quality", tab="Offending rows").dataframe[0].value["Line"].tolist() == [
        3,
        4,
        6,
    ]


def test_mapped_visits_are_not_also_read_as_relapses(tmp_path):
    both = 'patient_id = "Nr"\ndate = "Dag"\n'
    map_file = write(tmp_path / "map.toml", f'[visits]\n{both}edss = "Poäng"\n[relapses]\n{both}')
    write(tmp_path / "in" / "a.csv", "Nr,Dag,Poäng\n1,2020-01-01,2\n1,2021-01-01,3\n")
    write(tmp_path / "in" / "b.csv", "Nr,Dag\n1,2020-06-01\n")
    ranvier("load", tmp_path / "in", "--cohort", "c", "--map", map_file)
    assert (stored("visits", "c").height, stored("relapses", "c").height) == (2, 1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("date_order = 'dmy'", "date_order must be"),
        ("[visit]\nedss = 'x'", "no table 'visit'"),
        ("[visits]\nscore = 'x'", "'score' is not a column of visits"),
        ("[visits]\nedss = 'Score'", "no column 'Score'"),
        ("not toml", "cannot be used"),
    ],
)
def test_a_wrong_map_is_refused_by_name(load, tmp_path, settings, cause):
    assert cause in load(JANUARY, "--map", write(tmp_path / "map.toml", settings), using=refused)


def test_simulated_patients_stay_marked_through_files_and_never_join_real_ones(load, tmp_path):
    load(JANUARY)
    assert "holds real patients" in refused("simulate", "cis", "--cohort", "c")
    ranvier("simulate", "cis", "--out", tmp_path / "out", "--patients", 5)
    ranvier("load", tmp_path / "out", "--cohort", "from files")
    assert sql("SELECT cohort, simulated FROM cohorts ORDER BY 1").rows() == [
        ("c", False),
        ("from files", True),
    ]


def test_simulating_never_overwrites_a_real_file(tmp_path):
    write(tmp_path / "cis.csv", "patient_id,vep\n1,yes\n")
    assert "is not a simulated file" in refused("simulate", "cis", "--out", tmp_path)


def test_each_check_is_passed_failed_or_not_applicable_by_site(load):
    load("patient_id,birth_date\na,2021\n", table="patients")
    load(JANUARY + "c,2020-01-01,3.2,Z\n")
    status = dict(
        sql(
            "SELECT check_name || ' at ' || site, status FROM checks WHERE table_name = 'visits'"
        ).rows()
    )
    assert status["Visit before birth at X"] == "failed"
    assert status["Visit before birth at Y"] == "not applicable"
    assert status["An unreadable or impossible value at Y"] == "passed"
    assert status["An unreadable or impossible value at Z"] == "failed"
    load(JANUARY + "c,2020-01-01,3,Z\n")
    assert sql("SELECT problem, file, line FROM problems").rows() == [
        ("Visit before birth", "visits.csv", 2)
    ]


def test_relapses_never_borrow_the_date_of_a_visit(tmp_path):
    file = write(tmp_path / "x.csv", "patient_id,date,edss,sensory,steroids\na,2020,1,1,no\n")
    both = 'patient_id = "patient_id"\ndate = "date"\n'
    map_file = write(
        tmp_path / "m.toml",
        f'[visits]\n{both}edss = "edss"\n[relapses]\n{both}steroids = "steroids"',
    )
    assert "date column of their own" in refused("load", file, "--cohort", "c", "--map", map_file)
    assert [block.table for block in suggest_maps(read_sheets(file))[0].column_map.blocks] == [
        "visits"
    ]


def test_numbered_rows_are_never_joined_to_another_table(load):
    assert "is frozen" in load("MRN,sex\n5,F\n1,M\n", table="patients")
    assert "is frozen" in load("patient_id,date\n1,2020\n", using=refused)


def test_a_sheet_named_after_a_table_is_never_skipped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "export.xlsx") as workbook:
        pl.DataFrame({"patient_id": "a", "date": "2020"}).write_excel(workbook, "visits")
        pl.DataFrame({"PatNum": "a", "date": "2020"}).write_excel(workbook, "Relapses")
    assert "no column 'patient_id'" in refused("load", tmp_path / "export.xlsx", "--cohort", "c")


def test_dropping_a_repeated_id_takes_each_of_its_rows(load):
    load("patient_id,sex\n6,M\n7,F\n7,M\n", table="patients")
    assert "7#1 and 7#2" in ranvier("drop", "c", "--patient", "7", "--yes")
    assert stored("patients", "c")["patient_id"].to_list() == ["6"]
