"""The reference limits for CSF proteins, for numbers and for polars expressions alike.

A quotient is a CSF concentration over the serum's. Here, as on laboratory reports, quotients are
in thousandths: mg/L over g/L.
"""

from typing import TypeVar

import polars as pl

Value = TypeVar("Value", float, pl.Expr)

IGG_INDEX_CUTOFF = 0.70
"""The conventional cut-off, which the SYNAPSI paper (doi:10.1093/ajcp/aqaf119) compares with."""


def igg_limit(albumin_quotient: Value) -> Value:
    """Reiber's hyperbola: the highest IgG quotient that diffusion from the blood explains."""
    return 0.93 * (albumin_quotient**2 + 6) ** 0.5 - 1.7


def albumin_limit(age_years: Value) -> Value:
    """Reiber's highest albumin quotient of an intact blood-CSF barrier."""
    return 4 + age_years / 15
