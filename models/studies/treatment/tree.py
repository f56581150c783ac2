"""A decision tree as plain arrays, whichever library grew it, and what its errors cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np

from models.core.sample import Floats, Ints
from models.core.tree_arrays import LEAF, TreeArrays

# Our choice; the paper does not publish its matrix. With equal costs no leaf calls low dose.
COST_OF_MISSING = np.array([1.0, 3.0, 1.0])
"""The cost of missing each class: high dose, low dose and none."""
COSTS = COST_OF_MISSING[:, None] * (1 - np.eye(len(COST_OF_MISSING)))
"""The cost of each call (column) for each recorded class (row)."""


class Search(TypedDict, total=False):
    """How a tree was found. Costs are per record. A stored model holds it as a plain dict."""

    rows: int
    cost: float
    starting_cost: float
    """The cost before local search."""
    proved_optimal: bool
    candidate_splits: list[tuple[int, float]]
    cart_cost: float
    """The cost of CART over the same candidate splits."""


@dataclass(frozen=True)
class Split:
    """A node with its subtrees. None stands for a leaf."""

    feature: int
    threshold: float
    yes: "Split | None" = None
    no: "Split | None" = None


@dataclass(frozen=True)
class Tree:
    """A tree as arrays by node. Node 0 is the root, and children come after their parent.

    A node asks whether `weights[node] @ x <= thresholds[node]`. An ordinary split has one weight,
    of 1.
    """

    weights: Floats
    thresholds: Floats
    children: Ints
    """Each node's `yes` and `no` children, or `LEAF`."""

    @classmethod
    def of(cls, root: Split | None, features: int) -> "Tree":
        splits, children = [root], []
        for split in splits:
            children.append((len(splits), len(splits) + 1) if split else (LEAF, LEAF))
            splits += [split.yes, split.no] if split else []
        weights, thresholds = np.zeros((len(splits), features)), np.zeros(len(splits))
        for node, split in enumerate(splits):
            if split:
                weights[node, split.feature], thresholds[node] = 1, split.threshold
        return cls(weights, thresholds, np.array(children))

    @property
    def is_leaf(self) -> np.ndarray:
        return self.children[:, 0] == LEAF

    def with_split(self, node: int, weights: Floats, threshold: float) -> "Tree":
        changed = replace(self, weights=self.weights.copy(), thresholds=self.thresholds.copy())
        changed.weights[node], changed.thresholds[node] = weights, threshold
        return changed

    def answers(self, x: Floats) -> np.ndarray:
        """Whether each record (row) answers yes at each node (column)."""
        return x @ self.weights.T <= self.thresholds

    def reached(self, x: Floats, start: int = 0) -> np.ndarray:
        """Whether each record (row) passes through each node (column)."""
        yes = self.answers(x)
        reached = np.zeros_like(yes)
        reached[:, start] = True
        for node in np.flatnonzero(~self.is_leaf):
            on_yes, on_no = self.children[node]
            reached[:, on_yes] |= reached[:, node] & yes[:, node]
            reached[:, on_no] |= reached[:, node] & ~yes[:, node]
        return reached

    def leaves(self, x: Floats, start: int = 0) -> Ints:
        return (self.reached(x, start) & self.is_leaf).argmax(axis=1)

    def counts(self, x: Floats, y: Ints) -> Floats:
        """The records of each class (column) that pass through each node (row)."""
        return self.reached(x).T @ np.eye(len(COSTS))[y]

    def cost(self, x: Floats, y: Ints) -> float:
        """The mean cost per record, when each leaf predicts the class that costs least."""
        return float((self.counts(x, y)[self.is_leaf] @ COSTS).min(axis=1).sum() / len(y))

    def paths(self, node: int = 0) -> Iterator[list[int]]:
        """The nodes from `node` to each leaf below it."""
        if self.is_leaf[node]:
            yield [node]
            return
        for child in self.children[node]:
            yield from ([node, *rest] for rest in self.paths(child))

    def as_arrays(self, leaf_weights: Floats, values: Floats) -> TreeArrays:
        """Convert a tree of one-feature splits to `TreeArrays`. The arguments are by node."""
        features, gaps = self.weights.argmax(axis=1), np.ones(len(values), bool)
        return TreeArrays.of(
            [(*self.children.T, features, self.thresholds, gaps, leaf_weights, values)]
        )

    def described(self, features: Sequence[str]) -> list[dict[str, Any]]:
        """Each node's question as plain values; a leaf has none."""
        return [
            {}
            if yes == LEAF
            else {
                "weights": {name: float(w) for name, w in zip(features, weights, strict=True) if w},
                "threshold": float(threshold),
                "yes": int(yes),
                "no": int(no),
            }
            for weights, threshold, (yes, no) in zip(
                self.weights, self.thresholds, self.children, strict=True
            )
        ]


def cheapest_calls(counts: Floats) -> Ints:
    return (counts @ COSTS).argmin(axis=1)
