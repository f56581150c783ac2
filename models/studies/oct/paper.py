"""The paper's evaluation: leave one eye out, and report the best of 48 rounds of elimination."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from models.core.estimators import Linear
from models.core.folds import fold_numbers
from models.core.model import Prediction
from models.core.sample import Floats, Sample, recorded_features
from models.core.study import HeldOut, Paper, PaperResult, Settings
from models.evaluation.crossvalidation import cross_validate
from models.studies.oct.candidates import BASELINES, FEATURES
from models.studies.oct.classifiers import CLASSIFIERS, Recipe, recipes
from models.studies.oct.elimination import Split, accuracy, auc, feature_counts, held_out_scores
from models.studies.oct.pooled import PAPER_SVM, eliminate_pooled, splits_by_eye
from warehouse.progress import Progress
from warehouse.studies.oct.analyses import ELIMINATION
from warehouse.studies.oct.records import RECORDS

MOST_EYES_LEFT_OUT_SINGLY = 500
FOLDS_OTHERWISE = 10


def protocol(records: pl.DataFrame, settings: Settings, progress: Progress) -> PaperResult:
    features = recorded_features(records, FEATURES)
    sample = Sample.of(records, features, RECORDS.classes)
    singly = not settings.quick and len(sample) <= MOST_EYES_LEFT_OUT_SINGLY
    splits = splits_by_eye(sample, settings.seed, None if singly else FOLDS_OTHERWISE)
    counts = feature_counts(len(features), quick=settings.quick)

    held_out, curves = [], []
    for name, classifier in CLASSIFIERS.items():
        recipe = PAPER_SVM if name == PAPER_SVM.classifier else _tuned(name, sample, settings)
        on_done = partial(progress, f"Eliminating features ({classifier.title})")
        rounds = eliminate_pooled(recipe, sample, splits, counts, on_done)
        kept = [features[position] for position in rounds.kept[rounds.best]]
        details = {0: {"parameters": recipe.parameters, "kept": kept}}
        prediction = _as_prediction(rounds.scores[rounds.best], sample)
        held_out.append(HeldOut(name, "cv", records, [prediction], details=details))
        curve = {
            "accuracy": accuracy(rounds.scores, sample.y),
            "roc_auc": auc(rounds.scores, sample.y),
        }
        curves.append(pl.DataFrame({"model": name, "features": counts, **curve}))

    held_out += _baselines(records, splits, settings, progress)
    how = "One eye at a time was" if singly else f"To save time, {len(splits)} folds of eyes were"
    note = f"{how} left out, in each of {len(counts)} rounds. Each model's best round is shown."
    return PaperResult(held_out, {ELIMINATION: pl.concat(curves)}, (note,))


def _tuned(classifier: str, sample: Sample, settings: Settings) -> Recipe:
    """The classifier's most accurate parameters, chosen on every record as in the paper."""
    splits = splits_by_eye(sample, settings.seed, FOLDS_OTHERWISE)
    return max(
        recipes(classifier),
        key=lambda recipe: float(accuracy(held_out_scores(recipe, sample, splits), sample.y)),
    )


def _as_prediction(scores: Floats, sample: Sample) -> Prediction:
    """Predict the class from each score's sign, as the paper does.

    The paper gives no probabilities, so a logistic regression is fitted to the scores afterwards.
    """
    scored = sample.as_score(scores)
    return replace(Linear().fit(scored).predict(scored), predicted=(scores > 0).astype(np.int64))


def _baselines(
    records: pl.DataFrame, splits: Sequence[Split], settings: Settings, progress: Progress
) -> list[HeldOut]:
    recorded = recorded_features(records, RECORDS.in_groups("baseline"))
    usable = [baseline for baseline in BASELINES if baseline.usable_features(recorded)]
    folds = fold_numbers(splits)
    sample = Sample.of(records, recorded, RECORDS.classes)
    validation = cross_validate(usable, records, sample, [folds], settings, progress, pooled=True)
    return validation.held_out


TABLE_3 = {
    "svm_rbf": (0.8459, 0.7143, 0.9223),
    "svm_linear": (0.7934, 0.5268, 0.9482),
    "logistic_regression": (0.7738, 0.5268, 0.9171),
    "lda": (0.7803, 0.5089, 0.9378),
    "knn": (0.8197, 0.6429, 0.9223),
}

PAPER = Paper(
    citation="AI-Based Classification of Multiple Sclerosis Using OCT Retinal Layer Thickness "
    "Across Two Centers",
    protocol=protocol,
    figures={
        (model, "cv", metric): value
        for model, values in TABLE_3.items()
        for metric, value in zip(("accuracy", "sensitivity", "specificity"), values, strict=True)
    },
    flaws="The paper leaves out one eye at a time, so the same person's other eye stays in "
    "training. It also chooses its features, and how many, on the results that it then reports.",
)
