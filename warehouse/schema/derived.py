"""The declaration of a table that is computed from a cohort's input tables."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.database import Database
from warehouse.schema.affected import EVERYONE, NOBODY, Patients, narrow, patient_condition

Source = str | Path | Callable[[Database, str], pl.DataFrame]
"""Where a derived table's rows come from: SQL that selects the rows of `$cohort`, a file of such
SQL, or a function of the database and the cohort."""

ROW_DIGEST = "hash(hash(*COLUMNS(*)))"
"""SQL for a row's hash. DuckDB's hash of several values is linear in the last value, so equal
changes to two rows could cancel in a sum. Hashing twice prevents that."""


@dataclass(frozen=True)
class DerivedTable:
    """A table that is computed from other tables at each load.

    Its source leaves out the `cohort` column, and must give typed columns even when it has no rows.
    """

    name: str
    one_row_is: str
    needs: tuple[str, ...]
    """Every input and derived table that the source reads.

    A patient or a cohort with no rows in the first of these tables has no rows in this table.
    """
    source: Source
    finished_by: str = "FROM source"
    """A last step in SQL, which reads the rows so far as `source`."""
    is_summary: bool = False
    """Whether the table describes the whole cohort. Any other table has a `patient_id`, and a
    patient's rows in it depend only on that patient's rows and on summaries."""
    settings: tuple[str, ...] = ()
    """The names of the files in the home's settings that its source reads."""

    def create(self, db: Database) -> bool:
        """Creates the table, or replaces it with an empty one if its columns have changed.

        Returns whether it did either.
        """
        if not db.columns(self.name):
            self._write(db, f"CREATE TABLE {self.name} AS", cohort="")
            return True
        self._write(db, "CREATE OR REPLACE TEMPORARY TABLE fresh AS", cohort="")
        is_outdated = [*db.columns("fresh").items()] != [*db.columns(self.name).items()]
        if is_outdated:
            db.run(f"CREATE OR REPLACE TABLE {self.name} AS FROM fresh LIMIT 0")
        db.run("DROP TABLE fresh")
        return is_outdated

    def fill(self, db: Database, cohort: str) -> None:
        self._write(db, f"INSERT INTO warehouse.{self.name} BY NAME", cohort)

    def update(self, shared: Database, cohort: str, patients: Patients) -> Patients:
        """Recomputes these patients' rows, and returns the patients whose stored rows changed."""
        patients = EVERYONE if self.is_summary else patients
        with shared.cursor() as db:
            in_cohort = f"FROM warehouse.{self.name} WHERE cohort = $cohort"
            stored = f"{in_cohort} AND {narrow(db, patients)}"
            any_source = f"FROM {self.needs[0]} WHERE cohort = $cohort"
            had_rows, has_source = db.value(
                f"SELECT (EXISTS ({stored}), EXISTS ({any_source}))", cohort=cohort
            )
            if not (had_rows or has_source):
                return NOBODY
            if not had_rows and patients is EVERYONE and not self.is_summary:
                self.fill(db, cohort)
                return EVERYONE
            self._write(db, "CREATE TEMPORARY TABLE fresh AS", cohort)
            differing = self._differing(db, stored, cohort)
            if differing != NOBODY:
                theirs = patient_condition(db, differing)
                db.run(f"DELETE {in_cohort} AND {theirs}", cohort=cohort)
                db.run(f"INSERT INTO warehouse.{self.name} FROM fresh WHERE {theirs}")
            return differing

    def _differing(self, db: Database, stored: str, cohort: str) -> Patients:
        """The patients whose rows in `fresh` are not the stored ones."""
        whose = "''" if self.is_summary else "patient_id"
        ids = db.frame(
            f"""SELECT id FROM (
                    SELECT {whose} AS id, {ROW_DIGEST}::HUGEINT AS digest FROM fresh
                    UNION ALL SELECT {whose}, -{ROW_DIGEST}::HUGEINT {stored}
                ) GROUP BY id HAVING sum(digest) <> 0""",
            cohort=cohort,
        )["id"]
        return EVERYONE if self.is_summary and len(ids) else frozenset(ids.to_list())

    def _write(self, db: Database, statement: str, cohort: str) -> None:
        select = f"SELECT $cohort::VARCHAR AS cohort, * FROM ({self.finished_by})"
        source = self.source.read_text("utf-8") if isinstance(self.source, Path) else self.source
        if isinstance(source, str):
            db.run(f"{statement} WITH source AS (\n{source}\n) {select}", cohort=cohort)
            return
        with db.viewing("source", source(db, cohort)):
            db.run(f"{statement} {select}", cohort=cohort)
