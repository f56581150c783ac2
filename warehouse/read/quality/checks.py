"""What is wrong in a cohort's files, and where."""

from collections.abc import Iterable, Sequence

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.conditions import Condition, Parameters, all_of
from warehouse.read.population import Population
from warehouse.tables import input_table


def check_results(population: Population) -> pl.DataFrame:
    """The rows of `checks`, first those of the check that fails most."""
    return ask(
        population,
        """FROM checks
           ORDER BY sum(failed) OVER (PARTITION BY table_name, check_name) DESC,
                    table_name, check_name""",
    )


def failing_rows(population: Population) -> int:
    return ask(population, "SELECT count(DISTINCT (file, sheet, line)) FROM problems").item()


def problem_kinds(population: Population) -> pl.DataFrame:
    return ask(population, "SELECT DISTINCT table_name, site, check_name FROM problems")


def listed_problems(
    population: Population, conditions: Iterable[Condition], limit: int | None = None
) -> pl.DataFrame:
    """A flat sheet's line is listed once, however many tables it fails in."""
    params = Parameters(limit=limit)
    where = all_of(conditions, params)
    return ask(
        population,
        f"""SELECT patient_id, max(site) AS site, concat_ws(', sheet ', file, sheet) AS source,
                   line, problem, column_name,
                   string_agg(DISTINCT value, ' | ' ORDER BY value) AS value, action
            FROM problems WHERE {where}
            GROUP BY patient_id, file, sheet, line, problem, column_name, action
            ORDER BY file, sheet, line, problem LIMIT $limit""",
        **params,
    )


def problems_of(population: Population, patient_id: str, tables: Sequence[str]) -> pl.DataFrame:
    """`problem`, `action`, `file` and `lines`."""
    return ask(
        population,
        """SELECT problem, action, file, list(DISTINCT line ORDER BY line) AS lines FROM problems
           WHERE patient_id = $patient AND table_name IN $tables GROUP BY ALL ORDER BY ALL""",
        patient=patient_id,
        tables=tables,
    )


def load_history(population: Population) -> pl.DataFrame:
    """The rows of `loads`, newest first, each with its file and sheet as `source`."""
    sql = "SELECT *, concat_ws(', sheet ', file, sheet) AS source FROM loads ORDER BY load_id DESC"
    return ask(population, sql)


def failed_checks(population: Population, table: str) -> list[str]:
    """What the table's checks find in rows that were never loaded, such as a calculator's."""
    checks = input_table(table).checks
    any_fail = ", ".join(f"bool_or(({check.applies}) AND ({check.fails}))" for check in checks)
    rows = f"{table} this LEFT JOIN patients patient USING (cohort, patient_id)"
    failed = ask(population, f"SELECT [{any_fail}] FROM {rows}").item()
    return [f"{check.problem}." for check, fails in zip(checks, failed, strict=True) if fails]
