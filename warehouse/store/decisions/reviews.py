"""Reviewers' verdicts on flagged predictions."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.decisions.deciding import deciding
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Row, Transaction

DATA_ERROR, NEEDS_FOLLOW_UP = "data error", "needs follow-up"
VERDICTS = ("model is right", "record is right", DATA_ERROR, NEEDS_FOLLOW_UP)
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
        **dict.fromkeys(("signature", "recorded"), str),
    },
    key=("review_id",),
)


@dataclass(frozen=True)
class Seen:
    """A flagged prediction as it was on the reviewer's screen. Four of the fields are JSON."""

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
    recorded: str
    """The record's label and features just then, which a stale prediction's inputs are not."""


@dataclass(frozen=True)
class Verdict:
    reviewer: str
    logged_in: bool
    """Whether a login vouches for the reviewer's name."""
    verdict: str
    note: str


class UnseenVerdictError(UserError):
    def __init__(self) -> None:
        super().__init__("Another verdict was given meanwhile, so yours was not stored.")


def add_reviews(
    verdict: Verdict, seen: Sequence[Seen], replacing: Collection[str] | None = None
) -> None:
    """All or none. Given `replacing`, no standing review is replaced unless its id is there."""
    if verdict.verdict not in VERDICTS or not verdict.reviewer.strip():
        raise UserError(f"A review needs a reviewer's name and one of: {', '.join(VERDICTS)}.")
    stamp = {"reviewed_at": now().isoformat(), **asdict(verdict)}
    reviews = [{"review_id": uuid.uuid4().hex, **stamp, **asdict(item)} for item in seen]
    with deciding(reviews) as store:
        for review in reviews:
            standing, is_a_double_click = _standing_review(store, review)
            if is_a_double_click:
                continue
            if standing and replacing is not None and standing not in replacing:
                raise UnseenVerdictError
            store.append(DURABLE, review)


def _standing_review(store: Transaction, review: Row) -> tuple[str | None, bool]:
    """The id of the record's latest review, and whether the new one only repeats it."""
    latest = store.execute(
        """SELECT review_id,
                  (reviewer, verdict, prediction_id) = (:reviewer, :verdict, :prediction_id)
                  AND :note IN ('', note)
                  AND strftime('%s', :reviewed_at) - strftime('%s', reviewed_at) <= :seconds
           FROM reviews WHERE (study, cohort, record_id) = (:study, :cohort, :record_id)
           ORDER BY reviewed_at DESC, rowid DESC LIMIT 1""",
        {**review, "seconds": DOUBLE_CLICK_SECONDS},
    ).fetchone()
    return (latest[0], bool(latest[1])) if latest else (None, False)


def all_reviews() -> pl.DataFrame:
    """Every review, oldest first; `position` counts them."""
    reviews = DurableStore().frame(DURABLE).sort("reviewed_at", maintain_order=True)
    return reviews.with_row_index("position", offset=1).with_columns(
        pl.col("reviewed_at").str.to_datetime("%Y-%m-%dT%H:%M:%S"),
        pl.col("logged_in").cast(pl.Boolean),
    )
