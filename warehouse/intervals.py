"""Estimates with their 95% intervals."""

from dataclasses import dataclass
from typing import TypeVar

import polars as pl

Z_95 = 1.959964
Count = TypeVar("Count", float, pl.Expr)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. The value is NaN if undefined, like the AUC of a single class.

    >>> f"{Estimate(0.887, 0.849, 0.922):.2f}"
    '0.89 (0.85 to 0.92)'
    """

    value: float
    ci_low: float
    ci_high: float

    @property
    def is_defined(self) -> bool:
        return self.value == self.value

    def __format__(self, style: str) -> str:
        if not self.is_defined:
            return "–"
        style = style or ".3f"
        return f"{self.value:{style}} ({self.ci_low:{style}} to {self.ci_high:{style}})"

    def __str__(self) -> str:
        return format(self)


def with_intervals(rows: pl.DataFrame, style: str = "", value: str = "value") -> pl.Series:
    """Each row's `value`, `ci_low` and `ci_high`, as text."""
    numbers = rows.select(value, "ci_low", "ci_high").cast(pl.Float64).fill_null(float("nan"))
    return pl.Series([format(Estimate(*row), style) for row in numbers.rows()], dtype=pl.String)


def wilson(successes: Count, total: Count) -> tuple[Count, Count]:
    """Wilson's 95% interval for a share of independent patients. Takes numbers or expressions."""
    centre = (successes + Z_95**2 / 2) / (total + Z_95**2)
    spread = (successes * (total - successes) / total + Z_95**2 / 4) ** 0.5
    margin = Z_95 * spread / (total + Z_95**2)
    return centre - margin, centre + margin
