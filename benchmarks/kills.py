"""Kills jobs on both sides of the pointer swap, under busy readers, and checks what is stored.

Loads, drops, backups, restores, prunes, scorings and the storing of a training run happen in
processes forked from one that has already imported Ranvier. Half are killed at a random point of
their work, and half just as their generation or its pointer appears. Readers are woken as a job
begins its draft and as it is about to swap, so their time goes on the moments that matter.
"""

import argparse
import gc
import multiprocessing
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import psutil

from benchmarks.harness import fresh_home, report
from models.jobs.results import Results, store_run
from tests.support.commands import ranvier
from tests.support.stored import COHORTS, Stored, leftovers, review, workups_command
from tests.support.studies import train_only
from warehouse.database import Database
from warehouse.home import home
from warehouse.store.decisions import withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.generations import read
from warehouse.store.pointer import named_generation

PATIENTS = [f"QZ-{number}" for number in range(400)]
SIMULATED_PATIENTS = [f"SIM-{number + 1:06}" for number in range(150)]
"""The cohort `sim`, which has the champion."""
REVISED_PATIENTS = SIMULATED_PATIENTS[::3]
"""Each revision gives them all the same new age, so a prediction shows which revision it is of."""
AGES = range(20, 50)
TRAINED_AGE = AGES[0]
READERS = 2
BACKUPS_KEPT = 5
VERBS = {
    **{"load": 3, "replace": 2, "withdraw": 4, "restore": 3},
    **{"drop": 1, "prune": 1, "backup": 2, "train": 1, "score": 6},
}
"""How often each is chosen. A scoring with nothing to do gives way to a revision of the ages."""
SCORE = ("score", "--cohort", "sim")
SWAP_SECONDS = 0.05
READ_SECONDS = 0.05
DEADLY_TIMERS = {signal.ITIMER_PROF: signal.SIGPROF, signal.ITIMER_REAL: signal.SIGALRM}
"""Unhandled, their signals end a process as SIGKILL does, and nothing has to watch it."""
CONTEXT = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Scored(Stored):
    """What a home holds, with the revised patients' age as loaded and as last predicted from."""

    loaded_age: int = TRAINED_AGE
    scored_age: int = TRAINED_AGE

    @classmethod
    def in_home(cls, patients: list[str] = PATIENTS) -> Self:
        with read() as db:
            loaded_age, scored_age = ages_of_whole_predictions(db)
        return replace(super().in_home(patients), loaded_age=loaded_age, scored_age=scored_age)


@dataclass(frozen=True)
class JobToKill:
    verb: str
    work: Callable[[], object]
    after: Scored
    backup: Path | None = None
    """The file that it writes."""


class Readers:
    """What they share takes no lock, which a killed job could be holding."""

    def __init__(self) -> None:
        self.wanted, self.begun = CONTEXT.Semaphore(0), CONTEXT.Semaphore(0)
        self.done = CONTEXT.RawValue("b")
        self.reads, self.across_a_swap = (CONTEXT.RawArray("q", READERS) for _ in range(2))

    def wake(self, readers: int) -> None:
        """Returns once that many have begun a read."""
        while self.begun.acquire(block=False):  # Left by a job that was killed as it waited.
            pass
        for _ in range(readers):
            self.wanted.release()
        for _ in range(readers):
            self.begun.acquire(timeout=1)  # During an erasure, they are waiting for this job.

    def keep_reading(self, me: int) -> None:
        while self.wanted.acquire() and not self.done.value:
            before = named_generation()
            self.begun.release()
            read_and_check()
            self.reads[me] += 1
            self.across_a_swap[me] += named_generation() != before


def ages_of_whole_predictions(db: Database) -> tuple[int, int]:
    """The revised patients' loaded and scored age. Raises if a scoring is only partly stored."""
    current = db.frame(
        """SELECT patient_id, prediction_id, cis.age AS loaded_age, scored_age,
                  abs(base_value + total - output) < 1e-6 AS adds_up
           FROM predictions JOIN cis USING (cohort, patient_id)
           LEFT JOIN (
               SELECT prediction_id, sum(shap) AS total,
                      max(feature_value) FILTER (feature = 'age') AS scored_age
               FROM shap_values GROUP BY prediction_id
           ) USING (prediction_id)
           WHERE is_champion ORDER BY patient_id"""
    )
    assert current["patient_id"].to_list() == SIMULATED_PATIENTS, "Predictions are lost or doubled"
    assert current["adds_up"].sum() == current.height, "A prediction lacks its SHAP values"
    revised = current.filter(current["patient_id"].is_in(REVISED_PATIENTS))
    ages = revised.select("loaded_age", "scored_age").unique()
    assert ages.height == 1, "The predictions are of several revisions"
    loaded_age, scored_age = map(int, ages.row(0))
    is_stale = db.value("SELECT stale FROM champions")
    assert is_stale == (loaded_age != scored_age), "The champion's staleness is wrong"
    flagged = set(db.frame("FROM store.flags")["prediction_id"])
    assert flagged and flagged <= set(current["prediction_id"]), "Flags are lost or outdated"
    return loaded_age, scored_age


