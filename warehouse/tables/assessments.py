"""Results of any named test. Those in `SCALES` are known by several names, and have ranges."""

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import polars as pl

from warehouse.schema.inputs import Check, Choice, Column, InputTable, Number, RowRule, Text
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import PATIENT_ID, event_date
from warehouse.tables.comparisons import WALK_WITHOUT_WALKING


class AssessmentScale(NamedTuple):
    label: str
    low: float
    high: float
    spellings: tuple[str, ...]
    units: tuple[str, ...] = ()
    """The spellings of the test's standard unit, the usual spelling first."""
    is_timed: bool = False
    """Whether the test is stopped at `high`, with the patient unable to complete it."""
    other_units: Mapping[str, float] = MappingProxyType({})
    """The factor that converts each other accepted unit to the standard unit."""
    usual_median: tuple[float, float] = (0, math.inf)
    """Our own limits for the median of a file's results, in the standard unit."""
    unit_choices: tuple[str, ...] = ()
    """The units that a person is offered when the median is outside those limits."""

    @property
    def unit(self) -> str:
        return self.units[0] if self.units else ""

    @property
    def range(self) -> str:
        return with_unit(f"{self.low:g} to {self.high:g}", self.unit)

    def means_unable(self, score: float) -> bool:
        return self.is_timed and score >= self.high


# The MSFC manual (Fischer et al., National MS Society 2001) stops the walk after three minutes and
# the pegs after five, and scores a hand that is unable as 777 s. It gives a patient who cannot walk
# only a Z-score, so an export has 777 or the time limit in its place.
UNABLE_SECONDS = 777
SECONDS = ("s", "sec", "secs", "second", "seconds")
PEG_TEST = ("9HPT", "NHPT", "nine-hole peg test", "9-hole peg test")


def _peg_test(hand: str = "") -> AssessmentScale:
    spellings = tuple(f"{name} {hand}".strip() for name in PEG_TEST)
    return AssessmentScale(spellings[0], 5, 300, spellings, SECONDS, is_timed=True)


LYMPHOCYTES = (
    *("lymphocytes", "lymphocyte", "lymphocyte count", "absolute lymphocyte count", "ALC", "LYM"),
    *("lymphs", "absolute lymphocytes", "lymphocytes absolute", "lymphocytes abs"),
    *("blood lymphocytes", "Lymphozyten", "lymfocyter", "B-lymfocyter", "linfocitos", "linfociti"),
)
LYMPHOCYTE_PERCENTAGE = "Lymphocytes %"
# "G/L" means giga per litre here, but grams per litre for IgG, so each test lists its own units.
BILLIONS_PER_LITRE = (
    *("10⁹/L", "G/L", "Gpt/L", "giga/L", "E9/L", "/nL"),
    *("10^3/µL", "10^3/mm3", "K/µL", "K/mm3", "1000/µL", "thou/µL", "Tsd/µL"),
)
PER_MICROLITRE = ("/µL", "/mm3", "/cmm", "10^6/L")

