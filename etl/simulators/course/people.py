"""Who is in the registry, when they are followed, and what is hidden about their disease."""

from dataclasses import dataclass

import numpy as np
import polars as pl

SITES = ("Eastfield", "Harbour View", "Northgate", "Riverside", "St Anne")
OPENED, CLOSED = 1972.01, 2022.99
FEMALE_SHARE = 0.71
PRIMARY_PROGRESSIVE_SHARE = 0.08
# This and the years of onset and entry are set to give the paper's mix of courses.
TYPICAL_YEARS_TO_PROGRESSION = 30.5


@dataclass(frozen=True)
class People:
    """The simulated patients, with one entry each in every array. Times are fractional years."""

    ids: pl.Series
    site: np.ndarray
    female: np.ndarray
    birth: np.ndarray
    onset: np.ndarray
    diagnosis: np.ndarray
    entry: np.ndarray
    end: np.ndarray
    """When follow-up stops: at death, at loss to follow-up, or when the data were extracted."""
    died: np.ndarray
    primary_progressive: np.ndarray
    severity: np.ndarray
    """A hidden standard normal score, which makes progression earlier and faster."""
    inflammation: np.ndarray
    """A hidden factor with mean 1, which multiplies the rates of relapses and new lesions."""
    progression: np.ndarray
    """The hidden time at which steady worsening truly begins, which may be long after `end`."""

    def __len__(self) -> int:
        return len(self.ids)


def draw_people(ids: list[str], rng: np.random.Generator) -> People:
    count = len(ids)
    female = rng.random(count) < FEMALE_SHARE
    primary_progressive = rng.random(count) < PRIMARY_PROGRESSIVE_SHARE
    severity = rng.normal(size=count)
    onset_age = np.clip(rng.lognormal(np.log(31), 0.3, count), 12, 62) + 8 * primary_progressive

    onset = CLOSED - 0.5 - 68 * rng.beta(1.35, 3.0, count)
    diagnosis_delay = rng.gamma(1.2, np.interp(onset, [1970, 2020], [4, 0.6]))
    diagnosis = np.minimum(onset + 0.1 + diagnosis_delay, CLOSED - 0.2)
    # Most clinics joined the registry after 2000, bringing in patients diagnosed long before.
    joined = np.clip(2016 - rng.gamma(1.3, 6, count), OPENED, None)
    entry = np.maximum(diagnosis + rng.uniform(0, 0.15, count), joined)
    # Nobody is first seen in extreme old age: they would not have lived to be registered.
    onset_age = np.minimum(onset_age, 80 - (entry - onset))
    birth = onset - onset_age
    death = np.maximum(birth + rng.normal(78, 9, count).clip(max=98), entry + 0.5)
    end = np.minimum.reduce([death, entry + rng.exponential(60, count), np.full(count, CLOSED)])

    pace = np.exp(0.3 * severity + 0.02 * (onset_age - 31) + 0.15 * ~female)
    relapsing_years = 1 + TYPICAL_YEARS_TO_PROGRESSION * rng.weibull(2, count) / pace
    return People(
        ids=pl.Series(ids),
        site=rng.choice(SITES, count),
        female=female,
        birth=birth,
        onset=onset,
        diagnosis=diagnosis,
        entry=entry,
        end=end,
        died=end == death,
        primary_progressive=primary_progressive,
        severity=severity,
        inflammation=rng.gamma(2.5, 1 / 2.5, count),
        progression=np.where(primary_progressive, onset, onset + relapsing_years),
    )
