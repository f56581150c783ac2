"""The study's trees as models. They differ only in how they find their splits."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from models.core.folds import subsample
from models.core.formulas import TreeFormula
from models.core.model import Explainable, Model, Prediction
from models.core.sample import Floats, Ints, Sample
from models.core.standardiser import Standardiser
from models.evaluation.noise import Noise
from models.studies.treatment.greedy import cart, pruned, top_features
from models.studies.treatment.hyperplanes import with_hyperplanes
from models.studies.treatment.optimal import optimal_tree
from models.studies.treatment.tree import (
    COST_OF_MISSING,
    COSTS,
    Search,
    Tree,
    cheapest_calls,
)

MIN_LEAF = 35
SEARCH_PATIENTS = 10_000
"""The most patients on whom splits are searched for. The leaves still count every patient."""
ROBUST_NOISE_SDS = (0.5, 1.0, 1.5)
PRIOR_RECORDS = 0.5 / COST_OF_MISSING
"""Pseudo-counts that keep a leaf from 0% or 100%, in proportions that never change its class."""


class TreeModel(Model):
    """A tree whose leaves give their class frequencies, and predict the class that costs least."""

    def __init__(self, depth: int, seed: int, *, robust: bool = False) -> None:
        self.depth, self.seed, self.robust = depth, seed, robust

    @abstractmethod
    def grow(self, x: Floats, y: Ints, min_leaf: int) -> tuple[Tree, Search]: ...

    def fit(self, sample: Sample) -> Self:
        self.features = list(sample.features)
        self.standardise = Standardiser.fitted_to(sample.x)
        searched = sample.rows(subsample(sample, SEARCH_PATIENTS, self.seed))
        x, y = self.standardise.fill(searched.x), searched.y
        if self.robust:
            x, y = with_noisy_copies(x, y, Noise.of(searched), self.seed)
        self.tree, search = self.grow(x, y, MIN_LEAF * len(y) // len(searched))
        self.search: Search = search | {"rows": len(y), "cost": self.tree.cost(x, y)}
        self.counts = self.tree.counts(self.standardise.fill(sample.x), sample.y)
        # Noisy copies shape a robust tree's calls, but its percentages are about real records.
        self.calls = cheapest_calls(self.tree.counts(x, y) if self.robust else self.counts)
        return self

    def predict(self, sample: Sample) -> Prediction:
        leaves = self.tree.leaves(self.standardise.fill(sample.x))
        return Prediction(self.frequencies()[leaves], self.calls[leaves])

    def frequencies(self) -> Floats:
        smoothed = self.counts + PRIOR_RECORDS
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def details(self) -> dict[str, Any]:
        nodes = [
            question | {"records": int(counts.sum()), "shares": shares.tolist(), "call": int(call)}
            for question, counts, shares, call in zip(
                self.tree.described(self.features),
                self.counts,
                self.frequencies(),
                self.calls,
                strict=True,
            )
        ]
        splits = [[self.features[at], cut] for at, cut in self.search.get("candidate_splits", [])]
        search = {**self.search, "candidate_splits": splits, "depth": self.depth}
        return {"tree": nodes, "search": search, "costs": COSTS.tolist()}


@dataclass(frozen=True, kw_only=True)
class TreeWithCalls(TreeFormula):
    """One tree whose leaves each predict a given class, which need not be the likeliest."""

    calls: Ints

    def predict(self, sample: Sample) -> Prediction:
        calls = self.trees.output(self.inputs(sample), self.calls[:, None].astype(np.float64))
        return replace(super().predict(sample), predicted=calls[:, 0].astype(np.int64))


class OrdinaryTree(TreeModel, Explainable):
    """A tree with one feature to each split."""

    def formula(self) -> TreeWithCalls:
        trees = self.tree.as_arrays((self.counts + PRIOR_RECORDS).sum(axis=1), self.frequencies())
        fill = self.standardise.without_scaling()
        return TreeWithCalls(trees, "probability", fill, calls=self.calls)


class Cart(OrdinaryTree):
    def __init__(self, depth: int, seed: int, *, complexity: float = 0, robust: bool = False):
        super().__init__(depth, seed, robust=robust)
        self.complexity = complexity

    def grow(self, x: Floats, y: Ints, min_leaf: int) -> tuple[Tree, Search]:
        root = cart(x, y, self.depth, min_leaf)
        root = pruned(root, x, y, self.complexity) if self.complexity else root
        return Tree.of(root, x.shape[1]), {}


class TopThreeCart(Cart):
    def grow(self, x: Floats, y: Ints, min_leaf: int) -> tuple[Tree, Search]:
        is_top = np.isin(np.arange(x.shape[1]), top_features(x, y, self.seed))
        return super().grow(x * is_top, y, min_leaf)


class OptimalTree(OrdinaryTree):
    def __init__(self, depth: int, seed: int, *, splits: int, robust: bool = False) -> None:
        super().__init__(depth, seed, robust=robust)
        self.splits = splits

    def grow(self, x: Floats, y: Ints, min_leaf: int) -> tuple[Tree, Search]:
        root, search = optimal_tree(x, y, self.depth, min_leaf, self.splits, self.seed)
        return Tree.of(root, x.shape[1]), search


class HyperplaneTree(TreeModel):
    """A tree that splits on weighted sums. TreeSHAP cannot explain it, so it is never champion."""

    def __init__(self, start: TreeModel) -> None:
        super().__init__(start.depth, start.seed)
        self.start = start

    def grow(self, x: Floats, y: Ints, min_leaf: int) -> tuple[Tree, Search]:
        start, _ = self.start.grow(x, y, min_leaf)
        return with_hyperplanes(start, x, y, min_leaf), {"starting_cost": start.cost(x, y)}


def with_noisy_copies(x: Floats, y: Ints, noise: Noise, seed: int) -> tuple[Floats, Ints]:
    """The rows, followed by a copy for each size of noise on the three most important features."""
    is_top = np.isin(np.arange(x.shape[1]), top_features(x, y, seed))
    rng = np.random.default_rng(seed).spawn(2)[1]
    copies = [noise.added_to(x, sd * is_top * rng.normal(size=x.shape)) for sd in ROBUST_NOISE_SDS]
    return np.vstack([x, *copies]), np.tile(y, 1 + len(copies))
