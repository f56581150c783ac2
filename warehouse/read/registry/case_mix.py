"""Sites compared after allowing for their patients: observed over expected, with overdispersion.

The limits are the additive random-effects limits of Spiegelhalter, Statistics in Medicine
2005;24:1185. His winsorising trims a tenth of the sites at each end, which is nobody in a registry
of five, so there one bad site would widen the limits until it lay inside them. We therefore first
set aside any site that is an outlier against the others alone (Viechtbauer and Cheung, Research
Synthesis Methods 2010;1:112). The remaining sites give the expected level and the overdispersion.
"""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import bdtr, expit, ndtri

from warehouse.read.asking import ask
from warehouse.read.population import Population
from warehouse.read.registry.funnel import OUTER
from warehouse.read.registry.indicators import Share

KNOTS = {"age": (20, 35, 50, 65, 80), "duration": (5, 10, 20, 40), "edss": (0, 2, 4, 6, 8)}
"""The knots of each number's piecewise linear effect, which is flat beyond the outer knots.

Durations under five years are treated alike. Otherwise a site's delay in diagnosis would count as
its case mix.
"""
CATEGORIES = ("sex", "course")
PRIOR_VARIANCE = 10.0
"""A weak ridge penalty on the log odds, which keeps the fit finite if a whole group passes."""
WINSORISED_SHARE = 0.1

PATIENTS = """
    WITH counted AS (FROM patient_indicators WHERE indicator = $indicator AND year = $year),
    earlier AS (
        SELECT patient_id, arg_max(course, year) AS course, arg_max(edss, year) AS edss
        FROM year_ends WHERE year < $year GROUP BY patient_id
    )
    SELECT counted.site, met, own.sex, earlier.course, earlier.edss,
           (make_date($year, 1, 1) - birth_date) / 365.25 AS age,
           (make_date($year, 1, 1) - onset_date) / 365.25 AS duration
    FROM counted
    JOIN patient_details own USING (patient_id)
    LEFT JOIN patients USING (patient_id)
    LEFT JOIN earlier USING (patient_id)
    ORDER BY patient_id"""


@dataclass(frozen=True)
class AdjustedSite:
    share: Share
    expected: float
    """How many of these patients would meet the standard at a typical site."""
    variance: float
    """The variance of observed less expected: from chance, and from the regression's error."""

    @property
    def ratio(self) -> float:
        return self.share.met / self.expected

    @property
    def precision(self) -> float:
        """The inverse variance of the ratio."""
        return self.expected**2 / self.variance


