import json
import stat
import subprocess
import sys

import pytest

from tests.support.commands import COMMAND, ROOT, ranvier, refused
from tests.support.registry import load_texts

pytestmark = pytest.mark.slow


def test_help_imports_no_heavy_library():
    heavy = {"duckdb", "polars", "numpy", "streamlit"}
    probe = f"import sys, ranvier.cli.main; print({heavy} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT, text=True).strip()
        == "set()"
    )


def test_the_version_heads_the_changelog():
    name, version = subprocess.check_output([*COMMAND, "--version"], cwd=ROOT, text=True).split()
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert name == "ranvier"
    assert changelog.startswith(f"# Changelog\n\n## {version}\n")


def test_status_says_what_to_do_next(home):
    assert "ranvier demo" in ranvier("status")
    ranvier("simulate", "cis", "--cohort", "my clinic")
    assert 'Next: ranvier train cis --cohort "my clinic"' in ranvier("status")
    assert sys.platform == "win32" or stat.S_IMODE(home.stat().st_mode) == 0o700


def test_sql_prints_a_table_csv_or_json():
    query = """SELECT '[red]x' AS text, '=1+1' AS formula, -1.5 AS number,
                  DATE '2020-01-02' AS day, [1] AS list"""
    assert "[red]x" in ranvier("sql", query)
    assert (
        ranvier("sql", query, "--format", "csv").splitlines()[1]
        == "[red]x,'=1+1,-1.5,2020-01-02,[1]"
    )
    assert json.loads(ranvier("sql", query, "--format", "json")) == [
        {"text": "[red]x", "formula": "=1+1", "number": -1.5, "day": "2020-01-02", "list": [1]}
    ]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM cis",
        "SELECT 1; DROP TABLE cis",
        "COPY cis TO '{file}'",
        "FROM read_text('{file}')",
        "SELEC",
        "FROM nowhere",
        "",
    ],
)
def test_sql_only_reads_and_only_the_warehouse(simulated_workups, tmp_path, query):
    file = tmp_path / "file.csv"
    file.write_text("private")
    refused("sql", query.format(file=file))
    assert file.read_text() == "private"


def test_sql_prints_intervals_and_columns_that_share_a_name():
    query = "SELECT INTERVAL 3 DAY AS gap, 1 AS x, 2 AS x"
    assert ranvier("sql", query, "--format", "csv").splitlines()[1] == "3 days,1,2"


def test_redirected_output_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [*COMMAND, "sql", "SELECT 'Šiauliai, Київ' AS site", "--format", "csv"]
    assert "Šiauliai, Київ" in subprocess.check_output(command, cwd=ROOT).decode()


def test_json_has_null_for_numbers_that_it_cannot_hold():
    query = "SELECT 'inf'::DOUBLE a, ['nan'::DOUBLE, 1] b, {c: ['-inf'::FLOAT]} d, 'NaN' e"
    assert json.loads(ranvier("sql", query, "--format", "json")) == [
        {"a": None, "b": [None, 1], "d": {"c": [None]}, "e": "NaN"}
    ]


def test_control_characters_in_users_text_are_printed_as_text(tmp_path):
    drug = "x\x1b[2Jy"
    for printed in (
        load_texts(tmp_path, treatments=f"patient_id,drug,start_date,{drug}\na,{drug},2020,1"),
        ranvier("sql", "SELECT drug FROM treatments"),
        ranvier("sql", f'SELECT 1 AS "{drug}"'),
        refused("sql", "SELECT drug::INT FROM treatments"),
    ):
        assert "\x1b" not in printed and r"x\x1b[2Jy" in printed
    assert drug in ranvier("sql", "SELECT drug FROM treatments", "--format", "csv")
