"""A default run's extra analyses: held-out scores by feature count, and the paper's leaks."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl

from models.core.folds import FOLDS, splits, splits_of, subsample
from models.core.parallel import in_parallel
from models.core.sample import Floats, Sample
from models.core.study import Evaluation, Settings
from models.studies.oct.candidates import FEATURES
from models.studies.oct.elimination import Fold, accuracy, auc, feature_counts, in_row_order
from models.studies.oct.pooled import PAPER_SVM, eliminate_pooled, splits_by_eye
from models.studies.oct.selecting import SELECTION_PATIENTS, Selecting
from warehouse.schema.analyses import Analysis
from warehouse.studies.oct.analyses import ELIMINATION, LEAKS

LEAK_REPEATS = 3


def elimination_curve(evaluation: Evaluation) -> dict[Analysis, pl.DataFrame]:
    """The lead model's held-out accuracy and AUC at each number of features.

    Each fold uses the features that its own elimination kept in each round.
    """
    if not isinstance(evaluation.lead_fits[0], Selecting):
        return {}
    sample = evaluation.sample.columns(evaluation.champion.features)
    models = cast(list[Selecting], evaluation.lead_fits[1:])
    outer = splits_of(evaluation.folds)
    tasks = [
        partial(_every_round, model, Fold.of(sample, split))
        for model, split in zip(models, outer, strict=True)
    ]
    by_fold = in_parallel(tasks, partial(evaluation.progress, "Testing each feature count"))
    scores = in_row_order(by_fold, outer)
    curve = {
        "model": models[0].recipe.classifier,
        "features": [len(kept) for kept in models[0].rounds],
        "accuracy": accuracy(scores, sample.y),
        "roc_auc": auc(scores, sample.y),
    }
    return {ELIMINATION: pl.DataFrame(curve)}


def _every_round(model: Selecting, fold: Fold) -> Floats:
    return np.array([fold.scores(model.recipe, kept) for kept in model.rounds])


def leaks(evaluation: Evaluation) -> dict[Analysis, pl.DataFrame]:
    """Score the paper's SVM with none, one and both of its leaks, on true and shuffled labels."""
    settings, recorded = evaluation.settings, evaluation.sample.features
    sample = evaluation.sample.columns([name for name in recorded if name in FEATURES])
    sample = sample.rows(subsample(sample, SELECTION_PATIENTS, settings.seed))
    seeds = range(settings.seed, settings.seed + (1 if settings.quick else LEAK_REPEATS))
    tasks = [
        partial(_with_each_leak, labels, labelled, replace(settings, seed=seed))
        for seed in seeds
        for labels, labelled in (("recorded", sample), ("shuffled", shuffled(sample, seed)))
    ]
    done = in_parallel(tasks, partial(evaluation.progress, "Measuring the paper's leaks"))
    rows = pl.DataFrame([row for rows in done for row in rows])
    means = rows.group_by("labels", "leaks", maintain_order=True).mean()
    return {LEAKS: means.with_columns(repeats=len(seeds), eyes=len(sample))}


def shuffled(sample: Sample, seed: int) -> Sample:
    """The sample with its labels shuffled among people. A person's two eyes keep the same label."""
    _, first, person = np.unique(sample.patients, return_index=True, return_inverse=True)
    return replace(sample, y=np.random.default_rng(seed).permutation(sample.y[first])[person])


def _with_each_leak(labels: str, sample: Sample, settings: Settings) -> list[dict[str, Any]]:
    by_person = splits(sample, settings.seed)
    models = (Selecting([PAPER_SVM], settings).fit(sample.rows(rows)) for rows, _ in by_person)
    honest = [
        model.score(sample.rows(test)) for model, (_, test) in zip(models, by_person, strict=True)
    ]
    scores = {"none": in_row_order(honest, by_person)}
    counts = feature_counts(len(sample.features), quick=settings.quick)
    by_eye = splits_by_eye(sample, settings.seed, FOLDS)
    for name, chosen in (("selection", by_person), ("both", by_eye)):
        rounds = eliminate_pooled(PAPER_SVM, sample, chosen, counts)
        scores[name] = rounds.scores[rounds.best]
    return [
        {
            "labels": labels,
            "leaks": name,
            "accuracy": float(accuracy(values, sample.y)),
            "roc_auc": float(auc(values, sample.y)),
        }
        for name, values in scores.items()
    ]
