"""Data-quality checks, by table and site."""

from warehouse.database import Database, quoted
from warehouse.schema.inputs import InputTable
from warehouse.tables import input_tables

# What every table is checked for as it is read. A table's rules and checks add to these.
UNREADABLE_ROW = "A row without its key, or not data"
IMPOSSIBLE_VALUE = "An unreadable or impossible value"
REPEATED_KEY = "Rows that repeat or contradict each other"
OWN_SITES = "(SELECT patient_id, site FROM patient_details WHERE cohort = $cohort) own"


def run_checks(db: Database, cohort: str) -> None:
    for results in ("store.problems", "store.checks"):
        db.run(f"DELETE FROM {results} WHERE cohort = $cohort", cohort=cohort)
    loaded = db.frame("SELECT table_name FROM store.loads WHERE cohort = $cohort", cohort=cohort)
    for table in input_tables().values():
        if table.name in loaded["table_name"]:
            _count_checked(db, cohort, table)
            _list_problems(db, cohort, table)


def _site(table: InputTable) -> str:
    return "coalesce(this.site, own.site)" if "site" in table.stored_as else "own.site"


def _rows(table: InputTable) -> str:
    return f"""{table.name} this JOIN patients patient USING (cohort, patient_id)
               LEFT JOIN {OWN_SITES} USING (patient_id)
               WHERE cohort = $cohort AND this.load_id IS NOT NULL"""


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


def _list_problems(db: Database, cohort: str, table: InputTable) -> None:
    key = {"cohort": cohort, "table": table.name}
    db.run(
        f"""INSERT INTO store.problems BY NAME
            SELECT $cohort AS cohort, $table AS table_name, {_site(table)} AS site,
                   found.* EXCLUDE (site, row_key)
            FROM store.load_problems found
            LEFT JOIN {table.name} this USING (load_id, line)
            LEFT JOIN {OWN_SITES} ON own.patient_id = found.patient_id
            WHERE load_id IN (
                SELECT load_id FROM {table.name} WHERE cohort = $cohort
                UNION SELECT max(load_id) FROM store.loads
                      WHERE cohort = $cohort AND table_name = $table
            )""",
        **key,
    )
    for check in table.checks:
        db.run(
            f"""INSERT INTO store.problems BY NAME
                SELECT cohort, $table AS table_name, {_site(table)} AS site,
                       this.load_id, this.line, patient_id,
                       $problem AS check_name, $problem AS problem, 'kept' AS action
                FROM {_rows(table)} AND ({check.applies}) AND ({check.fails})""",
            problem=check.problem,
            **key,
        )
