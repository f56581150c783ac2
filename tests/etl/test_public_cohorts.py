import pytest

from tests.support.commands import public_data, ranvier, refused, scalar, sql
from tests.support.files import stored, write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("file", "people", "converted"),
    [("mexico.xlsx", 273, 125), ("mexico_kaggle.csv", 273, 125), ("lithuania.xlsx", 138, 49)],
)
def test_a_public_file_loads_everyone(file, people, converted):
    ranvier("load", public_data(f"cis/{file}"), "--table", "cis", "--cohort", "c")
    assert sql("SELECT count(DISTINCT patient_id), sum(converted::INT) FROM cis").row(0) == (
        people,
        converted,
    )


def test_both_mexican_files_hold_the_same_people():
    for cohort in ("mexico.xlsx", "mexico_kaggle.csv"):
        ranvier("load", public_data(f"cis/{cohort}"), "--cohort", cohort)
    workbook, kaggle = (
        stored("cis", c).drop("patient_id") for c in ("mexico.xlsx", "mexico_kaggle.csv")
    )
    assert workbook.sort("*").equals(kaggle.sort("*"))


def test_the_workbooks_oddities_are_reported_with_their_lines():
    printed = ranvier("load", public_data("cis/mexico.xlsx"), "--cohort", "mexico")
    assert "share this id" in printed and "(217)" in printed
    assert sql("SELECT line FROM cis WHERE patient_id LIKE '217#%' ORDER BY 1")[
        "line"
    ].to_list() == [131, 221]
    assert sql("SELECT min(line), max(line) FROM problems WHERE action = 'row set aside'").row(
        0
    ) == (278, 292)
    assert scalar("SELECT count(*) FROM problems WHERE problem LIKE '%polysymptomatic%'") == 43
    assert scalar("SELECT count(*) FROM cis WHERE oligoclonal_bands IS NULL") == 11


def test_lithuanian_sex_has_no_codebook_and_is_not_stored():
    assert "Sex" in ranvier("load", public_data("cis/lithuania.xlsx"), "--cohort", "lithuania")
    assert scalar("SELECT count(sex) FROM cis") == 0


def test_a_public_file_without_its_outcome_is_refused_by_name(tmp_path):
    lines = public_data("cis/mexico_kaggle.csv").read_text().splitlines()
    cut = write(tmp_path / "cut.csv", "\n".join(line.rpartition(",")[0] for line in lines))
    assert "no column 'Group'" in refused("load", cut, "--table", "cis", "--cohort", "c")


def test_another_tables_file_is_refused():
    visits = public_data("worsening/registry/visits.csv")
    assert "does not look like a cis table" in refused(
        "load", visits, "--table", "cis", "--cohort", "c"
    )
