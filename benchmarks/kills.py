"""Kills jobs on both sides of the pointer swap, under busy readers, and checks what is stored.

Loads, drops, backups, restores and prunes run in processes forked from one that has already
imported Ranvier. Half are killed at a random moment, and half just as their generation appears.
"""

import argparse
import multiprocessing
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path

from benchmarks.harness import fresh_home, report
from tests.support.commands import ranvier
from tests.support.stored import COHORTS, Stored, leftovers, load_command, review
from warehouse.store.decisions import withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.generations import read
from warehouse.store.home import home
from warehouse.store.pointer import named_generation

PATIENTS = [f"QZ-{number}" for number in range(400)]
READERS = 2
BACKUPS_KEPT = 5
VERBS = {"load": 3, "replace": 2, "withdraw": 4, "restore": 4, "drop": 1, "prune": 1, "backup": 2}
"""How often each is chosen."""
SWAP_SECONDS = 0.05
PRELOADED = [
    *("tests.support.stored", "benchmarks.harness", "etl.loading.report"),
    *("warehouse.store.erasing.dropping", "warehouse.store.recovery.restoring"),
]


@dataclass(frozen=True)
class Job:
    verb: str
    arguments: tuple[object, ...]
    after: Stored


def next_job(rng: random.Random, stored: Stored, backups: dict[Path, Stored], folder: Path) -> Job:
    [verb] = rng.choices(list(VERBS), list(VERBS.values())) if stored.visits else ["load"]
    if verb in ("load", "replace"):
        cohort, whole = rng.choice(COHORTS), verb == "replace"
        scores = {patient: rng.choice((1.0, 2.5, 6.0)) for patient in rng.sample(PATIENTS, 100)}
        arguments = load_command(folder, cohort, scores, "--replace" if whole else "--merge")
        return Job(verb, arguments, stored.loaded(cohort, scores, whole=whole))
    cohort, patient = rng.choice(sorted(reviewed(stored)) or stored.patients())
    if verb == "withdraw":
        arguments = ("drop", cohort, "--patient", patient, "--yes")
        return Job(verb, arguments, stored.without_patient(cohort, patient))
    if verb == "drop":
        return Job(verb, ("drop", cohort, "--yes"), stored.without_cohort(cohort))
    if verb == "restore":
        file = rng.choice(list(backups))
        return Job(verb, ("restore", file, "--yes"), stored.restored(backups[file]))
    if verb == "backup":
        return Job(verb, ("backup", folder / f"{rng.getrandbits(64)}.zip"), stored)
    return Job(verb, ("prune",), stored)


def reviewed(stored: Stored) -> set[tuple[str, str]]:
    return {each[:2] for each in stored.reviews}.intersection(stored.patients())


def keep_reading(done: Event, reads: "Synchronized[int]") -> None:
    """Ends with an error if a read fails, is half-written, or shows someone who has withdrawn."""
    while not done.wait(0.02):
        recorded = withdrawals.in_store(DurableStore())
        with read() as db:
            visits, patients = (
                db.frame(f"SELECT cohort, patient_id FROM {table} ORDER BY ALL")
                for table in ("visits", "patients")
            )
        assert visits.equals(patients), "A reader saw half of a write"
        for cohort in COHORTS:
            withdrawn = withdrawals.Withdrawn(recorded, cohort)
            shown = patients.filter(cohort=cohort)["patient_id"]
            assert not any(map(withdrawn.covers, shown)), "A reader saw someone who withdrew"
        with reads.get_lock():
            reads.value += 1


def wait_to_kill(rng: random.Random, job: multiprocessing.Process, usual_seconds: float) -> None:
    def generations() -> set[Path]:
        return set((home() / "warehouse").glob("*.duckdb"))

    if rng.random() < 0.5:
        job.join(rng.uniform(0, usual_seconds))
        return
    before = generations()
    while job.is_alive() and generations() <= before:
        time.sleep(0.001)
    time.sleep(SWAP_SECONDS * rng.random() ** 3)  # Mostly at once, as the swap follows quickly.


def run(kills: int, seed: int, folder: Path) -> None:
    rng, context = random.Random(seed), multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    first = next_job(rng, Stored(), {}, folder)
    started = time.perf_counter()
    ranvier(*first.arguments)
    usual_seconds, stored = time.perf_counter() - started, first.after
    ranvier("backup", folder / "first.zip")
    backups = {folder / "first.zip": stored}
    done, reads = context.Event(), context.Value("q", 0)
    readers = [
        context.Process(target=keep_reading, args=(done, reads), daemon=True)
        for _ in range(READERS)
    ]
    for reader in readers:
        reader.start()

    sides, verbs = Counter[str](), Counter[str]()
    while verbs.total() < kills:
        if stored.visits:
            given = (*rng.choice(stored.patients()), str(rng.random()))
            review(*given)
            stored = stored.reviewed(*given)
        job, pointed_to = next_job(rng, stored, backups, folder), named_generation()
        process = context.Process(target=ranvier, args=job.arguments)
        began = time.perf_counter()
        process.start()
        wait_to_kill(rng, process, usual_seconds)
        process.kill()
        process.join()
        swapped, was_killed = named_generation() != pointed_to, process.exitcode < 0
        if swapped:
            usual_seconds = time.perf_counter() - began
        now = Stored.in_home(PATIENTS)
        allowed = [stored, job.after] if was_killed and not swapped else [job.after]
        if process.exitcode > 0 or now not in allowed or not all(r.is_alive() for r in readers):
            sys.exit(f"FAILED after {verbs.total()} kills, at {job.arguments} with seed {seed}.")
        stored = now
        if job.verb == "backup" and Path(job.arguments[1]).exists():
            backups[Path(job.arguments[1])] = stored
        if len(backups) > BACKUPS_KEPT:
            spare = rng.choice(list(backups))
            spare.unlink()
            del backups[spare]
        if was_killed:
            sides["after" if swapped else "before"] += 1
            verbs[job.verb] += 1
            if verbs.total() % 10 == 0:
                print(f"{verbs.total()} kills", file=sys.stderr, flush=True)

    done.set()
    for reader in readers:
        reader.join()
    ranvier("status")
    if any(reader.exitcode for reader in readers) or leftovers(home()):
        sys.exit(f"FAILED: a reader stopped, or files were left: {leftovers(home())}")
    report("Kills", f"{kills:,} in {time.perf_counter() - started:.0f} s, of {dict(verbs)}")
    report("Before and after the pointer swap", f"{sides['before']:,} and {sides['after']:,}")
    report("Withdrawals and reviews held", f"{len(stored.withdrawn):,} and {len(stored.reviews):,}")
    report("Reads meanwhile", f"{reads.value:,}")
    print("Nothing was lost, nobody came back, and no read failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with fresh_home() as folder:
        run(options.kills, options.seed, folder)


if __name__ == "__main__":
    main()
