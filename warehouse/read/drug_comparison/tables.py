"""A drug comparison's tables and curves as they are shown, under disclosure control."""

import numpy as np
import polars as pl

from warehouse.read.disclosure import EXACT, Disclosure
from warehouse.read.drug_comparison.checks import (
    FEWEST_EFFECTIVE_PATIENTS,
    LARGEST_DIFFERENCE,
    Checks,
)
from warehouse.read.drug_comparison.comparing import DrugComparison
from warehouse.read.drug_comparison.effects import Effect, Ratios
from warehouse.read.drug_comparison.wording import effect_title
from warehouse.read.registry.indicators import Share

BEFORE, AFTER = "Difference before weighting", "Difference after weighting"
PUBLISHED_CURVE_STEP_YEARS = 0.25


def inclusion(found: DrugComparison, disclosure: Disclosure) -> pl.DataFrame:
    by_arm = zip(found.patients, *found.left_out.values(), strict=True)
    counts = {
        "Considered": [sum(arm) for arm in by_arm],
        **{f"Left out: {reason}": arms for reason, arms in found.left_out.items()},
        "Included": found.patients,
    }
    if found.checks:
        counts["Effective, after weighting"] = list(map(int, found.checks.effective_patients))
    rows = [(title, *map(disclosure.text, arms)) for title, arms in counts.items()]
    return pl.DataFrame(rows, ["Patients", *found.titles], orient="row")


def shown_checks(found: DrugComparison, disclosure: Disclosure) -> Checks | None:
    """The checks, or None if an arm is so small that its means could give away its patients'
    values."""
    is_safe = disclosure == EXACT or min(found.patients) >= FEWEST_EFFECTIVE_PATIENTS
    return found.checks if is_safe else None


def balance(found: DrugComparison, checks: Checks, disclosure: Disclosure) -> pl.DataFrame:
    """Each covariate's unweighted mean or share in each arm, and its standardised differences."""
    rows, is_shown = [], False
    for term in checks.balance.to_dicts():
        counts, before = (term["first_count"], term["second_count"]), term["before"]
        if term["kind"] == "share":
            shares = [disclosure.share(Share(*n)) for n in zip(counts, found.patients, strict=True)]
            cells = [f"{s.value:.0%}" if isinstance(s, Share) else s.words for s in shares]
            known = [share.value for share in shares if isinstance(share, Share)]
            before = _difference_of_shares(*known) if len(known) == 2 else None
        elif term["kind"] == "number":
            is_shown = before is not None and None not in map(disclosure.count, counts)
            cells = [f"{term[arm]:.1f}" if is_shown else "–" for arm in ("first", "second")]
            before = before if is_shown else None
        else:
            # A squared term comes after its number, and is hidden whenever that number is.
            cells, before = ["–", "–"], before if is_shown else None
        rows.append((term["term"], *cells, before, term["after"]))
    texts = dict.fromkeys(("Covariate", *found.titles), pl.String)
    table = pl.DataFrame(rows, texts | dict.fromkeys((BEFORE, AFTER), pl.Float64), orient="row")
    return table.with_columns(pl.col(BEFORE, AFTER).round(3).replace(-0.0, 0.0))


def largest_differences(balance: pl.DataFrame) -> str:
    """A sentence about the table that `balance` returns."""
    before, after = (max(balance[name].drop_nulls().abs(), default=0) for name in (BEFORE, AFTER))
    return (
        f"The largest standardised difference between the arms is {before:.2f} before weighting "
        f"and {after:.3f} after it. It must be at most {LARGEST_DIFFERENCE}."
    )


def estimates(found: DrugComparison, disclosure: Disclosure) -> pl.DataFrame:
    rows = []
    for effect in found.effects:
        cells = [f"Withheld: {effect.withheld}", "–", "–", "–"]
        if ratios := effect.ratios:
            # With the other arm's counts, a crude ratio would give away a redacted one.
            crude = f"{ratios.crude:.2f}" if _has_no_small_count(ratios, disclosure) else "–"
            sizes = zip(ratios.events, effect.followed, ratios.person_years, strict=True)
            cells = [f"{ratios.weighted:.2f}", crude] + [
                f"{disclosure.text(events)} in {disclosure.text(patients)} patients, "
                f"{disclosure.text(round(years))} years"
                for events, patients, years in sizes
            ]
        rows.append((effect_title(effect), *cells))
    headings = ["Outcome", "Weighted ratio (95% CI)", "Crude ratio (95% CI)"]
    return pl.DataFrame(rows, headings + [f"Events: {t}" for t in found.titles], orient="row")


def curves(effect: Effect, disclosure: Disclosure) -> pl.DataFrame | None:
    """The effect's curves as they may be shown, or None if they are withheld.

    Under disclosure control a curve moves once a quarter, in multiples of the rounded count, so
    that no step is one patient's event.
    """
    if not (effect.ratios and _has_no_small_count(effect.ratios, disclosure)):
        return None
    points = effect.ratios.curves
    if disclosure == EXACT:
        return points
    first, second = (disclosure.count(patients) or 1 for patients in effect.followed)
    patients = pl.when("in_first_arm").then(first).otherwise(second)
    reached = (pl.col("value") * patients).round()
    rounded = (reached / disclosure.rounded_to).round() * disclosure.rounded_to
    quarter = (pl.col("years") / PUBLISHED_CURVE_STEP_YEARS).round(2).ceil()
    return points.with_columns(
        years=quarter * PUBLISHED_CURVE_STEP_YEARS,
        value=pl.when(reached > disclosure.redacted_up_to).then(rounded / patients).otherwise(0.0),
    ).unique(["in_first_arm", "weighted", "years"], keep="last", maintain_order=True)


def _has_no_small_count(ratios: Ratios, disclosure: Disclosure) -> bool:
    return all(map(disclosure.count, ratios.events))


def _difference_of_shares(first: float, second: float) -> float | None:
    spread = np.sqrt((first * (1 - first) + second * (1 - second)) / 2)
    return (first - second) / spread if spread else None
