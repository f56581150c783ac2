"""The cheapest tree of a given depth over a list of candidate splits, found by pystreed."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from models.core.sample import Floats, Ints
from models.studies.treatment.greedy import cart, promising_splits
from models.studies.treatment.tree import COSTS, Search, Split, Tree

TIME_LIMIT_SECONDS = 3600
"""The solver requires a time limit. No search here comes near it, and reaching it is reported."""


def why_unavailable() -> str | None:
    if find_spec("pystreed"):
        return None
    return "it needs pystreed, from the optional extra `trees`, which is not installed"


def optimal_tree(
    x: Floats, y: Ints, depth: int, min_leaf: int, splits: int, seed: int
) -> tuple[Split | None, Search]:
    """Find the cheapest tree over the candidate splits, and return it with the search's details.

    CART's own splits are always candidates, so the result never costs more than CART's tree.
    """
    greedy = cart(x, y, depth, min_leaf)
    own = dict.fromkeys(_questions(greedy))
    candidates = [*own | dict.fromkeys(promising_splits(x, y, seed))][: max(splits, len(own))]
    if greedy is None or not candidates:  # No split leaves enough records on both sides.
        return None, {}
    features, thresholds = map(list, zip(*candidates, strict=True))
    is_above = (x[:, features] > thresholds).astype(np.intc)
    solver = _solved(is_above, y, depth, min_leaf)
    proved = solver.fit_result.is_optimal()

    def split_at(node: Any) -> Split | None:
        if node.is_leaf_node():
            return None
        below = split_at(node.left_child), split_at(node.right_child)
        feature, threshold = candidates[node.feature]
        return Split(feature, threshold, *below)

    # How far an unfinished search got depends on the machine, so it is not used.
    root = split_at(solver.get_tree()) if proved else greedy
    answers = is_above.astype(np.float64)
    cart_on_candidates = Tree.of(cart(answers, y, depth, min_leaf), len(candidates))
    return root, {
        "proved_optimal": proved,
        "candidate_splits": candidates,
        "cart_cost": cart_on_candidates.cost(answers, y),
    }


def _solved(is_above: np.ndarray, y: Ints, depth: int, min_leaf: int) -> Any:
    from pystreed import STreeDInstanceCostSensitiveClassifier  # Optional, and slow to import.

    solver = STreeDInstanceCostSensitiveClassifier(
        max_depth=depth, min_leaf_node_size=min_leaf, time_limit=TIME_LIMIT_SECONDS
    )
    return solver.fit(is_above, COSTS[y])


def _questions(split: Split | None) -> Iterator[tuple[int, float]]:
    if split:
        yield split.feature, split.threshold
        yield from _questions(split.yes)
        yield from _questions(split.no)