@dataclass(frozen=True)
class AdjustedFunnel:
    sites: dict[str | None, AdjustedSite] = field(default_factory=dict)
    between_sites: float = 0.0
    """The variance of the usual sites' true ratios: Spiegelhalter's tau squared."""

    @property
    def precision_per_patient(self) -> float:
        """The mean precision per patient. Dividing a precision by it gives a number of typical
        patients."""
        sites = self.sites.values()
        return sum(s.precision for s in sites) / sum(s.share.patients for s in sites)

    def limits(self, precision: ArrayLike, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The limits within which a typical site's ratio lies with probability `level`, at each
        precision."""
        reach = ndtri((1 + level) / 2) * np.sqrt(1 / np.asarray(precision) + self.between_sites)
        return np.maximum(1 - reach, 0), 1 + reach

    def standing(self, site: str | None) -> str | None:
        """Whether a site lies "below" or "above" the outer limits, or None if it does neither.

        The limits are too narrow for small counts, so the exact binomial test must agree.
        """
        own, tail = self.sites[site], (1 - OUTER) / 2
        low, high = self.limits(own.precision, OUTER)
        met, patients = own.share.met, own.share.patients
        chance = own.expected / patients  # `bdtr` is the binomial distribution function.
        if own.ratio < low and bdtr(met, patients, chance) < tail:
            return "below"
        if own.ratio > high and bdtr(patients - met, patients, 1 - chance) < tail:
            return "above"
        return None


def adjusted_funnel_of(population: Population, indicator: str, year: int) -> AdjustedFunnel:
    """The case-mix adjusted funnel of the sites that the viewer may see.

    Other sites are left out of the regression, because even a site's own expected count would then
    reveal something about their patients.
    """
    return adjusted_funnel(ask(population, PATIENTS, indicator=indicator, year=year))


def adjusted_funnel(patients: pl.DataFrame) -> AdjustedFunnel:
    """Fits the funnel to a row for each patient. It is empty unless there are two sites and both
    outcomes."""
    names = patients["site"].unique().sort(nulls_last=True).to_list()
    if len(names) < 2 or patients["met"].n_unique() < 2:
        return AdjustedFunnel()
    at_site = np.column_stack([patients["site"].eq_missing(name) for name in names])
    met = patients["met"].to_numpy()
    mix = _predictors(patients)
    effects, covariance = _fit(mix, at_site, met)
    log_odds = mix @ effects
    observed = met.astype(float) @ at_site

    def expected_at_level_of(usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        among = at_site[:, usual].any(axis=1)
        chances = expit(log_odds + _intercept(log_odds[among], int(met[among].sum())))
        variances = chances * (1 - chances)
        # The less a site's patients are like the usual ones, the less sure is its expected count.
        centred = mix - np.average(mix[among], axis=0, weights=variances[among])
        slopes = (at_site.T * variances) @ centred
        return chances @ at_site, variances @ at_site + (slopes @ covariance * slopes).sum(axis=1)

    expected, variance = expected_at_level_of(np.ones(len(names), bool))
    usual = _usual_sites(observed / expected, expected**2 / variance)
    expected, variance = expected_at_level_of(usual)
    counts = zip(names, observed, at_site.sum(axis=0), expected, variance, strict=True)
    sites = {name: AdjustedSite(Share(int(o), int(n)), e, v) for name, o, n, e, v in counts}
    if len(sites) == 2:
        # With two sites, their difference would be the only estimate of overdispersion, so neither
        # could ever stand out.
        return AdjustedFunnel(sites)
    ratios, precisions = observed / expected, expected**2 / variance
    return AdjustedFunnel(sites, _between_sites(ratios[usual], precisions[usual]))


def _predictors(patients: pl.DataFrame) -> np.ndarray:
    """A column for each category, each knot and each number's missing values."""
    columns = list(patients.select(CATEGORIES).to_dummies().to_numpy().T)
    for name, knots in KNOTS.items():
        values = patients[name].cast(pl.Float64).to_numpy()
        columns.append(np.isnan(values))
        columns += [np.nan_to_num(np.interp(values, knots, peak)) for peak in np.eye(len(knots))]
    return np.column_stack(columns)


def _fit(mix: np.ndarray, at_site: np.ndarray, met: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The predictors' effects on the log odds of meeting the standard, and their covariance.

    The sites are in the regression, so that a site's care is not put down to the kind of
    patient that it sees. Their terms are then left out of the result.
    """
    from sklearn.linear_model import LogisticRegression

    design, own = np.column_stack([mix, at_site]), slice(mix.shape[1])
    model = LogisticRegression(C=PRIOR_VARIANCE, solver="newton-cholesky").fit(design, met)
    variances = model.predict_proba(design).prod(axis=1)
    information = (design.T * variances) @ design + np.eye(design.shape[1]) / PRIOR_VARIANCE
    return model.coef_[0, own], np.linalg.inv(information)[own, own]


def _intercept(log_odds: np.ndarray, met: int) -> float:
    """The intercept with which as many are expected to meet the standard as did."""
    from scipy.optimize import brentq

    # If all or none of the patients met it, half a patient keeps the intercept finite.
    wanted = np.clip(met, 0.5, len(log_odds) - 0.5)
    return brentq(lambda intercept: expit(log_odds + intercept).sum() - wanted, -100, 100)


def _usual_sites(ratios: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Whether each site is typical. The clearest outlier is set aside in turn, while most sites
    remain."""
    usual = np.ones(len(ratios), bool)

    def distance(site: int) -> float:
        others = usual & (np.arange(len(ratios)) != site)
        between = _between_sites(ratios[others], precisions[others])
        weights = 1 / (1 / precisions[others] + between)
        gap = ratios[site] - np.average(ratios[others], weights=weights)
        return abs(gap) / np.sqrt(1 / precisions[site] + between + 1 / weights.sum())

    while usual.sum() - 1 > len(ratios) / 2:
        furthest, site = max((distance(int(site)), site) for site in np.flatnonzero(usual))
        if furthest < ndtri((1 + OUTER) / 2):
            break
        usual[site] = False
    return usual


def _between_sites(ratios: np.ndarray, precisions: np.ndarray) -> float:
    """The moment estimate of tau squared, from winsorised z-scores."""
    count = len(ratios)
    scores = np.sort((ratios - np.average(ratios, weights=precisions)) * np.sqrt(precisions))
    trimmed = int(WINSORISED_SHARE * count)
    squares = (scores.clip(scores[trimmed], scores[-1 - trimmed]) ** 2).sum()
    if trimmed:
        # Winsorising shrinks even normal scores, by this factor.
        share, edge = trimmed / count, -ndtri(trimmed / count)
        squares /= 1 + 2 * share * (edge**2 - 1) - 2 * edge * NormalDist().pdf(edge)
    spread = precisions.sum() - (precisions**2).sum() / precisions.sum()
    return max(float((squares - (count - 1)) / spread), 0.0)
