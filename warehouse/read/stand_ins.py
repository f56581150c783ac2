"""Keeps the stand-in days of undated cohorts out of analysts' own queries.

A sound answer does not depend on the day from which ages or study days happen to be counted. So a
query is tried with the stand-ins at two places in the calendar, and must give the same at both.
"""

import random
import re

import duckdb
import polars as pl
import polars.selectors as cs

from warehouse.database import Database, quoted, without_decimals
from warehouse.errors import UserError
from warehouse.store.cohorts import all_cohorts
from warehouse.store.times import stored_axes

DAYS_MOVED = 500
"""To another year, quarter, month, day of the month and weekday."""
SIGNIFICANT_DIGITS = 9
SHARE_SAMPLED = re.compile(r"(?i)(sample[\sa-z(]+)[\d.]+(?=\s*(%|percent))")
"""DuckDB draws such a sample without the seed, so the trial takes every row."""
STAND_IN = re.compile(r"\b[34]\d{3}-\d\d-\d\d")
INVENTED = (
    "The query takes an undated cohort's times for dates, so its answer would be invented. "
    "Leave that cohort out, or use time_of(date) for the age or study day, "
    "day_text(date, date_precision) for text, calendar_year(date), and days in place of "
    "months or years."
)


def refuse_invented_dates(db: Database, sql: str, query: str) -> None:
    """`query` is the analyst's `sql`, with only types that polars has."""
    tables = _dated_tables_in(db, sql)
    if not tables or all(stored_axes(db, cohort) <= {"calendar"} for cohort in all_cohorts(db)):
        return
    seed, query = random.random(), SHARE_SAMPLED.sub(r"\g<1>100", query)
    db.run("SET threads = 1; BEGIN")  # One order of rows, and one now().
    _shadow(db, tables)
    try:
        here, moved = (_answer(db, query, days, seed) for days in (0, DAYS_MOVED))
    except duckdb.ConversionException as error:
        if STAND_IN.search(str(error)):  # As from avg(date), which ends with the year 2262.
            raise UserError(INVENTED) from error
        raise
    db.run("ROLLBACK; USE warehouse; RESET threads")
    if not here.equals(moved):
        raise UserError(INVENTED)


def _dated_tables_in(db: Database, sql: str) -> list[tuple[str, str, list[str]]]:
    """The schema, name and date columns of each table that the query may name."""
    return db.frame(
        """SELECT schema_name, table_name, list(column_name) FROM duckdb_columns()
           WHERE database_name = 'warehouse' AND data_type = 'DATE' AND table_name IN $words
           GROUP BY ALL""",
        words=["", *re.findall(r"\w+", sql.lower())],
    ).rows()


def _shadow(db: Database, tables: list[tuple[str, str, list[str]]]) -> None:
    db.run(
        """CREATE MACRO memory.main.moved(day, way) AS
               day + if(time_axis(day) = 'calendar', 0, way * getvariable('days_moved')::INTEGER);
           CREATE MACRO memory.main.time_of(day) AS
               warehouse.main.time_of(memory.main.moved(day::DATE, -1));
           CREATE MACRO memory.main.day_text(day, stated_as) AS
               if(time_axis(day) = 'age', 'age ' || memory.main.time_of(day),
                  warehouse.main.day_text(day, stated_as));
           CREATE SCHEMA memory.store;
           SET search_path = 'memory.main,warehouse.main'"""
    )
    for schema, table, columns in tables:
        moved = ", ".join(f"memory.main.moved({c}, 1) AS {c}" for c in map(quoted, columns))
        name = f"{quoted(schema)}.{quoted(table)}"
        db.run(f"CREATE VIEW memory.{name} AS SELECT * REPLACE ({moved}) FROM warehouse.{name}")


def _answer(db: Database, query: str, days: int, seed: float) -> pl.DataFrame:
    """Without its columns of dates, which are written as ages or study days anyway."""
    db.run(f"SET VARIABLE days_moved = {days}")
    db.value("SELECT setseed($seed)", seed=seed)
    rows = without_decimals(db.connection.sql(query).pl()).drop(cs.date() | cs.datetime())
    if not rows.width:
        return rows
    rounded = rows.with_columns(cs.float().round_sig_figs(SIGNIFICANT_DIGITS))
    return rounded.hash_rows().sort().to_frame()
