"""Confirmed worsening, against pymsprog on the same simulated patients: speed and agreement.

pymsprog needs NumPy 1, so pip installs it into a temporary environment of its own.
"""

import json
import sys

import polars as pl

from benchmarks.harness import fresh_home, median_seconds, ranvier, report, run_apart
from warehouse.outcomes.scores import Scores
from warehouse.outcomes.worsening import edss_rises
from warehouse.store.generations import read

PYMSPROG = "pymsprog==1.0.7"
PATIENTS = 2_000


def main(patients: int = PATIENTS) -> None:
    with fresh_home() as folder:
        files = folder / "registry"
        ranvier("simulate", "course", "--cohort", "sim", "--patients", patients, "--out", files)
        ranvier("load", files, "--cohort", "sim")
        with read() as db:
            events = edss_rises(Scores.read(db, "sim"), 3).filter("confirmed")
            ours = median_seconds(lambda: edss_rises(Scores.read(db, "sim"), 3))
        theirs = json.loads(run_apart("pymsprog_reference.py", files, PYMSPROG))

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


def _differing_patients(ours: pl.DataFrame, reference: pl.DataFrame) -> int:
    found = set(ours.select("patient_id", pl.col("date").cast(pl.String), "type").rows())
    expected = {(patient, date[:10], kind) for patient, date, kind in reference.rows()}
    return len({patient for patient, *_ in found ^ expected})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
