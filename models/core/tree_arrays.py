"""Decision trees as plain arrays, whichever library grew them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.core.archive import Storable
from models.core.sample import Floats, Ints

LEAF = -1
MOST_LEVELS, MOST_TREES = 200, 10_000
EMPTY_LEAF_WEIGHT = 1e-6
"""CatBoost grows leaves that no training record reaches, and SHAP values divide by weights."""


class Nodes(NamedTuple):
    """Arrays with one entry for each node. A record goes left if `x[feature] <= threshold`."""

    left: NDArray[np.int32]
    """The child's position within its own tree, always after its parent's, or else `LEAF`."""
    right: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: Floats
    missing_goes_left: NDArray[np.bool_]
    weight: Floats
    """The weight of the training records that reach the node."""
    value: Floats
    """A leaf's value, with one column for each output."""


TYPES: tuple[Any, ...] = (*[np.int32] * 3, np.float64, np.bool_, np.float64, np.float64)


@dataclass(frozen=True)
class TreeArrays(Storable):
    """Trees whose output is `offset` plus the value of the leaf that a record reaches in each.

    Compiled code follows the positions in these arrays without checking them, and the arrays may
    come from a stranger's file. So nothing can be constructed that is not a set of proper trees.
    """

    arrays: Sequence[NDArray[Any]]
    """The arrays of `Nodes`, with the trees one after another."""
    starts: Ints
    """The position of each tree's root, followed by the number of nodes."""
    offset: float
    single_precision: bool
    """Whether the library rounded the inputs to single precision before it compared them."""

    def __post_init__(self) -> None:
        nodes, sizes = self.nodes, np.diff(self.starts)
        count = len(nodes.left)
        shapes = [(count,)] * 6 + [(count, nodes.value.shape[1])]
        _require([(a.dtype, a.shape) for a in nodes] == list(zip(TYPES, shapes, strict=True)))
        _require(self.starts.dtype == np.int64 and sizes.ndim == 1 and sizes.min() > 0)
        _require(self.starts.min() == self.starts[0] == 0 and self.starts[-1] == count)
        _require(len(sizes) <= MOST_TREES)
        splits = np.flatnonzero(nodes.left != LEAF)
        children = self._children(splits)
        ends = np.repeat(self.starts[1:], sizes)[splits]
        _require(((splits < children) & (children < ends)).all())
        every_node = np.concatenate([self.starts[:-1], children.ravel()])
        _require((np.bincount(every_node, minlength=count) == 1).all())
        _require((nodes.feature[splits] >= 0).all() and len(self._levels) <= MOST_LEVELS)

    @classmethod
    def of(
        cls, trees: Sequence[Sequence[Any]], offset: float = 0, *, single_precision: bool = False
    ) -> "TreeArrays":
        """Joins trees that are each given as the arrays of `Nodes`."""
        columns = zip(zip(*trees, strict=True), TYPES, strict=True)
        arrays: list[NDArray[Any]] = [
            np.concatenate(column).astype(dtype) for column, dtype in columns
        ]
        starts = np.cumsum([0, *(len(tree[0]) for tree in trees)], dtype=np.int64)
        return cls(arrays, starts, float(offset), single_precision)

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(*map(np.ascontiguousarray, self.arrays))

    def each_tree(self) -> Iterator[Nodes]:
        arrays: Sequence[Any] = self.nodes._replace(weight=self._weights)
        for start, end in pairwise(self.starts):
            yield Nodes(*(array[start:end] for array in arrays))

    def inputs(self, x: Floats) -> Floats:
        """The records as the trees compare them. Missing values are NaN."""
        _require((self.nodes.feature[self.nodes.left != LEAF] < x.shape[1]).all())
        rounded = x.astype(np.float32) if self.single_precision else x
        return np.ascontiguousarray(rounded, np.float64)

    def output(self, x: Floats, leaf_values: Floats | None = None) -> Floats:
        """The trees' output for each record. `leaf_values` may replace the leaves' values."""
        from models.core.tree_walk import sum_of_leaves  # numba is slow to import.

        values = self.nodes.value if leaf_values is None else leaf_values
        _require(len(values) == len(self.nodes.value))
        nodes = self.nodes._replace(value=np.ascontiguousarray(values, np.float64))
        return self.offset + sum_of_leaves(nodes, self.starts, self.inputs(x))

    @cached_property
    def mean_output(self) -> Floats:
        """The mean output over the training records."""
        shares = self._weights / self._weights[self._roots]
        return self.offset + np.where(self.nodes.left == LEAF, shares, 0) @ self.nodes.value

    @cached_property
    def _roots(self) -> Ints:
        return np.repeat(self.starts[:-1], np.diff(self.starts))

    def _children(self, splits: Ints) -> Ints:
        return self._roots[splits] + np.stack([self.nodes.left[splits], self.nodes.right[splits]])

    @cached_property
    def _levels(self) -> list[Ints]:
        """The splits at each depth, from the roots down."""
        levels, reached = list[Ints](), self.starts[:-1]
        while len(reached) and len(levels) <= MOST_LEVELS:
            levels.append(reached[self.nodes.left[reached] != LEAF])
            reached = self._children(levels[-1]).ravel()
        return levels

    @cached_property
    def _weights(self) -> Floats:
        """Positive weights, with each split's exactly the sum of its children's."""
        weights = np.maximum(self.nodes.weight, EMPTY_LEAF_WEIGHT)
        for splits in reversed(self._levels):
            weights[splits] = weights[self._children(splits)].sum(axis=0)
        return weights


def _require(is_sound: bool | np.bool_) -> None:
    if not is_sound:
        raise ValueError("The trees are malformed.")
