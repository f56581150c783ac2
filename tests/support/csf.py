"""Simulated CSF samples, as files and as a trained home."""

import numpy as np

from etl.simulators.ocb import draw
from tests.support.commands import ranvier

PATIENTS = 200
WORKED_EXAMPLE = {"csf_albumin": 200, "serum_albumin": 40, "csf_igg": 60, "serum_igg": 10}


def simulated_samples(patients=PATIENTS, seed=0):
    return draw(patients, np.random.default_rng(seed))["csf"]


def written(samples, folder):
    samples.rename({"crp": "crp (mg/L)"}, strict=False).write_csv(folder / "csf.csv")
    return folder / "csf.csv"


def train_on_simulated_samples():
    """The cohort `lab`. Run 1 is its champion, and run 2 follows the paper."""
    ranvier("simulate", "ocb", "--cohort", "lab", "--patients", PATIENTS, "--seed", 0)
    ranvier("train", "ocb", "--cohort", "lab", "--quick")
    ranvier("train", "ocb", "--cohort", "lab", "--quick", "--protocol", "paper")
