"""Scores on tests of cognition and quality of life."""

from typing import NamedTuple

import polars as pl

from warehouse.schema.inputs import Choice, Column, InputTable, Number, Rule
from warehouse.tables.chronology import within_life
from warehouse.tables.common import PATIENT_ID, event_date


class Scale(NamedTuple):
    label: str
    low: float
    high: float
    spellings: tuple[str, ...]


# EQ-5D is the index, whose lowest value depends on the country. MSIS-29 is scaled to 0-100.
SCALES = {
    "sdmt": Scale("SDMT", 0, 110, ("symbol digit modalities test",)),
    "eq5d": Scale("EQ-5D", -1, 1, ("EQ-5D", "EQ-5D-3L", "EQ-5D-5L", "EQ-5D index")),
    "msis29_physical": Scale("MSIS-29 physical", 0, 100, ("MSIS-29 physical",)),
    "msis29_psychological": Scale("MSIS-29 psychological", 0, 100, ("MSIS-29 psychological",)),
}

TABLE = InputTable(
    name="assessments",
    one_row_is="one patient's score on one test on one day.",
    key=("patient_id", "date", "test"),
    columns=(
        PATIENT_ID,
        event_date("The day of the test.", "test date"),
        Column(
            "test",
            "Test",
            Choice(
                {test: scale.spellings for test, scale in SCALES.items()},
                {test: scale.label for test, scale in SCALES.items()},
            ),
            "Which test was taken.",
            required=True,
            aliases=("assessment", "instrument"),
        ),
        Column(
            "score",
            "Score",
            Number("", -1, 110),
            "; ".join(f"{s.label}: {s.low:g} to {s.high:g}" for s in SCALES.values()) + ".",
            required=True,
            aliases=("value", "result"),
        ),
    ),
    rules=tuple(
        Rule(
            f"The {scale.label} score is not from {scale.low:g} to {scale.high:g}",
            (pl.col("test") == test) & ~pl.col("score").is_between(scale.low, scale.high),
        )
        for test, scale in SCALES.items()
    ),
    checks=within_life("Test"),
)
