"""The studies. Each folder here declares one, as `STUDY`."""

import importlib

from models.core.study import Study
from warehouse.studies import record_set


def find_study(name: str) -> Study:
    return importlib.import_module(f"{__name__}.{record_set(name).study}").STUDY
