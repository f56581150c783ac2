"""Loads a simulated cohort through the same path as a real one."""

import tempfile
from pathlib import Path

from etl.checking.delivery import Delivery, read_delivery
from etl.simulators import write_simulation


def simulated_delivery(study: str, patients: int | None, seed: int) -> Delivery:
    with tempfile.TemporaryDirectory() as folder:
        return read_delivery(write_simulation(study, Path(folder), patients, seed))
