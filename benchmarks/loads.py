"""Loads of a simulated registry, each beside DuckDB's bare import of the same CSV files."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.harness import Cost, ranvier, report

PATIENTS, COHORT = 22_748, "registry"
SEED = 2027
BARE_IMPORT = """
import pathlib, sys, duckdb
with duckdb.connect(sys.argv[2]) as db:
    db.execute("SET enable_progress_bar = false")
    for file in pathlib.Path(sys.argv[1]).glob("*.csv"):
        db.execute(f"CREATE TABLE {file.stem} AS FROM read_csv('{file}')")
"""


def simulated_export(folder: Path, patients: int) -> Path:
    export = folder / f"export_{patients}"
    ranvier("simulate", "course", "--patients", patients, "--seed", SEED, "--out", export)
    return export


def last_visit(export: Path) -> dict[str, str]:
    visits = pl.read_csv(export / "visits.csv", infer_schema=False)
    return visits.sort("date").row(-1, named=True)


def a_month_before(export: Path) -> Path:
    """The export without the rows of its last 31 days."""
    earlier = export.with_name(f"{export.name}_earlier")
    earlier.mkdir()
    until = date.fromisoformat(last_visit(export)["date"]) - timedelta(31)
    for file in export.glob("*.csv"):
        rows = pl.read_csv(file, infer_schema=False)
        is_later = (pl.col(day) > str(until) for day in ("date", "start_date") if day in rows)
        rows.remove(pl.any_horizontal(False, *is_later)).write_csv(earlier / file.name)
    return earlier


def bare_import_seconds(export: Path) -> float:
    """In a process of its own and into a new file, as a load is."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", BARE_IMPORT, export, f"{folder}/bare.db"], check=True)
        return time.perf_counter() - started


class Loads:
    """The loads of one cohort in the current home, in the order of the methods."""

    def __init__(self, folder: Path, patients: int) -> None:
        self.folder, self.patients = folder, patients
        self.export = simulated_export(folder, patients)
        self.floor = statistics.median(bare_import_seconds(self.export) for _ in range(3))
        report(f"DuckDB's bare import of {patients:,} patients", f"{self.floor:.2f} s")

    def first(self) -> None:
        loading = ranvier("load", a_month_before(self.export), "--cohort", COHORT)
        self._report("A first load", 8, loading)

    def next_month(self) -> None:
        loading = ranvier("load", self.export, "--cohort", COHORT)
        scoring = ranvier("score", "--cohort", COHORT)
        if not re.search(r"scored [1-9]", scoring.log):
            raise RuntimeError(f"The next month had nothing to score:\n{scoring.log}")
        self._report("A month's full export, loaded and scored", 10, loading, scoring)

    def single_rows(self) -> None:
        visit, file = last_visit(self.export), self.folder / "visits.csv"
        for what, days in (("One row, merged", -3), ("One row that moves the extract date", 1)):
            day = date.fromisoformat(visit["date"]) + timedelta(days)
            pl.DataFrame([visit | {"date": str(day)}]).write_csv(file)
            self._report(what, 3, ranvier("load", file, "--merge", "--cohort", COHORT))

    def _report(self, what: str, target: int, *costs: Cost) -> None:
        ratio = sum(cost.seconds for cost in costs) / self.floor
        measured = f"{', then '.join(map(str, costs))}; {ratio:.1f} times the bare import"
        report(what, measured, f"{target} times, 4 GiB")
