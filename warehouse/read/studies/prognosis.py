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
STEPS = {"edss": 1, "age": 10, "disease_duration": 10, "known_ppms": 1}
# Without a limit, the nearest patients of a small cohort would be almost all of its patients.
FURTHEST_EDSS = 1


def _squared_distance(*names: str) -> str:
    steps = (f"(${name}::DOUBLE - {name}::DOUBLE) / {STEPS[name]}" for name in names)
    return " + ".join(f"coalesce(({step}) ** 2, 1)" for step in steps)


# Nothing that happened after a visit may decide whether it is chosen.
#
# So each patient's visit is chosen by time alone, and only then compared. Their most similar visit
# would often be the last before they worsened, since they then stopped being similar.
#
# The course counts only as progressive or not. A visit's CIS or RRMS is usually read back from the
# patient's course today, so matching on it would choose the patients who never moved on.
NEAREST_VISITS = f"""
    WITH at_the_same_age AS (
        SELECT patient_id, date, label, known_spms, {", ".join(STEPS)}
        FROM prognosis_records WHERE label IS NOT NULL AND patient_id <> $other_than
        QUALIFY row_number() OVER (
            PARTITION BY patient_id ORDER BY {_squared_distance("age", "disease_duration")}, date
        ) = 1
    ), nearest AS (
        SELECT patient_id, date, label, age FROM at_the_same_age
        WHERE abs(edss - $edss) <= {FURTHEST_EDSS} AND (known_spms OR known_ppms) = $progressive
        ORDER BY {_squared_distance(*STEPS)}, patient_id LIMIT {NEAREST}
    )"""
OUTCOMES = f"""
    SELECT count(*) AS patients, count(*) FILTER (label = '{WORSENED}') AS worsened,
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
    progressive: bool
    """Whether they were known to have SPMS or PPMS at their visit."""
    ages: list[float] | None
    """The lower and upper quartile."""
    band: pl.DataFrame
    """The similar patients' EDSS by `years` after their visit: the `patients` with a score, and
    their `p10`, `p25`, `median`, `p75` and `p90`."""


def similar_patients(
    scope: Scope, values: Mapping[str, Any], other_than: str = ""
) -> SimilarPatients | None:
    """The outcomes of the patients nearest to a record's `values`, at one visit each.

    They come from everyone whom the viewer may see. None if there are too few.
    """
    progressive = bool(values["known_spms"] or values["known_ppms"])
    params = {"other_than": other_than, "progressive": progressive}
    params |= {name: values[name] for name in STEPS}
    found = ask(scope.unfiltered(), f"{NEAREST_VISITS} {OUTCOMES}", **params).row(0, named=True)
    if found["patients"] < FEWEST:
        return None
    band = ask(scope.unfiltered(), f"{NEAREST_VISITS}, {EDSS_AFTERWARDS}", **params)
    return SimilarPatients(**found, progressive=progressive, band=band)


def features_and_exclusions(scope: Scope) -> pl.DataFrame:
    """Each record's `patient_id`, `exclusion` and features."""
    features = ", ".join(RECORDS.feature_names)
    return ask(scope, f"SELECT patient_id, exclusion, {features} FROM prognosis_records")
