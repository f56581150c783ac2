"""Exact interventional Shapley values of a booster's probability.

A coalition of features is worth the mean probability of the hybrids that take those features from
the record and the others from a background record. With ten features or fewer, every coalition
can be visited.

shap's TreeExplainer offers `model_output="probability"`, but it finds values in log-odds and then
stretches them to fit. They add up, yet are not the probability's Shapley values, and are far from
them where large effects oppose each other, as CSF IgG and the albumin quotient do.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import comb, expit

from models.core.sample import Floats
from models.core.tree_arrays import LEAF, Nodes, TreeArrays

MOST_FEATURES = 10
HYBRIDS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Leaves:
    """A booster as boxes. Its log-odds are `offset` plus the value of each box that holds x."""

    above: Floats
    up_to: Floats
    """The bounds of each leaf (row) on each feature (column). A box is `above < x <= up_to`."""
    values: Floats
    offset: float

    @classmethod
    def of(cls, trees: TreeArrays, features: int) -> "Leaves":
        anywhere = np.full(features, np.inf)
        boxes = [box for tree in trees.each_tree() for box in _boxes(tree, 0, -anywhere, anywhere)]
        above, up_to, values = (np.array(part, np.float64) for part in zip(*boxes, strict=True))
        return cls(above, up_to, values, trees.offset)


def probability_shap(leaves: Leaves, x: Floats, background: Floats) -> tuple[float, Floats]:
    """The background's mean probability, and each feature's share of each record's gap from it."""
    groups = _by_features_asked(leaves)
    step = max(1, HYBRIDS_AT_ONCE // (len(background) << x.shape[1]))
    parts = []
    for start in range(0, len(x), step):
        log_odds = _hybrid_log_odds(leaves, groups, x[start : start + step], background)
        parts.append(expit(log_odds, out=log_odds).mean(axis=-1))
    worth = np.concatenate(parts, axis=-1)
    return float(worth.flat[0]), _shapley_values(worth)


def _boxes(
    tree: Nodes, node: int, above: Floats, up_to: Floats
) -> Iterator[tuple[Floats, Floats, float]]:
    if tree.left[node] == LEAF:
        yield above, up_to, tree.value[node, 0]
        return
    feature, threshold = tree.feature[node], tree.threshold[node]
    left_up_to, right_above = up_to.copy(), above.copy()
    left_up_to[feature] = min(up_to[feature], threshold)
    right_above[feature] = max(above[feature], threshold)
    yield from _boxes(tree, tree.left[node], above, left_up_to)
    yield from _boxes(tree, tree.right[node], right_above, up_to)


def _by_features_asked(leaves: Leaves) -> dict[tuple[int, ...], list[int]]:
    groups = defaultdict(list)
    for leaf, bounded in enumerate(np.isfinite(leaves.above) | np.isfinite(leaves.up_to)):
        groups[tuple(np.flatnonzero(bounded).tolist())].append(leaf)
    return groups


def _hybrid_log_odds(
    leaves: Leaves, groups: dict[tuple[int, ...], list[int]], x: Floats, background: Floats
) -> Floats:
    """The log-odds of every hybrid of a record and a background record.

    The result has an axis for each feature, where 1 means that the feature comes from the record.
    The last two axes are the records and the background.

    A leaf asks about only a few features, so its group is worked out for their coalitions alone.
    Differencing along each axis leaves what each subset adds (the Möbius transform), and one
    running sum at the end carries all of those to the coalitions that contain them.
    """
    features = x.shape[1]
    total = np.zeros((*[2] * features, len(x), len(background)))
    total[(0,) * features] = leaves.offset
    for asked, group in groups.items():
        own = _inside(leaves, group, asked, x)
        rest = _inside(leaves, group, asked, background)[::-1] * leaves.values[group]
        part = (own @ rest.swapaxes(1, 2)).reshape(*[2] * len(asked), *total.shape[-2:])
        for axis in range(len(asked)):
            without, with_ = np.moveaxis(part, axis, 0)
            with_ -= without
        total[tuple(slice(None) if f in asked else 0 for f in range(features))] += part
    for axis in range(features):
        without, with_ = np.moveaxis(total, axis, 0)
        with_ += without
    return total


def _inside(leaves: Leaves, group: list[int], asked: tuple[int, ...], x: Floats) -> Floats:
    """Whether all of a subset's features lie in a leaf's box, by subset, record and leaf."""
    inside = np.ones((1, len(x), len(group)), dtype=bool)
    for feature in reversed(asked):
        value = x[:, [feature]]
        fits = (leaves.above[group, feature] < value) & (value <= leaves.up_to[group, feature])
        inside = np.concatenate([inside, inside & fits])
    return inside.astype(np.float64)


def _shapley_values(worth: Floats) -> Floats:
    """Shapley values from coalitions' `worth`, which has an axis per feature, then records."""
    others = worth.ndim - 2
    sizes = np.bitwise_count(np.arange(2**others))
    weights = 1 / ((others + 1) * comb(others, sizes))
    gains = (np.diff(worth, axis=axis).reshape(2**others, -1) for axis in range(others + 1))
    return np.column_stack([weights @ gain for gain in gains])
