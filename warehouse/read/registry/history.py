"""Everything that is recorded or derived about one patient, from the warehouse or a calculator."""

from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from warehouse.dates import When, dated_in
from warehouse.outcomes.visit_history import ALL_FEATURES
from warehouse.read.asking import ask, each, first
from warehouse.read.population import Population
from warehouse.read.registry.events import (
    Assessment,
    ClinicalEvent,
    Progression,
    Relapse,
    Scan,
    Treatment,
    Visit,
    Worsening,
    worsening_columns,
)
from warehouse.read.registry.work_lists import HAS_LAPSED
from warehouse.tables.mri import COUNTS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Event = TypeVar("Event", bound="DataclassInstance")
INPUT_TABLES = ("patients", "visits", "relapses", "treatments", "mri", "assessments", "events")
OWN_VISITS = "WITH own AS (FROM visits WHERE patient_id = $patient)"
DATE = "dated(date, date_precision) AS date"


@dataclass(frozen=True)
class PatientSummary:
    """One patient's details and status on the extract date, which is `today`."""

    patient_id: str
    site: str | None
    sex: str | None
    age: float | None
    course: str | None
    today: When | None
    onset: When | None
    diagnosis: When | None
    spms_from: When | None
    has_left: bool
    exit: When | None
    exit_reason: str | None
    relapses_known: bool
    relapses_recorded_until: When | None
    """The day on which the site stopped recording relapses, if the patient was seen after it."""
    treatments_known: bool
    treatment: str | None
    """The current drug's generic name, or "none"."""
    has_lapsed: bool
    counted_until: date
    """The last day whose events count toward the status. Later events appear only on the
    timeline."""
    birth_date: date | None
    treatment_start: date | None
    edss_date: date | None
    last_relapse: date | None
    """This day, `treatment_start` and `edss_date` are each the day of an event in the patient's
    `History`."""

    @property
    def diagnosis_known(self) -> bool:
        return self.diagnosis is not None or self.course not in (None, "CIS", "RIS")


@dataclass(frozen=True)
class History:
    """One patient's events. Each list is in order of date."""

    person: PatientSummary
    visits: list[Visit]
    relapses: list[Relapse]
    treatments: list[Treatment]
    scans: list[Scan]
    tests: list[Assessment]
    events: list[ClinicalEvent]
    worsening: list[Worsening]
    progression: Progression | None

    @property
    def dates(self) -> list[When]:
        """The dates of all the patient's events, in order. There may be none."""
        dates = [visit.date for visit in self.visits]
        dates += [relapse.date for relapse in self.relapses]
        dates += [treatment.start for treatment in self.treatments]
        dates += [scan.date for scan in self.scans]
        dates += [event.date for event in self.events]
        return sorted(dates + [test.date for test in self.tests])

    def counted(self) -> "History":
        """The history without the events after a stated extract date, from which no outcome is
        derived."""
        until = self.person.counted_until
        return replace(
            self,
            visits=[visit for visit in self.visits if visit.date.day <= until],
            relapses=[relapse for relapse in self.relapses if relapse.date.day <= until],
            treatments=[course for course in self.treatments if course.start.day <= until],
            scans=[scan for scan in self.scans if scan.date.day <= until],
            tests=[test for test in self.tests if test.date.day <= until],
            events=[event for event in self.events if event.date.day <= until],
        )

    def visit_before(self, visit: Visit) -> Visit | None:
        return next((v for v in reversed(self.visits) if v.date < visit.date), None)


