"""The cohorts that were dropped, so that a restore can say which it brings back."""

import uuid

from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Transaction

DURABLE = DurableTable(
    "dropped_cohorts", {"drop_id": str, "cohort": str}, key=("drop_id",), about_erasures=True
)


def note(store: Transaction, cohort: str) -> None:
    store.append(DURABLE, {"drop_id": uuid.uuid4().hex, "cohort": cohort})


def names(store: DurableStore, *, since: DurableStore | None = None) -> set[str]:
    """The names of the dropped cohorts. Drops that are in `since`, an earlier store, are left
    out."""
    drops = store.frame(DURABLE)
    if since:
        drops = drops.join(since.frame(DURABLE), on="drop_id", how="anti")
    return set(drops["cohort"])
