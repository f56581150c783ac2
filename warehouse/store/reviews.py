"""Reviewers' verdicts on flagged predictions."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.deciding import deciding
from warehouse.store.durable import DurableStore
from warehouse.store.durable_tables import DurableTable, Row, Transaction

VERDICTS = ("model is right", "record is right", "data error", "needs follow-up")
DOUBLE_CLICK_SECONDS = 10

DURABLE = DurableTable(
    "reviews",
    {
        **dict.fromkeys(("review_id", "reviewed_at", "reviewer"), str),
        "logged_in": int,
        **dict.fromkeys(("verdict", "note", "study", "cohort", "patient_id", "record_id"), str),
        "run_id": int,
        "model": str,
        "prediction_id": int,
        **dict.fromkeys(("label", "predicted"), str),
        "probability": float,
        **dict.fromkeys(("reasons", "inputs", "shap", "file"), str),
        "line": int,
        "signature": str,
    },
    key=("review_id",),
)


@dataclass(frozen=True)
class Seen:
    """A flagged prediction as it was on the reviewer's screen. Three of the fields are JSON."""

    study: str
    cohort: str
    patient_id: str
    record_id: str
    run_id: int
    model: str
    prediction_id: int
    label: str | None
    predicted: str
    probability: float
    reasons: str
    inputs: str
    shap: str
    file: str | None
    line: int | None
    signature: str


@dataclass(frozen=True)
class Verdict:
    reviewer: str
    logged_in: bool
    """Whether a login vouches for the reviewer's name."""
    verdict: str
    note: str


def add_reviews(verdict: Verdict, seen: Sequence[Seen]) -> None:
    if verdict.verdict not in VERDICTS or not verdict.reviewer.strip():
        raise UserError(f"A review needs a reviewer's name and one of: {', '.join(VERDICTS)}.")
    stamp = {"reviewed_at": now().isoformat(), **asdict(verdict)}
    reviews = [{"review_id": uuid.uuid4().hex, **stamp, **asdict(item)} for item in seen]
    with deciding(reviews) as store:
        for review in reviews:
            if not _is_a_double_click(store, review):
                store.append(DURABLE, review)


def _is_a_double_click(store: Transaction, review: Row) -> bool:
    """The first click may already have cleared the note."""
    latest = store.execute(
        """SELECT (reviewer, verdict, prediction_id) = (:reviewer, :verdict, :prediction_id)
                  AND :note IN ('', note)
                  AND strftime('%s', :reviewed_at) - strftime('%s', reviewed_at) <= :seconds
           FROM reviews WHERE (study, cohort, record_id) = (:study, :cohort, :record_id)
           ORDER BY rowid DESC LIMIT 1""",
        {**review, "seconds": DOUBLE_CLICK_SECONDS},
    ).fetchone()
    return bool(latest and latest[0])


def all_reviews() -> pl.DataFrame:
    """Every review, oldest first; `position` counts them."""
    reviews = DurableStore().frame(DURABLE).sort("reviewed_at", maintain_order=True)
    return reviews.with_row_index("position", offset=1).with_columns(
        pl.col("reviewed_at").str.to_datetime("%Y-%m-%dT%H:%M:%S"),
        pl.col("logged_in").cast(pl.Boolean),
    )
