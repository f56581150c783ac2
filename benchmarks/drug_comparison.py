"""Comparing two drugs, against R's `glm` and `survival` on the same rows: speed and agreement.

It needs `Rscript` on the PATH. With `--figures` it prints R's figures for the tests instead.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

from benchmarks.harness import fresh_home, median_seconds, ranvier, report
from benchmarks.loads import PATIENTS
from ranvier.home import Home
from tests.support.two_drugs import ANALYSES, figures_to_check, patients_checked_in_r
from warehouse.read.drug_comparison.arms import TIERS
from warehouse.read.drug_comparison.comparing import compare_new_users
from warehouse.read.drug_comparison.effects import RECORDED_FOR, time_at_risk
from warehouse.read.drug_comparison.follow_up import follow_up
from warehouse.read.drug_comparison.new_users import CATEGORIES, NUMBERS, new_users
from warehouse.read.population import Population


def main(patients: int = PATIENTS) -> None:
    with fresh_home():
        ranvier("simulate", "course", "--cohort", "sim", "--patients", patients)
        measure("sim")


def measure(cohort: str) -> None:
    """The two tiers, which include more patients than any two drugs."""

    def whole() -> object:
        return Home().compare(*TIERS, cohort)

    times = f"{median_seconds(whole):.2f} s, {_cpu_seconds(whole):.2f} s of CPU"
    report("From the warehouse to the answer, with nothing remembered", times, "2 s")

    users = new_users(Population(cohort), TIERS)
    followed = follow_up(Population(cohort), users.included)
    ours = _cpu_seconds(lambda: compare_new_users(users, lambda _: followed, TIERS, 2))
    theirs = figures_of_r(users.included, followed)
    seconds = theirs.pop("seconds")
    report(f"Ranvier, from the rows of {followed.height:,} new users", f"{ours:.2f} s of CPU")
    report("R, likewise", f"{seconds:.2f} s of CPU, {seconds / ours:.1f} times as long", "2 times")
    own = figures_to_check(users, followed)
    largest = max(abs(own[name] / figure - 1) for name, figure in theirs.items())
    report(f"Largest relative difference in {len(theirs)} figures", f"{largest:.1e}")


def figures_of_r(included: pl.DataFrame, followed: pl.DataFrame) -> dict[str, float]:
    flags = {"first": pl.col("in_first_arm")} | {f"has_{o}": has for o, has in RECORDED_FOR.items()}
    rows = included.select(*NUMBERS, *CATEGORIES, **{n: f.cast(int) for n, f in flags.items()})
    for name, (outcome, on_drug) in ANALYSES.items():
        at_risk = time_at_risk(followed, outcome, 2, on_drug).select(
            "events",
            days=pl.when(pl.col("reason").is_null()).then("days"),
            leaves=pl.coalesce("first_event", "days"),
        )
        rows = rows.hstack(at_risk.select(pl.all().name.prefix(f"{name}.")))
    with tempfile.TemporaryDirectory() as folder:
        rows.write_csv(file := Path(folder) / "rows.csv")
        script = Path(__file__).with_name("drug_comparison_reference.R")
        printed = subprocess.check_output(["Rscript", script, file], text=True)
    return {name: float(value) for name, value in (line.split(",") for line in printed.split())}


def _cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return statistics.median(times)


if __name__ == "__main__":
    if sys.argv[1:] == ["--figures"]:
        print(figures_of_r(patients_checked_in_r(), patients_checked_in_r()))
    else:
        main(*map(int, sys.argv[1:]))