def read_and_check() -> None:
    """Raises if the read fails, is half-written, or shows someone who has withdrawn."""
    recorded = withdrawals.in_store(DurableStore())
    with read() as db:
        workups, patients = (
            db.frame(f"SELECT cohort, patient_id FROM {table} ORDER BY ALL")
            for table in ("cis", "patients")
        )
        ages_of_whole_predictions(db)
    assert workups.equals(patients), "A reader saw half of a write"
    for cohort in COHORTS:
        withdrawn = withdrawals.Withdrawn(recorded, cohort)
        shown = patients.filter(cohort=cohort)["patient_id"]
        assert not any(map(withdrawn.covers, shown)), "A reader saw someone who withdrew"


def work_until_killed(
    work: Callable[[], object], readers: Readers, seed: float, cpu_seconds: float | None
) -> None:
    """It dies after `cpu_seconds` of work or, without those, as its generation or pointer lands."""
    rng = random.Random(seed)
    aim = rng.choice((".duckdb", "current", "current"))

    def before_each_step(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("shutil.copyfile", "os.rename"):
            return
        step = Path(arguments[1]).suffix or Path(arguments[1]).name
        if step == ".draft":
            readers.wake(1)
        elif step in (".duckdb", ".zip"):
            readers.wake(READERS)
            time.sleep(READ_SECONDS * rng.random())  # So that the swap meets any step of a read.
        if cpu_seconds is None and step in (aim, ".zip"):
            # Mostly at once, as the next step follows quickly.
            signal.setitimer(signal.ITIMER_REAL, 1e-6 + SWAP_SECONDS * rng.random() ** 3)

    gc.freeze()  # A collection would copy every page that the fork shares.
    for deadly in DEADLY_TIMERS.values():
        signal.signal(deadly, signal.SIG_DFL)
    sys.addaudithook(before_each_step)
    if cpu_seconds is not None:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    work()
    for timer in DEADLY_TIMERS:  # A job that has finished must not count as killed.
        signal.setitimer(timer, 0)


def next_job(
    rng: random.Random, stored: Scored, backups: dict[Path, Scored], folder: Path, run: Results
) -> JobToKill:
    [verb] = rng.choices(list(VERBS), list(VERBS.values())) if stored.workups else ["load"]
    if verb in ("load", "replace"):
        cohort, whole = rng.choice(COHORTS), verb == "replace"
        ages = {patient: rng.choice((20, 35, 50)) for patient in rng.sample(PATIENTS, 100)}
        options = ("--replace", "--allow-removals") if whole else ("--merge",)
        arguments = workups_command(folder, cohort, ages, *options)
        return JobToKill(
            verb, partial(ranvier, *arguments), stored.loaded(cohort, ages, whole=whole)
        )
    cohort, patient = rng.choice(sorted(reviewed(stored)) or stored.patients())
    if verb == "withdraw":
        withdraw = partial(ranvier, "drop", cohort, "--patient", patient, "--yes")
        return JobToKill(verb, withdraw, stored.without_patient(cohort, patient))
    if verb == "drop":
        return JobToKill(
            verb, partial(ranvier, "drop", cohort, "--yes"), stored.without_cohort(cohort)
        )
    if verb == "restore":
        file = rng.choice(list(backups))
        return JobToKill(
            verb, partial(ranvier, "restore", file, "--yes"), stored.restored(backups[file])
        )
    if verb == "backup":
        file = folder / f"{rng.getrandbits(64)}.zip"
        return JobToKill(verb, partial(ranvier, "backup", file), stored, file)
    if verb == "train":
        trained = replace(stored, runs=stored.runs + 1, scored_age=TRAINED_AGE)
        return JobToKill(verb, partial(store_run, run), trained)
    if verb == "score" and stored.scored_age == stored.loaded_age:
        age = rng.choice([age for age in AGES if age != stored.loaded_age])
        return JobToKill("revise", revision(folder, age), replace(stored, loaded_age=age))
    if verb == "score":
        return JobToKill(
            verb, partial(ranvier, *SCORE), replace(stored, scored_age=stored.loaded_age)
        )
    return JobToKill(verb, partial(ranvier, "prune"), stored)


def revision(folder: Path, age: int) -> Callable[[], object]:
    """The load that gives the revised patients this age."""
    ages = dict.fromkeys(REVISED_PATIENTS, age)
    return partial(ranvier, *workups_command(folder, "sim", ages, "--merge"))


def reviewed(stored: Stored) -> set[tuple[str, str]]:
    return {each[:2] for each in stored.reviews}.intersection(stored.patients())


def a_finished_training(folder: Path) -> Results:
    """Training writes nothing until it ends, so one run's results serve every job."""
    ranvier("simulate", "cis", "--cohort", "sim", "--patients", len(SIMULATED_PATIENTS))
    revision(folder, TRAINED_AGE)()
    with patch("models.jobs.training.store_run", wraps=store_run) as storing:
        train_only("cis", "sim", "logistic_regression")
    results: Results = storing.call_args.args[0]
    return results


def preload_what_jobs_import() -> None:
    """As this process has, by running the same commands."""
    own = ("benchmarks", "etl", "models", "ranvier", "tests", "warehouse")
    packages = (*own, "typer", "pydantic", "pandas", "pyarrow")
    CONTEXT.set_forkserver_preload([name for name in sys.modules if name.split(".")[0] in packages])


def cpu_seconds_so_far() -> float:
    """Of this process and all below it, living or dead."""
    processes = (psutil.Process(), *psutil.Process().children(recursive=True))
    return float(sum(sum(each.cpu_times()[:4]) for each in processes))


def run(kills: int, seed: int, folder: Path) -> None:
    rng, training = random.Random(seed), a_finished_training(folder)
    first = next_job(rng, Scored(runs=1), {}, folder, training)
    first.work()
    stored = first.after
    ranvier("backup", folder / "first.zip")
    ranvier("restore", folder / "first.zip", "--yes")
    backups = {folder / "first.zip": stored}
    ranvier(*SCORE)
    preload_what_jobs_import()
    readers = Readers()
    reading = [
        CONTEXT.Process(target=readers.keep_reading, args=(n,), daemon=True) for n in range(READERS)
    ]
    for reader in reading:
        reader.start()

    started, cpu_at_start = time.perf_counter(), cpu_seconds_so_far()
    [server] = {psutil.Process(reader.pid).parent() for reader in reading}
    sides, verbs, jobs = Counter[str](), Counter[str](), 0
    usual_cpu: dict[str, float] = {}
    while verbs.total() < kills:
        if stored.workups:
            given = (*rng.choice(stored.patients()), str(rng.random()))
            review(*given)
            stored = stored.reviewed(*given)
        job, pointed_to = next_job(rng, stored, backups, folder, training), named_generation()
        at_random = rng.random() < 0.5 and job.verb in usual_cpu
        # A little beyond the swap, which is how far the jobs that were measured came.
        cpu = rng.uniform(0.01, 1.2) * usual_cpu[job.verb] if at_random else None
        process = CONTEXT.Process(
            target=work_until_killed, args=(job.work, readers, rng.random(), cpu)
        )
        cpu_before = sum(server.cpu_times()[2:4])
        process.start()
        process.join()
        jobs += 1
        if not at_random:
            usual_cpu[job.verb] = sum(server.cpu_times()[2:4]) - cpu_before
        swapped = named_generation() != pointed_to
        was_killed = -process.exitcode in DEADLY_TIMERS.values()
        now = Scored.in_home()
        allowed = [stored, job.after] if was_killed and not swapped else [job.after]
        crashed = (process.exitcode and not was_killed) or not all(r.is_alive() for r in reading)
        if crashed or now not in allowed:
            sys.exit(f"FAILED after {verbs.total()} kills, at a {job.verb} with seed {seed}.")
        stored = now
        if job.backup and job.backup.exists():
            backups[job.backup] = stored
        if len(backups) > BACKUPS_KEPT:
            spare = rng.choice(list(backups))
            spare.unlink()
            del backups[spare]
        if was_killed:
            sides["after" if swapped else "before"] += 1
            verbs[job.verb] += 1
            if verbs.total() % 10 == 0:
                print(f"{verbs.total()} kills", file=sys.stderr, flush=True)

    cpu_per_kill = (cpu_seconds_so_far() - cpu_at_start) / kills
    readers.done.value = True
    for _ in reading:
        readers.wanted.release()
    for reader in reading:
        reader.join()
    ranvier("status")
    if any(reader.exitcode for reader in reading) or leftovers(home()):
        sys.exit(f"FAILED: a reader stopped, or files were left: {leftovers(home())}")
    report("Kills", f"{kills:,} of {jobs:,} jobs, of {dict(verbs)}")
    report("Time", f"{time.perf_counter() - started:.0f} s, {cpu_per_kill:.2f} s of CPU a kill")
    report("Before and after the pointer swap", f"{sides['before']:,} and {sides['after']:,}")
    report("Withdrawals and reviews held", f"{len(stored.withdrawn):,} and {len(stored.reviews):,}")
    report("Reads", f"{sum(readers.reads):,}, {sum(readers.across_a_swap):,} of them across a swap")
    if not (sides["before"] and sides["after"] and verbs["score"] and any(readers.across_a_swap)):
        sys.exit("Too few kills to prove anything about the swap or about scoring.")
    print("Nothing was lost, nobody came back, predictions were whole, and no read failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with fresh_home() as folder:
        run(options.kills, options.seed, folder)


if __name__ == "__main__":
    main()
