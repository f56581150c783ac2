"""Everything that is recorded or derived about one patient, from the warehouse or a calculator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

Row = dict[str, Any]
INPUT_TABLES = ("patients", "visits", "relapses", "treatments", "mri", "assessments")
BANDS = "FROM edss_bands WHERE cohort = $cohort ORDER BY duration_years"


@dataclass(frozen=True)
class History:
    """Each frame is in order of date."""

    person: Row
    """Their rows of `patients`, `patient_coverage` and `patient_status`."""
    visits: pl.DataFrame
    records: pl.DataFrame
    """The visits with an EDSS, with their labels and features."""
    relapses: pl.DataFrame
    treatments: pl.DataFrame
    scans: pl.DataFrame
    tests: pl.DataFrame
    worsening: pl.DataFrame
    lorscheider: pl.DataFrame


def read_history(fetch: Callable[..., pl.DataFrame], cohort: str, patient_id: str) -> History:
    def own(source: str, order: str = "date", also: str = "true") -> pl.DataFrame:
        return fetch(
            f"""FROM {source} WHERE cohort = $cohort AND patient_id = $patient AND {also}
                ORDER BY {order}""",
            cohort=cohort,
            patient=patient_id,
        )

    person: Row = {}
    for table in ("patients", "patient_coverage", "patient_status"):
        person |= own(table, "patient_id").row(0, named=True)

    def plausible(visits: pl.DataFrame) -> pl.DataFrame:
        """Without visits before birth, unless all are: then the date of birth is the slip."""
        born = visits.filter(pl.col("date") >= pl.lit(person["birth_date"], pl.Date))
        return born if born.height else visits

    return History(
        person=person,
        visits=plausible(own("visits")),
        records=plausible(own("course_records")),
        relapses=own("relapses"),
        treatments=own("treatment_periods", "start_date, drug"),
        scans=own("mri"),
        tests=own("assessments", "date, test"),
        worsening=own("worsening_events", also="baseline = 'roving'"),
        lorscheider=own("lorscheider_spms"),
    )
