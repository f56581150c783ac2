"""CIS work-ups, CSF samples and OCT scans for some of the registry, from those studies' simulators.

Each study needs people without MS too, so the registry holds a few who never had a second attack,
and a few healthy controls.
"""

from datetime import date

import numpy as np
import polars as pl

from etl.simulators.cis import draw_workups
from etl.simulators.course.people import FEMALE_SHARE, SITES
from etl.simulators.ocb import draw_samples
from etl.simulators.oct import draw_scans
from warehouse.axes import DAYS_A_YEAR

FIRST_DAY, LAST_DAY = date(2010, 1, 1), date(2020, 12, 31)
# Each study gets this share of the registry from each of its two classes, up to a limit.
WITH_MS_SHARE, WITHOUT_MS_SHARE = 0.1, 0.07
COUNTED_UP_TO_PATIENTS = 6_000
DAYS_TO_WORKUP = 21
BANDS_IN_CSF_PATTERNS = (2, 3)


def count_without_ms(patients: int) -> int:
    return 2 * int(WITHOUT_MS_SHARE * min(patients, COUNTED_UP_TO_PATIENTS))


def draw_without_ms(ids: list[str], rng: np.random.Generator) -> pl.DataFrame:
    """Rows of `patients`, half with CIS and half controls, and the `date` when each was seen."""
    count = len(ids)
    seen = np.datetime64(FIRST_DAY) + rng.integers(0, (LAST_DAY - FIRST_DAY).days, count)
    is_cis = np.arange(count) % 2 == 0
    # Ages match the patients with MS, who are worked up at onset and scanned years later.
    age = rng.lognormal(np.log(np.where(is_cis, 32, 46)), 0.28).clip(18, 80)
    return pl.DataFrame(
        {
            "patient_id": pl.Series(ids, dtype=pl.String),
            "sex": np.where(rng.random(count) < FEMALE_SHARE, "female", "male"),
            "birth_date": seen - (DAYS_A_YEAR * age).astype(int),
            "course": np.where(is_cis, "CIS", "control"),
            "site": rng.choice(SITES, count),
            "date": seen,
        }
    ).with_columns(
        onset_date=pl.when(course="CIS").then(pl.col("date") - pl.duration(days=DAYS_TO_WORKUP))
    )


def draw_investigations(
    registry: dict[str, pl.DataFrame], without_ms: pl.DataFrame, rng: np.random.Generator
) -> dict[str, pl.DataFrame]:
    """Rows of `cis`, `csf` and `oct`. Work-ups and samples follow the first attack, and scans are
    taken at a visit."""
    if without_ms.is_empty():
        return {}
    wanted = round(without_ms.height / 2 * WITH_MS_SHARE / WITHOUT_MS_SHARE)
    in_period = pl.col("date").is_between(FIRST_DAY, LAST_DAY)
    relapsing = registry["patients"].filter(pl.col("course") != "PPMS")
    at_onset = relapsing.with_columns(date=pl.col("onset_date") + pl.duration(days=DAYS_TO_WORKUP))
    worked_up = _examined_people(
        at_onset.filter(in_period).head(wanted), without_ms.filter(course="CIS")
    )

    visits = registry["visits"].filter(in_period).select("patient_id", "date")
    one_visit_each = visits[rng.permutation(visits.height)].unique("patient_id", keep="first")
    at_a_visit = relapsing.join(one_visit_each, on="patient_id", maintain_order="left")
    scanned = _examined_people(at_a_visit.head(wanted), without_ms.filter(course="control"))

    samples = draw_samples(worked_up, rng)
    return {
        "cis": _workups(worked_up, samples, registry["relapses"], rng),
        "csf": samples,
        "oct": draw_scans(scanned, rng),
    }


def _examined_people(with_ms: pl.DataFrame, without_ms: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([with_ms, without_ms], how="diagonal").select(
        *("patient_id", "date", "site", "sex"),
        age=((pl.col("date") - pl.col("birth_date")).dt.total_days() / DAYS_A_YEAR).round(1),
        has_ms=pl.col("course").is_in(["RRMS", "SPMS"]),
    )


def _workups(
    people: pl.DataFrame, samples: pl.DataFrame, relapses: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """Findings that fit each person's outcome, their CSF sample and their first recorded attack."""
    pool = draw_workups(rng.normal(size=4 * people.height + 100), rng)
    by_outcome = [
        group.hstack(pool.filter(converted=group["has_ms"][0]).head(group.height))
        for group in people.partition_by("has_ms")
    ]
    first_attacks = relapses.unique("patient_id", keep="first")
    symptoms = pl.sum_horizontal(pl.col("^symptom_.*$"))
    return (
        pl.concat(by_outcome)
        .join(samples.select("patient_id", "ocb_pattern"), on="patient_id")
        .join(first_attacks.drop("date"), on="patient_id", how="left")
        .with_columns(
            oligoclonal_bands=pl.col("ocb_pattern").is_in(BANDS_IN_CSF_PATTERNS),
            symptom_visual=pl.col("symptom_visual") | pl.col("optic_neuritis").fill_null(False),
            symptom_sensory=pl.col("symptom_sensory") | pl.col("sensory").fill_null(False),
        )
        .with_columns(polysymptomatic=symptoms > 1)
        .select(*people.drop("has_ms").columns, *pool.columns)
        .sort("patient_id")
    )
