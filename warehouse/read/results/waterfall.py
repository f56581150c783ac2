"""The steps of a waterfall chart, from a typical record's probability to one prediction's."""

import math
from dataclasses import dataclass

import polars as pl

from warehouse.read.asking import ask_about_everyone
from warehouse.read.results.predictions import ExplainedPrediction
from warehouse.read.results.runs import Run

CERTAINTY_MARGIN = 1e-12


@dataclass(frozen=True)
class Waterfall:
    scale: str
    """`probability` or `log-odds`."""
    start: float
    steps: pl.DataFrame
    """Each `finding`, and its `shap` on that scale."""

    @property
    def end(self) -> float:
        return self.start + float(self.steps["shap"].sum())

    def probability_at(self, position: float) -> float:
        return position if self.scale == "probability" else (1 + math.tanh(position / 2)) / 2


def waterfall_of(prediction: ExplainedPrediction, findings: pl.DataFrame) -> Waterfall:
    steps = findings.select("finding", "shap")
    if prediction.scale in ("probability", "log-odds"):
        return Waterfall(prediction.scale, prediction.base_value, steps)
    typical = prediction.base_probability
    start = prediction.base_value if typical is None else _log_odds(typical)
    distance = _log_odds(prediction.probability) - start
    moved = prediction.output - prediction.base_value
    if prediction.scale == "vote":
        # Calibration only stretches the vote, so each finding keeps its share of the distance.
        stretch = distance / moved if moved else 1
        return Waterfall("log-odds", start, steps.with_columns(pl.col("shap") * stretch))
    # One class's score leaves out the findings' effects on the other classes.
    rivals = pl.DataFrame(
        {"finding": ["All findings, through the other options"], "shap": [distance - moved]}
    )
    return Waterfall("log-odds", start, pl.concat([steps, rivals]))


def shap_scale(run: Run) -> str:
    """Name the scale of a run's SHAP values, which is the same whoever's patients are in view."""
    sql = "SELECT scale FROM store.predictions WHERE run_id = $run AND scale IS NOT NULL LIMIT 1"
    return next(iter(ask_about_everyone(sql, run=run.id)["scale"]), "model's own")


def _log_odds(probability: float) -> float:
    return math.log(max(probability, CERTAINTY_MARGIN) / max(1 - probability, CERTAINTY_MARGIN))
