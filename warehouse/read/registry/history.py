"""Everything that is recorded or derived about one patient, from the warehouse or a calculator."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from warehouse.read.asking import ask, first
from warehouse.read.population import Population
from warehouse.schema.inputs import Date, InputTable

INPUT_TABLES = ("patients", "visits", "relapses", "treatments", "mri", "assessments")


@dataclass(frozen=True)
class Person:
    """Where one patient stands on the extract date."""

    patient_id: str
    site: str | None
    sex: str | None
    age: float | None
    course: str | None
    birth_date: date | None
    onset_date: date | None
    spms_from: date | None
    spms_from_precision: str | None
    exit_date: date | None
    exit_date_precision: str | None
    relapses_known: bool
    treatments_known: bool
    treatment: str | None
    treatment_start: date | None
    last_worsening: date | None


@dataclass(frozen=True)
class History:
    """Each frame is in order of date."""

    person: Person
    visits: pl.DataFrame
    scored: pl.DataFrame
    """The visits with an EDSS: their rows of `visit_history`, with the recorded `course`."""
    relapses: pl.DataFrame
    treatments: pl.DataFrame
    scans: pl.DataFrame
    tests: pl.DataFrame
    worsening: pl.DataFrame
    lorscheider: pl.DataFrame


def find_person(population: Population, patient_id: str) -> Person | None:
    found = ask(
        population,
        """SELECT people.*, birth_date, onset_date, exit_date, exit_date_precision,
                  if(spms_from = spms_date, spms_date_precision, NULL) AS spms_from_precision,
                  relapses_known, treatments_known
           FROM store.people people
           JOIN patient_coverage USING (patient_id) LEFT JOIN patients USING (patient_id)
           WHERE patient_id = $patient""",
        patient=patient_id,
    )
    return first(Person, found)


def history_of(population: Population, person: Person) -> History:
    def own(source: str, order: str = "date") -> pl.DataFrame:
        sql = f"FROM {source} WHERE patient_id = $patient ORDER BY {order}"
        return ask(population, sql, patient=person.patient_id)

    def plausible(visits: pl.DataFrame) -> pl.DataFrame:
        """Without visits before birth, unless all are: then the date of birth is the slip."""
        born = visits.filter(pl.col("date") >= pl.lit(person.birth_date, pl.Date))
        return born if born.height else visits

    return History(
        person=person,
        visits=plausible(own("visits")),
        scored=plausible(own("visit_history JOIN visit_courses USING (cohort, patient_id, date)")),
        relapses=own("relapses"),
        treatments=own("treatment_periods", "start_date, drug"),
        scans=own("mri"),
        tests=own("assessments", "date, test"),
        worsening=own("worsening_events").filter(baseline="roving"),
        lorscheider=own("lorscheider_spms"),
    )


def edss_bands(population: Population) -> pl.DataFrame:
    return ask(population, "FROM edss_bands ORDER BY duration_years")


def latest_rows(
    population: Population, patient_id: str, table: InputTable, count: int
) -> pl.DataFrame:
    """The patient's last rows of an input table, newest first."""
    when = next(column.name for column in table.columns if isinstance(column.kind, Date))
    return ask(
        population,
        f"FROM {table.name} WHERE patient_id = $patient ORDER BY {when} DESC, line LIMIT $count",
        patient=patient_id,
        count=count,
    )
