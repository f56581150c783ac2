"""What people have done about data queries, and what sites have answered."""

import uuid

import polars as pl

from warehouse.database import now
from warehouse.store.decisions.deciding import record
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable

PENDING = OPEN, SENT = "open", "sent"
SETTLED = CONFIRMED, CLOSED, FIXED = "confirmed as correct", "closed", "fixed"
STATUSES = (*PENDING, *SETTLED)

# An event stores the whole query, so that the query survives even if the warehouse is replaced.
QUESTION = ("cohort", "query_id", "site", "patient_id", "problem", "details", "fingerprint")

DURABLE = DurableTable(
    "query_events",
    {
        **dict.fromkeys(("event_id", "noted_at", "noted_by", "status", "answer", "note"), str),
        **dict.fromkeys((*QUESTION, "raised_at"), str),
        "returns": int,
    },
    key=("event_id",),
)


def add_events(queries: pl.DataFrame, by: str) -> None:
    """Stores an event for each of `queries`: rows of `data_queries` with a new `status`, `answer`
    and `note`."""
    events = queries.with_columns(
        pl.col("raised_at").dt.to_string("%Y-%m-%dT%H:%M:%S"),
        # An erasure finds rows by `patient_id`. The details of a row without one may quote any
        # patient, so they are not stored.
        details=pl.when(pl.col("patient_id").is_not_null()).then("own_details"),
    )
    stamp = {"noted_at": now().isoformat(), "noted_by": by}
    record(DURABLE, [row | stamp | {"event_id": uuid.uuid4().hex} for row in events.to_dicts()])


def events_of(cohort: str) -> pl.DataFrame:
    """The cohort's events, oldest first."""
    events = DurableStore().frame(DURABLE).filter(cohort=cohort)
    return events.sort("noted_at", maintain_order=True).with_columns(
        pl.col("noted_at", "raised_at").str.to_datetime("%Y-%m-%dT%H:%M:%S")
    )


def latest_events(cohort: str) -> pl.DataFrame:
    return events_of(cohort).unique("query_id", keep="last", maintain_order=True)
