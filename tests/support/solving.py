"""A reader who solves for a report's hidden counts, by integer programming."""

from itertools import product

import numpy as np
import polars as pl
from scipy.optimize import LinearConstraint, milp

MARKS = {"<5": (1, 4), "hidden": (1, np.inf)}


class Reader:
    """Their unknowns are how many patients there are of each kind that the rules allow."""

    def __init__(self, values, *rules):
        rows = list(product(*values.values()))
        self.kinds = pl.DataFrame(rows, list(values), orient="row", infer_schema_length=None)
        self.kinds = self.kinds.filter(*rules)
        self.facts, self.hidden = [], []

    def among(self, **conditions):
        matches = (pl.col(name).eq_missing(value) for name, value in conditions.items())
        matching = self.kinds.with_columns(match=pl.all_horizontal(True, *matches))
        return matching["match"].to_numpy().astype(float)

    def knows(self, weights, low=0, high=np.inf):
        self.facts.append((weights, low, high))

    def reads(self, text, **conditions):
        counted = self.among(**conditions)
        if text in MARKS:
            self.hidden.append((conditions, counted))
        self.knows(counted, *MARKS.get(text) or 2 * [int(text.replace(",", ""))])

    def solves(self):
        """The hidden counts that can have only one value."""
        first = self._patients()
        assert first is not None, "The true patients must fit."
        found, solved = [first], []
        for conditions, counted in self.hidden:
            value = counted @ first
            for limits in ((value + 1, np.inf), (0, value - 1)):
                if all(counted @ patients == value for patients in found):
                    other = self._patients((counted, *limits))
                    found += [] if other is None else [other]
            if all(counted @ patients == value for patients in found):
                solved.append((conditions, value))
        return solved

    def _patients(self, *supposing):
        facts = LinearConstraint(*map(np.array, zip(*self.facts, *supposing, strict=True)))
        result = milp(np.zeros(self.kinds.height), integrality=1, constraints=facts)
        return None if result.x is None else result.x.round()


def only_if(claim, condition):
    return ~claim.fill_null(False) | condition.fill_null(False)