def find_person(population: Population, patient_id: str) -> PatientSummary | None:
    found = ask(
        population,
        f"""{OWN_VISITS}
            SELECT patient_id, person.site, person.sex, age, person.course, treatment,
                   treatment_start, edss_date, last_relapse, birth_date, exit_reason,
                   dated(as_of, 'day') AS today,
                   dated(onset_date, onset_date_precision) AS onset,
                   dated(diagnosis_date, diagnosis_date_precision) AS diagnosis,
                   if(spms_from = spms_date, dated(spms_date, spms_date_precision),
                      {dated_in("own", "person", "spms_from")}) AS spms_from,
                   details.left_on <= coalesce(as_of, 'infinity') IS true AS has_left,
                   dated(exit_date, exit_date_precision) AS exit,
                   relapses_known, treatments_known, {HAS_LAPSED} AS has_lapsed,
                   (SELECT dated(to_date, 'day') FROM site_recording recording
                    WHERE kind = 'relapses' AND recording.site IS NOT DISTINCT FROM person.site
                      AND to_date < follow_up.last_visit) AS relapses_recorded_until,
                   counted_until(extract_date, stated) AS counted_until
            FROM store.people person
            JOIN patient_coverage USING (patient_id)
            JOIN patient_details details USING (patient_id)
            LEFT JOIN patients USING (patient_id)
            LEFT JOIN follow_up USING (patient_id)
            LEFT JOIN extract_dates ON true
            WHERE patient_id = $patient""",
        patient=patient_id,
    )
    return first(PatientSummary, found)


def history_of(population: Population, person: PatientSummary) -> History:
    def own(kind: type[Event], select: str, order: str = "date") -> list[Event]:
        sql = f"{select} WHERE patient_id = $patient ORDER BY {order}"
        return each(kind, ask(population, sql, patient=person.patient_id))

    findings = ", ".join(f"{f.name}: known.{f.name}::DOUBLE" for f in ALL_FEATURES)
    visits = own(
        Visit,
        f"""SELECT {DATE}, visits.edss, coalesce(recorded.course, visits.course) AS course,
                   CASE WHEN visits.edss IS NOT NULL THEN {{{findings}}} END AS findings
            FROM visits LEFT JOIN visit_courses recorded USING (patient_id, date)
            LEFT JOIN visit_history known USING (patient_id, date)""",
    )
    counts = ", ".join(
        f"{c.name}: coalesce({c.name}_band, format('{{:g}}', {c.name}::DOUBLE))" for c in COUNTS
    )
    progression = own(
        Progression,
        f"""{OWN_VISITS}
            SELECT * REPLACE ({dated_in("own", "met")} AS date,
                              {dated_in("own", "met", "confirmed_date")} AS confirmed_date), (
                       SELECT max(dated(own.date, own.date_precision)) FROM own
                       WHERE own.date < met.date AND own.edss = met.baseline_edss
                   ) AS baseline_date
            FROM lorscheider_spms met""",
    )
    return History(
        person=person,
        visits=_plausible(visits, person),
        relapses=own(
            Relapse,
            f"""SELECT * REPLACE ({DATE}), observed IS NULL AS is_repeat FROM relapses
                LEFT JOIN (SELECT patient_id, date, observed FROM counted_relapses)
                USING (patient_id, date)""",
        ),
        treatments=own(
            Treatment,
            """SELECT * REPLACE (dated(acts_until, 'year') AS acts_until),
                      dated(start_date, start_date_precision) AS start,
                      dated(end_date, end_date_precision) AS "end"
               FROM treatment_periods""",
            "start_date, drug",
        ),
        scans=own(
            Scan,
            f"""SELECT {DATE}, {{{counts}}} AS counts,
                       scan_is_active(new_t2_lesions, gd_brain, gd_spine) AS active FROM mri""",
        ),
        tests=own(Assessment, f"SELECT * REPLACE ({DATE}) FROM assessments", "date, test"),
        events=own(
            ClinicalEvent,
            f"""SELECT * REPLACE ({DATE}), dated(end_date, end_date_precision) AS "end"
                FROM events""",
            "events.date, kind",
        ),
        worsening=own(
            Worsening,
            f"""{OWN_VISITS} SELECT {worsening_columns("own")}
                FROM (FROM worsening_events WHERE baseline = 'roving') rise""",
        ),
        progression=next(iter(progression), None),
    )


def _plausible(visits: list[Visit], person: PatientSummary) -> list[Visit]:
    """The visits that are not before birth. If all are, the date of birth is wrong and all are
    kept."""
    return [v for v in visits if v.date.day >= (person.birth_date or date.min)] or visits


def edss_bands(population: Population) -> pl.DataFrame:
    return ask(population, "FROM edss_bands ORDER BY duration_years")
