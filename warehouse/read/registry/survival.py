"""Kaplan-Meier curves for patients who come under observation at different times."""

import polars as pl

from warehouse.intervals import Z_95

# With late entry the first risk sets are tiny, and one event there would move the whole curve.
FEWEST_AT_RISK = 10


def kaplan_meier(counts: pl.DataFrame, fewest_at_risk: int = FEWEST_AT_RISK) -> pl.DataFrame:
    """`counts` has `grp`, `day`, `entered`, `left` and `reached`, in order of group and day.

    `value` is the share who have reached the milestone, with Greenwood's interval on the log-log
    scale. A patient is at risk from the day after they enter.
    """
    at_risk, reached, free = pl.col("at_risk"), pl.col("reached"), pl.col("free")
    present = (pl.col("entered") - pl.col("left")).cum_sum().shift(fill_value=0)
    spread = (Z_95 * pl.col("variance").sqrt() / free.log()).exp()
    return (
        counts.with_columns(at_risk=present.over("grp"))
        .filter(at_risk >= fewest_at_risk)
        .with_columns(
            free=(1 - reached / at_risk).cum_prod().over("grp"),
            variance=(reached / (at_risk * (at_risk - reached))).cum_sum().over("grp"),
        )
        .select(
            "grp",
            "at_risk",
            years=pl.col("day") / 365.25,
            value=1 - free,
            low=(1 - free**spread).fill_nan(None),
            high=(1 - free ** (1 / spread)).fill_nan(None),
        )
    )


def median_years(curves: pl.DataFrame) -> pl.DataFrame:
    """When each curve, and the two edges of its interval, first reach one half."""

    def crossing(curve: str) -> pl.Expr:
        return pl.col("years").filter(pl.col(curve) >= 0.5).min()

    return curves.group_by("grp").agg(
        value=crossing("value"), low=crossing("high"), high=crossing("low")
    )


def too_few_for_a_median(counts: pl.DataFrame) -> set[str]:
    """Groups with no curve, or whose curve would reach one half only among too few at risk."""
    drawn = median_years(kaplan_meier(counts))
    among_any = median_years(kaplan_meier(counts, fewest_at_risk=1)).drop_nulls("value")
    found = set(drawn.drop_nulls("value")["grp"])
    not_reached = set(drawn["grp"]) - set(among_any["grp"])
    return set(counts["grp"]) - found - not_reached


def monthly(curves: pl.DataFrame) -> pl.DataFrame:
    """Enough points to draw."""
    return curves.filter(pl.struct("grp", month=(12 * pl.col("years")).floor()).is_last_distinct())
