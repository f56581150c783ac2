"""The rows of the input tables that a study's record was made from."""

from warehouse.read.population import Scope
from warehouse.read.snapshot import snapshot
from warehouse.read.studies.records import record_date
from warehouse.schema.inputs import InputTable
from warehouse.schema.records import Origin, RecordSet
from warehouse.tables import input_table

PERSONAL_COLUMNS = {"age": "age", "female": "sex"}
"""The column that each of these features comes from, in the record's own row or else in
`patients`."""


def rows_behind(scope: Scope, table: InputTable, record_ids: str) -> str:
    """SQL that joins each `record` whose id is in `record_ids` with its `origin` rows in a table.

    In the study's own table these are the record's rows. In any other table they are the patient's
    rows up to the record's day.
    """
    records, conditions = scope.records, ["origin.patient_id = record.patient_id"]
    if table.name == records.needs[0]:
        shared = (name for name in table.key if name in snapshot().cohort_tables[records.table])
        conditions = [f"origin.{name} = record.{name}" for name in shared]
    elif day := day_column(table):
        conditions.append(
            f"""latest_day(origin.{day}, origin.{day}_precision)
                <= earliest_day(record.dated.day, record.dated.stated_as)"""
        )
    return f"""(SELECT *, {record_date(scope, "own")} AS dated FROM {records.table} own
                WHERE record_id IN {record_ids}) record
               JOIN {table.name} origin ON {" AND ".join(conditions)}"""


def day_column(table: InputTable) -> str | None:
    """The date in the table's key, if there is one."""
    return next((name for name in table.date_names if name in table.key), None)


def source_lines(scope: Scope, feature: str, record_ids: str) -> str:
    """SQL for the `record_id`, `load_id` and `line` of the row that holds a feature's value.

    A value that no row states, such as a count of no relapses, has no line.
    """
    found = []
    for preference, origin in enumerate(_origins(scope.records, feature)):
        table = input_table(origin.table)
        day = day_column(table)
        found.append(
            f"""SELECT record_id, origin.load_id, origin.line, {preference} AS preference,
                       {f"origin.{day}" if day else "NULL"} AS day
                FROM {rows_behind(scope, table, record_ids)}
                WHERE origin.load_id IS NOT NULL AND ({origin.condition})"""
        )
    return f"""SELECT DISTINCT ON (record_id) record_id, load_id, line
               FROM ({" UNION ALL ".join(found)}) ORDER BY preference, day DESC, load_id, line"""


def _origins(records: RecordSet, feature: str) -> list[Origin]:
    """The places to look for a feature's value, in order of preference."""
    own = Origin(feature, records.needs[0])
    if column := PERSONAL_COLUMNS.get(feature):
        in_patients = Origin(feature, "patients")
        if column not in input_table(own.table).stored_as:
            return [in_patients]
        return [Origin(feature, own.table, f"origin.{column} IS NOT NULL"), in_patients, own]
    return [origin for origin in records.origins if origin.feature == feature] or [own]
