"""Erasures that were asked for and are not yet complete. One is noted before anything is erased."""

import uuid
from collections.abc import Iterable

from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Transaction

DURABLE = DurableTable(
    "erasures_due",
    {"erasure_id": str, "cohort": str, "patient_id": str},
    key=("erasure_id",),
    about_erasures=True,
)


def note(store: Transaction, cohort: str, patient_ids: Iterable[str] | None) -> None:
    """Records that these patients are to be erased, or the whole cohort if `patient_ids` is
    None."""
    for id_ in [None] if patient_ids is None else patient_ids:
        store.append(DURABLE, {"erasure_id": uuid.uuid4().hex, "cohort": cohort, "patient_id": id_})


def by_cohort(store: DurableStore) -> dict[str, list[str] | None]:
    """The ids to erase in each cohort, or None where the whole cohort is to be erased."""
    due = store.frame(DURABLE).group_by("cohort").agg("patient_id")
    return {cohort: None if None in ids else ids for cohort, ids in due.rows()}


def any_in(store: Transaction) -> bool:
    return store.execute(f"SELECT 1 FROM {DURABLE.name}").fetchone() is not None
