"""Brings a warehouse of any earlier format up to this release's.

Stored results change shape only through `migrations/v<N>/`. Everything that can be recomputed
is brought up to date with its definition: every view, and each derived table whose own changed.
"""

import polars as pl

from warehouse.database import Database, literal, quoted
from warehouse.errors import UserError
from warehouse.schema.kept import KEPT
from warehouse.store.cohorts import all_cohorts
from warehouse.store.definitions import MACROS, PACKAGE, Definition, definition_of_each, definitions
from warehouse.store.history import displaced
from warehouse.store.migrations.newly_known_tests import store_as_known_tests
from warehouse.store.refresh import CHECKS, derived_tables, refresh
from warehouse.studies import record_sets
from warehouse.tables import input_tables

FORMAT_VERSION = 3


def is_current(db: Database) -> bool:
    return _stored_format(db) == (FORMAT_VERSION, definitions())


def migrate(db: Database) -> None:
    if is_current(db):
        return
    version, _ = _stored_format(db)
    applied = definitions()  # A setting that is saved from now on is left to the next upgrade.
    db.run("CREATE SCHEMA IF NOT EXISTS store")
    for step in range(version + 1, FORMAT_VERSION + 1):
        _run_scripts(db, f"store/migrations/v{step}/*.sql")
    if version < FORMAT_VERSION:  # A migration may have changed any stored row.
        db.run("DELETE FROM store.definitions")
    _create_input_tables(db)
    if version == 2:
        store_as_known_tests(db)
    _rebuild_definitions(db)
    db.run(
        "CREATE OR REPLACE TABLE store.format AS SELECT $version AS version, $hash AS definitions",
        version=FORMAT_VERSION,
        hash=applied,
    )


def _stored_format(db: Database) -> tuple[int, str]:
    if not db.value("FROM duckdb_tables() WHERE schema_name = 'store' AND table_name = 'format'"):
        return 0, ""
    version, stored = db.frame("SELECT version, definitions FROM store.format").row(0)
    if version > FORMAT_VERSION:
        raise UserError(
            f"This warehouse has format {version}, from a newer Ranvier; this one reads up to "
            f"format {FORMAT_VERSION}. Upgrade Ranvier. Nothing was changed."
        )
    return version, stored


def _create_input_tables(db: Database) -> None:
    """Creates any declared input table or column that is missing.

    Renaming a column or changing its type needs a migration.
    """
    for table in input_tables().values():
        columns = {"cohort": "VARCHAR", **table.stored_as, "load_id": "BIGINT", "line": "BIGINT"}
        if table.keeps_more:
            columns[KEPT] = "VARCHAR"
        _ensure_table(db, table.name, columns)
        _ensure_table(
            db, displaced(table.name), columns | {"displaced_by": "BIGINT", "only_moved": "BOOLEAN"}
        )


def _ensure_table(db: Database, table: str, columns: dict[str, str]) -> None:
    declared = {name: f"{quoted(name)} {sql_type}" for name, sql_type in columns.items()}
    db.run(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(declared.values())})")
    stored = db.columns(table)
    for name in (name for name in declared if name not in stored):
        db.run(f"ALTER TABLE {table} ADD COLUMN {declared[name]}")


def _rebuild_definitions(db: Database) -> None:
    views = "SELECT schema_name, view_name FROM duckdb_views() WHERE database_name = 'warehouse'"
    for schema, view in db.frame(f"{views} AND NOT internal").rows():
        db.run(f"DROP VIEW {quoted(schema)}.{quoted(view)}")
    db.run(MACROS.read_text("utf-8"))
    latest = definition_of_each()
    stored = {name: Definition(*both) for name, *both in db.frame("FROM store.definitions").rows()}
    recoded = {
        name for name in latest if name not in stored or latest[name].code != stored[name].code
    }
    for name, table in derived_tables().items():
        if name in recoded and table.create(db):  # Its readers may pass its new columns on.
            recoded |= {CHECKS, *(n for n, t in derived_tables().items() if name in t.needs)}
    redefined = recoded | {name for name in latest if latest[name] != stored.get(name)}
    _create_unscored_records(db)
    _run_scripts(db, "views/*.sql")
    _run_scripts(db, "studies/*/views.sql")
    for cohort in all_cohorts(db).values():
        if not cohort.release_of:
            refresh(db, cohort.name, {}, redefined=redefined)
        elif recoded:
            refresh(db, cohort.name, {}, redefined=recoded)
    db.run("DELETE FROM store.definitions")
    rows = [{"name": name, **definition._asdict()} for name, definition in latest.items()]
    db.insert("store.definitions", pl.DataFrame(rows))


def _create_unscored_records(db: Database) -> None:
    """Creates a view of every study's records that get no prediction."""
    unscored = " UNION ALL ".join(
        f"SELECT {literal(study)} AS study, cohort, record_id FROM {records.table} WHERE NOT scored"
        for study, records in record_sets().items()
    )
    db.run(f"CREATE VIEW store.unscored_records AS {unscored}")


def _run_scripts(db: Database, pattern: str) -> None:
    for script in sorted(PACKAGE.glob(pattern)):
        db.run(script.read_text("utf-8"))
