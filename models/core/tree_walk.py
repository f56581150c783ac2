"""Compiled prediction from trees."""

import numba
import numpy as np

from models.core.sample import Floats, Ints
from models.core.tree_arrays import LEAF, Nodes


@numba.njit(nogil=True, cache=True)
def sum_of_leaves(nodes: Nodes, starts: Ints, x: Floats) -> Floats:
    """The sum, over the trees, of the leaves that each record reaches."""
    left, right, feature, threshold, missing_goes_left, _, value = nodes
    total = np.zeros((len(x), value.shape[1]))
    for root in starts[:-1]:
        for row in range(len(x)):
            node = root
            while left[node] != LEAF:
                cell = x[row, feature[node]]
                goes_left = missing_goes_left[node] if np.isnan(cell) else cell <= threshold[node]
                node = root + (left[node] if goes_left else right[node])
            for output in range(value.shape[1]):
                total[row, output] += value[node, output]
    return total
