"""The effect on one outcome, among patients whose weights have passed the checks."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from warehouse.axes import DAYS_A_YEAR
from warehouse.intervals import Estimate
from warehouse.read.drug_comparison.new_users import by_arm
from warehouse.read.drug_comparison.ratios import LogRatio, cox, e_value, poisson
from warehouse.read.drug_comparison.weighting import Weighting
from warehouse.read.registry.survival import kaplan_meier

RELAPSES, WORSENING = "relapses", "worsening"
RECORDED_FOR = {RELAPSES: pl.col("site_recorded_relapses"), WORSENING: pl.col("edss").is_not_null()}
"""The patients in whom each outcome can be measured, going by what was known at the start."""
FEWEST_EVENTS = 10
COMMON_FROM = 0.15
"""The share of patients with an event, above which its hazard ratio is unlike a risk ratio."""


@dataclass(frozen=True)
class Ratios:
    weighted: Estimate
    crude: Estimate
    e_value: float
    e_value_of_interval: float
    """The E-value of the interval's limit nearer to 1. It is 1 if the interval includes 1."""
    events: list[int]
    person_years: list[float]
    curves: pl.DataFrame
    """The share with a first event (`value`) by `years`, for each `in_first_arm` and `weighted`."""


@dataclass(frozen=True)
class Effect:
    outcome: str
    on_drug: bool
    """Whether follow-up ends with the drug. Otherwise patients are analysed as they started."""
    followed: list[int]
    """The patients of each arm who have time at risk."""
    left_out: dict[str, int]
    ratios: Ratios | None = None
    withheld: str | None = None


def time_at_risk(follow_up: pl.DataFrame, outcome: str, years: int, on_drug: bool) -> pl.DataFrame:
    """Each patient's `days` at risk, `events`, day of the `first_event`, and `reason` for none."""
    if outcome == RELAPSES:
        until, event_days = pl.col("relapses_until"), pl.col("relapse_days")
        reasons = {
            "their site was not recording relapses at the start": ~RECORDED_FOR[outcome],
            "no later visit": until.fill_null(0) <= 0,
        }
    else:
        worsened = pl.col("worsening_day")
        until, event_days = pl.min_horizontal("worsening_until", worsened), pl.concat_list(worsened)
        reasons = {
            "no EDSS in the year before the start": ~RECORDED_FOR[outcome],
            "may have worsened before the start": worsened <= 0,
            "no later EDSS that could be confirmed": until.fill_null(0) <= 0,
        }
    if on_drug:
        until = pl.min_horizontal(until, "days_on_drug")
        reasons["no known time on the drug"] = pl.col("days_on_drug").fill_null(0) <= 0
    patients = follow_up.with_row_index().select(
        "index",
        day=event_days,
        days=pl.min_horizontal(until, _last_day(years)),
        reason=pl.coalesce(pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items()),
    )
    events = patients.explode("day").filter(pl.col("day") <= pl.col("days"))
    counted = events.group_by("index").agg(events=pl.len(), first_event=pl.min("day"))
    return patients.join(counted, on="index", how="left", maintain_order="left").select(
        "days", pl.col("events").fill_null(0), "first_event", "reason"
    )


def scores_a_year(weighting: Weighting, follow_up: pl.DataFrame, years: int) -> list[float]:
    """How often each weighted arm had its EDSS scored after the start. NaN if never."""
    last = _last_day(years)
    scores, days = follow_up.select(
        scores=pl.col("score_days").list.eval(pl.element() <= last).list.sum().fill_null(0),
        days=pl.col("score_days").list.max().clip(upper_bound=last).fill_null(0),
    )
    weights = [weighting.weights * arm for arm in weighting.arms]
    return [
        DAYS_A_YEAR * (w @ scores.to_numpy()) / (w @ days.to_numpy() or np.nan) for w in weights
    ]


def _last_day(years: int) -> int:
    return round(years * DAYS_A_YEAR)


def estimate(
    weighting: Weighting | str, follow_up: pl.DataFrame, outcome: str, years: int, on_drug: bool
) -> Effect:
    """Estimates the effect on one outcome, or gives the reason why it is withheld.

    `weighting` holds the weights of the patients that the outcome is `RECORDED_FOR`. If those
    patients failed the checks, it is the text of the reason instead.
    """
    at_risk = time_at_risk(follow_up, outcome, years, on_drug)
    reasons = at_risk["reason"].drop_nulls().sort().value_counts(sort=True)
    sizes = by_arm(follow_up.filter(at_risk["reason"].is_null()))
    effect = Effect(outcome, on_drug, sizes, dict(reasons.rows()))
    if isinstance(weighting, str):
        return replace(effect, withheld=weighting)

    at_risk = at_risk.filter(follow_up.select(RECORDED_FOR[outcome]).to_series())
    followed = at_risk["reason"].is_null().to_numpy()
    rows = at_risk.filter(followed)
    in_first_arm, weights = weighting.in_first_arm[followed], weighting.weights[followed]
    events, days = (rows[name].to_numpy().astype(float) for name in ("events", "days"))
    arms = in_first_arm, ~in_first_arm
    if events.sum() < FEWEST_EVENTS:
        return replace(effect, withheld=f"there were under {FEWEST_EVENTS} events")
    one_sided = replace(effect, withheld="one arm had too few events")
    # A patient who resembles nobody in the other arm has almost no weight.
    if any(weights[arm] @ events[arm] < 1e-4 for arm in arms):
        return one_sided
    model = poisson if outcome == RELAPSES else cox
    crude, fit = (model(in_first_arm, events, days, w) for w in (np.ones(len(days)), weights))
    if crude is None or fit is None:
        return one_sided

    influence = np.zeros(len(followed))
    influence[followed] = fit.influence
    ratio = LogRatio(fit.value, weighting.with_estimated_weights(influence)).ratio
    common = outcome == WORSENING and bool(np.average(events, weights=weights) > COMMON_FROM)
    nearest_to_one = min(max(1, ratio.ci_low), ratio.ci_high)
    ratios = Ratios(
        ratio,
        crude.ratio,
        e_value(ratio.value, of_common_event=common),
        e_value(nearest_to_one, of_common_event=common),
        [int(events[arm].sum()) for arm in arms],
        [float(days[arm].sum() / DAYS_A_YEAR) for arm in arms],
        _curves(rows, in_first_arm, weights),
    )
    return replace(effect, ratios=ratios)


def _curves(rows: pl.DataFrame, in_first_arm: np.ndarray, weights: np.ndarray) -> pl.DataFrame:
    """The weighted and crude Kaplan-Meier curves of each arm.

    Weights are scaled to the effective number of patients, so a curve ends when 10 of those remain.
    """
    leaves = rows["first_event"].fill_null(rows["days"]).to_numpy()
    reached = rows["first_event"].is_not_null().to_numpy()
    kinds = [(first, weighted) for first in (True, False) for weighted in (True, False)]
    counts = []
    for number, (first, weighted) in enumerate(kinds):
        own = (in_first_arm == first) * (weights if weighted else 1.0)
        own *= own.sum() / (own @ own)
        left, day = np.bincount(leaves, own), np.arange(leaves.max() + 1)
        entered, failed = (day == 0) * own.sum(), np.bincount(leaves, own * reached)
        columns = {"grp": number, "day": day, "entered": entered, "left": left, "reached": failed}
        counts.append(pl.DataFrame(columns))
    kind = pl.col("grp")
    return kaplan_meier(pl.concat(counts)).select(
        "years", "value", in_first_arm=kind < 2, weighted=kind % 2 == 0
    )
