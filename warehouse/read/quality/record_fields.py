"""The fields that a "data error" verdict can name, and what they hold today."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from warehouse.database import quoted
from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.read.quality.source_rows import day_column, rows_behind
from warehouse.schema.inputs import Choice, Column, InputTable, Number, YesNo
from warehouse.schema.records import RecordSet
from warehouse.store.decisions.reviews import FieldValue
from warehouse.tables import input_table

QUOTED_VALUES = 3
TABLE_TITLES = {"mri": "MRI", "assessments": "Tests"}


@dataclass(frozen=True)
class RecordField:
    """A column of an input table from which a study's records are made."""

    table: InputTable
    column: Column
    title: str

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.column.name}"


def record_fields(records: RecordSet) -> dict[str, RecordField]:
    """Each field by name: the label, the record's own columns, the patient's, then the history."""
    own, patients = input_table(records.needs[0]), input_table("patients")
    columns = sorted(own.columns, key=lambda column: column.name != records.label_column)
    fields = [RecordField(own, column, column.label) for column in columns]
    fields += [
        RecordField(patients, c, c.label) for c in patients.columns if c.name not in own.stored_as
    ]
    for name in dict.fromkeys(origin.table for origin in records.origins):
        if name not in (own.name, patients.name):
            table, title = input_table(name), TABLE_TITLES.get(name, name.capitalize())
            fields += [RecordField(table, c, f"{title}: {c.label}") for c in table.columns]
    return {field.name: field for field in fields if field.column.name != "patient_id"}


def field_title(records: RecordSet, name: str) -> str:
    """The field's title. A field that this release lacks is shown by its stored name."""
    field = record_fields(records).get(name)
    return field.title if field else name


def field_values(
    scope: Scope, fields: Iterable[RecordField], record_ids: Collection[str]
) -> dict[str, dict[str, FieldValue]]:
    """What each field holds for each record, by the field's name and the record's id."""
    by_table = defaultdict(list)
    for field in fields:
        by_table[field.table.name].append(field)
    values = {}
    for name, alike in by_table.items():
        rows = _recorded_rows(scope, input_table(name), [f.column for f in alike], record_ids)
        for field in alike:
            values[field.name] = {id_: _value(field, rows.get(id_, [])) for id_ in record_ids}
    return values


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _recorded_rows(
    scope: Scope, table: InputTable, columns: list[Column], record_ids: Collection[str]
) -> dict[str, list[dict[str, Any]]]:
    """Each record's rows in a table, latest first, with these columns as text."""
    cells = {name: f"origin.{quoted(name)}" for column in columns for name in column.stored_as}
    if table.name == scope.records.needs[0]:
        # A record takes its label, sex and site from `patients` where its own row has none.
        derived = {
            scope.records.label_column: "record.label",
            "sex": "record.sex",
            "site": "record.site",
        }
        cells = {name: derived.get(name, cell) for name, cell in cells.items()}
    order = dict.fromkeys(filter(None, (day_column(table), *table.key)))
    rows = ask(
        scope,
        f"""SELECT record_id, file, origin.line,
                   {", ".join(f"{cell} AS {quoted(name)}" for name, cell in cells.items())}
            FROM {rows_behind(scope, table, "$ids")}
            LEFT JOIN loads ON loads.load_id = origin.load_id
            ORDER BY {", ".join(f"origin.{name} DESC" for name in order)}""",
        ids=sorted(record_ids),
    )
    texts = rows.select("record_id", "file", "line", *(c.as_text.alias(c.name) for c in columns))
    return texts.rows_by_key("record_id", named=True)


def _value(field: RecordField, rows: list[dict[str, Any]]) -> FieldValue:
    column = field.column
    filled = [row for row in rows if row[column.name] is not None]
    texts = [row[column.name] for row in filled]
    words = list(dict.fromkeys(_in_words(column, text) for text in texts))
    quote = ", ".join(words[:QUOTED_VALUES]) + (" and others" if words[QUOTED_VALUES:] else "")
    source = next(iter(filled or rows), {})
    return FieldValue(digest(*texts)[:16], quote or "blank", source.get("file"), source.get("line"))


def _in_words(column: Column, text: str) -> str:
    match column.kind:
        case YesNo(words=(no, yes)):
            return {"false": no, "true": yes}.get(text, text)
        case Number():
            return text.removesuffix(".0")
        case Choice(titles=titles):
            return titles.get(text, text)
    return text
