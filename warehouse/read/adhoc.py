"""Analysts' own queries."""

from collections.abc import Sequence

import duckdb
import polars as pl

from warehouse.axes import without_stand_ins
from warehouse.database import Database, cause, quoted, without_decimals
from warehouse.errors import UserError
from warehouse.read.asking import ask
from warehouse.read.cohorts import populations
from warehouse.read.population import Population, Viewer
from warehouse.read.public_dates import hide_stand_in_days
from warehouse.read.quality.data_queries import PUBLIC_COLUMNS, data_queries
from warehouse.read.snapshot import reading
from warehouse.store.decisions.reviews import all_reviews
from warehouse.store.generations import read


def public_table(population: Population, name: str) -> pl.DataFrame:
    """The population's rows of a table or view that `run_query` can read, in order."""
    tables = run_query("SHOW TABLES")["name"].to_list()
    if name not in tables:
        raise UserError(f"There is no table '{name}'. The tables are: {', '.join(tables)}.")
    columns = run_query(f"FROM {quoted(name)} LIMIT 0").columns
    if "cohort" not in columns or (population.conditions and "patient_id" not in columns):
        limit = "group" if "cohort" in columns else "cohort"
        raise UserError(f"The rows of '{name}' do not belong to one {limit}. Query it with sql.")
    rows = run_query(f"FROM {quoted(name)} WHERE cohort = $1 ORDER BY ALL", [population.cohort])
    if population.conditions:
        members = ask(population, "FROM members")
        return rows.join(members, on="patient_id", how="semi", maintain_order="left")
    return rows


def run_query(sql: str, parameters: Sequence[object] = ()) -> pl.DataFrame:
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
            result = db.connection.sql(sql, params=parameters or None)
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
    """The data queries of every cohort. They are slow to compute, so the frame is left empty unless
    `sql` names them."""
    found = [pl.DataFrame(schema=PUBLIC_COLUMNS)]
    if "data_queries" in sql.lower():
        with reading(db):
            for population in populations(Viewer()).values():
                found.append(data_queries(population).select(*PUBLIC_COLUMNS))
    return pl.concat(found, how="vertical_relaxed")
