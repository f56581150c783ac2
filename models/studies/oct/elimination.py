"""Recursive elimination of the features with the lowest mean absolute SHAP value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from models.core.folds import evenly_spaced
from models.core.sample import Floats, Ints, Sample
from models.core.standardiser import Standardiser
from models.studies.oct.classifiers import Recipe, Scorer

QUICK_ROUNDS = 6
RANKING_RECORDS = 40

Split = tuple[Ints, Ints]
"""Training rows and test rows."""


@dataclass(frozen=True)
class Fold:
    """One split's features, standardised by its training rows alone."""

    x: Floats
    y: Ints
    held_out: Floats

    @classmethod
    def of(cls, sample: Sample, split: Split) -> "Fold":
        training, test = split
        standardise = Standardiser.fitted_to(sample.x[training])
        return cls(standardise(sample.x[training]), sample.y[training], standardise(sample.x[test]))

    def scores(self, recipe: Recipe, kept: Ints | slice = slice(None)) -> Floats:
        return recipe.fit(self.x[:, kept], self.y).score(self.held_out[:, kept])


def feature_counts(features: int, *, quick: bool) -> list[int]:
    """How many features each round keeps: one fewer each time, unless it must be quick."""
    counts = np.geomspace(features, 1, QUICK_ROUNDS).round() if quick else range(1, features + 1)
    return sorted({int(count) for count in counts}, reverse=True)


def eliminate(
    recipe: Recipe, x: Floats, y: Ints, counts: Sequence[int]
) -> Iterator[tuple[Ints, Scorer]]:
    """Yield each round's features and fitted model. Features are ranked on training rows only."""
    kept, importance = np.arange(x.shape[1]), np.zeros(x.shape[1])
    ranked_on = evenly_spaced(len(x), RANKING_RECORDS)
    for count in counts:
        kept = most_important(kept, importance, count)
        own = x[:, kept]
        scorer = recipe.fit(own, y)
        yield kept, scorer
        importance = np.abs(scorer.ranking_shap(own[ranked_on], own)).mean(axis=0)


def most_important(kept: Ints, importance: Floats, count: int) -> Ints:
    return np.sort(kept[np.argsort(-importance, kind="stable")[:count]])


def in_row_order(by_split: Sequence[Floats], splits: Sequence[Split]) -> Floats:
    """Joins the splits' held-out scores along their last axis."""
    order = np.argsort(np.concatenate([test for _, test in splits]))
    return np.concatenate(by_split, axis=-1)[..., order]


def held_out_scores(recipe: Recipe, sample: Sample, splits: Sequence[Split]) -> Floats:
    return in_row_order([Fold.of(sample, split).scores(recipe) for split in splits], splits)


def auc(scores: Floats, y: Ints) -> Floats:
    """The AUC of each row of scores."""
    positives = y.sum()
    mean_rank = rankdata(scores, axis=-1)[..., y == 1].mean(axis=-1)
    return (mean_rank - (positives + 1) / 2) / (len(y) - positives)


def accuracy(scores: Floats, y: Ints) -> Floats:
    """The accuracy of each row of scores, where a score above zero predicts MS."""
    return ((scores > 0) == y).mean(axis=-1)


def last_best(values: Floats) -> int:
    """The round with the highest value. A tie goes to the round with the fewest features."""
    return int(np.flatnonzero(values == values.max())[-1])
