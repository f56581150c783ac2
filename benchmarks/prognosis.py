"""How good the two-year risk is on simulated patients, and how much is regression to the mean.

A score that was low by chance is followed by a "rise". So the same registry is simulated twice:
as usual, and with each patient's true disability held at their own average. In the second, every
worsening is the raters' noise, and so is whatever a model gains there.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.harness import fresh_home, report
from etl.loading.load import load
from etl.loading.plan import LoadRequest
from etl.loading.simulate import simulated_delivery
from etl.simulators.course.disease import disability_at
from etl.simulators.course.events import Events
from models.core.study import Settings
from models.jobs.training import Request, train
from models.studies.prognosis import STUDY
from warehouse.read.population import Scope
from warehouse.read.results.curves import calibration_points, counts_by_threshold, net_benefit
from warehouse.read.results.runs import Run, find_run

PATIENTS = 5000
MODELS = ("booster", "edss_age_course")
ACT_AT = 0.2


@contextmanager
def nobody_changing() -> Iterator[None]:
    """Simulated patients keep one true disability, and no site shifts its rating."""

    def held_still(visits: Events, *others: Any) -> np.ndarray:
        levels = pl.DataFrame({"who": visits.patient, "level": disability_at(visits, *others)})
        return levels.select(pl.mean("level").over("who")).to_series().to_numpy()

    with (
        patch("etl.simulators.course.disability_at", held_still),
        patch("etl.simulators.course.clinic.SHIFT_EDSS_POINTS", 0),
    ):
        yield


def trained(cohort: str) -> Run:
    load(simulated_delivery("prognosis", PATIENTS, seed=0), LoadRequest(cohort))
    study = replace(STUDY, candidates=tuple(c for c in STUDY.candidates if c.name in MODELS))
    run_id = train(Request(study, cohort, settings=Settings(quick=True)))
    return find_run(Scope(cohort, simulated=True, study="prognosis"), run_id)


def measure(run: Run, model: str, split: str) -> dict[str, float]:
    scores = {score.metric: score.value for score in run.scores(model=model, split=split)}
    counts = counts_by_threshold(run, split, [model], "worsened")
    tenths, rate = calibration_points(counts), scores["observed_rate"]
    benefit = net_benefit(counts).filter(series=run.titles()[model], x=ACT_AT)
    return {
        "worsened": rate,
        "expected": scores["expected_rate"],
        "largest gap in a tenth": tenths.select((pl.col("x") - pl.col("y")).abs().max()).item(),
        "net benefit": benefit["y"].item(),
        "Brier": scores["brier"],
        "skill": rate * (1 - rate) - scores["brier"],
        "AUC": scores["roc_auc"],
    }


def main() -> None:
    with fresh_home():
        usual = trained("usual")
        with nobody_changing():
            unchanging = trained("unchanging")
        for run, split in ((usual, "cv"), (usual, "leave_site_out"), (unchanging, "cv")):
            for model in MODELS:
                figures = ", ".join(f"{k} {v:.4f}" for k, v in measure(run, model, split).items())
                report(f"{run.trained_on}, {split}, {model}", figures)
        real, noise = (measure(run, MODELS[0], "cv") for run in (usual, unchanging))
        for name in ("worsened", "skill", "net benefit"):
            report(f"Share of '{name}' that needs no change", f"{noise[name] / real[name]:.0%}")


if __name__ == "__main__":
    main()
