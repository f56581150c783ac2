"""Confirmed worsening, against pymsprog on the same simulated patients: speed and agreement.

pymsprog needs NumPy 1, so pip installs it into a temporary environment of its own.
"""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import polars as pl

from benchmarks.harness import fresh_home, median_seconds, ranvier, report
from warehouse.outcomes.scores import Scores
from warehouse.outcomes.worsening import worsening_events
from warehouse.store.generations import read

PYMSPROG = "pymsprog==1.0.7"
PATIENTS = 2_000


def main(patients: int = PATIENTS) -> None:
    with fresh_home() as folder:
        files = folder / "registry"
        ranvier("simulate", "course", "--cohort", "sim", "--patients", patients, "--out", files)
        ranvier("load", files, "--cohort", "sim")
        with read() as db:
            events = worsening_events(Scores.read(db, "sim"), 3).filter("confirmed")
            ours = median_seconds(lambda: worsening_events(Scores.read(db, "sim"), 3))
        theirs = _run_pymsprog(folder / "environment", files)

        report(f"Ranvier, both baselines, {patients:,} patients", f"{ours:.3f} s")
        for baseline, seconds in theirs.items():
            report(
                f"pymsprog, {baseline} baseline alone",
                f"{seconds:.1f} s, {seconds / ours:.0f} times as long",
                "20 times",
            )
            reference = pl.read_csv(files / f"{baseline}.out", infer_schema=False)
            differing = _differing_patients(events.filter(baseline=baseline), reference)
            report(
                f"Patients with the same {baseline} events, dates and types",
                f"{patients - differing:,} of {patients:,} ({reference.height:,} events)",
            )


def _run_pymsprog(environment: Path, files: Path) -> dict[str, float]:
    venv.create(environment, with_pip=True, symlinks=os.name == "posix")
    python = environment / ("bin" if os.name == "posix" else "Scripts") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", PYMSPROG], check=True)
    script = Path(__file__).with_name("pymsprog_reference.py")
    printed = subprocess.check_output([python, "-I", "-W", "ignore", script, files], text=True)
    return json.loads(printed.splitlines()[-1])


def _differing_patients(ours: pl.DataFrame, reference: pl.DataFrame) -> int:
    found = set(ours.select("patient_id", pl.col("date").cast(pl.String), "type").rows())
    expected = {(patient, date[:10], kind) for patient, date, kind in reference.rows()}
    return len({patient for patient, *_ in found ^ expected})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
