"""Simulated cohorts. A module here, named after its study, declares one as `SIMULATOR`.

Simulators follow the papers' descriptions of their data, and are never tuned toward a score.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from warehouse.discovery import declared_in
from warehouse.errors import UserError
from warehouse.home import write_output
from warehouse.store.cohorts import SIMULATED_PREFIX
from warehouse.studies import record_set

MAX_PATIENTS = 1_000_000


@dataclass(frozen=True)
class Simulator:
    draw: Callable[[int, np.random.Generator], dict[str, pl.DataFrame]]
    """Input tables, by name, for a number of patients."""
    default_patients: int
    demo_patients: int


def simulators() -> dict[str, Simulator]:
    return declared_in(__name__, "SIMULATOR")


def simulated_ids(count: int) -> list[str]:
    return [f"{SIMULATED_PREFIX}{number:06}" for number in range(1, count + 1)]


def write_simulation(study: str, folder: Path, patients: int | None, seed: int) -> list[Path]:
    simulator = simulators()[record_set(study).simulator]
    if patients is not None and not 1 <= patients <= MAX_PATIENTS:
        raise UserError(f"--patients must be between 1 and {MAX_PATIENTS:,}.")
    tables = simulator.draw(patients or simulator.default_patients, np.random.default_rng(seed))
    files = {
        folder / f"{name}.csv": rows.rename({"crp": "crp (mg/L)"}, strict=False).write_csv()
        for name, rows in tables.items()
        if rows.height
    }
    write_simulated_files(files)
    return list(files)


def write_simulated_files(files: Mapping[Path, str]) -> None:
    """Write each text, creating its folder. Only a simulated file may be written over."""
    if taken := [path for path in files if path.exists() and not _is_simulated(path)]:
        raise UserError(f"{taken[0]} exists and is not a simulated file. Choose another folder.")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, text)


def _is_simulated(path: Path) -> bool:
    with path.open("rb") as file:
        file.readline()
        return SIMULATED_PREFIX.encode() in file.readline()
