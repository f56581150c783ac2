"""Secondary progression by the definition of Lorscheider et al., Brain 2016;139:2395."""

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import DAYS_APART, SCORES_NEED, Scores
from warehouse.schema.derived import DerivedTable

MINIMUM_EDSS = 4
MINIMUM_PYRAMIDAL_SCORE = 2
CONFIRM_FROM_DAYS = 90
NEVER_RELAPSING = ("PPMS", "RIS", "control", "other")


def meaningful_rise(reference: np.ndarray) -> np.ndarray:
    """The rise in EDSS points that counts from each reference score.

    The half-point step begins at 6.0 here, and at 5.5 for confirmed worsening.
    """
    return np.where(reference == 0, 1.5, np.where(reference <= 5.5, 1.0, 0.5))


def lorscheider_spms(db: Database, cohort: str) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    reference = _reference(scores)
    confirming = scores.next_among(scores.settled, CONFIRM_FROM_DAYS, DAYS_APART // 2)
    needed = np.maximum(reference + meaningful_rise(reference), MINIMUM_EDSS)
    without_relapse = scores.relapses_so_far[confirming] == scores.relapses_so_far
    met = np.flatnonzero((scores.lowest_until(confirming) >= needed) & without_relapse)
    return (
        scores.describe(met)
        .with_columns(confirmed_date=scores.dates(confirming[met]), baseline_edss=reference[met])
        .filter(
            (pl.col("pyramidal_fs") >= MINIMUM_PYRAMIDAL_SCORE).fill_null(True),
            ~pl.col("course").is_in(NEVER_RELAPSING).fill_null(False),
        )
        .unique("patient_id", keep="first", maintain_order=True)
        .select(
            *("patient_id", "date", "confirmed_date", "edss", "baseline_edss"),
            modified=pl.col("pyramidal_fs").is_null() | ~pl.col("relapses_known"),
        )
    )


def _reference(scores: Scores) -> np.ndarray:
    """The EDSS that each visit is compared with, or NaN if it has no reference yet.

    The reference is the first settled score since the last relapse. A lower score replaces it only
    if it was seen twice in a row, since a single low score may be a rater's mistake. A spell is the
    time between two relapses of a patient. `patient` and `relapses_so_far` only ever grow, so their
    sum numbers the spells.
    """
    spell = (scores.patient + scores.relapses_so_far)[scores.settled]
    edss = scores.edss[scores.settled]
    opens = np.diff(spell, prepend=-1) > 0
    held = np.where(opens, edss, np.maximum(edss, np.roll(edss, 1)))
    # Each spell sits below all earlier ones, so that the running minimum starts afresh in it.
    lowest = np.minimum.accumulate(held - 100 * spell) + 100 * spell
    reference = np.full(len(scores.edss), np.nan)
    reference[scores.settled] = np.where(opens, np.nan, np.roll(lowest, 1))
    return reference


DERIVED = (
    DerivedTable(
        "lorscheider_spms",
        "one patient who meets the Lorscheider definition of SPMS, known from `confirmed_date`. It "
        "is `modified` where the pyramidal score, or the patient's relapses, are unknown.",
        needs=SCORES_NEED,
        source=lorscheider_spms,
    ),
)
