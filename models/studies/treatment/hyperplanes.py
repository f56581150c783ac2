"""Local search that turns a tree's splits into weighted sums of a few features.

With the rest of the tree fixed, a node has a two-class problem: send each record to the side that
is cheaper for it. A new split is kept only if the whole tree's training cost falls. The result is
a local optimum, not an optimal tree.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from models.core.sample import Floats, Ints
from models.core.standardiser import Standardiser
from models.studies.treatment.tree import COSTS, Tree, cheapest_calls

MOST_TERMS = 4
MOST_PASSES = 5
LEAST_SAVING = 0.003
"""The share of the cost that each extra term must save, since terms make a tree harder to read."""
WEIGHT_DECIMALS, THRESHOLD_DECIMALS = 2, 3


def with_hyperplanes(tree: Tree, x: Floats, y: Ints, min_leaf: int) -> Tree:
    for _ in range(MOST_PASSES):
        before = tree
        for node in np.flatnonzero(~tree.is_leaf):
            tree = _improved_at(tree, int(node), x, y, min_leaf)
        if tree is before:
            break
    return tree


def _improved_at(tree: Tree, node: int, x: Floats, y: Ints, min_leaf: int) -> Tree:
    calls, here = cheapest_calls(tree.counts(x, y)), tree.reached(x)[:, node]
    on_yes, on_no = (
        COSTS[y[here], calls[tree.leaves(x[here], child)]] for child in tree.children[node]
    )
    gain = on_no - on_yes
    if not gain.min() < 0 < gain.max():
        return tree

    def penalised_cost(option: Tree) -> float:
        return option.cost(x, y) * (1 + LEAST_SAVING * np.count_nonzero(option.weights[node]))

    options = (
        tree.with_split(node, *split) for split in _splits(x[here][gain != 0], gain[gain != 0])
    )
    allowed = (o for o in options if o.counts(x, y).sum(axis=1).min() >= min_leaf)
    return min([tree, *allowed], key=penalised_cost)


def _splits(x: Floats, gain: Floats) -> Iterator[tuple[Floats, float]]:
    """Splits of one term, then two, and so on. `gain` is what a record saves by answering yes."""
    standardise = Standardiser.fitted_to(x)
    scaled, should_say_no, stake = standardise(x), gain < 0, np.abs(gain)
    residual = should_say_no - np.average(should_say_no, weights=stake)
    chosen: list[int] = []
    for _ in range(min(MOST_TERMS, x.shape[1])):
        promise = np.abs((stake * residual) @ scaled)
        promise[chosen] = -1
        chosen.append(int(promise.argmax()))
        fit = LogisticRegression(C=100).fit(scaled[:, chosen], should_say_no, sample_weight=stake)
        residual = should_say_no - fit.predict_proba(scaled[:, chosen])[:, 1]
        weights = np.zeros(x.shape[1])
        weights[chosen] = fit.coef_[0] / standardise.scale[chosen]
        if weights.any():
            weights = (weights / np.abs(weights).max()).round(WEIGHT_DECIMALS)
            yield weights, _best_threshold(x @ weights, gain)


def _best_threshold(sums: Floats, gain: Floats) -> float:
    order = np.argsort(sums, kind="stable")
    last_yes = sums[order[gain[order].cumsum().argmax()]]
    return float(np.ceil(last_yes * 10**THRESHOLD_DECIMALS) / 10**THRESHOLD_DECIMALS)
