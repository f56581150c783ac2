"""Finds the month in which a site began to rate the EDSS higher or lower. The method is ours.

A new habit of rating adds the same amount to each change between two visits that spans its start,
and nothing to the changes before or after. Sicker patients have higher scores and steeper changes
at all times. So for each site and month, the changes are regressed on the time between the visits
and on whether they span the month. A patient has at most one change that does.
"""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from warehouse.read.asking import ask
from warehouse.read.cohorts import values_of
from warehouse.read.describing.comparison import GroupComparison, together
from warehouse.read.population import Population

SMALLEST_SHIFT_POINTS = 0.35
FEWEST_PATIENTS = 20
STANDARD_ERRORS = 4.0
"""How many standard errors a shift must reach. The limit is high because every month is tested."""
MONTHS_AROUND = 36
"""How far to either side of a month the site's usual rate of change is measured."""
LONGEST_GAP_MONTHS = 36
DAYS_AFTER_RELAPSE = 90
"""Scores this soon after a relapse are left out. Otherwise a site that enrols patients during
relapses would seem to shift down."""
LARGEST_CHANGE_POINTS = 3
"""Larger changes count as this much, so that a few mistyped scores decide nothing."""

CHANGES = f"""
    WITH scores AS (
        SELECT patient_id, visits.date, edss,
               12 * year(visits.date) + month(visits.date) - 1 AS month
        FROM visits ASOF LEFT JOIN counted_relapses relapse USING (patient_id, date)
        WHERE edss < 10 AND visits.date <= (SELECT extract_date FROM extract_dates)
          AND coalesce(visits.date - relapse.date > {DAYS_AFTER_RELAPSE}, true)
    ), pairs AS (
        SELECT patient_id, lag(month) OVER own AS from_month, month AS to_month,
               edss - lag(edss) OVER own AS difference,
               sign(difference) * least(abs(difference), {LARGEST_CHANGE_POINTS}) AS change
        FROM scores WINDOW own AS (PARTITION BY patient_id ORDER BY date)
    )
    SELECT site, from_month, to_month,
           count(*) AS count, sum(change) AS total, sum(change * change) AS squares
    FROM pairs JOIN patient_details USING (patient_id)
    WHERE site NOT NULL AND to_month - from_month BETWEEN 1 AND {LONGEST_GAP_MONTHS}
    GROUP BY ALL ORDER BY ALL"""


@dataclass(frozen=True)
class RatingShift:
    site: str
    month: date
    """The first day of the first month with the new rating."""
    points: float
    """How much higher the site rates from then on, less any change at the other sites."""
    standard_error: float
    patients: int
    """The number of patients with a score on both sides of the month."""

    def __str__(self) -> str:
        rated, look = ("higher", "worse") if self.points > 0 else ("lower", "better")
        return (
            f"{self.site} seems to have rated the EDSS about {abs(self.points):.1f} points {rated} "
            f"from around {self.month:%B %Y}, so its patients may look {look} than before with no "
            "real change."
        )


@dataclass(frozen=True)
class RatingCheck:
    shifts: list[RatingShift]
    checked: set[str]
    """The sites with enough repeated scores, at some time, to show a shift of one point."""


def rating_check(population: Population) -> RatingCheck:
    """The findings for the sites that have patients of the population.

    Every patient of the cohort is evidence, so a filter or a viewer's limits change no finding.
    """
    everyone = replace(population.unfiltered(), viewer=replace(population.viewer, sites=None))
    check = find_shifts(ask(everyone, CHANGES))
    sites = values_of(population, "site")
    shifts = [shift for shift in check.shifts if shift.site in sites]
    return RatingCheck(shifts, check.checked.intersection(sites))


def shifts_behind(shown: GroupComparison | Population) -> list[RatingShift]:
    """The rating shifts at the sites behind the figures. Empty unless the figures are divided or
    limited by site."""
    comparison = shown if isinstance(shown, GroupComparison) else together(shown)
    if "site" not in comparison.fields() and comparison.population.viewer.sites is None:
        return []
    # Only the population's own cohort is ever divided by site.
    whole = comparison.population.unfiltered()
    sides = [side.population for side in comparison.sides if side.population.cohort == whole.cohort]
    shifts = rating_check(whole).shifts
    return [s for s in shifts if any(s.site in values_of(side, "site") for side in sides)]


