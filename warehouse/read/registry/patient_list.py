"""The list of a population's patients."""

from dataclasses import dataclass

import polars as pl

from warehouse.database import quoted
from warehouse.dates import dated_in
from warehouse.read.asking import ask
from warehouse.read.population import Population, Scope
from warehouse.read.studies.records import record_date
from warehouse.selection.conditions import Condition, Parameters, all_of


@dataclass(frozen=True)
class PatientList:
    """A list with a row for each patient.

    In a study, a patient has a row for each of their latest records, with its prediction.
    """

    population: Population
    confidence: float
    record_conditions: tuple[Condition, ...]
    """Conditions on the record's `label` and `call`."""
    sort_by: str
    descending: bool

    def rows(self, limit: int | None = None) -> pl.DataFrame:
        """The list's first rows. Their `total` column is the number of patients in the whole
        list."""
        params = Parameters(confidence=self.confidence, limit=limit)
        where = all_of(self.record_conditions, params)
        direction = "DESC" if self.descending else "ASC"
        order = f"{quoted(self.sort_by)} {direction} NULLS LAST, patient_id"
        dates = {
            "last_visit": dated_in("visits", "shown", "last_visit"),
            "last_relapse": dated_in("relapses", "shown", "last_relapse"),
            "last_worsening": dated_in("visits", "shown", "last_worsening"),
        }
        records = ""
        if isinstance(self.population, Scope):
            order += ", record_id"
            dates["date"] = record_date(self.population, "shown")
            records = f"""LEFT JOIN (
                SELECT patient_id, record_id, date, label, probability, predicted,
                       conformal_set(p_values, classes, $confidence) AS call
                FROM {self.population.records.table} LEFT JOIN (
                    SELECT record_id, probability, predicted, p_values, classes
                    FROM store.current_predictions WHERE study = $study
                ) USING (record_id)
                WHERE is_latest
            ) USING (patient_id)"""
        return ask(
            self.population,
            f"""WITH listed AS (
                    FROM (
                        SELECT patient_id, site, sex, age, course, edss, treatment,
                               last_relapse, last_worsening
                        FROM store.people
                    )
                    LEFT JOIN (SELECT patient_id, last_visit FROM follow_up) USING (patient_id)
                    {records} WHERE {where}
                ), shown AS (FROM listed ORDER BY {order} LIMIT $limit)
                SELECT * REPLACE ({", ".join(f"{sql} AS {name}" for name, sql in dates.items())}),
                       (SELECT count(DISTINCT patient_id) FROM listed) AS total
                FROM shown ORDER BY {order}""",
            **params,
        )
