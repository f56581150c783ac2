"""A champion's current predictions for one patient, and what they rest on."""

import datetime as dt
import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from warehouse.read.asking import ask, each, first
from warehouse.read.population import Scope
from warehouse.read.results.runs import Run, find_run
from warehouse.schema.records import RecordSet


@dataclass(frozen=True)
class ExplainedPrediction:
    """One record's prediction, with its inputs, SHAP values and conformal p-values.

    Lists follow the order of `classes` or `features`. A calculator's prediction has no ids.
    """

    classes: list[str]
    features: list[str]
    predicted: str
    probability: float
    inputs: list[float | None]
    shap: list[float]
    base_value: float
    output: float
    scale: str
    base_probability: float | None = None
    probabilities: list[float] = field(default_factory=list)
    baseline_probabilities: list[float] | None = None
    p_values: list[float] = field(default_factory=list)
    call: str | None = None
    """The conformal set at the confidence that was asked for. An untested model gives none."""
    steps: str | None = None
    label: str | None = None
    date: dt.date | None = None
    fold: int = 0
    run_id: int = 0
    model: str = ""
    prediction_id: int = 0
    record_id: str = ""

    @property
    def values(self) -> dict[str, float | None]:
        return dict(zip(self.features, self.inputs, strict=True))

    @property
    def effects(self) -> dict[str, float]:
        return dict(zip(self.features, self.shap, strict=True))

    @property
    def earlier_stages(self) -> dict[str, float]:
        """The probabilities on the way to the final one, by their titles."""
        return json.loads(self.steps or "{}")


@dataclass(frozen=True)
class TrainingRange:
    """A feature's range in one fold's training data, and the value assumed when it is missing."""

    feature: str
    low: float | None
    high: float | None
    assumed: float | None

    def excludes(self, value: float | None) -> bool:
        if value is None or self.low is None or self.high is None:
            return False
        return not self.low <= value <= self.high


@dataclass(frozen=True)
class Source:
    file: str
    sheet: str | None
    line: int
    loaded_at: dt.datetime


def current_predictions(
    scope: Scope, patient_id: str, confidence: float
) -> list[ExplainedPrediction]:
    """The current predictions for a patient's records, oldest first."""
    stored = ask(
        scope,
        f"""SELECT *, conformal_set(p_values, classes, $confidence) AS call
            FROM store.current_predictions
            SEMI JOIN (FROM {scope.records.table} WHERE patient_id = $patient) USING (record_id)
            WHERE study = $study AND patient_id = $patient ORDER BY date, record_id""",
        patient=patient_id,
        confidence=confidence,
    )
    return each(ExplainedPrediction, stored)


def with_calls(
    scope: Scope, calculated: pl.DataFrame, confidence: float
) -> list[ExplainedPrediction]:
    """Turn a calculator's rows into predictions, each with its conformal set."""
    if calculated.is_empty():
        return []
    sql = "SELECT *, conformal_set(p_values, classes, $confidence) AS call FROM calculated"
    return each(ExplainedPrediction, ask(scope, sql, calculated=calculated, confidence=confidence))


def training_ranges(run: Run, fold: int) -> list[TrainingRange]:
    sql = "FROM store.training_ranges WHERE run_id = $run AND fold = $fold"
    return each(TrainingRange, run.ask(sql, fold=fold))


def source_of(scope: Scope, patient_id: str, record_id: str) -> Source | None:
    """The file and line that a record came from."""
    found = ask(
        scope,
        f"""SELECT file, sheet, line, loaded_at
            FROM {scope.records.table} JOIN loads USING (load_id)
            WHERE patient_id = $patient AND record_id = $record""",
        patient=patient_id,
        record=record_id,
    )
    return first(Source, found)


def findings_of(scope: Scope, prediction: ExplainedPrediction) -> pl.DataFrame:
    """The `findings` of a prediction that a stored run made."""
    ranges = training_ranges(find_run(scope, prediction.run_id), prediction.fold)
    return findings(prediction, scope.records, ranges)


def findings(
    prediction: ExplainedPrediction, records: RecordSet, ranges: Iterable[TrainingRange]
) -> pl.DataFrame:
    """Each input in a clinician's words, most influential first."""
    by_feature, effects = {seen.feature: seen for seen in ranges}, prediction.effects
    found = []
    for name, value in prediction.values.items():
        feature, seen = records.feature(name), by_feature[name]
        shown = feature.show(value)
        if value is None and seen.assumed is not None:
            shown += f" (assumed {feature.show(seen.assumed)})"
        found.append(
            {
                "feature": name,
                "label": feature.label,
                "shown": shown,
                "finding": f"{feature.label}: {shown}",
                "shap": effects[name],
                "meaning": feature.meaning,
                "missing": value is None,
                "outside": seen.excludes(value) and effects[name] != 0,
            }
        )
    return pl.DataFrame(found).sort(pl.col("shap").abs(), descending=True, maintain_order=True)
