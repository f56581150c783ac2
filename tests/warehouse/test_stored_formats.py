"""A home stored by any release must open, whole, in this one.

When the format changes, keep the old files and add the new format's with
`python -m tests.warehouse.test_stored_formats`. Everything in them is simulated.
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import attempt, ranvier, sql
from tests.support.files import write
from tests.support.pages import open_page, page_names, text_of
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.migrate import FORMAT_VERSION
from warehouse.tables import input_tables

HOMES = Path(__file__).with_name("homes")
RESULTS = (
    *("cohorts", "loads", "runs", "leaderboard", "subgroup_metrics", "comparisons", "predictions"),
    *(
        "shap_values",
        "conformal_p_values",
        "robustness",
        "flags",
        "drift",
        "window_metrics",
        "reviews",
    ),
)


def rows_as_text(table, columns):
    selection = ", ".join(f'"{column}"' for column in columns)
    return sorted(
        json.dumps(row, default=str) for row in sql(f"SELECT {selection} FROM {table}").rows()
    )


def test_there_is_a_home_of_every_format():
    assert {path.stem for path in HOMES.glob("*.zip")} == {
        f"format_{n + 1}" for n in range(FORMAT_VERSION)
    }


@pytest.mark.parametrize("stored", sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_home_opens_whole(stored, home):
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(home)
    for table, expected in json.loads((home / "expected.json").read_text("utf-8")).items():
        assert rows_as_text(table, expected["columns"]) == expected["rows"], table
    for page in page_names():
        assert not open_page(page, cohort="workups", patient="SIM-000001").error
    assert "1 done" in open_page("review", cohort="workups").get("progress")[0].proto.text
    assert "1 skipped as withdrawn" in ranvier(
        "simulate", "course", "--cohort", "registry", "--patients", 8
    )
    ranvier("simulate", "cis", "--cohort", "new", "--patients", 5)
    scoring = attempt("score", "cis", "--cohort", "new", "--using", "workups")
    assert "scored 5" in scoring.out or "Train again" in scoring.err
    assert "Two-stage model" in text_of(open_page("leaderboard", cohort="workups"))


def store_a_home():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.environ["RANVIER_HOME"], os.environ["LOGNAME"] = name, "analyst"
        for study, cohort, patients in (
            ("cis", "workups", 70),
            ("course", "registry", 8),
            *((study, study, 3) for study in ("ocb", "oct", "treatment")),
        ):
            ranvier("simulate", study, "--cohort", cohort, "--patients", patients)
        ranvier("train", "cis", "--cohort", "workups", "--quick")
        give_verdict(start_reviewing(cohort="workups"), note="Checked against the chart")
        ranvier("drop", "registry", "--patient", "SIM-000002", "--yes")
        columns = {
            table: sql(f"FROM {table} LIMIT 0").columns for table in (*input_tables(), *RESULTS)
        }
        expected = {t: {"columns": c, "rows": rows_as_text(t, c)} for t, c in columns.items()}
        write(home / "expected.json", json.dumps(expected))
        with zipfile.ZipFile(
            HOMES / f"format_{FORMAT_VERSION}.zip", "x", zipfile.ZIP_LZMA
        ) as archive:
            for path in filter(Path.is_file, sorted(home.rglob("*"))):
                archive.write(path, path.relative_to(home))


if __name__ == "__main__":
    store_a_home()
