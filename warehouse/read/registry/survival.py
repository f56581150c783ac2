"""Kaplan-Meier curves for patients who come under observation at different times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import chdtrc

from warehouse.axes import DAYS_A_YEAR
from warehouse.intervals import Z_95

# With late entry the first risk sets are tiny, and one event there would move the whole curve.
FEWEST_AT_RISK = 10


@dataclass(frozen=True)
class LogRank:
    chi_square: float
    degrees_of_freedom: int
    p_value: float


def daily_counts(spans: str) -> str:
    """SQL for the `counts` that `kaplan_meier` and `log_rank` take.

    `spans` is SQL for each patient's `grp`, the days on which the patient `enters` and `leaves`,
    and whether the event was `reached` on leaving.
    """
    return f"""
        SELECT grp, day, sum(entered)::BIGINT AS entered, sum(1 - entered)::BIGINT AS "left",
               count(*) FILTER (reached AND entered = 0) AS reached
        FROM (
            SELECT grp, reached, unnest([enters, leaves]) AS day, unnest([1, 0]) AS entered
            FROM ({spans})
        ) GROUP BY ALL ORDER BY ALL"""


def kaplan_meier(counts: pl.DataFrame, fewest_at_risk: int = FEWEST_AT_RISK) -> pl.DataFrame:
    """The Kaplan-Meier curve of each group, with late entry.

    `counts` has `grp`, `day`, `entered`, `left` and `reached`, in order of group and day. `value`
    is the share who have reached the milestone, with Greenwood's interval on the log-log scale. A
    patient is at risk from the day after they enter. A curve runs from the first day with enough
    patients at risk to the last such day, and counts every event between them. So it describes the
    patients who were still free of the event when it `starts`, in years.
    """
    at_risk, reached, free = pl.col("at_risk"), pl.col("reached"), pl.col("free")
    present = (pl.col("entered") - pl.col("left")).cum_sum()
    enough = at_risk >= fewest_at_risk
    spread = (Z_95 * pl.col("variance").sqrt() / free.log()).exp()
    return (
        counts.with_columns(
            at_risk=present.shift(fill_value=0).over("grp"),
            starts=pl.col("day").filter(present >= fewest_at_risk).min().over("grp") / DAYS_A_YEAR,
        )
        .filter((enough.cum_max() & enough.cum_max(reverse=True)).over("grp"), at_risk > 0)
        .with_columns(
            free=(1 - reached / at_risk).cum_prod().over("grp"),
            variance=(reached / (at_risk * (at_risk - reached))).cum_sum().over("grp"),
        )
        .select(
            "grp",
            "at_risk",
            "reached",
            "starts",
            years=pl.col("day") / DAYS_A_YEAR,
            value=1 - free,
            low=(1 - free**spread).fill_nan(None),
            high=(1 - free ** (1 / spread)).fill_nan(None),
        )
    )


def median_years(curves: pl.DataFrame) -> pl.DataFrame:
    """Each curve's median in years, as `value`, with its interval from `low` to `high`, and when
    the curve `starts`."""

    def crossing(curve: str) -> pl.Expr:
        return pl.col("years").filter(pl.col(curve).round(9) >= 0.5).min()

    return curves.group_by("grp").agg(
        pl.first("starts"), value=crossing("value"), low=crossing("high"), high=crossing("low")
    )


def too_few_for_a_median(counts: pl.DataFrame) -> set[str]:
    """Groups with no curve, or whose curve would reach one half only among too few at risk."""
    drawn = median_years(kaplan_meier(counts))
    among_any = median_years(kaplan_meier(counts, fewest_at_risk=1)).drop_nulls("value")
    found = set(drawn.drop_nulls("value")["grp"])
    not_reached = set(drawn["grp"]) - set(among_any["grp"])
    return set(counts["grp"]) - found - not_reached


def numbers_at_risk(counts: pl.DataFrame, years: Sequence[float]) -> pl.DataFrame:
    """The number `at_risk` in each `grp` at each of `years`: those who have entered and not yet
    left."""
    times = pl.DataFrame({"years": years}, {"years": pl.Float64})
    by_then = pl.col("day") <= DAYS_A_YEAR * pl.col("years")
    return (
        counts.join(times, how="cross", maintain_order="left_right")
        .group_by("grp", "years", maintain_order=True)
        .agg(at_risk=(pl.col("entered") - pl.col("left")).filter(by_then).sum())
    )


def log_rank(counts: pl.DataFrame) -> LogRank | None:
    """The log-rank test of the groups, or None if no event happened while two groups were at risk.

    Each event is compared with the patients at risk on its day, which allows for late entry.
    """
    if counts["grp"].n_unique() < 2:
        return None

    def by_day(values: pl.Expr) -> np.ndarray:
        wide = counts.select("grp", "day", value=values).pivot("grp", index="day", values="value")
        return wide.sort("day").drop("day").fill_null(0).to_numpy().astype(float)

    change, events = by_day(pl.col("entered") - pl.col("left")), by_day(pl.col("reached"))
    at_risk = change.cumsum(axis=0) - change
    informative = (events.sum(axis=1) > 0) & (at_risk.sum(axis=1) > 1)
    at_risk, events = at_risk[informative], events[informative]
    everyone, all_events = at_risk.sum(axis=1), events.sum(axis=1)
    shares = at_risk / everyone[:, None]
    excess = events.sum(axis=0) - all_events @ shares
    weights = all_events * (everyone - all_events) / (everyone - 1)
    variance = np.diag(weights @ shares) - shares.T @ (weights[:, None] * shares)
    freedom = int(np.linalg.matrix_rank(variance, tol=1e-8))
    if not freedom:
        return None
    chi_square = float(excess @ np.linalg.pinv(variance, rtol=1e-10) @ excess)
    return LogRank(chi_square, freedom, float(chdtrc(freedom, chi_square)))


def monthly(curves: pl.DataFrame) -> pl.DataFrame:
    """The last point of each month of the curves, which is enough to draw them."""
    return curves.filter(pl.struct("grp", month=(12 * pl.col("years")).floor()).is_last_distinct())
