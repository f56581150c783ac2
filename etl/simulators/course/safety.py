"""Laboratory monitoring, adverse events and pregnancies. Levels and rates are our assumptions."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from warehouse.axes import DAYS_A_YEAR
from warehouse.tables.events import PREGNANCY

SITE_WITHOUT_TESTS, SITE_WITHOUT_EVENTS = "Riverside", "St Anne"
TESTS_FROM, EVENTS_FROM = date(2019, 1, 1), date(2014, 1, 1)
LAPSING_SHARE = 0.12
"""The share of courses whose monitoring stops early, which leaves a test overdue."""

Level = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A typical result, from the years on the drug and the patient's standard normal tendency."""


class LabSchedule(NamedTuple):
    test: str
    every_days: int
    level: Level


def _falling_lymphocytes(to_share: float, spread: float, within_years: float) -> Level:
    def level(years: np.ndarray, tendency: np.ndarray) -> np.ndarray:
        fall = np.log(to_share) + spread * tendency
        return 1.9 * np.exp(fall * (1 - np.exp(-years / within_years)))

    return level


def _jcv_index(years: np.ndarray, tendency: np.ndarray) -> np.ndarray:
    """A typical JCV index. Most patients on natalizumab have no antibodies, and so are under
    0.4."""
    return np.minimum(0.2 * np.exp(1.6 * np.maximum(tendency, -0.3) + 0.03 * years), 4)


def _igg(years: np.ndarray, tendency: np.ndarray) -> np.ndarray:
    return 10.3 * np.exp(0.27 * tendency - 0.045 * years)


LAB_SCHEDULES = {
    "dimethyl fumarate": LabSchedule("lymphocytes", 150, _falling_lymphocytes(0.6, 0.55, 0.5)),
    "fingolimod": LabSchedule("lymphocytes", 300, _falling_lymphocytes(0.22, 0.55, 0.03)),
    "natalizumab": LabSchedule("jcv_index", 150, _jcv_index),
    "rituximab": LabSchedule("igg", 320, _igg),
    "ocrelizumab": LabSchedule("igg", 320, _igg),
}


class AdverseEvent(NamedTuple):
    kind: str
    serious_share: float
    usual_rate: float
    """Events per 100 person-years on a drug that is not in `rates`."""
    rates: dict[str, float]


ANTI_CD20 = ("rituximab", "ocrelizumab")
ADVERSE_EVENTS = (
    AdverseEvent("urinary tract infection", 0.08, 4, dict.fromkeys(ANTI_CD20, 6)),
    AdverseEvent("pneumonia", 0.6, 0.5, dict.fromkeys(ANTI_CD20, 1.5)),
    AdverseEvent(
        "herpes zoster", 0.05, 0.5, {"fingolimod": 1.6, "alemtuzumab": 4, "cladribine": 2}
    ),
    AdverseEvent("infusion reaction", 0.03, 0, dict.fromkeys((*ANTI_CD20, "alemtuzumab"), 5)),
    AdverseEvent("injection-site reaction", 0, 0, {"interferon beta": 5, "glatiramer acetate": 7}),
    AdverseEvent("flushing", 0, 0, {"dimethyl fumarate": 6}),
    AdverseEvent("raised liver enzymes", 0.03, 0.3, {"teriflunomide": 3, "fingolimod": 3}),
    AdverseEvent("thyroid disease", 0.1, 0.2, {"alemtuzumab": 9}),
    AdverseEvent("pml", 1, 0, {"natalizumab": 0.1}),
)
PREGNANCY_RATE, FERTILE_AGES = 4, (20, 41)
AVOIDED_IN_PREGNANCY = ("teriflunomide", "fingolimod", "cladribine", "mitoxantrone")
PREGNANCY_DAYS, MISCARRIAGE_DAYS, MISCARRIAGE_SHARE = 275, 70, 0.15


