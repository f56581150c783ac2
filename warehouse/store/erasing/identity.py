"""What tells one patient from another when ids are retyped, or were made up by a load."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection

import polars as pl

from warehouse.database import Database
from warehouse.schema.inputs import InputTable
from warehouse.tables import input_tables

MASK = "(withdrawn)"


def unsuffixed(patient_id: str) -> str:
    """The id as it was in its file, if a load told two rows apart as `217#1` and `217#2`."""
    return re.sub(r"#\d+$", "", patient_id)


def likeness(patient_id: str) -> str:
    """What is left of an id whatever a typist or a spreadsheet does: `AB-012` gives `ab 12`."""
    text = unicodedata.normalize("NFKC", unsuffixed(patient_id)).casefold()
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(\d+)[.,]0$", r"\1", text))
    return " ".join(part.lstrip("0") or "0" for part in parts) or text


def masked(text: str, patient_ids: Collection[str], mask: str = MASK) -> str:
    """A name or a note without these ids, where they stand as whole words."""
    for id_ in sorted({unsuffixed(id_) for id_ in patient_ids}, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(id_)}(?![^\W_])", mask, text, flags=re.IGNORECASE)
    return text


def is_distinctive(patient_id: str) -> bool:
    """Whether it can be told in a sentence from a score, a year or a short word."""
    id_ = unsuffixed(patient_id)
    return len(id_) > len("2024") or (any(map(str.isalpha, id_)) and any(map(str.isdigit, id_)))


def phrases(name: str) -> set[str]:
    """Each run of whole words in a file's name, since any of them could be an id."""
    words = list(re.finditer(r"[^\W_]+", name))
    return {name[one.start() : last.end()] for n, one in enumerate(words) for last in words[n:]}


def contents(table: InputTable, rows: pl.DataFrame, *, numbered: bool) -> dict[str, str]:
    """For each id that a load made up, text that stands for the patient wherever their row moves.

    It is made of their values. Patients who are alike in every value are counted off.
    """
    declared = input_tables()[table.name]  # What is kept by choice may differ from load to load.
    columns = sorted(set(declared.stored_as).intersection(rows.columns) - {"patient_id"})
    values = defaultdict(list)
    for id_, *row in rows.select("patient_id", *columns).iter_rows():
        if numbered or id_ != unsuffixed(id_):
            known = {
                name: float(value) if isinstance(value, int) else value
                for name, value in zip(columns, row, strict=True)
                if value is not None
            }
            values[id_].append(json.dumps(known, default=str))
    seen: Counter[str] = Counter()
    found = {}
    for id_, own in values.items():
        content = json.dumps([table.name, None if numbered else unsuffixed(id_), sorted(own)])
        seen[content] += 1
        found[id_] = f"{content} {seen[content]}"
    return found


def values_of(content: str) -> str:
    """One of `contents` without its count, and so the same for patients who are alike."""
    return content.rpartition(" ")[0]


def stored_contents(
    db: Database, cohort: str, *, last: Collection[str] = (), table: str | None = None
) -> dict[str, str]:
    """The `contents` of a cohort's made-up ids. Those in `last` are counted off last."""
    found: dict[str, str] = {}
    for name, numbered in db.frame(
        """SELECT DISTINCT table_name, NOT list_contains(columns_read, 'patient_id')
           FROM store.loads
           WHERE cohort = $cohort AND ids_made_up AND table_name = coalesce($table, table_name)""",
        cohort=cohort,
        table=table,
    ).rows():
        rows = db.frame(
            f"""FROM {name} WHERE load_id IN (
                    SELECT load_id FROM store.loads WHERE cohort = $cohort AND ids_made_up
                       AND list_contains(columns_read, 'patient_id') <> $numbered
                ) ORDER BY patient_id IN $last, line""",
            cohort=cohort,
            numbered=numbered,
            last=list(last),
        )
        found |= contents(input_tables()[name], rows, numbered=numbered)
    return found


def has_numbered_rows(db: Database, cohort: str) -> bool:
    """Whether the cohort's latest file had no ids, so that its patients go by numbers."""
    return bool(
        db.value(
            """SELECT NOT arg_max(list_contains(columns_read, 'patient_id'), load_id)
               FROM store.loads WHERE cohort = $cohort""",
            cohort=cohort,
        )
    )
