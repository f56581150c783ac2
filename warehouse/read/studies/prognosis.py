"""What the `prognosis` study's views ask: similar patients, and the visits left out of training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.studies.prognosis.records import RECORDS, WORSENED

NEAREST, FEWEST = 50, 10
# Our rules. Each of these counts as one step of distance, and so does an unknown value.
STEPS = {"edss": 1, "age": 10, "disease_duration": 10}
OTHER_COURSE_STEPS = 2
# Without a limit, the nearest patients of a small cohort would be almost all of its patients.
FURTHEST_EDSS = 1

SQUARED_DISTANCE = " + ".join(
    [
        *(
            f"coalesce(((${name}::DOUBLE - {name}) / {step}) ** 2, 1)"
            for name, step in STEPS.items()
        ),
        f"coalesce(({OTHER_COURSE_STEPS} * (course <> $course::VARCHAR)::INT) ** 2, 1)",
    ]
)
NEAREST_VISITS = f"""
    WITH nearest AS (
        SELECT patient_id, date, label, age, course, {SQUARED_DISTANCE} AS distance
        FROM prognosis_records
        WHERE label IS NOT NULL AND patient_id <> $other_than
          AND abs(edss - $edss) <= {FURTHEST_EDSS}
        QUALIFY row_number() OVER (PARTITION BY patient_id ORDER BY distance, date) = 1
        ORDER BY distance, patient_id LIMIT {NEAREST}
    )"""
OUTCOMES = f"""
    SELECT count(*) AS patients, count(*) FILTER (label = '{WORSENED}') AS worsened,
           if($course IS NULL, NULL, count(*) FILTER (course = $course)) AS same_course,
           if(count(age) >= {FEWEST}, quantile_cont(age, [0.25, 0.75]), NULL) AS ages
    FROM nearest"""
# A patient's score for a year is the one nearest to the anniversary, within six months of it.
EDSS_AFTERWARDS = f"""
    scores AS (
        SELECT edss, years_between(nearest.date, visits.date) AS later, round(later)::INT AS years
        FROM nearest JOIN visits USING (patient_id)
        WHERE edss IS NOT NULL AND years <= 2
        QUALIFY row_number() OVER (
            PARTITION BY patient_id, years ORDER BY abs(later - years), later) = 1
    )
    SELECT years, count(*) AS patients, quantile_disc(edss, 0.5) AS median,
           {", ".join(f"quantile_disc(edss, {p / 100}) AS p{p}" for p in (10, 25, 75, 90))}
    FROM scores GROUP BY years HAVING count(*) >= {FEWEST} ORDER BY years"""


@dataclass(frozen=True)
class SimilarPatients:
    """What happened to them. It names nobody."""

    patients: int
    worsened: int
    same_course: int | None
    """How many had the patient's course, if that is known."""
    ages: list[float] | None
    """The lower and upper quartile."""
    band: pl.DataFrame
    """By `years` after their visit: the `patients` with a score, and their EDSS's `p10`, `p25`,
    `median`, `p75` and `p90`."""


def similar_patients(
    scope: Scope, values: Mapping[str, Any], other_than: str = ""
) -> SimilarPatients | None:
    """The outcomes of the patients nearest to a record's `values`, each at their nearest visit.

    They come from everyone whom the viewer may see. None if there are too few.
    """
    params = {"other_than": other_than, "course": values["course"]}
    params |= {name: values[name] for name in STEPS}
    found = ask(scope.unfiltered(), f"{NEAREST_VISITS} {OUTCOMES}", **params).row(0, named=True)
    if found["patients"] < FEWEST:
        return None
    band = ask(scope.unfiltered(), f"{NEAREST_VISITS}, {EDSS_AFTERWARDS}", **params)
    return SimilarPatients(**found, band=band)


def features_and_exclusions(scope: Scope) -> pl.DataFrame:
    """Each record's `patient_id`, `exclusion` and features."""
    features = ", ".join(RECORDS.feature_names)
    return ask(scope, f"SELECT patient_id, exclusion, {features} FROM prognosis_records")
