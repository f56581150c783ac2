"""Cost-sensitive CART, and what a forest of such trees says about features and splits."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from models.core.sample import Floats, Ints
from models.core.tree_arrays import LEAF
from models.studies.treatment.tree import COST_OF_MISSING, COSTS, Split

SCREENING_TREES, SCREENING_RECORDS = 20, 1_500
THRESHOLDS_PER_FEATURE = 19
TOP_FEATURES = 3


def cart(x: Floats, y: Ints, depth: int, min_leaf: int) -> Split | None:
    grown = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=min_leaf, random_state=0)
    nodes = grown.fit(x, y, sample_weight=COST_OF_MISSING[y]).tree_

    def split_at(node: int) -> Split | None:
        if nodes.children_left[node] == LEAF:
            return None
        column = x[:, nodes.feature[node]]
        # A value that occurs in the data reads better than a midpoint, and divides it the same way.
        threshold = column[column.astype(np.float32) <= nodes.threshold[node]].max()
        below = split_at(nodes.children_left[node]), split_at(nodes.children_right[node])
        return Split(int(nodes.feature[node]), float(threshold), *below)

    return split_at(0)


def pruned(root: Split | None, x: Floats, y: Ints, complexity: float) -> Split | None:
    """Prune splits that save less than `complexity` times a lone leaf's cost (rpart's `cp`)."""
    price = complexity * COSTS[y].sum(axis=0).min()

    def best(split: Split | None, rows: Ints) -> tuple[Split | None, float]:
        as_leaf = COSTS[y[rows]].sum(axis=0).min()
        if split is None:
            return None, as_leaf
        answer = x[rows, split.feature] <= split.threshold
        yes, yes_cost = best(split.yes, rows[answer])
        no, no_cost = best(split.no, rows[~answer])
        cost = yes_cost + no_cost + price
        return (replace(split, yes=yes, no=no), cost) if cost < as_leaf else (None, as_leaf)

    return best(root, np.arange(len(y)))[0]


def top_features(x: Floats, y: Ints, seed: int) -> Ints:
    return np.argsort(-_screening_forest(x, y, seed).feature_importances_, kind="stable")[
        :TOP_FEATURES
    ]


def promising_splits(x: Floats, y: Ints, seed: int) -> list[tuple[int, float]]:
    """Pairs of feature and threshold, ranked by how much a forest gains from splits near them."""
    shares = np.arange(1, THRESHOLDS_PER_FEATURE + 1) / (THRESHOLDS_PER_FEATURE + 1)
    grid = np.quantile(x, shares, axis=0, method="lower")
    gains: defaultdict[tuple[int, float], float] = defaultdict(float)
    for nodes in (tree.tree_ for tree in _screening_forest(x, y, seed).estimators_):
        impurity = nodes.impurity * nodes.weighted_n_node_samples
        gain = impurity - impurity[nodes.children_left] - impurity[nodes.children_right]
        for node in np.flatnonzero(nodes.children_left != LEAF):
            thresholds = grid[:, nodes.feature[node]]
            nearest = thresholds[np.abs(thresholds - nodes.threshold[node]).argmin()]
            gains[int(nodes.feature[node]), float(nearest)] += gain[node]
    return sorted(gains, key=gains.__getitem__, reverse=True)


def _screening_forest(x: Floats, y: Ints, seed: int) -> Any:
    forest = RandomForestClassifier(
        SCREENING_TREES,
        max_depth=4,
        max_features=0.7,
        max_samples=min(len(y) // 3, SCREENING_RECORDS),
        min_samples_leaf=5,
        random_state=seed,
    )
    return forest.fit(x, y, sample_weight=COST_OF_MISSING[y])
