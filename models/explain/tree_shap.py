"""Path-dependent TreeSHAP for a tree, forest or booster, many rows at a time.

Take one leaf, with value v. For each feature j on the path to it, let

    s_j = 1 if the row follows every split on j along the path, and otherwise 0;
    w_j = the share of the training weight that follows those splits.

Knowing only the features in S, the leaf is worth v * prod(s_j, j in S) * prod(w_j, j not in S).
Shapley's weights are beta integrals, so feature i's share of the leaf is

    integral from 0 to 1 of  v * prod(f_j(t), all j) * (s_i - w_i) / f_i(t)  dt,
    where f_j(t) = t * s_j + (1 - t) * w_j.

With d features on the path the integrand is a polynomial of degree d - 1, which Gauss-Legendre
quadrature integrates exactly from ceil(d / 2) points. The points are the same for all leaves, so
one tour of the tree serves them all:

- Going down an edge, the product swaps its feature's old factor f for the new one.
- Coming back up, the feature is credited with the sum of v * product over the leaves below, times
  the edge's change in (s - w) / f. Along a path those changes add up to the leaf's own term.

Every row takes the same tour, so the innermost loops run over rows, without branches.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from models.core.sample import Floats, Ints
from models.core.tree_arrays import LEAF, Nodes, TreeArrays

Singles = NDArray[np.float32]

BLOCK = 256
"""Rows per tour: enough to repay each step's bookkeeping, and few enough to stay in the cache."""
USUAL_POINTS = 6
"""Quadrature points. Six are exact for paths with up to 12 features, and nearly so for more."""
TOLERANCE = 2e-6
"""A row whose values miss its output by more is done again, with enough points to be exact."""
ROOT = 0
compiled = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})


class Edges(NamedTuple):
    """The edge that leads to each node."""

    parent: Ints
    depth: Ints
    earlier: Ints
    """The nearest edge above that splits on the same feature, or else `ROOT`."""
    share: Floats
    """The share w for the edge's feature, over the path down to and including the edge."""


def tree_shap(trees: TreeArrays, column: int, x: Floats, output: Floats) -> Floats:
    """SHAP values for one column of the trees' output, which is given as a check on them."""
    x, exact_points = trees.inputs(x), (x.shape[1] + 1) // 2
    each = [tree._replace(value=tree.value[:, column].copy()) for tree in trees.each_tree()]
    shap = _shap_values(each, x, min(USUAL_POINTS, exact_points))
    is_off = np.abs(trees.mean_output[column] + shap.sum(axis=1) - output) > TOLERANCE
    if is_off.any():
        shap[is_off] = _shap_values(each, x[is_off], exact_points)
    return shap


def _shap_values(trees: list[Nodes], x: Floats, point_count: int) -> Floats:
    rows, features = x.shape
    padded = np.pad(x, ((0, -rows % BLOCK), (0, 0)))
    blocks = np.ascontiguousarray(padded.reshape(-1, BLOCK, features).transpose(0, 2, 1))
    points, weights = np.polynomial.legendre.leggauss(point_count)  # These are for -1 to 1.
    total = np.zeros(blocks.shape)
    for tree in trees:
        _add_tree(tree, (points + 1) / 2, weights / 2, blocks, total)
    return total.transpose(0, 2, 1).reshape(-1, features)[:rows]


@compiled
def _edges(tree: Nodes) -> Edges:
    count = len(tree.left)
    parent, depth = np.zeros(count, np.int64), np.zeros(count, np.int64)
    earlier, share = np.zeros(count, np.int64), np.ones(count)
    for node in range(count):
        if tree.left[node] == LEAF:
            continue
        above = node
        while above != ROOT and tree.feature[parent[above]] != tree.feature[node]:
            above = parent[above]
        for child in (tree.left[node], tree.right[node]):
            parent[child], depth[child], earlier[child] = node, depth[node] + 1, above
            share[child] = share[above] * tree.weight[child] / tree.weight[node]
    return Edges(parent, depth, earlier, share)


