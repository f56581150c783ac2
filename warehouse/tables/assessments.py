"""Results of any named test. Those in `SCALES` are known by several names, and have ranges."""

from typing import NamedTuple

import polars as pl

from warehouse.schema.inputs import Check, Choice, Column, InputTable, Number, Rule, Text
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import PATIENT_ID, event_date


class Scale(NamedTuple):
    label: str
    low: float
    high: float
    spellings: tuple[str, ...]
    units: tuple[str, ...] = ()
    """The ways to write its one unit, the usual one first."""
    is_timed: bool = False
    """Whether the test is stopped at `high`, with the patient unable to complete it."""

    @property
    def unit(self) -> str:
        return self.units[0] if self.units else ""

    @property
    def range(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()

    def means_unable(self, score: float) -> bool:
        return self.is_timed and score >= self.high


# The MSFC manual (Fischer et al., National MS Society 2001) stops the walk after three minutes and
# the pegs after five, and scores a hand that is unable as 777 s. It gives a patient who cannot walk
# only a Z-score, so an export has 777 or the time limit in its place.
UNABLE_SECONDS = 777
SECONDS = ("s", "sec", "secs", "second", "seconds")
PEG_TEST = ("9HPT", "NHPT", "nine-hole peg test", "9-hole peg test")


def _peg_test(hand: str = "") -> Scale:
    spellings = tuple(f"{name} {hand}".strip() for name in PEG_TEST)
    return Scale(spellings[0], 5, 300, spellings, SECONDS, is_timed=True)


# EQ-5D is the index, whose lowest value depends on the country. MSIS-29 is scaled to 0-100.
SCALES = {
    "sdmt": Scale("SDMT", 0, 110, ("symbol digit modalities test",)),
    "eq5d": Scale("EQ-5D", -1, 1, ("EQ-5D", "EQ-5D-3L", "EQ-5D-5L", "EQ-5D index")),
    "msis29_physical": Scale("MSIS-29 physical", 0, 100, ("MSIS-29 physical",)),
    "msis29_psychological": Scale("MSIS-29 psychological", 0, 100, ("MSIS-29 psychological",)),
    "t25fw": Scale(
        "T25FW", 1, 180, ("T25W", "T25FWT", "25FW", "timed 25-foot walk"), SECONDS, is_timed=True
    ),
    "9hpt": _peg_test(),
    "9hpt_dominant": _peg_test("dominant"),
    "9hpt_nondominant": _peg_test("non-dominant"),
    "snfl": Scale(
        "sNfL",
        0.1,
        5000,
        ("serum NfL", "serum neurofilament", "serum neurofilament light"),
        ("pg/mL", "ng/L"),
    ),
    "jcv_index": Scale("JCV index", 0, 10, ("JCV antibody index", "anti-JCV antibody index")),
}
TIMED = {test: scale for test, scale in SCALES.items() if scale.is_timed}
OVER_THE_LIMIT = " OR ".join(
    f"(this.test = '{test}' AND this.score > {scale.high})" for test, scale in TIMED.items()
)


def _rules(test: str, scale: Scale) -> list[Rule]:
    is_this = pl.col("test") == test
    in_range = pl.col("score").is_between(
        scale.low, UNABLE_SECONDS if scale.is_timed else scale.high
    )
    out_of_range = Rule(f"The {scale.label} score is not from {scale.range}", is_this & ~in_range)
    if not scale.units:
        return [out_of_range]
    unit = pl.col("unit").cast(pl.String).str.to_lowercase().str.replace_all(r"[ .]", "")
    in_its_unit = unit.is_in([spelling.lower() for spelling in scale.units])
    return [Rule(f"{scale.label} is not in {scale.unit}", is_this & ~in_its_unit), out_of_range]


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
                open=True,
            ),
            "Which test was taken.",
            required=True,
            aliases=("assessment", "instrument"),
        ),
        Column(
            "score",
            "Score",
            Number(detection_limit=True),
            "; ".join(f"{scale.label}: {scale.range}" for scale in SCALES.values())
            + f". A time from the test's limit up to {UNABLE_SECONDS} means that the patient was "
            "unable, so leave such times out of a mean.",
            required=True,
            aliases=("value", "result"),
        ),
        Column("unit", "Unit", Text(), "A known test needs none.", aliases=("units",)),
    ),
    rules=(
        Rule("The test is a code, not a name", pl.col("test").str.contains(r"^[\d.,]+$")),
        *(rule for test, scale in SCALES.items() for rule in _rules(test, scale)),
    ),
    checks=(
        *within_life(Event("test")),
        Check(
            "A time beyond the test's limit",
            fails=f"({OVER_THE_LIMIT}) AND this.score <> {UNABLE_SECONDS}",
            applies=f"this.test IN {tuple(TIMED)}",
            says="{this.score:g} s on {this.date:date}, which is shown as unable.",
        ),
    ),
    holds_known_code=pl.col("test").is_in(list(TIMED)) & (pl.col("score") == UNABLE_SECONDS),
)