# EQ-5D is the index, whose lowest value depends on the country. MSIS-29 is scaled to 0-100.
SCALES = {
    "sdmt": AssessmentScale("SDMT", 0, 110, ("symbol digit modalities test",)),
    "eq5d": AssessmentScale("EQ-5D", -1, 1, ("EQ-5D", "EQ-5D-3L", "EQ-5D-5L", "EQ-5D index")),
    "msis29_physical": AssessmentScale("MSIS-29 physical", 0, 100, ("MSIS-29 physical",)),
    "msis29_psychological": AssessmentScale(
        "MSIS-29 psychological", 0, 100, ("MSIS-29 psychological",)
    ),
    "t25fw": AssessmentScale(
        "T25FW", 1, 180, ("T25W", "T25FWT", "25FW", "timed 25-foot walk"), SECONDS, is_timed=True
    ),
    "9hpt": _peg_test(),
    "9hpt_dominant": _peg_test("dominant"),
    "9hpt_nondominant": _peg_test("non-dominant"),
    "snfl": AssessmentScale(
        "sNfL",
        0.1,
        5000,
        ("serum NfL", "serum neurofilament", "serum neurofilament light"),
        ("pg/mL", "ng/L"),
    ),
    "jcv_index": AssessmentScale(
        "JCV index",
        0,
        10,
        ("JCV antibody index", "anti-JCV antibody index", "anti-JCV index", "JC virus index"),
    ),
    # A count over 15 is leukaemia, and far likelier to be a percentage or cells per µL.
    "lymphocytes": AssessmentScale(
        "Lymphocytes",
        0,
        15,
        (*LYMPHOCYTES, *(f"{name} {x}10^9/L" for name in LYMPHOCYTES for x in ("", "x"))),
        BILLIONS_PER_LITRE,
        other_units=dict.fromkeys(PER_MICROLITRE, 0.001),
        usual_median=(0, 5),
        unit_choices=("10⁹/L", "/µL", "%"),
    ),
    # Under 0.1 g/L is the level in CSF, and not in blood.
    "igg": AssessmentScale(
        "IgG",
        0.1,
        60,
        ("immunoglobulin G", "total IgG", "IgG total", "serum IgG", "S-IgG", "P-IgG", "IgG g/L"),
        ("g/L", "mg/mL"),
        other_units={"mg/dL": 0.01, "g/dL": 10},
        usual_median=(2, 60),
        unit_choices=("g/L", "mg/dL", "g/dL"),
    ),
}
LABORATORY = {test: scale for test, scale in SCALES.items() if scale.other_units}
TIMED = {test: scale for test, scale in SCALES.items() if scale.is_timed}
OVER_THE_LIMIT = " OR ".join(
    f"(this.test = '{test}' AND this.score > {scale.high})" for test, scale in TIMED.items()
)


def result_in_words(test: str, score: float, sign: str | None, unit: str | None) -> str:
    """A test's result with its sign and unit, as it is shown.

    >>> result_in_words("lymphocytes", 0.5, "<", None), result_in_words("t25fw", 777, None, "s")
    ('<0.5 × 10⁹/L', 'unable')
    """
    scale = SCALES.get(test)
    if scale and scale.means_unable(score):
        return "unable"
    return with_unit(f"{sign or ''}{score:g}", (scale and scale.unit) or unit or "")


def with_unit(number: str, unit: str) -> str:
    return f"{number} {'× ' if unit[:1].isdigit() else ''}{unit}".strip()


def _plain_unit(unit: pl.Expr) -> pl.Expr:
    """Normalises a unit's spelling, so that `x10E9/L`, `10^9 cells/l` and `× 10⁹ per L` are
    equal."""
    text = unit.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace_many(["\N{GREEK SMALL LETTER MU}", "mcl", "per"], ["u", "ul", ""])
    return text.str.replace_all(r"[\s.,^*×/_()\[\]]|cells?", "").str.replace(r"^x?10(e\+?)?", "10")


def _plain_units(units: Iterable[str]) -> list[str]:
    return pl.DataFrame({"unit": [*units]}).select(_plain_unit(pl.col("unit")))["unit"].to_list()


def is_unit_of_test(unit: str, test: str) -> bool:
    scale = SCALES[test]
    written, *known = _plain_units([unit, *scale.units, *scale.other_units, *scale.unit_choices])
    return written in known


def split_test_and_unit(name: str) -> tuple[str, str] | None:
    """The laboratory test and the unit in a name that has both.

    >>> split_test_and_unit("ALC (cells/µL)"), split_test_and_unit("igg_mg_dl")
    (('lymphocytes', '/µL'), ('igg', 'mg/dL'))
    """
    text = name.lower().replace("_", " ")
    for test, scale in LABORATORY.items():
        units = (*scale.units, *scale.other_units)
        for spelling in map(str.lower, (test, *scale.spellings)):
            if text.startswith(spelling):
                ending, *plain_units = _plain_units([text.removeprefix(spelling), *units])
                if ending in plain_units:
                    return test, units[plain_units.index(ending)]
    return None


