"""The search for tables that add up as well as the true ones, but differ in a given count."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

Cell = frozenset[tuple[str, Hashable]]
PARTNER_SITES = 5


@dataclass(frozen=True)
class Sites:
    """Keeps a search among a few sites, or its time would grow with the square of their number."""

    site: np.ndarray
    """A number for each cell's site, and 0 where it counts all of them."""
    rest: np.ndarray
    """A number for its other conditions."""

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Self:
        def numbered(conditions: list[Cell]) -> np.ndarray:
            numbers: dict[Cell, int] = {frozenset(): 0}
            return np.array([numbers.setdefault(each, len(numbers)) for each in conditions])

        sites = [frozenset(each for each in cell if each[0] == "site") for cell in cells]
        return cls(numbered(sites), numbered(list(map(frozenset.difference, cells, sites))))

    def near(self, target: int, costs: np.ndarray) -> np.ndarray:
        """Which cells may change with a site's: its own, the totals, and the cells of the sites at
        which the same count is cheapest to hide."""
        own = self.site[target]
        if not own:
            return np.ones(len(self.site), bool)
        same = np.flatnonzero((self.rest == self.rest[target]) & ~np.isin(self.site, [0, own]))
        partners = self.site[same[costs[same].argsort(kind="stable")[:PARTNER_SITES]]]
        return np.isin(self.site, [0, own, *partners])


def cheapest_change(
    target: int,
    prices: np.ndarray,
    most: np.ndarray,
    whole: np.ndarray,
    equations: sparse.csc_array,
) -> np.ndarray:
    """What to add to each count so that the target moves by one, and the equations still hold.

    `prices` and `most` have a row for a rise and a row for a fall.
    """
    used = equations[np.unique(equations.indices)]
    adds_up = LinearConstraint(sparse.hstack([used, -used], format="csc"), 0, 0)
    costs, whole = prices.ravel(), np.tile(whole, 2)
    # Whole numbers and presolving are slow. So each direction is first tried without them, which
    # mostly gives whole numbers anyway, and otherwise the least that it can cost.
    trials = []
    for direction in np.flatnonzero(most[:, target]):
        low, high = np.zeros_like(most), most.copy()
        low[direction, target], high[1 - direction, target] = 1, 0
        bounds = Bounds(low.ravel(), high.ravel())
        trial = milp(costs, bounds=bounds, constraints=adds_up, options={"presolve": False})
        if trial.success:
            trials.append((trial, bounds))
    best = None
    for found, bounds in sorted(trials, key=lambda each: each[0].fun):
        if best and best.fun <= found.fun:
            break
        if not np.allclose(found.x[whole], found.x[whole].round()):
            found = milp(costs, integrality=whole, bounds=bounds, constraints=adds_up)
        if found.success and not (best and best.fun <= found.fun):
            best = found
    assert best, "A patient can always be counted twice."
    rises, falls = best.x.round().reshape(2, -1)
    return np.asarray(rises - falls)