def find_shifts(changes: pl.DataFrame) -> RatingCheck:
    """Finds the clearest shift, sets aside the changes that span it, and searches again.

    One site's shift therefore does not distort the reference for the other sites. A shift that
    later ends is reported as two shifts.
    """
    sites = changes["site"].unique().sort().to_list()
    if len(sites) < 2:
        return RatingCheck([], set())
    months = np.unique(changes["to_month"].to_numpy())
    shifts: list[RatingShift] = []
    checked: set[str] = set()
    while True:
        step, weight, patients = _steps(changes, sites, months)
        others_weight = weight.sum(axis=0) - weight
        with np.errstate(divide="ignore", invalid="ignore"):
            excess = step - ((weight * step).sum(axis=0) - weight * step) / others_weight
            error = np.sqrt(1 / weight + 1 / others_weight)
        enough = patients >= FEWEST_PATIENTS
        sensitive = enough & (STANDARD_ERRORS * error <= 1)
        checked.update(site for site, row in zip(sites, sensitive, strict=True) if row.any())
        # The site itself must have moved: otherwise it was the others that did.
        found = enough & (step * np.sign(excess) >= SMALLEST_SHIFT_POINTS)
        found &= abs(excess) >= np.maximum(STANDARD_ERRORS * error, SMALLEST_SHIFT_POINTS)
        if not found.any():
            return RatingCheck(sorted(shifts, key=lambda s: (s.site, s.month)), checked)
        best = np.unravel_index((found * weight * step**2).argmax(), found.shape)
        site, month = sites[best[0]], int(months[best[1]])
        day = date(month // 12, month % 12 + 1, 1)
        shifts.append(
            RatingShift(site, day, float(excess[best]), float(error[best]), int(patients[best]))
        )
        checked.add(site)
        spans = (pl.col("from_month") < month) & (pl.col("to_month") >= month)
        changes = changes.remove(spans & (pl.col("site") == site))


def _steps(
    changes: pl.DataFrame, sites: list[str], months: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The step in EDSS, its inverse variance and its patients, for each site (row) and month."""
    site = changes["site"].cast(pl.Enum(sites)).to_physical().cast(pl.Int64).to_numpy()
    start, end, count, total, squares = changes.drop("site").cast(pl.Float64).to_numpy().T
    gap, width = end - start, len(months) + 1

    def sums(reach: int, *columns: np.ndarray) -> list[np.ndarray]:
        """Each column's sum over the changes that come within `reach` of spanning the month."""
        opens, closes = (
            site * width + months.searchsorted(edge, "right")
            for edge in (start - reach, end + reach)
        )
        size = len(sites) * width
        edges = (np.bincount(opens, c, size) - np.bincount(closes, c, size) for c in columns)
        return [edge.reshape(-1, width).cumsum(axis=1)[:, :-1] for edge in edges]

    patients, gaps, totals = sums(0, count, count * gap, total)
    near, gap_squares, products, near_squares = sums(
        MONTHS_AROUND, count, count * gap**2, gap * total, squares
    )
    # Least squares with two terms, the gap and the step, in closed form.
    gap_squares = gap_squares.clip(min=1)
    information = (patients - gaps**2 / gap_squares).round(9)
    beyond_trend = totals - gaps * products / gap_squares
    step = np.divide(beyond_trend, information, np.zeros_like(totals), where=information > 0)
    variance = (near_squares - products**2 / gap_squares - step * beyond_trend) / near.clip(min=1)
    # A few changes can be alike by chance, so no site is taken for steadier than the cohort.
    steadiest = max(squares.sum() / max(count.sum(), 1), SMALLEST_SHIFT_POINTS**2)
    # Successive changes share a score and its error, so the trend absorbs none of the step's noise.
    weight = information**2 / (patients.clip(min=1) * variance.clip(min=steadiest))
    return step, weight, patients
