"""Whether the two arms can be compared fairly. The checks see covariates, and never an outcome."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from warehouse.read.drug_comparison.arms import Arms, arm_title
from warehouse.read.drug_comparison.weighting import Term, Weighting

# Our limits, which docs/comparing-drugs.md gives.
FEWEST_EFFECTIVE_PATIENTS = 50
EQUIPOISE = (0.3, 0.7)
"""The preference scores of patients who might well have been given either drug."""
LEAST_SHARE_IN_EQUIPOISE = 0.2
LARGEST_DIFFERENCE = 0.1
PREFERENCE_BINS = 10


@dataclass(frozen=True)
class Failure:
    """A check that failed. Its `reason` holds no count, so a report may print it."""

    reason: str
    remedy: str


@dataclass(frozen=True)
class Checks:
    effective_patients: list[float]
    in_equipoise: int
    preference_counts: list[list[int]]
    """The number of each arm's patients in each tenth of the preference score."""
    balance: pl.DataFrame
    """Each `term` and its `kind`, the arms' means (`first`, `second`), the patients behind them
    (`first_count`, `second_count`), and the standardised difference `before` and `after` weighting.
    The count of a share is of the patients in the category. The count of a number is of those who
    do not have its commonest value, since a mean of mostly zeros gives that count away."""
    failures: list[Failure]


def check(weighting: Weighting, arms: Arms) -> Checks:
    preference = weighting.preference
    in_equipoise = (preference >= EQUIPOISE[0]) & (preference <= EQUIPOISE[1])
    balance = pl.DataFrame([_balance(term, weighting) for term in weighting.terms], BALANCE)
    failures = []
    sizes = zip(arms, weighting.effective_patients, strict=True)
    if small := [arm_title(arm) for arm, size in sizes if size < FEWEST_EFFECTIVE_PATIENTS]:
        failures.append(
            Failure(
                f"Too few patients: under {FEWEST_EFFECTIVE_PATIENTS} effective patients started "
                f"{', and as few started '.join(small)}.",
                "A wider group, more sites, or drugs that are started more often may help.",
            )
        )
    if in_equipoise.mean() < LEAST_SHARE_IN_EQUIPOISE:
        failures.append(
            Failure(
                f"Too little overlap: under {LEAST_SHARE_IN_EQUIPOISE:.0%} of the patients might "
                "well have been given either treatment.",
                "Compare drugs that are given to similar patients in the same years, or choose a "
                "group in which both are usual.",
            )
        )
    if unbalanced := balance.filter(pl.col("after").abs() > LARGEST_DIFFERENCE)["term"].to_list():
        failures.append(
            Failure(
                f"Poor balance: after weighting, a standardised difference is over "
                f"{LARGEST_DIFFERENCE} for {'; '.join(f'“{term}”' for term in unbalanced)}.",
                "More patients may help, or a group with a narrower range of those values.",
            )
        )
    counts = [np.histogram(preference[arm], PREFERENCE_BINS, (0, 1))[0] for arm in weighting.arms]
    return Checks(
        weighting.effective_patients,
        int(in_equipoise.sum()),
        [each.tolist() for each in counts],
        balance,
        failures,
    )


BALANCE = pl.Schema(
    dict.fromkeys(("term", "kind"), pl.String)
    | dict.fromkeys(("first_count", "second_count"), pl.Int64)
    | dict.fromkeys(("first", "second", "before", "after"), pl.Float64)
)


def _count_uncommon(values: np.ndarray) -> int:
    return len(values) - np.unique(values, return_counts=True)[1].max(initial=0)


def _balance(term: Term, weighting: Weighting) -> dict[str, object]:
    """One row of `Checks.balance`. Both differences are in units of the unweighted pooled SD."""
    known = [arm & ~np.isnan(term.values) for arm in weighting.arms]
    first, second = (term.values[arm] for arm in known)
    count = np.count_nonzero if term.kind == "share" else _count_uncommon
    row: dict[str, object] = {"term": term.title, "kind": term.kind}
    row |= {"first_count": count(first), "second_count": count(second)}
    if not (len(first) and len(second)):
        return row
    spread = np.sqrt((first.var() + second.var()) / 2) or np.nanstd(term.values)
    # Missing values are filled with the mean. Otherwise a few known values with tiny weights could
    # fail the balance check.
    filled = np.nan_to_num(term.values, nan=np.nanmean(term.values))
    weighted = [np.average(filled[arm], weights=weighting.weights[arm]) for arm in weighting.arms]
    return {
        **row,
        "first": first.mean(),
        "second": second.mean(),
        "before": (first.mean() - second.mean()) / spread,
        "after": (weighted[0] - weighted[1]) / spread,
    }
