"""Analysts' own queries."""

import duckdb
import polars as pl

from warehouse.axes import without_stand_ins
from warehouse.database import Database, cause, quoted, without_decimals
from warehouse.errors import UserError
from warehouse.read.cohorts import populations
from warehouse.read.population import Viewer
from warehouse.read.public_dates import hide_stand_in_days
from warehouse.read.quality.data_queries import PUBLIC_COLUMNS, data_queries
from warehouse.read.snapshot import reading
from warehouse.store.decisions.reviews import all_reviews
from warehouse.store.generations import read


def run_query(sql: str) -> pl.DataFrame:
    """Run one query that can neither change the warehouse nor touch any other file."""
    with (
        read() as db,
        db.viewing("reviews", all_reviews()),
        db.viewing("data_queries", _data_queries(db, sql)),
    ):
        hide_stand_in_days(db, sql)
        db.run("SET enable_external_access = false; SET lock_configuration = true")
        try:
            statements = db.connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise UserError(
                    "Give exactly one query that only reads, such as a SELECT. A PIVOT needs an "
                    "IN list."
                )
            result = db.connection.sql(sql)
            # polars has no type for an interval.
            columns = (
                f"#{position}{'::VARCHAR' * ('INTERVAL' in str(kind))} AS {quoted(name)}"
                for position, (name, kind) in enumerate(
                    zip(result.columns, result.types, strict=True), start=1
                )
            )
            result = result.project(", ".join(columns))
            return without_stand_ins(without_decimals(result.pl()))
        except duckdb.Error as error:
            raise UserError(cause(error)) from error


def _data_queries(db: Database, sql: str) -> pl.DataFrame:
    """Every cohort's. They take time to work out, which only a query that names them is given."""
    found = [pl.DataFrame(schema=PUBLIC_COLUMNS)]
    if "data_queries" in sql.lower():
        with reading(db):
            for population in populations(Viewer()).values():
                found.append(data_queries(population).select(*PUBLIC_COLUMNS))
    return pl.concat(found, how="vertical_relaxed")
