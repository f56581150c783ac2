"""Analysts' own queries."""

import duckdb
import polars as pl

from warehouse.database import cause, quoted, without_decimals
from warehouse.errors import UserError
from warehouse.store.generations import read
from warehouse.store.reviews import all_reviews


def run_query(sql: str) -> pl.DataFrame:
    """Run one query that can neither change the warehouse nor touch any other file."""
    with read() as db, db.viewing("reviews", all_reviews()):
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
            return without_decimals(result.project(", ".join(columns)).pl())
        except duckdb.Error as error:
            raise UserError(cause(error)) from error
