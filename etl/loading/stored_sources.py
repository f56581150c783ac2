"""Stores where a load was read from, and each sheet's map, so that an update can repeat it."""

import hashlib
import re
from dataclasses import dataclass

import polars as pl

from etl.checking.delivery import Delivery
from etl.checking.sources import Sources
from etl.mapping.map_files import to_toml
from etl.reading.database_urls import without_password
from etl.reading.sheets import Sheet
from warehouse.database import Database
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.erasing.identity import masked
from warehouse.wording import command_line

DATE_IN_A_NAME = re.compile(r"(\d\d?[-_.]){0,2}\d{4,}([-_.T ]\d\d?(?!\d)|[-_T]\d{4,})*")
LATEST_LOAD = "(SELECT max(load_id) FROM store.loads WHERE cohort = $cohort)"


@dataclass(frozen=True)
class StoredSheet:
    name: str
    """A digest of the sheet's name, since a file can be named after a patient."""
    name_without_date: str
    """A digest of the name with any date removed, which also matches tomorrow's export."""
    source_table: str | None
    column_map: str


@dataclass(frozen=True)
class StoredSources:
    locations: tuple[str, ...]
    schema: str | None
    site: str | None
    sheets: tuple[StoredSheet, ...]

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(s.source_table for s in self.sheets if s.source_table))

    @property
    def names(self) -> list[str]:
        """Each file, folder, database and database table that is read."""
        return [*self.locations, *sorted(self.tables)]

    def load_command(self, cohort: str) -> str:
        """The command by which a person reads the same sources."""
        options = [("--schema", self.schema), ("--site", self.site)]
        options += [("--source-table", table) for table in sorted(self.tables)]
        given = (word for option, value in options if value for word in (option, value))
        return command_line("load", *self.locations, "--cohort", cohort, "--replace", *given)


def digests_of(sheet: Sheet) -> tuple[str, str]:
    """The `name` and `name_without_date` of the sheet."""
    name, undated = str(sheet), DATE_IN_A_NAME.sub("", str(sheet))
    return hashlib.sha256(name.encode()).hexdigest(), hashlib.sha256(undated.encode()).hexdigest()


def stored_sources(db: Database, cohort: str, load_id: int | None = None) -> StoredSources | None:
    """The sources of the cohort's latest load, unless another load is named."""
    of_load = f"WHERE cohort = $cohort AND load_id = coalesce($load, {LATEST_LOAD})"
    key = {"cohort": cohort, "load": load_id}
    rows = db.frame(f"FROM store.sources {of_load} ORDER BY location", **key)
    if rows.is_empty():
        return None
    sheets = db.rows(
        f"SELECT * EXCLUDE (cohort, load_id) FROM store.source_sheets {of_load} ORDER BY ALL", **key
    )
    return StoredSources(
        tuple(rows["location"]),
        rows["source_schema"][0],
        rows["only_site"][0],
        tuple(StoredSheet(**sheet) for sheet in sheets),
    )


def updated_from(db: Database, cohort: str) -> StoredSources | None:
    """The sources of the cohort's latest load, if an update made that load."""
    sql = f"FROM store.sources WHERE by_update AND load_id = {LATEST_LOAD}"
    return stored_sources(db, cohort) if db.value(sql, cohort=cohort) else None


def to_store(
    db: Database, cohort: str, sources: Sources, site: str | None, delivery: Delivery
) -> StoredSources:
    withdrawn, maps = Withdrawn(in_warehouse(db), cohort), delivery.whole_maps()

    def stored_name(name: str) -> str:
        return masked(name, withdrawn.named_in(name), "withdrawn")

    sheets = (
        StoredSheet(
            *digests_of(each.sheet),
            stored_name(str(each.sheet.name)) if each.sheet.is_of_a_database else None,
            to_toml(maps.get(each.sheet, each.column_map)),
        )
        for each in delivery.suggestions
    )
    # A file can be named after a patient. In a URL, 168.0 or a port only looks like an id.
    locations = (
        without_password(each) if isinstance(each, str) else stored_name(str(each))
        for each in sources.locations
    )
    return StoredSources(
        tuple(sorted(locations)),
        sources.schema,
        site,
        tuple(sorted(sheets, key=lambda sheet: (sheet.name, sheet.column_map))),
    )


def store_sources(db: Database, cohort: str, sources: StoredSources, *, by_update: bool) -> None:
    """Store the sources as those of the cohort's latest load."""
    key = {"cohort": cohort, "load_id": db.value(f"SELECT {LATEST_LOAD}", cohort=cohort)}
    for table in ("store.sources", "store.source_sheets"):
        db.run(f"DELETE FROM {table} WHERE load_id = $load_id", **key)
    shared = {"source_schema": sources.schema, "only_site": sources.site, "by_update": by_update}
    db.insert("store.sources", pl.DataFrame({"location": sources.locations}), **key, **shared)
    db.insert("store.source_sheets", pl.DataFrame(sources.sheets), **key)
