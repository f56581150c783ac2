"""A national registry, at the scale and with the gaps of the one in the MSP-tracker paper.

A hidden disease process gives relapses, disability and lesions, and clinics observe it imperfectly.
Sites differ only in the planted shift, and in whether they record laboratory values and events.
"""

import numpy as np
import polars as pl

from etl.simulators import Simulator, simulated_ids
from etl.simulators.course.clinic import (
    SHIFT_EDSS_POINTS,
    SHIFTED_FEATURE,
    SHIFTED_FROM_YEAR,
    SHIFTED_SITE,
    draw_assessments,
    draw_mri,
    draw_visits,
    patient_rows,
    visit_rows,
)
from etl.simulators.course.disease import disability_at, draw_relapses, relapse_rows
from etl.simulators.course.people import SITES, draw_people
from etl.simulators.course.reasons import with_exit_reasons, with_stop_reasons
from etl.simulators.course.safety import draw_safety
from etl.simulators.course.therapy import draw_courses, treatment_rows
from etl.simulators.course.workups import count_without_ms, draw_investigations, draw_without_ms

__all__ = [
    "SHIFTED_FEATURE",
    "SHIFTED_FROM_YEAR",
    "SHIFTED_SITE",
    "SHIFT_EDSS_POINTS",
    "SIMULATOR",
    "SITES",
]


def draw(patients: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    ids, with_ms = simulated_ids(patients), patients - count_without_ms(patients)
    registry = _draw_registry(ids[:with_ms], rng)
    without_ms = draw_without_ms(ids[with_ms:], rng)
    everyone = pl.concat([registry["patients"], without_ms.drop("date")], how="diagonal")
    investigations = draw_investigations(registry, without_ms, rng)
    # Attacks under 30 days apart are one relapse by definition, so a clinic records the first.
    since_last = pl.col("date").diff().over("patient_id", order_by="date")
    relapses = registry["relapses"].remove(since_last < pl.duration(days=30))
    # A separate random stream, so that laboratory values and events change no other draw.
    tests, events = draw_safety(registry, *rng.spawn(1))
    tests = pl.concat([registry["assessments"], tests]).sort("patient_id", "date", "test")
    added = {"patients": everyone, "relapses": relapses, "assessments": tests, "events": events}
    return registry | added | investigations


def _draw_registry(ids: list[str], rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    people = draw_people(ids, rng)
    visits = draw_visits(people, rng)
    courses = draw_courses(people, rng)
    relapses = draw_relapses(people, courses, rng)
    disability = disability_at(visits, people, relapses, rng)
    recorded_relapses = relapse_rows(relapses, people, rng)
    tables = {
        "patients": patient_rows(people, visits, rng),
        "visits": visit_rows(visits, disability, people, rng),
        "relapses": recorded_relapses,
        "treatments": treatment_rows(courses, recorded_relapses, people, rng),
        "mri": draw_mri(visits, people, courses, rng),
        "assessments": draw_assessments(visits, disability, people, rng),
    }
    # A separate random stream, so that the reasons change no other draw.
    (own,) = rng.spawn(1)
    patients = with_exit_reasons(tables["patients"], people, own)
    treatments = with_stop_reasons(tables["treatments"], patients, recorded_relapses, own)
    return tables | {"patients": patients, "treatments": treatments}


SIMULATOR = Simulator(draw, default_patients=22_748, demo_patients=1_000)
