"""Sites compared without ranking them, after Spiegelhalter, Statistics in Medicine 2005;24:1185."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from warehouse.read.disclosure import EXACT, ROUNDED, Disclosure, RedactedShare
from warehouse.read.population import Population
from warehouse.read.registry.indicators import Share, indicator_counts
from warehouse.selection.conditions import Not, OneOf

INNER, OUTER = 0.95, 0.998


@dataclass(frozen=True)
class SiteShares:
    """Each site's share for one indicator in one year."""

    sites: Mapping[str | None, Share | RedactedShare] = field(default_factory=dict)
    together: Share | RedactedShare | None = None
    largest_error: int = 0
    """How far rounding may have moved each count."""


@dataclass(frozen=True)
class Funnel:
    own: SiteShares
    others: SiteShares
    """The shares of the sites whose patients the viewer may not see."""

    @property
    def sites(self) -> dict[str | None, Share | RedactedShare]:
        both = {**self.own.sites, **self.others.sites}
        return dict(sorted(both.items(), key=lambda entry: (entry[0] is None, entry[0])))

    @property
    def points(self) -> dict[str | None, Share]:
        return {site: share for site, share in self.sites.items() if share}

    @property
    def whole(self) -> Share:
        """The share at all sites together. It has patients if the funnel has a point."""
        parts = (self.own.together, self.others.together)
        return sum((share for share in parts if share), Share(0, 0))

    def limits(self, patients: ArrayLike, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The limits within which a site's share lies by chance with probability at least `level`,
        at each size."""
        sizes, tail = np.asarray(patients), (1 - level) / 2
        centre = self.whole.value
        return _lowest(sizes, centre, tail), 1 - _lowest(sizes, 1 - centre, tail)

    def standing(self, site: str | None) -> str | None:
        """Whether a site lies "below" or "above" the outer limits, or None if it does neither.

        Rounding turns 12 of 13 into 10 of 15, which must not be held against a site. So a site
        stands out only if it would whatever the exact counts were.
        """
        from scipy.stats import binom  # It is slow to import, and the Overview draws no funnel.

        share, tail = self.sites[site], (1 - OUTER) / 2
        if not share:
            return None
        part = self.own if site in self.own.sites else self.others
        worst, best = _extremes(share, part.largest_error)
        lowest, highest = _extremes(self.whole, self.own.largest_error + self.others.largest_error)
        if binom.cdf(best.met, best.patients, lowest.value) < tail:
            return "below"
        return "above" if binom.sf(worst.met - 1, worst.patients, highest.value) < tail else None


def _extremes(share: Share, error: int) -> tuple[Share, Share]:
    """The lowest and the highest share whose counts lie within the error of this share's."""
    most_met = share.met + error
    return (
        Share(max(share.met - error, 0), share.patients + error),
        Share(most_met, max(share.patients - error, most_met)),
    )


def _lowest(sizes: np.ndarray, chance: float, tail: float) -> np.ndarray:
    """The exact binomial quantile, interpolated between whole numbers of patients."""
    from scipy.stats import binom

    count = binom.ppf(tail, sizes, chance)
    overshoot = (binom.cdf(count, sizes, chance) - tail) / binom.pmf(count, sizes, chance)
    return np.maximum((count - overshoot) / sizes, 0)


def funnel_of(population: Population, indicator: str, year: int) -> Funnel:
    """A page's funnel, in which the viewer's own sites have exact counts."""
    own = indicator_counts(population).filter(indicator=indicator, year=year)
    return Funnel(site_shares(own, EXACT), other_sites(population, indicator, year))


def other_sites(population: Population, indicator: str, year: int) -> SiteShares:
    """The rounded shares of the sites whose patients the viewer may not see.

    A group gets none: two groups that differ by one patient could give that patient away.
    """
    viewer = population.viewer
    if viewer.sites is None or population.conditions:
        return SiteShares()
    everyone = replace(population, viewer=replace(viewer, sites=None))
    counts = indicator_counts(everyone.where(Not((OneOf("site", viewer.sites),))))
    return site_shares(counts.filter(indicator=indicator, year=year), ROUNDED)


def site_shares(counts: pl.DataFrame, disclosure: Disclosure) -> SiteShares:
    """The shares that may be printed, from rows of `site`, `met` and `patients`."""
    exact = {row["site"]: Share(row["met"], row["patients"]) for row in counts.to_dicts()}
    if not exact:
        return SiteShares()
    return SiteShares(
        {site: disclosure.share(share) for site, share in exact.items()},
        disclosure.share(sum(exact.values(), Share(0, 0))),
        disclosure.largest_error,
    )
