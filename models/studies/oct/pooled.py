"""The paper's elimination: one ranking, pooled over the very folds that it reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

from models.core.parallel import in_parallel
from models.core.sample import Floats, Ints, Sample
from models.studies.oct.classifiers import Recipe
from models.studies.oct.elimination import (
    Fold,
    Split,
    accuracy,
    in_row_order,
    last_best,
    most_important,
)

PAPER_SVM = Recipe("svm_rbf", {"C": 5, "gamma": 0.1})
SPLITS_PER_TASK = 20


@dataclass(frozen=True)
class Rounds:
    kept: list[Ints]
    scores: Floats
    """The held-out scores, by round and record."""
    best: int
    """The most accurate round, which is the one that the paper reports."""


def splits_by_eye(sample: Sample, seed: int, count: int | None = None) -> list[Split]:
    """Split the eyes into `count` stratified folds, or by default leave out one eye at a time."""
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed) if count else LeaveOneOut()
    return list(splitter.split(sample.x, sample.y))


def eliminate_pooled(
    recipe: Recipe,
    sample: Sample,
    splits: Sequence[Split],
    counts: Sequence[int],
    on_done: Callable[[int, int], None] = lambda done, total: None,
) -> Rounds:
    kept, importance = np.arange(sample.x.shape[1]), np.zeros(sample.x.shape[1])
    kept_by_round, scores = [], []
    for count in counts:
        kept = most_important(kept, importance, count)
        own = sample.columns([sample.features[position] for position in kept])
        tasks = [
            partial(_test, recipe, own, splits[start : start + SPLITS_PER_TASK])
            for start in range(0, len(splits), SPLITS_PER_TASK)
        ]
        # A single task may already be running in a worker.
        parts = in_parallel(tasks, lambda done, total: None) if len(tasks) > 1 else [tasks[0]()]
        importance = np.sum([part for _, part in parts], axis=0)
        kept_by_round.append(kept)
        scores.append(in_row_order([part for part, _ in parts], splits))
        on_done(len(scores), len(counts))
    by_round = np.array(scores)
    return Rounds(kept_by_round, by_round, last_best(accuracy(by_round, sample.y)))


def _test(recipe: Recipe, sample: Sample, splits: Sequence[Split]) -> tuple[Floats, Floats]:
    """The held-out records' scores, and their absolute SHAP values summed by feature."""
    scores, importance = [], np.zeros(sample.x.shape[1])
    for split in splits:
        fold = Fold.of(sample, split)
        scorer = recipe.fit(fold.x, fold.y)
        scores.append(scorer.score(fold.held_out))
        importance += np.abs(scorer.ranking_shap(fold.held_out, fold.x)).sum(axis=0)
    return np.concatenate(scores), importance