@compiled
def _tour(tree: Nodes) -> tuple[Ints, Floats]:
    """The steps, `node` to go down to it and `-node` to come back, and what each node adds.

    A node is worth its two children together. So it can take over the value of a child that is
    a leaf, if that is deducted on the other side, and the tour can leave that leaf out.
    """
    total = tree.value.copy()
    for node in range(len(total) - 1, -1, -1):
        left, right = tree.left[node], tree.right[node]
        if left != LEAF:
            total[node] = total[left if tree.left[left] == LEAF else right]
    adds = np.zeros(len(total))
    steps, taken = np.empty(2 * len(total), np.int64), 0
    pending = [ROOT]
    while pending:
        node = pending.pop()
        if node != ROOT:
            steps[taken] = node
            taken += 1
        if node < ROOT or tree.left[node] == LEAF:
            continue
        for child in (tree.left[node], tree.right[node]):
            adds[child] = total[child] - total[node]
            if adds[child] != 0 or tree.left[child] != LEAF:
                pending.append(-child)
                pending.append(child)
    return steps[:taken], adds


@compiled
def _coefficients(edges: Edges, points: Floats, weights: Floats) -> tuple[Singles, Singles]:
    """The ratio of new factor to old, and the weighted change in (s - w) / f, by edge and point.

    Both depend on a row only through s before and after the edge, which are 0 or 1. So the ratio
    is a + b * before + c * after, stored as (a, b, c), and the change has only a b and a c.
    """
    ratio = np.empty((len(edges.share), len(points), 3), np.float32)
    change = np.empty((len(edges.share), len(points), 2), np.float32)
    for node in range(len(edges.share)):
        old, new = edges.share[edges.earlier[node]], edges.share[node]
        for point in range(len(points)):
            t = points[point]
            old_factor, new_factor = t + (1 - t) * old, t + (1 - t) * new
            ratio[node, point, 0] = new / old
            ratio[node, point, 1] = (1 - t) * new / old_factor - new / old
            ratio[node, point, 2] = t / old_factor
            change[node, point, 0] = -weights[point] / ((1 - t) * old_factor)
            change[node, point, 1] = weights[point] / ((1 - t) * new_factor)
    return ratio, change


@compiled
def _add_tree(tree: Nodes, points: Floats, weights: Floats, blocks: Floats, shap: Floats) -> None:
    """Adds one tree's values to `shap`. Like `blocks`, it is by block, feature and row."""
    edges = _edges(tree)
    steps, adds = _tour(tree)
    ratio, change = _coefficients(edges, points, weights)
    # By depth along the current path: s, the product of factors, and the sum over leaves below.
    depths = edges.depth.max() + 1
    follows = np.ones((depths, BLOCK), np.float32)
    product = np.ones((depths, len(points), BLOCK), np.float32)
    below = np.zeros((depths, len(points), BLOCK), np.float32)
    earned = np.zeros(BLOCK, np.float32)

    for block in range(len(blocks)):
        for step in steps:
            node = abs(step)
            split = edges.parent[node]
            # Unsigned indices spare a test for negative ones, which would stop vectorisation.
            here, above = np.uint64(edges.depth[node]), np.uint64(edges.depth[split])
            earlier = np.uint64(edges.depth[edges.earlier[node]])
            feature = np.uint64(tree.feature[split])
            if step > 0:
                threshold, value = tree.threshold[split], np.float32(adds[node])
                low = np.float32(tree.left[split] == node)
                high = np.float32(1) - low
                missing = low if tree.missing_goes_left[split] else high
                for row in range(BLOCK):
                    x = blocks[block, feature, row]
                    comes_here = low if x <= threshold else high if x > threshold else missing
                    follows[here, row] = follows[earlier, row] * comes_here
                for point in range(len(points)):
                    a, b, c = ratio[node, point, 0], ratio[node, point, 1], ratio[node, point, 2]
                    for row in range(BLOCK):
                        swap = a + b * follows[earlier, row] + c * follows[here, row]
                        swapped = product[above, point, row] * swap
                        product[here, point, row] = swapped
                        below[here, point, row] = value * swapped
            else:
                for point in range(len(points)):
                    b, c = change[node, point, 0], change[node, point, 1]
                    for row in range(BLOCK):
                        leaves = below[here, point, row]
                        credit = b * follows[earlier, row] + c * follows[here, row]
                        earned[row] += leaves * credit
                        below[above, point, row] += leaves
                for row in range(BLOCK):
                    shap[block, feature, row] += earned[row]
                    earned[row] = 0
