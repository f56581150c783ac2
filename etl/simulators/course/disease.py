"""The hidden process: relapses, what they leave behind, and steady progression."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from etl.simulators.course.events import Events, patient_of_each_event
from etl.simulators.course.people import People
from etl.simulators.course.therapy import SimulatedCourses

# These constants are our assumptions, except the paper's share of patients without relapse data.
RELAPSES_PER_YEAR_AT_ONSET = 0.4
INFLAMMATION_FADES_YEARS = 14
RELAPSE_RATE_ONCE_PROGRESSIVE = 0.45
RECOVERY_YEARS = 0.15
PROGRESSION_POINTS_PER_YEAR = 0.3
WITHOUT_RELAPSE_DATA = 0.12


@dataclass(frozen=True)
class Relapses:
    onsets: Events
    peak: np.ndarray
    """EDSS points that fade within months."""
    residue: np.ndarray
    """EDSS points that stay."""


def draw_relapses(people: People, courses: SimulatedCourses, rng: np.random.Generator) -> Relapses:
    """Draw the first attack, then a fading Poisson process thinned by treatment and progression."""
    relapsing = ~people.primary_progressive
    expected = RELAPSES_PER_YEAR_AT_ONSET * INFLAMMATION_FADES_YEARS * people.inflammation
    patient = patient_of_each_event(rng.poisson(expected * relapsing))
    waits = 0.1 + rng.exponential(INFLAMMATION_FADES_YEARS, len(patient))
    possible = Events(patient, people.onset[patient] + waits)
    chance = np.where(possible.time > people.progression[patient], RELAPSE_RATE_ONCE_PROGRESSIVE, 1)
    chance *= (1 - courses.protection_at(possible)) * (possible.time < people.end[patient])
    later = possible.where(rng.random(len(possible)) < chance)
    onsets = Events.in_order(
        np.r_[np.flatnonzero(relapsing), later.patient], np.r_[people.onset[relapsing], later.time]
    )
    peak = rng.gamma(3, 0.45, len(onsets))
    lingers = rng.normal(size=len(onsets)) + 0.4 * people.severity[onsets.patient] > 0.4
    return Relapses(onsets, peak, residue=lingers * peak * rng.uniform(0.2, 0.7, len(onsets)))


def disability_at(
    moments: Events, people: People, relapses: Relapses, rng: np.random.Generator
) -> np.ndarray:
    """True disability on the EDSS scale, unrounded, before any rater sees it."""
    who, count, onsets = moments.patient, len(people), relapses.onsets
    at_onset = rng.gamma(1.6, 0.5, count) * np.exp(0.25 * people.severity)
    creep = 0.025 * np.exp(0.6 * people.severity)
    slope = PROGRESSION_POINTS_PER_YEAR * np.exp(0.25 * people.severity + rng.normal(0, 0.4, count))
    progressive_years = np.maximum(moments.time - people.progression[who], 0)
    since_relapse = moments.time - onsets.latest(onsets.time, moments, before_any=0)
    burden = (
        at_onset[who]
        + creep[who] * (moments.time - people.onset[who])
        + onsets.total(relapses.residue, moments)
        + onsets.latest(relapses.peak, moments, before_any=0)
        * np.exp(-since_relapse / RECOVERY_YEARS)
        + slope[who] * progressive_years
        # Progression shows first in walking, which the scale weighs heavily.
        + 1.2 * (1 - np.exp(-progressive_years / 2))
    )
    # Patients pass quickly through EDSS 4 to 5.5, and stay for years at 6 to 7.
    return np.interp(burden, [0, 4, 5.5, 9, 16, 30], [0, 4, 6, 7, 8.2, 9.2])


def relapse_rows(relapses: Relapses, people: People, rng: np.random.Generator) -> pl.DataFrame:
    onsets, count = relapses.onsets, len(relapses.onsets)
    kind = rng.choice(4, count, p=[0.17, 0.33, 0.2, 0.3])
    rows = onsets.rows(
        people.ids,
        optic_neuritis=kind == 0,
        sensory=kind == 1,
        multifocal=kind == 2,
        steroids=relapses.peak + rng.normal(0, 0.6, count) > 1.5,
        full_remission=relapses.residue == 0,
    )
    return rows.filter((rng.random(len(people)) > WITHOUT_RELAPSE_DATA)[onsets.patient])
