"""A run's lead model as it is stored and applied: one fit per fold, and one on everyone."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np
import polars as pl

from models.core.archive import Storable
from models.core.conformal import Calibration
from models.core.folds import EVERYONE
from models.core.model import Explanation, Formula, Prediction, Scale
from models.core.parallel import in_parallel
from models.core.sample import Sample

ADDITIVITY_TOLERANCE = 1e-5
CHUNK_RECORDS = 4096
NO_FOLDS = pl.DataFrame(schema={"patient_id": pl.String, "fold": pl.Int64})
"""The folds of a cohort in which the champion was fitted on no patient."""


@dataclass(frozen=True)
class Champion(Storable):
    classes: Sequence[str]
    features: Sequence[str]
    models: list[Formula]
    """One formula for each fold, beginning with `EVERYONE`."""
    baseline_features: Sequence[str]
    baselines: list[Formula]
    """The strongest plain baseline, by fold. Empty if no baseline's inputs are recorded."""
    calibration: Calibration | None
    """The conformal calibration, or None for an imported model that too few labels could test."""

    @classmethod
    def of_fitted(cls, models: list[Any], baselines: list[Any], **others: Any) -> "Champion":
        """The champion whose formulas are those of these fitted `Explainable` models."""
        lead, plain = ([model.formula() for model in fits] for fits in (models, baselines))
        return cls(models=lead, baselines=plain, **others)

    def apply(
        self, records: pl.DataFrame, folds: pl.DataFrame, on_done: Callable[[int, int], None]
    ) -> pl.DataFrame:
        """Predicts and explains the records, and returns rows for `store.predictions`.

        A patient listed in `folds` gets the model of that fold, which never saw them.
        """
        placed = records.join(folds, on="patient_id", how="left", maintain_order="left")
        by_fold = placed.with_columns(pl.col("fold").fill_null(EVERYONE)).partition_by("fold")
        tasks = [
            partial(self._apply_fold, part["fold"][0], chunk)
            for part in by_fold
            for chunk in part.iter_slices(CHUNK_RECORDS)
        ]
        rows = pl.concat(in_parallel(tasks, on_done, threads=True))
        return rows.sort("patient_id", "date", "record_id")

    def _apply_fold(self, fold: int, records: pl.DataFrame) -> pl.DataFrame:
        sample = Sample.of(records, self.features, self.classes)
        prediction = self.models[fold].predict(sample)
        explanation = self.models[fold].explain(sample)
        require_probabilities(prediction, len(sample), len(self.classes))
        _require_additive(explanation, sample)
        rows = prediction_rows(records, prediction, self.classes).with_columns(
            fold=pl.lit(fold, pl.Int32),
            p_values=self._p_values(prediction, fold),
            inputs=as_lists(sample.x).list.eval(pl.element().fill_nan(None)),
            shap=as_lists(explanation.shap),
            base_value=pl.Series(explanation.base_value),
            output=pl.Series(explanation.output),
            scale=pl.lit(explanation.scale),
        )
        if explanation.base_probability is not None:
            rows = rows.with_columns(base_probability=explanation.base_probability)
        if not self.baselines:
            return rows
        baseline = self.baselines[fold].predict(
            Sample.of(records, self.baseline_features, self.classes)
        )
        require_probabilities(baseline, len(sample), len(self.classes))
        return rows.with_columns(baseline_probabilities=as_lists(baseline.probabilities))

    def _p_values(self, prediction: Prediction, fold: int) -> pl.Series | pl.Expr:
        if self.calibration is None:
            return pl.lit(None, pl.List(pl.Float64))
        return as_lists(self.calibration.p_values(prediction.probabilities, without_fold=fold))


def prediction_rows(
    records: pl.DataFrame, prediction: Prediction, classes: Sequence[str]
) -> pl.DataFrame:
    rows = records.select("cohort", "patient_id", "record_id", "date", "label", "exclusion")
    steps = pl.DataFrame(prediction.steps).to_dicts()
    return rows.with_columns(
        predicted=pl.Series(classes).gather(prediction.predicted),
        probability=pl.Series(prediction.probability),
        probabilities=as_lists(prediction.probabilities),
        steps=pl.Series(map(json.dumps, steps)) if steps else pl.lit(None, pl.String),
    )


def as_lists(matrix: np.ndarray) -> pl.Series:
    return pl.Series(np.ascontiguousarray(matrix, dtype=np.float64)).arr.to_list()


def require_probabilities(prediction: Prediction, records: int, classes: int) -> None:
    given = prediction.probabilities
    if not (
        given.shape == (records, classes) and given.min() >= 0 and np.allclose(given.sum(1), 1)
    ):
        raise ArithmeticError("The model gave numbers that are not probabilities.")
    if not np.isin(prediction.predicted, range(classes)).all():
        raise ArithmeticError("The model predicted a class that the study does not have.")


def _require_additive(explanation: Explanation, sample: Sample) -> None:
    if explanation.shap.shape != sample.x.shape or explanation.scale not in get_args(Scale):
        raise ArithmeticError("The model did not give one SHAP value for each feature.")
    gap = np.abs(explanation.base_value + explanation.shap.sum(axis=1) - explanation.output).max()
    if not gap <= ADDITIVITY_TOLERANCE:
        raise ArithmeticError(f"SHAP values miss their model's output by {gap:.2g}")
