"""Runs the data-quality checks of input tables, and stores their problems and counts by site."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from warehouse.database import Database, quoted
from warehouse.schema.affected import Patients, narrow, patient_condition
from warehouse.schema.check_sql import (
    FORMATS,
    UNDATED_FORMATS,
    comparison_join,
    failure,
    in_words,
    judged_rows,
    questioned_values,
)
from warehouse.schema.inputs import Check, Date, InputTable
from warehouse.store.cohorts import find_cohort
from warehouse.tables import input_tables

# The checks that every table gets as it is read, besides its own rules and checks.
UNREADABLE_ROW = "A row without its key, or not data"
IMPOSSIBLE_VALUE = "An unreadable or impossible value"
REPEATED_KEY = "Rows that repeat or contradict each other"

HEADER_AGAIN = "The header again"
LABELS = "A row of labels under the header"
FOOTER = "A legend, note or total under the data"
UNFILLED = "Nothing is filled in for any table"
NOT_DATA = (HEADER_AGAIN, LABELS, FOOTER, UNFILLED)

HERE = Path(__file__).parent


def check_needs(name: str, tables: Iterable[str]) -> set[str]:
    """The members of `tables` that the checks of the named input table read."""
    table = input_tables()[name]
    queries = [
        _rows(table),
        *(comparison_join(table, check) + failure(check) for check in table.checks),
    ]
    return set(re.findall(r"[\w.]+", " ".join(queries))).intersection(tables)


def check_table(shared: Database, cohort: str, name: str, patients: Patients) -> None:
    """Checks these patients' rows of an input table again, and counts its checks for each site.

    What was wrong in the files, and any check that pairs two patients, concerns the whole table.
    """
    table = input_tables()[name]
    own = [check for check in table.checks if not check.names_a_patient]
    with shared.cursor() as db:
        of_the_table = "WHERE cohort = $cohort AND table_name = $table"
        key = {"cohort": cohort, "table": name, "own": ["", *(check.problem for check in own)]}
        db.run(f"DELETE FROM store.checks {of_the_table}", **key)
        db.run(
            f"""DELETE FROM store.problems {of_the_table}
                AND ({patient_condition(db, patients)} OR check_name NOT IN $own)""",
            **key,
        )
        had_load_problems = db.value(
            f"""SELECT bool_or(load_id IN (SELECT load_id FROM store.load_problems))
                FROM store.loads {of_the_table}""",
            **key,
        )
        if had_load_problems is None:  # Nothing was ever loaded into it.
            return
        formats = UNDATED_FORMATS if find_cohort(db, cohort).is_undated else FORMATS
        _count_checked(db, cohort, table)
        if had_load_problems:
            _list_load_problems(db, cohort, table, formats)
        for check in (check for check in table.checks if check.names_a_patient):
            _list_failures(db, cohort, table, check, formats)
        narrow(db, patients)
        if db.value(f"SELECT true FROM {name} WHERE cohort = $cohort LIMIT 1", **key):
            for check in own:
                _list_failures(db, cohort, table, check, formats)


def _site(table: InputTable) -> str:
    return "coalesce(this.site, own.site)" if "site" in table.stored_as else "own.site"


def _rows(table: InputTable, joined: str = "") -> str:
    return f"""{judged_rows(table)}
               LEFT JOIN (SELECT cohort, patient_id, site FROM patient_details) own
                   USING (cohort, patient_id) {joined}
               WHERE this.cohort = $cohort AND this.load_id IS NOT NULL"""


def _row_key(table: InputTable, formats: Mapping[str, str]) -> str:
    """SQL for a stored row's key without `patient_id`, in the form that load problems use."""
    parts = [
        formats["key"].format(f"this.{name}")
        if isinstance(table.column(name).kind, Date)
        else f"this.{name}"
        for name in table.key
        if name != "patient_id"
    ]
    return " || ' | ' || ".join(parts) or "NULL::VARCHAR"


def _problem_id(*natural_key: str) -> str:
    parts = ", ".join(f"{part}::VARCHAR" for part in ("$cohort", "$table", *natural_key))
    return f"left(md5(to_json([{parts}])), 12)"


def _count_checked(db: Database, cohort: str, table: InputTable) -> None:
    applies = dict.fromkeys((UNREADABLE_ROW, IMPOSSIBLE_VALUE, REPEATED_KEY), "true")
    for rule in table.rules:
        # A rule judges a row that has any of its inputs, beyond the key.
        inputs = [name for name in rule.broken.meta.root_names() if name not in table.key]
        applies[rule.problem] = (
            " OR ".join(f"this.{quoted(n)} IS NOT NULL" for n in inputs) or "true"
        )
    applies |= {check.problem: check.applies for check in table.checks}
    counts = ", ".join(f"count(*) FILTER ({condition})" for condition in applies.values())
    db.run(
        f"""INSERT INTO store.checks BY NAME
            SELECT $cohort AS cohort, $table AS table_name, row_site AS site,
                   unnest($names) AS check_name, unnest(counts) AS checked
            FROM (SELECT {_site(table)} AS row_site, [{counts}] AS counts
                  FROM {_rows(table)} GROUP BY 1)""",
        cohort=cohort,
        table=table.name,
        names=list(applies),
    )


def _list_load_problems(
    db: Database, cohort: str, table: InputTable, formats: Mapping[str, str]
) -> None:
    # A row without an id is identified by its site and its content.
    whose = "coalesce(patient_id, concat_ws(' | ', site, value))"
    db.run(
        f"""INSERT INTO store.problems BY NAME
            WITH stored AS NOT MATERIALIZED (
                SELECT this.patient_id, {_row_key(table, formats)} AS row_key,
                       {_site(table)} AS site, this.load_id, this.line
                FROM {_rows(table)}
            )
            SELECT $cohort AS cohort, $table AS table_name, * EXCLUDE (row_key),
                   {_problem_id(whose, "row_key", "problem", "column_name")} AS problem_id
            FROM (\n{(HERE / "standing_load_problems.sql").read_text("utf-8")}\n)""",
        cohort=cohort,
        table=table.name,
        names=[column.name for column in table.columns],
        labels=[column.label for column in table.columns],
    )


def _list_failures(
    db: Database, cohort: str, table: InputTable, check: Check, formats: Mapping[str, str]
) -> None:
    problem_id = _problem_id("this.patient_id", f"({_row_key(table, formats)})", "$problem")
    other_patient = "other.other_patient_id" if check.names_a_patient else "NULL"
    db.run(
        f"""INSERT INTO store.problems BY NAME
            SELECT $cohort AS cohort, $table AS table_name, {_site(table)} AS site,
                   this.load_id, this.line, this.patient_id,
                   $problem AS check_name, $problem AS problem, 'kept' AS action,
                   {in_words(check, formats)} AS details,
                   {questioned_values(check, formats)} AS value,
                   {problem_id} AS problem_id, {other_patient} AS other_patient_id
            FROM {_rows(table, comparison_join(table, check))} AND {failure(check)}""",
        cohort=cohort,
        table=table.name,
        problem=check.problem,
    )


def remember_problems(db: Database, cohort: str) -> None:
    routine = [r.problem for table in input_tables().values() for r in table.rules if r.is_routine]
    sql = (HERE / "raised_problems.sql").read_text("utf-8")
    db.run(sql, cohort=cohort, nothing_to_ask=[*NOT_DATA, *routine])
