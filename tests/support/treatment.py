"""Utility profiles for tests: as a sample, and as a trained cohort."""

from importlib.util import find_spec

import numpy as np
import pytest

from etl.simulators.treatment import draw
from models.core.sample import Sample
from tests.support.commands import ranvier
from warehouse.studies.treatment.records import RECORDS

needs_solver = pytest.mark.skipif(not find_spec("pystreed"), reason="Needs the extra `trees`")


def profiles(count, seed=0):
    return draw(count, np.random.default_rng(seed))["utilities"]


def profile_sample(count, seed=0):
    records = profiles(count, seed).rename({"best_treatment": "label"})
    return Sample.of(records, RECORDS.feature_names, RECORDS.classes)


def train_on_simulated_profiles():
    """The cohort `sim`, and run 1 as its champion."""
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 1500)
    ranvier("train", "treatment", "--cohort", "sim", "--quick")
