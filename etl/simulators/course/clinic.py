"""What clinics write down: visits, the recorded course, scans and tests."""

import numpy as np
import polars as pl

from etl.simulators.course.disease import INFLAMMATION_FADES_YEARS
from etl.simulators.course.events import Events, as_dates, patient_of_each_event
from etl.simulators.course.people import CLOSED, People
from etl.simulators.course.therapy import SimulatedCourses

# The planted shift, for drift to find: from this year on, one site's raters score a point higher.
SHIFTED_SITE = "Harbour View"
SHIFTED_FROM_YEAR = 2018
SHIFTED_FEATURE = "edss"
SHIFT_EDSS_POINTS = 1.0

YEARS_BETWEEN_VISITS = 1.15
RATER_NOISE_POINTS = 0.35
RECOGNITION_LAG_YEARS = 3
MRI_FROM, TESTS_FROM = 1995, 2006
# The shares of patients who ever have a scan or each test, set to give the paper's missingness.
SCANNED_SHARE = 0.785
TESTED_SHARES = {"sdmt": 0.48, "eq5d": 0.34, "msis29": 0.49}


def draw_visits(people: People, rng: np.random.Generator) -> Events:
    """Draw visits at an interval that is particular to each patient, give or take some months."""
    rhythm = YEARS_BETWEEN_VISITS * rng.lognormal(0, 0.35, len(people))
    patient = patient_of_each_event(1 + ((people.end - people.entry) / rhythm).astype(int))
    number = np.arange(len(patient)) - patient.searchsorted(patient)
    slip = (number > 0) * rng.uniform(-0.3, 0.3, len(patient))
    visits = Events.in_order(patient, people.entry[patient] + (number + slip) * rhythm[patient])
    return visits.where(visits.time <= people.end[visits.patient])


def patient_rows(people: People, visits: Events, rng: np.random.Generator) -> pl.DataFrame:
    """Rows of `patients`. SPMS is recorded only at a visit some years after it began, and is then
    dated in hindsight."""
    count = len(people)
    last_visit = visits.latest(visits.time, Events(np.arange(count), people.end), before_any=0)
    lag = rng.gamma(4, RECOGNITION_LAG_YEARS / 4, count)
    secondary = ~people.primary_progressive & (people.progression + lag <= last_visit)
    dated = people.progression + lag * rng.uniform(0, 0.5, count)
    return pl.DataFrame(
        {
            "patient_id": people.ids,
            "sex": np.where(people.female, "female", "male"),
            "birth_date": as_dates(people.birth),
            "onset_date": as_dates(people.onset),
            "diagnosis_date": as_dates(people.diagnosis),
            "course": np.select([people.primary_progressive, secondary], ["PPMS", "SPMS"], "RRMS"),
            "spms_date": as_dates(np.where(secondary, dated, np.nan)),
            "exit_date": as_dates(np.where(people.end < CLOSED, people.end, np.nan)),
            "site": people.site,
        }
    )


def visit_rows(
    visits: Events, disability: np.ndarray, people: People, rng: np.random.Generator
) -> pl.DataFrame:
    count = len(visits)
    # From EDSS 6 the score follows walking aids, on which raters agree.
    noise = rng.normal(0, RATER_NOISE_POINTS, count) * np.where(disability < 6, 1, 0.5)
    shifted = (people.site == SHIFTED_SITE)[visits.patient] & (
        as_dates(visits.time) >= np.datetime64(f"{SHIFTED_FROM_YEAR}-01-01")
    )
    rated = np.clip(disability + noise + SHIFT_EDSS_POINTS * shifted, 0, 9.5)
    edss = np.where(rated < 1, rated.round(), (2 * rated).round() / 2)
    pyramidal = np.clip((0.55 * disability + rng.normal(0, 0.5, count)).round(), 0, edss // 1)
    return visits.rows(people.ids, edss=edss, pyramidal_fs=pyramidal.clip(max=6).astype(int))


def draw_mri(
    visits: Events, people: People, courses: SimulatedCourses, rng: np.random.Generator
) -> pl.DataFrame:
    """Rows of `mri`. Scans come in the weeks before a visit, and a fifth are without contrast."""
    scanned = rng.random(len(people)) < SCANNED_SHARE
    first_visit = visits.time == people.entry[visits.patient]
    due = rng.random(len(visits)) < np.where(first_visit, 0.75, 0.45)
    chosen = visits.where(scanned[visits.patient] & due & (visits.time > MRI_FROM))
    scans = Events.in_order(chosen.patient, chosen.time - rng.uniform(0, 0.08, len(chosen)))
    who, count = scans.patient, len(scans)
    duration = scans.time - people.onset[who]
    activity = (
        people.inflammation[who]
        * np.exp(-duration / INFLAMMATION_FADES_YEARS)
        * (1 - courses.protection_at(scans))
        * rng.gamma(0.5, 2, count)
    )
    new_lesions = rng.poisson(1.6 * activity)
    before_entry = rng.poisson(
        (5 + 0.7 * (people.entry - people.onset))
        * np.sqrt(people.inflammation)
        * np.exp(0.3 * people.severity)
    )
    with_contrast = pl.Series(rng.random(count) > 0.2)
    return scans.rows(
        people.ids,
        t2_lesions=1 + before_entry[who] + scans.total(new_lesions, scans),
        new_t2_lesions=new_lesions,
        gd_brain=rng.binomial(new_lesions, 0.35),
        gd_spine=rng.poisson(0.1 * activity),
    ).with_columns(pl.when(with_contrast).then(pl.col("gd_brain", "gd_spine")).name.keep())


def draw_assessments(
    visits: Events, disability: np.ndarray, people: People, rng: np.random.Generator
) -> pl.DataFrame:
    age = visits.time - people.birth[visits.patient]

    def varying(spread: float) -> np.ndarray:
        """Draw noise that varies mostly between patients, and a little from visit to visit."""
        personal = rng.normal(0, 0.9, len(people))[visits.patient]
        return spread * (personal + rng.normal(0, 0.4, len(visits)))

    scores = {
        "sdmt": (72 - 2.6 * disability - 0.28 * age + varying(9)).clip(0, 110).round(),
        "eq5d": (0.92 - 0.07 * disability + varying(0.15)).clip(-0.5, 1).round(2),
        "msis29_physical": (6 + 8 * disability + varying(13)).clip(0, 100).round(),
        "msis29_psychological": (20 + 3 * disability + varying(17)).clip(0, 100).round(),
    }
    taken = {
        instrument: (rng.random(len(people)) < share)[visits.patient]
        & (visits.time > TESTS_FROM)
        & (rng.random(len(visits)) < 0.5)
        for instrument, share in TESTED_SHARES.items()
    }
    days = visits.rows(people.ids)
    return pl.concat(
        days.with_columns(test=pl.lit(test), score=score).filter(taken[test.split("_")[0]])
        for test, score in scores.items()
    ).sort("patient_id", "date", "test")
