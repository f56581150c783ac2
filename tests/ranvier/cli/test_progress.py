"""What a command shows while it works."""

import io
import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, suppress

import pytest

from ranvier.cli.queries import status
from ranvier.home import Home
from ranvier.progress import progress_display, steps_in_terminal
from ranvier.terminal import guarded_output
from tests.support.commands import COMMAND, ROOT, attempt, ranvier, scalar
from tests.support.files import write
from warehouse.home import writer_lock
from warehouse.progress import listening_to_steps, named_step
from warehouse.settings import settings_path

VISITS = "patient_id,date,edss\nA,2020-01-01,2\nA,2021-01-01,3\n"
PATIENCE_SECONDS = 120
HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


@pytest.fixture
def visits(tmp_path):
    return write(tmp_path / "visits.csv", VISITS)


def steps_of(work):
    steps = []
    with listening_to_steps(steps.append):
        work()
    assert steps.pop() is None
    return list(dict.fromkeys(steps))


def test_a_load_and_an_upgrade_name_their_steps(visits):
    assert steps_of(lambda: Home().load(visits, "c")) == [
        "Loading",
        "Reading the export",
        "Checking the rows",
        "Comparing with the stored rows",
        "Storing the rows",
        "Computing outcomes and checks",
    ]
    settings_path("rules.toml").write_text("# None of our own yet.")
    assert "Upgrading the warehouse" in steps_of(Home().status)


def test_nothing_is_shown_outside_a_terminal(visits):
    assert attempt("load", visits, "--cohort", "c").err == ""


def test_a_query_that_is_stopped_with_ctrl_c_ends_quietly(monkeypatch):
    def interrupted(*_):
        raise RuntimeError("Query interrupted")

    monkeypatch.setattr("warehouse.read.adhoc.run_query", interrupted)
    stopped = attempt("sql", "FROM visits")
    assert (stopped.code, stopped.out, stopped.err) == (130, "", "")


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: True
    return stream


def test_a_call_from_python_names_its_steps_in_a_terminal(visits, terminal):
    with redirect_stderr(terminal):
        Home().load(visits, "c")
    assert "Storing the rows" in terminal.getvalue() and terminal.getvalue().endswith(ERASE_LINE)


def test_no_spinner_starts_once_output_may_be_on_its_way_through_a_pipe(visits, capsys):
    ranvier("load", visits, "--cohort", "c")
    printed_before = []
    with listening_to_steps(lambda step: step and printed_before.append(capsys.readouterr().out)):
        status()
    assert set(printed_before) == {""} and "Champion" in capsys.readouterr().out


def test_a_warning_beside_a_spinner_is_one_line_and_cannot_act_on_the_terminal(visits, terminal):
    ranvier("load", visits, "--cohort", "c")
    settings_path("rules.toml").write_text('["red\\u001b[31m"]\ntitle = "Red"')
    with redirect_stderr(terminal), guarded_output(), steps_in_terminal():
        Home().status()
    [warning] = [line for line in terminal.getvalue().split("\n") if "Warning: " in line]
    assert "red\\x1b[31m" in warning and warning.endswith("underscores.")


def test_a_terminal_that_cannot_redraw_gets_a_line_for_each_step(terminal, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    with redirect_stderr(terminal), steps_in_terminal(), named_step("Training"):
        progress_display()("Fitting models", 0, 5)
    assert terminal.getvalue() == "Fitting models...\n"


def test_a_failed_step_erases_its_line_and_gives_the_cursor_back(terminal):
    step = named_step("Reading [bold]\x1b]0;title")
    with redirect_stderr(terminal), steps_in_terminal(), suppress(OSError), step:
        raise OSError
    shown = terminal.getvalue()
    assert "Reading [bold]\\x1b]0;title" in shown
    assert shown.rindex(SHOW_CURSOR) > shown.rindex(HIDE_CURSOR) and shown.endswith(ERASE_LINE)


@contextmanager
def in_terminal(*arguments, stdout=None):
    """Yield a command, its terminal, and a function that reads on until it sees some text."""
    ours, theirs = os.openpty()

    def read_until(text):
        shown, deadline = bytearray(), time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in shown:
            assert time.monotonic() < deadline, shown
            if select.select([ours], [], [], 1)[0]:
                shown.extend(os.read(ours, 4096))
        return shown.decode(errors="replace")

    command = subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=ROOT,
        env=os.environ | {"TERM": "xterm"},
        stdin=theirs,
        stdout=stdout or theirs,
        stderr=theirs,
    )
    try:
        yield command, ours, read_until
    finally:
        command.kill()
        command.wait()
        os.close(ours)
        os.close(theirs)


needs_terminal = pytest.mark.skipif(sys.platform == "win32", reason="There is no pseudo-terminal.")


@pytest.mark.slow
@needs_terminal
def test_the_spinner_makes_way_for_a_question_and_runs_while_the_command_waits(visits):
    ranvier("load", visits, "--cohort", "c")
    with in_terminal("drop", "c") as (command, terminal, read_until):
        asked = read_until("[y/N]")
        assert asked.rindex(HIDE_CURSOR) < asked.rindex(SHOW_CURSOR) < asked.index("Erase cohort")
        with writer_lock():
            os.write(terminal, b"y\n")
            assert "Erased" not in read_until("Erasing")
        read_until("Erased cohort 'c'")
        assert command.wait(PATIENCE_SECONDS) == 0
    assert scalar("SELECT count(*) FROM cohorts") == 0


@pytest.mark.slow
@needs_terminal
def test_json_stays_clean_beside_a_spinner(visits):
    ranvier("load", visits, "--cohort", "c")
    arguments = ("update", "--cohort", "c", "--json")
    with in_terminal(*arguments, stdout=subprocess.PIPE) as (command, _, read_until):
        read_until("Comparing with the stored rows")
        assert json.loads(command.communicate(timeout=PATIENCE_SECONDS)[0])["ok"]