def draw_safety(
    tables: dict[str, pl.DataFrame], rng: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows for `assessments` and for `events`, drawn for each course of treatment."""
    followed = tables["visits"].group_by("patient_id").agg(first_visit=pl.min("date"))
    closes = pl.min_horizontal("exit_date", pl.lit(tables["visits"]["date"].max()))
    courses = (
        tables["treatments"]
        .filter(pl.col("drug") != "methylprednisolone")
        .join(tables["patients"], "patient_id", maintain_order="left")
        .join(followed, "patient_id", maintain_order="left")
        .with_columns(closes=closes, last_day=pl.min_horizontal("end_date", closes))
    )
    tested = _observed_from(TESTS_FROM, courses.filter(pl.col("site") != SITE_WITHOUT_TESTS))
    watched = _observed_from(EVENTS_FROM, courses.filter(pl.col("site") != SITE_WITHOUT_EVENTS))
    tests = pl.concat(_tests(tested.filter(drug=d), each, rng) for d, each in LAB_SCHEDULES.items())
    events = [_adverse_events(watched, event, rng) for event in ADVERSE_EVENTS]
    pregnancies = _pregnancies(watched, rng)
    # The treatments were drawn first, and few doctors start a drug during a pregnancy.
    started_during = pregnancies.join(courses, "patient_id", suffix="_of_drug").filter(
        pl.col("start_date_of_drug").is_between(pl.col("date"), pl.col("end_date"))
    )
    events.append(pregnancies.join(started_during, ["patient_id", "date"], "anti"))
    return tests, (
        pl.concat(events)
        .with_columns(pl.when(pl.col("end_date") <= pl.col("closes")).then("end_date"))
        .select("patient_id", "date", "end_date", "kind", "serious")
        .unique(["patient_id", "date", "kind"], keep="first")
        .sort("patient_id", "date", "kind")
    )


def _observed_from(day: date, courses: pl.DataFrame) -> pl.DataFrame:
    """The courses of treatment that are observed after `day`, each with its `first_day` on record
    and its number of observed `days`."""
    first_day = pl.max_horizontal("start_date", "first_visit", pl.lit(day))
    days = (pl.col("last_day") - first_day).dt.total_days()
    return courses.with_columns(first_day=first_day, days=days).filter(pl.col("days") > 0)


def _days_after(day: str, days: np.ndarray) -> pl.Expr:
    return pl.col(day) + pl.duration(days=pl.lit(pl.Series(days.astype(int))))


def _tests(courses: pl.DataFrame, schedule: LabSchedule, rng: np.random.Generator) -> pl.DataFrame:
    count = courses.height
    monitored = np.where(rng.random(count) < LAPSING_SHARE, rng.random(count), 1)
    first = rng.uniform(0, 60, count)
    days = courses["days"].to_numpy() * monitored
    taken = np.ceil(((days - first) / schedule.every_days).clip(0)).astype(int)
    course = np.repeat(np.arange(count), taken)
    number = np.arange(len(course)) - course.searchsorted(course)
    day = first[course] + number * schedule.every_days - rng.uniform(0, 25, len(course))
    rows = courses[course].with_columns(date=_days_after("first_day", day.clip(0)))
    years = (rows["date"] - rows["start_date"]).dt.total_days().to_numpy() / DAYS_A_YEAR
    level = schedule.level(years, rng.normal(size=count)[course])
    score = pl.Series((level * rng.lognormal(0, 0.1, len(course))).round(2))
    return rows.select("patient_id", "date", pl.lit(schedule.test).alias("test")).with_columns(
        score=score
    )


def _poisson_events(courses: pl.DataFrame, rate: pl.Expr, rng: np.random.Generator) -> pl.DataFrame:
    """Draw events at a rate per 100 person-years. Each is its course's row, with a `date`."""
    expected = courses.select(rate * pl.col("days") / (100 * DAYS_A_YEAR)).to_series()
    rows = courses[np.repeat(np.arange(courses.height), rng.poisson(expected))]
    return rows.with_columns(date=_days_after("first_day", rng.integers(rows["days"].to_numpy())))


def _adverse_events(
    courses: pl.DataFrame, event: AdverseEvent, rng: np.random.Generator
) -> pl.DataFrame:
    rate = pl.col("drug").replace_strict(
        event.rates, default=event.usual_rate, return_dtype=pl.Float64
    )
    rows = _poisson_events(courses, rate, rng)
    return rows.with_columns(
        end_date=_days_after("date", rng.exponential(20, rows.height)),
        kind=pl.lit(event.kind),
        serious=pl.Series(rng.random(rows.height) < event.serious_share),
    )


def _pregnancies(courses: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Draw pregnancies. Some begin on a drug, and others soon after a drug was stopped for one."""
    women = courses.filter(sex="female")
    rate = PREGNANCY_RATE * pl.when(pl.col("drug").is_in(AVOIDED_IN_PREGNANCY)).then(0.2).otherwise(
        1
    )
    age = (pl.col("date") - pl.col("birth_date")).dt.total_days() / DAYS_A_YEAR
    planned = women.filter(stop_reason=PREGNANCY)
    planned = planned.with_columns(
        date=_days_after("end_date", rng.uniform(10, 90, planned.height))
    )
    rows = (
        pl.concat(
            [_poisson_events(women, rate, rng).filter(age.is_between(*FERTILE_AGES)), planned]
        )
        .filter(pl.col("date") <= pl.col("closes"))
        .sort("patient_id", "date")
        .remove(pl.col("date").diff().over("patient_id") < pl.duration(days=400))
    )
    lasts = np.where(rng.random(rows.height) < MISCARRIAGE_SHARE, MISCARRIAGE_DAYS, PREGNANCY_DAYS)
    return rows.with_columns(
        end_date=_days_after("date", lasts + rng.normal(0, 9, rows.height)),
        kind=pl.lit(PREGNANCY),
        serious=pl.lit(None, pl.Boolean),
    )
