"""Sites compared without ranking them, after Spiegelhalter, Statistics in Medicine 2005;24:1185."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.stats import binom

from warehouse.read.conditions import Not, OneOf
from warehouse.read.describing.suppression import HIDDEN, SMALL, Suppressed, Table, suppress
from warehouse.read.population import Population
from warehouse.read.registry.indicators import Share, indicator_counts, shares_by_site

INNER, OUTER = 0.95, 0.998


@dataclass(frozen=True)
class Withheld:
    """In place of a share that is suppressed."""

    words: str = HIDDEN

    def __bool__(self) -> Literal[False]:
        return False


@dataclass(frozen=True)
class SiteShares:
    """One indicator in one year."""

    sites: Mapping[str | None, Share | Withheld] = field(default_factory=dict)
    together: Share | Withheld = Withheld()


@dataclass(frozen=True)
class Funnel:
    own: SiteShares
    others: SiteShares
    """The sites whose patients the viewer may not see."""

    @property
    def sites(self) -> dict[str | None, Share | Withheld]:
        both = {**self.own.sites, **self.others.sites}
        return dict(sorted(both.items(), key=lambda entry: (entry[0] is None, entry[0])))

    @property
    def points(self) -> dict[str | None, Share]:
        return {site: share for site, share in self.sites.items() if share}

    @property
    def centre(self) -> float:
        """The share among all the patients whose totals may be shown. It needs a point."""
        shown = [
            share
            for part in (self.own, self.others)
            for share in ([part.together] if part.together else part.sites.values())
            if share
        ]
        return sum(shown, Share(0, 0)).value

    def limits(self, patients: ArrayLike, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The shares between which chance keeps a site of each size, at least this often."""
        sizes, tail = np.asarray(patients), (1 - level) / 2
        return _lowest(sizes, self.centre, tail), 1 - _lowest(sizes, 1 - self.centre, tail)

    def standing(self, share: Share) -> str | None:
        """Whether a site lies "below" or "above" the outer limits."""
        low, high = self.limits(share.patients, OUTER)
        if share.value < low:
            return "below"
        return "above" if share.value > high else None


def _lowest(sizes: np.ndarray, chance: float, tail: float) -> np.ndarray:
    """The exact binomial quantile, interpolated between whole numbers of patients."""
    count = binom.ppf(tail, sizes, chance)
    overshoot = (binom.cdf(count, sizes, chance) - tail) / binom.pmf(count, sizes, chance)
    return np.maximum((count - overshoot) / sizes, 0)


def funnel_of(population: Population, indicator: str, year: int) -> Funnel:
    """With the viewer's own sites in full."""
    own = shares_by_site(population, indicator, year)
    together = sum(own.values(), Share(0, 0)) if own else Withheld()
    return Funnel(SiteShares(own, together), other_sites(population, indicator, year))


def other_sites(population: Population, indicator: str, year: int) -> SiteShares:
    """Suppressed among themselves, since the viewer can subtract their own from any total.

    Never for a group: two groups that differ by one patient would give that patient away.
    """
    viewer = population.viewer
    if viewer.sites is None or population.conditions:
        return SiteShares()
    everyone = replace(population, viewer=replace(viewer, sites=None))
    counts = indicator_counts(everyone.where(Not((OneOf("site", viewer.sites),))))
    counts = counts.filter(indicator=indicator, year=year)
    if counts.is_empty():
        return SiteShares()
    return printable_shares(suppress(Table(met_and_missed(counts, "met"))), "met", {}, counts)


def met_and_missed(counts: pl.DataFrame, name: str, by: str = "site") -> pl.DataFrame:
    """Rows with `met` and `patients` as a table to suppress, in which `name` is true or false."""
    met = counts.select(by, pl.lit(True).alias(name), count="met")
    missed = counts.select(by, pl.lit(False).alias(name), count=pl.col("patients") - pl.col("met"))
    return pl.concat([met, missed])


def printable_share(
    shown: Suppressed, name: str, within: Mapping[str, Hashable]
) -> Share | Withheld:
    """A share tells how many missed as well as how many met, so both must be printable."""
    met, missed = (shown.count(**{name: answer}, **within) for answer in (True, False))
    if met is not None and missed is not None:
        return Share(met, met + missed)
    if shown.text(**{name: True}, **within) == SMALL:
        return Withheld(f"{SMALL} patients")
    if shown.text(**{name: False}, **within) == SMALL:
        return Withheld(f"{SMALL} patients" if met == 0 else f"all but {SMALL}")
    # A zero is never hidden, even where the number of patients is.
    return Withheld("100%" if missed == 0 else "0%" if met == 0 else HIDDEN)


def printable_shares(
    shown: Suppressed, name: str, within: Mapping[str, Hashable], counts: pl.DataFrame
) -> SiteShares:
    return SiteShares(
        {site: printable_share(shown, name, {**within, "site": site}) for site in counts["site"]},
        printable_share(shown, name, within),
    )
