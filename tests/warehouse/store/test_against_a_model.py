"""Whatever is run, and whichever write fails, the home holds what a plain model says it must."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.commands import attempt, ranvier
from tests.support.faults import failing_write
from tests.support.stored import COHORTS, PATIENTS, Stored, leftovers, review, workups_command
from warehouse.errors import UserError

pytestmark = pytest.mark.slow

SAYS_UNCHANGED = ("as it was", "Nothing was restored")
SAYS_CHANGED = ("is recorded", "has replaced", "was stored")
NO_FAULT = (-1, False)

faults = st.just(NO_FAULT) | st.tuples(st.integers(0, 20), st.booleans())
ages = st.dictionaries(st.sampled_from(PATIENTS), st.sampled_from((30, 45)), min_size=1)
choices = st.integers(0, 99)


def a_reviewed_cohort_and_its_backup():
    home = Path(os.environ["RANVIER_HOME"])
    ranvier(*workups_command(home, "north", dict.fromkeys(PATIENTS, 30)))
    (home / "cis.csv").unlink()
    for patient in PATIENTS[:2]:
        review("north", patient, "first")
    ranvier("backup", home / "backups.zip")


def check(home, before, after, command, fault):
    """Run a command with a fault. Returns what is then stored, and the count of its writes."""
    result = None
    with failing_write(fault[0], killed=fault[1]) as writes:
        result = attempt(*command)
    now = Stored.in_home()
    if result and result.code == 0:
        assert now == after
    else:
        said = result.err if result else ""
        assert writes.failed, said
        assert now in (before, after)
        assert now == before or not any(words in said for words in SAYS_UNCHANGED)
        assert now == after or not any(words in said for words in SAYS_CHANGED)
    assert not leftovers(home)
    stored = b"".join(path.read_bytes() for path in home.glob("*/**/*") if path.is_file())
    for patient in PATIENTS:
        if ("north", patient) in now.withdrawn and not (home / "south was loaded").exists():
            assert patient.encode() not in stored
    return now, writes.count


class Home(RuleBasedStateMachine):
    def __init__(self, original, folder):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.home = shutil.copytree(original, self.folder / "home")
        os.environ["RANVIER_HOME"] = str(self.home)
        self.stored = Stored.in_home()
        self.backups = {self.home / "backups.zip": self.stored}
        self.notes = 0

    def teardown(self):
        shutil.rmtree(self.folder)

    def run(self, command, after, fault):
        self.stored, _ = check(self.home, self.stored, after, command, fault)

    def someone(self, choice):
        return self.stored.patients()[choice % len(self.stored.workups)]

    @rule(
        cohort=st.sampled_from(COHORTS),
        ages=ages,
        option=st.sampled_from(((), ("--merge",), ("--replace",))),
        fault=faults,
    )
    def load(self, cohort, ages, option, fault):
        if cohort == "south":
            (self.home / "south was loaded").touch()
        command = workups_command(self.folder, cohort, ages, *option)
        absent = [v for v in self.stored.workups if v[0] == cohort and v[1] not in ages]
        if absent and not option:
            assert "The new data lacks" in attempt(*command).err
            assert Stored.in_home() == self.stored
        else:
            whole = option == ("--replace",)
            self.run(command, self.stored.loaded(cohort, ages, whole=whole), fault)

    @precondition(lambda self: self.stored.workups)
    @rule(choice=choices, fault=faults)
    def review(self, choice, fault):
        self.notes += 1
        given = (*self.someone(choice), f"note {self.notes}")
        with failing_write(fault[0] % 3, killed=fault[1]), suppress(UserError):
            review(*given)
            self.stored = self.stored.reviewed(*given)
        assert Stored.in_home() == self.stored

    @precondition(lambda self: self.stored.workups)
    @rule(choice=choices, fault=faults)
    def drop_patient(self, choice, fault):
        cohort, patient = self.someone(choice)
        after = self.stored.without_patient(cohort, patient)
        self.run(("drop", cohort, "--patient", patient, "--yes"), after, fault)

    @precondition(lambda self: self.stored.workups)
    @rule(choice=choices, fault=faults)
    def drop_cohort(self, choice, fault):
        cohort, _ = self.someone(choice)
        self.run(("drop", cohort, "--yes"), self.stored.without_cohort(cohort), fault)

    @rule(fault=faults)
    def back_up(self, fault):
        file = self.folder / f"{len(self.backups)}.zip"
        self.run(("backup", file), self.stored, fault)
        if file.exists():
            self.backups[file] = self.stored

    @rule(choice=choices, fault=faults)
    def restore(self, choice, fault):
        file, backup = list(self.backups.items())[choice % len(self.backups)]
        self.run(("restore", file, "--yes"), self.stored.restored(backup), fault)

    @rule(fault=faults)
    def prune(self, fault):
        self.run(("prune",), self.stored, fault)


def test_any_run_of_commands_and_faults_stores_what_the_model_does(prepared, tmp_path):
    original = prepared(a_reviewed_cohort_and_its_backup)
    examples = int(os.environ.get("RANVIER_MODEL_RUNS", 4))
    run_state_machine_as_test(
        lambda: Home(original, tmp_path),
        settings=settings(max_examples=examples, stateful_step_count=10, phases=[Phase.generate]),
    )


@pytest.mark.parametrize("verb", ["drop", "restore"])
def test_an_erasure_or_a_restore_is_all_or_nothing_whichever_write_fails(prepared, tmp_path, verb):
    """Every third write, unless RANVIER_MODEL_RUNS asks for a thorough run."""
    home = prepared(a_reviewed_cohort_and_its_backup)
    command = ("drop", "north", "--patient", PATIENTS[0], "--yes")
    before = Stored.in_home()
    after = before.without_patient("north", PATIENTS[0])
    if verb == "restore":
        ranvier(*command)
        ranvier("drop", "north", "--yes")
        command, before = ("restore", home / "backups.zip", "--yes"), Stored.in_home()
    original = shutil.copytree(home, tmp_path / "original")

    def outcome(fault):
        shutil.rmtree(home)
        shutil.copytree(original, home)
        return check(home, before, after, command, fault)

    _, writes = outcome(NO_FAULT)
    step = 1 if "RANVIER_MODEL_RUNS" in os.environ else 3
    for killed in (False, True):
        assert {outcome((n, killed))[0] for n in range(0, writes, step)} == {before, after}
