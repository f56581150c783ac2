"""Reviewers' verdicts on flagged predictions."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.decisions.deciding import deciding
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Row, Transaction

MODEL_IS_RIGHT, RECORD_IS_RIGHT = "model is right", "record is right"
DATA_ERROR, NEEDS_FOLLOW_UP = "data error", "needs follow-up"
VERDICTS = (MODEL_IS_RIGHT, RECORD_IS_RIGHT, DATA_ERROR, NEEDS_FOLLOW_UP)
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
        "signature": str,  # Only the reviews of formats 1 and 2 have one.
        "recorded": str,
        # A data error names a field. `details` is the value that the field held, in words.
        **dict.fromkeys(("field", "field_digest", "details"), str),
    },
    key=("review_id",),
)


@dataclass(frozen=True)
class ReviewedPrediction:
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
    recorded: str
    """The record's label and features at the time of the review. They differ from `inputs` if the
    prediction was stale."""


@dataclass(frozen=True)
class FieldValue:
    """What one field holds for one record, and the line that it came from."""

    digest: str
    """A digest that changes whenever the value does."""
    words: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class WrongField:
    """The field that a data error is in."""

    name: str
    """The input table and its column, such as `visits.edss`."""
    values: Mapping[str, FieldValue]
    """The values that the reviewer saw, by record id."""


@dataclass(frozen=True)
class Verdict:
    reviewer: str
    logged_in: bool
    """Whether a login vouches for the reviewer's name."""
    verdict: str
    note: str
    field: WrongField | None = None

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS or not self.reviewer.strip():
            raise UserError(f"A review needs a reviewer's name and one of: {', '.join(VERDICTS)}.")
        if self.verdict == DATA_ERROR and not (self.field and self.note.strip()):
            raise UserError("A data error needs the field that is wrong, and a note for the site.")


class UnseenVerdictError(UserError):
    def __init__(self) -> None:
        super().__init__("Someone has just given a verdict here, so yours was not stored.")


def add_reviews(
    verdict: Verdict, seen: Sequence[ReviewedPrediction], replacing: Collection[str] | None = None
) -> None:
    """Stores one verdict on all of the records in `seen`, or on none of them.

    The first record is the one that the reviewer saw in full. `replacing` lists the reviews that
    the reviewer saw. If it is given and a record's latest review is not in it, nothing is stored.
    """
    reviewed_at = now().isoformat()
    reviews = [_review(verdict, item, reviewed_at) for item in seen]
    # A data error is a query to a site, and a release's queries are frozen.
    with deciding(reviews, even_in_a_release=verdict.verdict != DATA_ERROR) as store:
        for review in reviews:
            standing, is_a_double_click = _standing_review(store, review)
            if is_a_double_click:
                continue
            if standing and replacing is not None and standing not in replacing:
                raise UnseenVerdictError
            store.append(DURABLE, review)


def _review(verdict: Verdict, seen: ReviewedPrediction, reviewed_at: str) -> Row:
    stamp = {"review_id": uuid.uuid4().hex, "reviewed_at": reviewed_at}
    review = dict.fromkeys(DURABLE.columns) | stamp | vars(verdict) | vars(seen)
    if verdict.field:
        value = verdict.field.values[seen.record_id]
        review |= {
            "field": verdict.field.name,
            "field_digest": value.digest,
            "details": value.words,
        }
    return review


def _standing_review(store: Transaction, review: Row) -> tuple[str | None, bool]:
    """The id of the record's latest review, and whether the new one only repeats it."""
    latest = store.execute(
        """SELECT review_id,
                  (reviewer, verdict, prediction_id) = (:reviewer, :verdict, :prediction_id)
                  AND :note IN ('', note) AND field IS :field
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