def in_standard_units(rows: pl.DataFrame) -> pl.DataFrame:
    """Converts laboratory values to their test's standard unit.

    A lymphocyte percentage cannot be converted to a count, so it is kept as a separate test. A row
    in any other unit is left unchanged, and the table's rules then set it aside.
    """
    test, score, unit = pl.col("test"), pl.col("score"), pl.col("unit")
    for written in rows["test"].drop_nulls().unique():
        if both := split_test_and_unit(written):
            stated = unit if "unit" in rows.columns else pl.lit(None, pl.String)
            rows = rows.with_columns(
                test=test.replace(written, both[0]),
                unit=pl.coalesce(stated, pl.when(test == written).then(pl.lit(both[1]))),
            )
    if "unit" not in rows.columns:
        return rows
    is_percentage = (test == "lymphocytes") & unit.str.contains("(?i)%|percent")
    rows = rows.with_columns(
        test=pl.when(is_percentage).then(pl.lit(LYMPHOCYTE_PERCENTAGE)).otherwise(test)
    )
    for name, scale in LABORATORY.items():
        factors = {**dict.fromkeys(scale.units, 1.0), **scale.other_units}
        spellings = _plain_units(factors)
        factor = _plain_unit(unit).replace_strict(spellings, [*factors.values()], default=None)
        converts = (test == name) & factor.is_not_null()
        rows = rows.with_columns(
            score=pl.when(converts).then((score * factor).round(9)).otherwise(score),
            unit=pl.when(converts).then(pl.lit(scale.unit)).otherwise(unit),
        )
    return rows


def _rules(test: str, scale: AssessmentScale) -> list[RowRule]:
    is_this = pl.col("test") == test
    in_range = pl.col("score").is_between(
        scale.low, UNABLE_SECONDS if scale.is_timed else scale.high
    )
    out_of_range = RowRule(
        f"The {scale.label} score is not from {scale.range}", is_this & ~in_range
    )
    if not scale.units:
        return [out_of_range]
    in_its_unit = _plain_unit(pl.col("unit")).is_in(_plain_units(scale.units))
    return [RowRule(f"{scale.label} is not in {scale.unit}", is_this & ~in_its_unit), out_of_range]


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
            Number(detection_limit=True, keeps_sign=True),
            "; ".join(f"{scale.label}: {scale.range}" for scale in SCALES.values())
            + f". A time from the test's limit up to {UNABLE_SECONDS} means that the patient was "
            "unable, so leave such times out of a mean. A result written `<0.5` has its sign in "
            "`score_sign`.",
            required=True,
            aliases=("value", "result"),
        ),
        Column(
            "unit",
            "Unit",
            Text(),
            "The unit of the score, which a known test does not need. Lymphocytes per µL or mm³, "
            "and IgG in mg/dL or g/dL, are converted. Lymphocytes in % are kept as another test, "
            f"`{LYMPHOCYTE_PERCENTAGE}`.",
            aliases=("units",),
        ),
    ),
    standardise=in_standard_units,
    rules=(
        RowRule("The test is a code, not a name", pl.col("test").str.contains(r"^[\d.,]+$")),
        *(rule for test, scale in SCALES.items() for rule in _rules(test, scale)),
        RowRule(
            "The lymphocyte count is too small for blood, so its unit may be wrong",
            (pl.col("test") == "lymphocytes") & pl.col("score").is_between(0, 0.01, "none"),
        ),
    ),
    checks=(
        *within_life(Event("test")),
        Check(
            "A time beyond the test's limit",
            fails=f"({OVER_THE_LIMIT}) AND this.score <> {UNABLE_SECONDS}",
            applies=f"this.test IN {tuple(TIMED)}",
            says="{this.score:g} s on {this.date:date}, which is shown as unable.",
        ),
        WALK_WITHOUT_WALKING,
    ),
    holds_known_code=pl.col("test").is_in(list(TIMED)) & (pl.col("score") == UNABLE_SECONDS),
)
