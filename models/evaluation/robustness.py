"""Sensitivity analysis: what a model loses when its held-out inputs are wrong.

The method is described in docs/robustness.md.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import polars as pl

from models.core.folds import subsample
from models.core.model import Prediction, Predictor
from models.core.parallel import in_parallel
from models.core.sample import Floats, Ints, Sample
from models.core.study import Evaluation, NoiseComparison, Study
from models.evaluation.bootstrap import as_table, interval, resampled_weights
from models.evaluation.crossvalidation import cross_validate
from models.evaluation.metrics import weighted_metric
from models.evaluation.noise import Noise
from warehouse.progress import Progress, silently

NOISE_SDS = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
FIXED_NOISE_SD = 1.0
"""The noise on the curves that vary which features are disturbed."""
TOP_FEATURES = 3
FEATURE_COUNTS = (0, 1, 2, 3, 5, 10, 20, 40)
FEATURES_TRIED_ALONE = 12

RECORDS, QUICK_RECORDS = 10_000, 1_500
"""Noisy records behind each point. A larger cohort is subsampled; a smaller one is drawn again."""
MOST_DRAWS = 5
RESAMPLES, QUICK_RESAMPLES = 400, 200


@dataclass(frozen=True)
class Disturbance:
    features: frozenset[str] = frozenset()
    noise_sd: float = 0.0

    @classmethod
    def of(cls, features: Sequence[str], noise_sd: float) -> "Disturbance":
        """Every way of changing nothing is the same disturbance, and is measured once."""
        return cls(frozenset(features), noise_sd) if features and noise_sd else cls()


@dataclass(frozen=True)
class Point:
    curve: str
    features: list[str]
    noise_sd: float


@dataclass(frozen=True)
class Measurement:
    """A score, its paired difference from a reference, and what both were measured on."""

    metric: str
    value: float
    ci_low: float
    ci_high: float
    difference: float
    difference_low: float
    difference_high: float
    patients: int
    records: int
    draws: int


@dataclass(frozen=True)
class Trial:
    """Held-out records with one set of random errors, which every model and disturbance shares.

    Sharing them keeps curves smooth and makes every difference a paired one.
    """

    study: Study
    evaluation: Evaluation
    rows: Ints
    """Positions in the evaluation's sample: the chosen records, once for each draw."""
    draws: int
    errors: Floats
    noise: Noise

    @classmethod
    def of(cls, study: Study, evaluation: Evaluation) -> "Trial":
        sample, settings = evaluation.sample, evaluation.settings
        budget = QUICK_RECORDS if settings.quick else RECORDS
        patients = len(np.unique(sample.patients)) * budget // len(sample)
        chosen = subsample(sample, max(1, patients), settings.seed)
        draws = int(np.clip(budget // len(chosen), 1, MOST_DRAWS))
        rows = np.tile(chosen, draws)
        # A stream of its own: a simulator or a model with the same seed must not share its draws.
        rng = np.random.default_rng(settings.seed).spawn(1)[0]
        errors = rng.normal(size=(len(rows), len(sample.features)))
        coded = [feature.name for feature in study.records.features if feature.levels]
        return cls(study, evaluation, rows, draws, errors, Noise.of(sample, coded))

    def measurement(self, score: Floats, reference: Floats) -> Measurement:
        own, gap = interval(score), interval(score - reference)
        return Measurement(
            metric=self.study.headline_metric,
            **asdict(own),
            difference=gap.value,
            difference_low=gap.ci_low,
            difference_high=gap.ci_high,
            patients=self.patients,
            records=len(self.rows) // self.draws,
            draws=self.draws,
        )

    @property
    def patients(self) -> int:
        return len(np.unique(self.evaluation.sample.patients[self.rows]))

    def predict(
        self,
        models: Sequence[Predictor],
        features: Sequence[str],
        disturbances: Sequence[Disturbance],
        progress: Progress = silently,
    ) -> list[Prediction]:
        """One prediction for each disturbance. `models` are by fold; each gets its own records."""
        folds = self.evaluation.folds[self.rows]
        by_fold = {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds)}

        def predict_fold(fold: int) -> Prediction:
            return models[fold].predict(self._copies(by_fold[fold], disturbances).columns(features))

        tasks = [partial(predict_fold, fold) for fold in by_fold]
        parts = in_parallel(tasks, partial(progress, "Adding noise to inputs"), threads=True)
        shape = (len(disturbances), len(self.rows), len(self.study.records.classes))
        probabilities, predicted = np.empty(shape), np.empty(shape[:2], dtype=np.int64)
        for own, part in zip(by_fold.values(), parts, strict=True):
            probabilities[:, own] = part.probabilities.reshape(len(disturbances), len(own), -1)
            predicted[:, own] = part.predicted.reshape(len(disturbances), -1)
        return list(map(Prediction, probabilities, predicted))

    def score(self, predictions: Sequence[Prediction]) -> list[Floats]:
        """Each prediction's headline metric, then its value in each resample of patients."""
        sample, settings = self.evaluation.sample, self.evaluation.settings
        y, folds = sample.y[self.rows], self.evaluation.folds[self.rows]
        resamples = QUICK_RESAMPLES if settings.quick else RESAMPLES
        metric, classes = self.study.headline_metric, self.study.records.classes
        blocks = [
            [weighted_metric(metric, weights, y, each, classes, folds) for each in predictions]
            for weights in resampled_weights(sample.patients[self.rows], settings.seed, resamples)
        ]
        return list(np.concatenate(blocks, axis=1))

    def _copies(self, positions: Ints, disturbances: Sequence[Disturbance]) -> Sample:
        """A noisy copy of these records for each disturbance, for one call to predict them all."""
        clean = self.evaluation.sample.rows(self.rows[positions])
        errors = self.errors[positions]
        sizes = (d.noise_sd * np.isin(clean.features, list(d.features)) for d in disturbances)
        x = np.concatenate([self.noise.added_to(clean.x, errors * size) for size in sizes])
        # To a model that reads a patient's records in sequence, each copy is another patient.
        draw = positions // (len(self.rows) // self.draws)
        starts = (np.diff(clean.patients, prepend=-1) != 0) | (np.diff(draw, prepend=-1) != 0)
        patients = np.tile(starts, len(disturbances)).cumsum() - 1
        return Sample(x, clean.features, np.tile(clean.y, len(disturbances)), patients)


def robustness_tables(
    study: Study, evaluation: Evaluation, importance: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Rows for `store.robustness` and `store.robustness_comparisons`."""
    trial = Trial.of(study, evaluation)
    ranked = importance.sort("importance", descending=True, maintain_order=True)["feature"]
    return {
        "robustness": _sensitivity(trial, ranked.to_list()),
        "robustness_comparisons": _comparisons(trial),
    }


def _points(ranked: list[str]) -> Iterator[Point]:
    """Every point of the sensitivity curves, given the features in order of importance."""
    groups = {"all": ranked, "top": ranked[:TOP_FEATURES], "rest": ranked[TOP_FEATURES:]}
    for curve, features in groups.items():
        if features:
            yield from (Point(curve, features, noise_sd) for noise_sd in NOISE_SDS)
    for count in [*(count for count in FEATURE_COUNTS if count < len(ranked)), len(ranked)]:
        yield Point("most_important", ranked[:count], FIXED_NOISE_SD)
        yield Point("least_important", ranked[count:], FIXED_NOISE_SD)
    yield from (Point("alone", [name], FIXED_NOISE_SD) for name in ranked[:FEATURES_TRIED_ALONE])


def _sensitivity(trial: Trial, ranked: list[str]) -> pl.DataFrame:
    champion = trial.evaluation.champion
    points: defaultdict[Disturbance, list[Point]] = defaultdict(list, {Disturbance(): []})
    for point in _points(ranked):
        points[Disturbance.of(point.features, point.noise_sd)].append(point)
    predictions = trial.predict(
        champion.models, champion.features, list(points), trial.evaluation.progress
    )
    scores = trial.score(predictions)
    return as_table(
        asdict(point)
        | asdict(trial.measurement(score, scores[0]))
        | {"changed_share": float(np.mean(prediction.predicted != predictions[0].predicted))}
        for alike, prediction, score in zip(points.values(), predictions, scores, strict=True)
        for point in alike
    )


def _comparisons(trial: Trial) -> pl.DataFrame:
    evaluation, recorded = trial.evaluation, trial.evaluation.sample.features
    declared = {c.name: c for each in trial.study.noise_comparisons for c in each.candidates}
    usable = [c for c in declared.values() if c.usable_features(recorded) and not c.unavailable]
    if not usable:
        return pl.DataFrame()
    lead = evaluation.lead
    fitted = cross_validate(
        [candidate for candidate in usable if candidate.name != lead],
        evaluation.records,
        evaluation.sample,
        [evaluation.folds],
        evaluation.settings,
        evaluation.progress,
        split="to compare under noise",
        keep=declared,
    ).models | {lead: evaluation.champion.models}
    disturbances = [Disturbance.of(recorded, noise_sd) for noise_sd in NOISE_SDS]
    curves = {
        c.name: trial.score(
            trial.predict(fitted[c.name], c.usable_features(recorded), disturbances)
        )
        for c in usable
    }
    return as_table(
        row for each in trial.study.noise_comparisons for row in _compare(trial, each, curves)
    )


def _compare(
    trial: Trial, comparison: NoiseComparison, scores: dict[str, list[Floats]]
) -> list[dict[str, object]]:
    candidates = [candidate for candidate in comparison.candidates if candidate.name in scores]
    curves = [scores[candidate.name] for candidate in candidates]
    return [
        {"comparison": comparison.title, "note": comparison.note}
        | {"model": candidate.name, "title": candidate.title, "against": candidates[0].name}
        | {"noise_sd": noise_sd}
        | asdict(trial.measurement(score, reference))
        for candidate, curve in zip(candidates, curves, strict=True)
        for noise_sd, score, reference in zip(NOISE_SDS, curve, curves[0], strict=True)
    ]
