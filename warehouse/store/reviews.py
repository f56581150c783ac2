"""Reviews: the one thing that cannot be recomputed, kept append-only in a file of their own."""

import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.generations import read
from warehouse.store.home import folder

VERDICTS = ("model is right", "record is right", "data error", "needs follow-up")
DOUBLE_CLICK_SECONDS = 10
WAIT_SECONDS = 60

REFUSE_DELETE = """CREATE TRIGGER refuse_delete BEFORE DELETE ON reviews
                   BEGIN SELECT raise(ABORT, 'Reviews are append-only'); END"""

MIGRATIONS = (
    (
        """CREATE TABLE reviews (
            review_id TEXT NOT NULL UNIQUE, reviewed_at TEXT NOT NULL,
            reviewer TEXT NOT NULL, logged_in INTEGER NOT NULL,
            verdict TEXT NOT NULL, note TEXT NOT NULL,
            study TEXT NOT NULL, cohort TEXT NOT NULL,
            patient_id TEXT NOT NULL, record_id TEXT NOT NULL,
            run_id INTEGER NOT NULL, model TEXT NOT NULL, prediction_id INTEGER NOT NULL,
            label TEXT, predicted TEXT NOT NULL, probability REAL NOT NULL,
            reasons TEXT NOT NULL, inputs TEXT NOT NULL, shap TEXT NOT NULL,
            file TEXT, line INTEGER, signature TEXT NOT NULL
        )""",
        """CREATE TRIGGER refuse_update BEFORE UPDATE ON reviews
           BEGIN SELECT raise(ABORT, 'Reviews are append-only'); END""",
        REFUSE_DELETE,
    ),
)
"""The statements that lead to each format version, from 1."""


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


_NOT_TEXT = {
    "logged_in": pl.Int64,
    "run_id": pl.Int64,
    "prediction_id": pl.Int64,
    "probability": pl.Float64,
    "line": pl.Int64,
}
COLUMNS = ("review_id", "reviewed_at", *(f.name for kind in (Verdict, Seen) for f in fields(kind)))
_INSERT = f"INTO reviews ({', '.join(COLUMNS)}) VALUES ({', '.join(f':{c}' for c in COLUMNS)})"


def add_reviews(verdict: Verdict, seen: Sequence[Seen]) -> None:
    if verdict.verdict not in VERDICTS or not verdict.reviewer.strip():
        raise UserError(f"A review needs a reviewer's name and one of: {', '.join(VERDICTS)}.")
    stamp = {"reviewed_at": now().isoformat(), **asdict(verdict)}
    with _writing() as store, read() as db:
        for item in seen:
            known = "FROM patients WHERE cohort = $cohort AND patient_id = $patient_id"
            if db.value(known, **asdict(item)) is None:
                raise UserError("This patient is no longer in the cohort, so nothing was stored.")
            review = {"review_id": uuid.uuid4().hex, **stamp, **asdict(item)}
            if not _is_a_double_click(store, review):
                store.execute(f"INSERT {_INSERT}", review)


def _is_a_double_click(store: sqlite3.Connection, review: dict[str, Any]) -> bool:
    """The first click may already have cleared the note."""
    latest = store.execute(
        """SELECT (reviewer, verdict, prediction_id) = (:reviewer, :verdict, :prediction_id)
                  AND :note IN ('', note)
                  AND strftime('%s', :reviewed_at) - strftime('%s', reviewed_at) <= :seconds
           FROM reviews WHERE (study, cohort, record_id) = (:study, :cohort, :record_id)
           ORDER BY rowid DESC LIMIT 1""",
        review | {"seconds": DOUBLE_CLICK_SECONDS},
    ).fetchone()
    return bool(latest and latest[0])


def all_reviews() -> pl.DataFrame:
    """Oldest first; `position` counts them."""
    with _open(reviews_file()) as store:
        rows = store.execute(
            f"SELECT {', '.join(COLUMNS)} FROM reviews ORDER BY reviewed_at, rowid"
        )
        schema = {name: _NOT_TEXT.get(name, pl.String) for name in COLUMNS}
        reviews = pl.DataFrame(rows.fetchall(), schema=schema, orient="row")
    return reviews.with_row_index("position", offset=1).with_columns(
        pl.col("reviewed_at").str.to_datetime("%Y-%m-%dT%H:%M:%S"),
        pl.col("logged_in").cast(pl.Boolean),
    )


def erase_reviews(cohort: str, patient_ids: Sequence[str] | None) -> None:
    """The one exception to append-only. Without ids, the whole cohort's go."""
    with _writing() as store:
        store.execute("DROP TRIGGER refuse_delete")
        store.executemany(
            "DELETE FROM reviews WHERE cohort = ? AND patient_id = coalesce(?, patient_id)",
            [(cohort, id_) for id_ in ([None] if patient_ids is None else patient_ids)],
        )
        store.execute(REFUSE_DELETE)
    with _open(reviews_file()) as store:
        store.execute("VACUUM")


def copy_reviews_to(path: Path) -> None:
    with _open(reviews_file()) as store, closing(sqlite3.connect(path)) as copy:
        store.backup(copy)


def merge_reviews_from(path: Path) -> None:
    """Add the reviews of another store that this one lacks."""
    with _open(path) as other, _writing() as store:
        rows = other.execute(f"SELECT {', '.join(COLUMNS)} FROM reviews ORDER BY rowid")
        store.executemany(
            f"INSERT OR IGNORE {_INSERT}", (dict(zip(COLUMNS, r, strict=True)) for r in rows)
        )


def reviews_file() -> Path:
    return folder("reviews") / "reviews.sqlite"


@contextmanager
def _writing() -> Iterator[sqlite3.Connection]:
    with _open(reviews_file()) as store, store:
        store.execute("BEGIN IMMEDIATE")
        yield store


@contextmanager
def _open(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS, isolation_level=None)) as store:
            store.execute("PRAGMA secure_delete = ON")
            if _version(store) < len(MIGRATIONS):
                _migrate(store)
            yield store
    except sqlite3.Error as error:
        raise UserError(
            f"The reviews in {path} cannot be used: {error}. None was changed."
        ) from error


def _version(store: sqlite3.Connection) -> int:
    [version] = store.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise UserError(
            f"The reviews have format {version}, from a newer Ranvier; this one reads up to "
            f"format {len(MIGRATIONS)}. Upgrade Ranvier. Nothing was changed."
        )
    return version


def _migrate(store: sqlite3.Connection) -> None:
    with store:
        store.execute("BEGIN IMMEDIATE")
        for statements in MIGRATIONS[_version(store) :]:
            for statement in statements:
                store.execute(statement)
        store.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
