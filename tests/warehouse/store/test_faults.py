"""Killed writers, a full disk and crowds leave the last good warehouse and every review intact."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.commands import COMMAND, ROOT, ranvier, refused, scalar, sql
from tests.support.files import write
from tests.support.reviewing import give_verdict, start_reviewing
from warehouse.store.decisions.reviews import ReviewedPrediction, Verdict, add_reviews, all_reviews
from warehouse.store.generations import publish, read

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="Uses POSIX signals and limits"),
]

KILLED_AFTER = """
import importlib, os, signal, sys
module, name = sys.argv.pop(1).rsplit(".", 1)
owner = importlib.import_module(module)
step = getattr(owner, name)
def step_then_die(*args, **kwargs):
    step(*args, **kwargs)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, step_then_die)
if sys.argv[1] == "train_only":
    from tests.support.studies import train_only
    train_only(*sys.argv[2:])
from ranvier.cli.main import main
main()
"""
WITH_FILES_UP_TO = """
import resource, sys
limit = int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
from ranvier.cli.main import main
main()
"""
STATE = """SELECT (SELECT count(*) FROM cis), (SELECT count(*) FROM cohorts),
                  (SELECT count(*) FROM runs), (SELECT count(*) FROM predictions),
                  (SELECT count(*) FROM flags)"""
SIMULATE = ("simulate", "cis", "--cohort", "other", "--patients", 50)
TRAIN = ("train_only", "cis", "sim", "logistic_regression")


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@contextmanager
def ten_readers():
    """Each reads again and again; a reader's error, or a half-written state, fails the test."""
    done = threading.Event()

    def keep_reading():
        while not done.wait(0.5):
            with read() as db:
                assert db.value(
                    "SELECT (SELECT count(*) FROM cis) = (SELECT sum(added) FROM loads)"
                )

    with ThreadPoolExecutor(10) as pool:
        readers = [pool.submit(keep_reading) for _ in range(10)]
        try:
            yield
        finally:
            done.set()
    for reader in readers:
        reader.result()


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("shutil.copyfile", SIMULATE),
        ("etl.loading.load._write", SIMULATE),
        ("warehouse.store.drafts.sync", SIMULATE),
        ("warehouse.home.sync", SIMULATE),
        ("models.jobs.results.write_durably", TRAIN),
    ],
)
def test_a_job_killed_before_it_publishes_leaves_no_trace(simulated_workups, home, step, command):
    before = sql(STATE)
    assert run(KILLED_AFTER, step, *command).returncode == -9
    assert sql(STATE).equals(before)
    ranvier(*SIMULATE)
    assert (
        len(list((home / "warehouse").glob("*.d*"))) == len(list((home / "models").iterdir())) == 1
    )


def test_a_job_killed_just_after_it_publishes_is_whole(simulated_workups):
    assert run(KILLED_AFTER, "warehouse.store.pointer.write_durably", *SIMULATE).returncode == -9
    assert scalar("SELECT count(*) FROM cis_records WHERE cohort = 'other'") == 50


@pytest.mark.parametrize(("room", "patients"), [(0.5, 50), (1.0, 20_000)])
def test_a_full_disk_gives_a_message_and_changes_nothing(simulated_workups, home, room, patients):
    before, [generation] = sql(STATE), (home / "warehouse").glob("*.duckdb")
    limit = int(generation.stat().st_size * room)
    result = run(WITH_FILES_UP_TO, limit, *SIMULATE[:-1], patients)
    assert result.returncode == 1 and "The warehouse is as it was" in result.stderr
    assert "Traceback" not in result.stderr
    assert sql(STATE).equals(before)
    assert list((home / "warehouse").glob("*.d*")) == [generation]


def test_writers_readers_and_reviewers_at_once_lose_nothing(simulated_workups):
    give_verdict(start_reviewing())
    seen = ReviewedPrediction(
        **{name: all_reviews()[name][0] for name in ReviewedPrediction.__dataclass_fields__}
    )

    def review_ten_times(name):
        for turn in range(10):
            add_reviews(Verdict(name, False, "needs follow-up", f"Note {turn}"), [seen])

    with ten_readers(), ThreadPoolExecutor() as pool:
        writers = [
            subprocess.Popen([*COMMAND, "simulate", "cis", "--cohort", name], cwd=ROOT)
            for name in "ab"
        ]
        killed = pool.submit(run, KILLED_AFTER, "etl.loading.load._write", *SIMULATE)
        list(pool.map(review_ten_times, ("Ada", "Bo")))
        assert [writer.wait() for writer in writers] == [0, 0]
        assert killed.result().returncode == -9
    assert sql("SELECT cohort FROM cohorts ORDER BY 1")["cohort"].to_list() == ["a", "b", "sim"]
    assert sql("SELECT reviewer, count(*) FROM reviews GROUP BY 1 ORDER BY 1").rows() == [
        ("Ada", 10),
        ("Bo", 10),
        ("Dr Lind", 1),
    ]


def test_a_reader_keeps_its_snapshot_while_a_writer_publishes(simulated_workups):
    with read() as db:
        ranvier(*SIMULATE)
        assert db.value("SELECT count(*) FROM cis") == 300
    assert scalar("SELECT count(*) FROM cis") == 350


def test_a_newer_format_is_refused_untouched(simulated_workups, home):
    with publish() as db:
        db.run("UPDATE store.format SET version = version + 1")
    [generation] = (home / "warehouse").glob("*.duckdb")
    content = generation.read_bytes()
    for command in (("status",), SIMULATE, ("serve",)):
        assert "newer Ranvier" in refused(*command)
    assert generation.read_bytes() == content


def test_a_moved_home_still_opens(simulated_workups, home, tmp_path, monkeypatch):
    monkeypatch.setenv("RANVIER_HOME", str(shutil.move(home, tmp_path / "it's moved")))
    ranvier("load", write(tmp_path / "visits.csv", "patient_id,date\na,2020\n"), "--cohort", "c")
    assert scalar("SELECT count(*) FROM predictions WHERE is_champion") == 300
