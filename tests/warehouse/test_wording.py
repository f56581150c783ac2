import subprocess
import sys

import pytest

from warehouse.wording import command_line


@pytest.mark.parametrize(
    ("cohort", "written"),
    [
        ("Malmö_2", "Malmö_2"),
        ("my clinic", '"my clinic"'),
        ("St Anne's", '"St Anne\'s"'),
        ("R&D", '"R&D"'),
        ('the "new" one', '"the ""new"" one"'),
        ("C:\\my files\\", '"C:\\my files\\\\"'),
    ],
)
def test_a_suggested_command_has_the_quotes_that_windows_knows(monkeypatch, cohort, written):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("drop", cohort) == f"ranvier drop {written}"


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a Unix shell.")
def test_a_unix_shell_reads_back_each_argument_of_a_suggested_command():
    arguments = ["my clinic", "St Anne's", "217#1", "$HOME", 'a "b"', "a\\", "`a`", "*", "~", ""]
    script = f"""ranvier() {{ printf '%s\\n' "$@"; }}; {command_line(*arguments)}"""
    assert subprocess.check_output(["sh", "-c", script], text=True).splitlines() == arguments
