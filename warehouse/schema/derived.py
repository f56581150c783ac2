"""The declaration of a table that is computed from a cohort's input tables."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.database import Database

Source = str | Path | Callable[[Database, str], pl.DataFrame]
"""SQL that selects the rows of `$cohort`, its file, or a function of the database and cohort."""


@dataclass(frozen=True)
class DerivedTable:
    """Its source leaves out the `cohort` column, and gives typed columns even with no rows."""

    name: str
    one_row_is: str
    needs: tuple[str, ...]
    """The input and derived tables that it reads. A change to any of them rebuilds it.

    Where a stored cohort has no rows in the first, it has none in this table.
    """
    source: Source
    finished_by: str = "FROM source"
    """A last step in SQL, which reads the rows so far as `source`."""

    def create(self, db: Database) -> None:
        self._write(db, f"CREATE OR REPLACE TABLE {self.name} AS", cohort="")

    def clear(self, db: Database, cohort: str) -> None:
        db.run(f"DELETE FROM {self.name} WHERE cohort = $cohort", cohort=cohort)

    def fill(self, db: Database, cohort: str) -> None:
        self._write(db, f"INSERT INTO {self.name} BY NAME", cohort)

    def _write(self, db: Database, statement: str, cohort: str) -> None:
        select = f"SELECT $cohort::VARCHAR AS cohort, * FROM ({self.finished_by})"
        source = self.source.read_text("utf-8") if isinstance(self.source, Path) else self.source
        if isinstance(source, str):
            db.run(f"{statement} WITH source AS (\n{source}\n) {select}", cohort=cohort)
            return
        with db.viewing("source", source(db, cohort)):
            db.run(f"{statement} {select}", cohort=cohort)
