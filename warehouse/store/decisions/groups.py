"""Saved groups. Each saving is a version: one row, and one more for each id in its list."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.decisions.deciding import deciding
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Row

DURABLE = DurableTable(
    "patient_groups",
    {
        "version": str,
        "position": int,
        **dict.fromkeys(("cohort", "name", "saved_at", "saved_by", "definition"), str),
        "patient_id": str,
    },
    key=("version", "position"),
)


@dataclass(frozen=True)
class Version:
    version: str
    name: str
    saved_at: str
    saved_by: str | None
    definition: str
    """The conditions as JSON. It holds no ids, since an erasure would not find them there."""
    ids: list[str]


def current_versions(cohort: str) -> list[Version]:
    """The cohort's groups as they were last saved, by name."""
    versions = (
        DurableStore()
        .frame(DURABLE)
        .filter(cohort=cohort)
        .group_by("version", maintain_order=True)
        .agg(
            pl.first("name", "saved_at", "saved_by", "definition"),
            ids=pl.col("patient_id").drop_nulls(),
        )
    )
    latest = versions.sort("saved_at", maintain_order=True).unique("name", keep="last")
    return [Version(**row) for row in latest.drop_nulls("definition").sort("name").to_dicts()]


def add_version(
    cohort: str,
    name: str,
    definition: str | None,
    ids: Sequence[str],
    *,
    saved_by: str | None,
    replaces: str | None,
) -> None:
    """Save a version of a group, or remove the group if `definition` is None.

    `replaces` is the version that the person had open, so that nobody overwrites a version unseen.
    """
    blank = dict.fromkeys(DURABLE.columns) | {"version": uuid.uuid4().hex, "cohort": cohort}
    details = {"name": name, "saved_at": now().isoformat(), "saved_by": saved_by}
    rows: list[Row] = [{**blank, **details, "position": 0, "definition": definition}]
    rows += [{**blank, "position": n, "patient_id": id_} for n, id_ in enumerate(ids, start=1)]
    with deciding(rows, even_in_a_release=True) as store:
        [current] = store.execute(
            f"""SELECT (
                    SELECT iif(definition IS NULL, NULL, version) FROM {DURABLE.name}
                    WHERE cohort = ? AND name = ? ORDER BY saved_at DESC, rowid DESC LIMIT 1
                )""",
            [cohort, name],
        ).fetchone()
        if current != replaces:
            raise UserError(
                "Someone changed this group while you had it open, so nothing was saved. Reload "
                "the page to see their version."
                if replaces
                else f"There is already a group called “{name}”. Choose another name."
            )
        for row in rows:
            store.append(DURABLE, row)
