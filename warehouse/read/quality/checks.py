"""The problems in a cohort's files, except those whose values a site has confirmed as correct."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Population
from warehouse.read.quality.visible_problems import (
    FINGERPRINT,
    IS_STORED,
    ask_about_problems,
    site_conditions,
)
from warehouse.schema.check_sql import FORMATS, comparison_join, failure, in_words, judged_rows
from warehouse.selection.conditions import Condition, Parameters, all_of
from warehouse.store.decisions.query_events import CONFIRMED, latest_events
from warehouse.tables import input_table, input_tables

UNCONFIRMED = f"""
    SELECT problems.* FROM problems LEFT JOIN (
        SELECT problem_id FROM problems GROUP BY problem_id
        HAVING problem_id || {FINGERPRINT} IN (SELECT unnest($confirmed::VARCHAR[]))
           AND {IS_STORED}
    ) confirmed USING (problem_id)
    QUALIFY count(confirmed.problem_id)
        OVER (PARTITION BY file, sheet, line, patient_id, problem, column_name) = 0"""


def _confirmed(population: Population) -> list[str]:
    confirmed = latest_events(population.cohort).filter(status=CONFIRMED)
    return (confirmed["query_id"] + confirmed["fingerprint"]).to_list()


def _ask(population: Population, sql: str, /, **params: Any) -> pl.DataFrame:
    return ask_about_problems(
        population, UNCONFIRMED, sql, confirmed=_confirmed(population), **params
    )


def check_results(population: Population) -> pl.DataFrame:
    """Rows like those of the `checks` view, with the check that fails most often first."""
    params = Parameters()
    at_sites = all_of(site_conditions(population), params)
    return _ask(
        population,
        f"""FROM (
                SELECT table_name, check_name, site,
                       sum(checked)::BIGINT AS checked, sum(failed)::BIGINT AS failed,
                       check_status(sum(checked), sum(failed)) AS status
                FROM (
                    SELECT *, 0 AS failed FROM store.checks WHERE {at_sites}
                    UNION ALL BY NAME
                    SELECT table_name, check_name, site, 0 AS checked,
                           count(DISTINCT (load_id, line)) AS failed
                    FROM visible GROUP BY ALL
                )
                GROUP BY ALL
            )
            ORDER BY sum(failed) OVER (PARTITION BY table_name, check_name) DESC,
                     sum(checked) OVER (PARTITION BY table_name, check_name) = 0,
                     table_name, check_name, site""",
        **params,
    )


def failing_rows(population: Population) -> int:
    return _ask(population, "SELECT count(DISTINCT (file, sheet, line)) FROM visible").item()


def listed_problems(
    population: Population, conditions: Iterable[Condition], limit: int | None = None
) -> pl.DataFrame:
    """The problems that meet the conditions. A flat sheet's line is listed once, however many
    tables it fails in."""
    params = Parameters(limit=limit)
    where = all_of(conditions, params)
    return _ask(
        population,
        f"""SELECT patient_id, max(site) AS site, concat_ws(', sheet ', file, sheet) AS source,
                   line, problem, arg_max(details, table_name) AS details, action
            FROM visible WHERE {where}
            GROUP BY patient_id, file, sheet, line, problem, column_name, action
            ORDER BY file, sheet, line, problem, column_name, patient_id LIMIT $limit""",
        **params,
    )


def problems_of(population: Population, patient_id: str, tables: Sequence[str]) -> pl.DataFrame:
    """A patient's problems in these tables: `problem`, `details`, `action`, `file` and `lines`."""
    return ask(
        population,
        f"""SELECT problem, first(details ORDER BY line, details) AS details, action, file,
                   list(DISTINCT line ORDER BY line) AS lines
            FROM ({UNCONFIRMED})
            WHERE patient_id = $patient AND table_name IN $tables GROUP BY ALL ORDER BY ALL""",
        patient=patient_id,
        tables=tables,
        confirmed=_confirmed(population),
    )


def load_history(population: Population) -> pl.DataFrame:
    """The rows of `loads`, newest first, each with its file and sheet as `source`."""
    sql = "SELECT *, concat_ws(', sheet ', file, sheet) AS source FROM loads ORDER BY load_id DESC"
    return ask(population, sql)


def failed_checks(population: Population, name: str) -> list[str]:
    """What the table's checks find in rows that were never loaded, such as a calculator's."""
    table = input_table(name)
    findings = " UNION ALL ".join(
        f"""SELECT {position} AS position, min({in_words(check, FORMATS)}) AS details
            FROM {judged_rows(table)} {comparison_join(table, check)}
            WHERE {failure(check)} HAVING count(*) > 0"""
        for position, check in enumerate(table.checks)
    )
    found = ask(population, f"{findings} ORDER BY position")
    return [f"{table.checks[position].problem}. {details}" for position, details in found.rows()]


def suspect_rows(population: Population, load_ids: Iterable[int]) -> pl.DataFrame:
    """What the checks of stored rows found in these loads: `source`, `check_name` and `lines`."""
    return _ask(
        population,
        """SELECT concat_ws(', sheet ', file, sheet) AS source, check_name,
                  list(DISTINCT line ORDER BY line) AS lines
           FROM visible WHERE load_id IN $ids AND check_name IN $names GROUP BY ALL ORDER BY ALL""",
        ids=list(load_ids),
        names=[check.problem for table in input_tables().values() for check in table.checks],
    )
