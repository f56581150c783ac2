"""Simulates courses of treatment with the drugs that were available at the time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from etl.simulators.course.events import Events, as_dates
from etl.simulators.course.people import People


class SimulatedDrug(NamedTuple):
    name: str
    first_used: int
    popularity: float
    protection: float
    """The share of relapses and new lesions that the drug prevents, by our assumption."""


DRUGS = (
    SimulatedDrug("interferon beta", 1996, 4, 0.3),
    SimulatedDrug("glatiramer acetate", 2001, 1.5, 0.3),
    SimulatedDrug("teriflunomide", 2014, 1.5, 0.3),
    SimulatedDrug("dimethyl fumarate", 2014, 4, 0.5),
    SimulatedDrug("mitoxantrone", 2000, 0.1, 0.6),
    SimulatedDrug("natalizumab", 2006, 3, 0.7),
    SimulatedDrug("fingolimod", 2011, 1.5, 0.55),
    SimulatedDrug("rituximab", 2012, 5, 0.8),
    SimulatedDrug("alemtuzumab", 2014, 0.2, 0.75),
    SimulatedDrug("cladribine", 2018, 0.8, 0.6),
    SimulatedDrug("ocrelizumab", 2018, 0.8, 0.8),
    SimulatedDrug("stem cell transplant", 2004, 0.15, 0.9),
    SimulatedDrug("azathioprine", 1972, 0.1, 0.2),
)
STRONG_PROTECTION = 0.55
MODERN_ERA = 1996
MOST_COURSES = 5
STEROID_DAYS = 4


@dataclass(frozen=True)
class SimulatedCourses:
    starts: Events
    end: np.ndarray
    drug: np.ndarray
    """Each course's drug, as a position in `DRUGS`."""

    def protection_at(self, moments: Events) -> np.ndarray:
        protection = np.array([drug.protection for drug in DRUGS])[self.drug]
        ongoing = self.starts.latest(self.end, moments, before_any=0) > moments.time
        return ongoing * self.starts.latest(protection, moments, before_any=0)


def draw_courses(people: People, rng: np.random.Generator) -> SimulatedCourses:
    """Draw each patient's drugs in turn. Doctors seldom start one after progression has become
    plain."""
    count = len(people)
    start = np.maximum(people.diagnosis, MODERN_ERA + rng.exponential(3, count))
    start += rng.exponential(0.5, count)
    treated, drug, drawn = np.ones(count, bool), np.full(count, -1), []
    for earlier_courses in range(MOST_COURSES):
        willing = np.where(start > people.progression + 3, 0.25, 0.92)
        willing[people.primary_progressive] = 0.2
        treated &= (start < people.end) & (rng.random(count) < willing)
        escalation = people.inflammation * (0.3 + earlier_courses)
        drug = _choose_drugs(start, escalation, drug, rng)
        end = start + 0.1 + rng.gamma(1.5, 3.8, count)
        drawn.append(np.c_[np.arange(count), start, end, drug][treated])
        start = end + 0.02 + rng.exponential(0.25, count)
    rows = np.concatenate(drawn)
    patient, start, end, drug = rows[rows[:, 0].argsort(kind="stable")].T
    return SimulatedCourses(Events(patient.astype(int), start), end, drug.astype(int))


def _choose_drugs(
    start: np.ndarray, escalation: np.ndarray, previous: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    weights = np.column_stack(
        [
            drug.popularity
            * (start >= drug.first_used)
            * (escalation if drug.protection >= STRONG_PROTECTION else 1)
            * np.where(previous == position, 0.02, 1)
            for position, drug in enumerate(DRUGS)
        ]
    ).cumsum(axis=1)
    return (weights > rng.random((len(start), 1)) * weights[:, -1:]).argmax(axis=1)


def treatment_rows(
    courses: SimulatedCourses, relapses: pl.DataFrame, people: People, rng: np.random.Generator
) -> pl.DataFrame:
    """Rows of `treatments`: the disease-modifying drugs, and the steroid courses that were
    recorded."""
    finished = courses.end < people.end[courses.starts.patient]
    modifying = courses.starts.rows(
        people.ids,
        drug=pl.Series([drug.name for drug in DRUGS]).gather(courses.drug),
        end_date=as_dates(np.where(finished, courses.end, np.nan)),
    )
    steroids = relapses.filter("steroids", pl.Series(rng.random(relapses.height) < 0.3)).select(
        "patient_id",
        "date",
        drug=pl.lit("methylprednisolone"),
        end_date=pl.col("date") + pl.duration(days=STEROID_DAYS),
    )
    return (
        pl.concat([modifying, steroids])
        .select("patient_id", "drug", start_date="date", end_date="end_date")
        .sort("patient_id", "start_date", "drug")
    )
