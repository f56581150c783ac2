"""The Python interface: its manual's examples, and what the commands cannot show."""

import doctest
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import ranvier
from ranvier.cli.main import app
from tests.support.commands import ROOT


def write_visits(folder, *ids):
    folder.mkdir(exist_ok=True)
    lines = (f"{id_},2020-01-01,2" for id_ in ids)
    (folder / "visits.csv").write_text("\n".join(["patient_id,date,edss", *lines]))
    return folder


@pytest.mark.slow
def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(ROOT / "docs" / "python.md"), False, encoding="utf-8")
    assert tried > 15 and not failed


def test_each_command_has_a_method_that_the_manual_names():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    methods = {name for name, _ in inspect.getmembers(ranvier.Home) if not name.startswith("_")}
    assert {command.callback.__name__ for command in app.registered_commands} <= methods
    assert not {name for name in methods if f"`{name}" not in manual}


def test_opening_a_home_imports_no_heavy_library():
    probe = "import sys, ranvier; ranvier.open(); print({'duckdb', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT).strip() == b"set()"


def test_an_analysts_own_file_is_never_run_as_a_part_of_ranvier(tmp_path, monkeypatch):
    (tmp_path / "etl.py").write_text("raise SystemExit('Her own pipeline ran.')")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    probe = [sys.executable, "-c", "import ranvier; ranvier.open().undo('c')"]
    said = subprocess.run(probe, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    assert "etl.py hides the part of Ranvier" in said


def test_two_homes_are_used_side_by_side_and_keep_no_file_open(tmp_path, home):
    def use(name):
        own = ranvier.open(tmp_path / name)
        (own.path / "settings").mkdir()
        (own.path / "settings" / "rules.toml").write_text(
            f'{name} = {{ title = "R", met = {{ treated = true }} }}'
        )
        assert own.load(write_visits(tmp_path / f"{name}_files", name), "c").stored
        own.status()
        return own.table("visits", "c")["patient_id"].item(), name in own.table("rules", "c")[
            "rule"
        ]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(use, ["one", "two"])) == [("one", True), ("two", True)]
    assert not home.exists()
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]


def test_a_load_returns_its_counts_and_raises_the_commands_error(tmp_path):
    home = ranvier.open()
    home.load(str(write_visits(tmp_path / "files", "a", "b")), cohort="c")
    write_visits(tmp_path / "files", "b", "c")
    with pytest.raises(ranvier.InputError, match="--replace"):
        home.load(tmp_path / "files", cohort="c")
    planned = home.load(tmp_path / "files", cohort="c", replace=True, dry_run=True)
    assert not planned.stored and planned.counts.rows() == [("visits", 1, 0, 1, 1)]
    assert home.table("visits", "c")["patient_id"].to_list() == ["a", "b"]

    home.save_group("One", "c", ids=["A"])
    for mistake, cause in (
        (lambda: home.table("visit", "c"), "no table 'visit'"),
        (lambda: home.table("indicators", "c", group="One"), "one group"),
        (lambda: home.save_group("One", "c", ids=["b"]), "already a group"),
        (lambda: home.save_group("Two", "c", ids="zed"), "not in 'c': zed"),
        (lambda: home.save_group("Two", "c", ids=[7]), "not in 'c': 7"),
        (lambda: home.drop("c", patient=None), "Nothing was erased"),
        (lambda: home.save_group("Two", "c", where={"course": ["RMS"]}), "not a value of 'course'"),
        (lambda: home.review("course", "c", "a", "model is right", reviewer="B"), "no flagged"),
    ):
        with pytest.raises(ranvier.UserError, match=cause):
            mistake()
