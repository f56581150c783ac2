"""Adverse events, pregnancies and whatever else a registry records beside relapses."""

import polars as pl

from warehouse.schema.inputs import Check, Choice, Column, Date, InputTable, RowRule, YesNo
from warehouse.tables.chronology import Event, ends_before_it_starts, within_life
from warehouse.tables.common import PATIENT_ID, event_date

PREGNANCY = "pregnancy"
LONGEST_PREGNANCY_WEEKS = 45
ABBREVIATIONS = {"covid-19", "covid", "pml", "uti", "urti", "itp", "vzv", "hsv", "hpv", "tb"}


def title_of_kind(kind: str) -> str:
    """A stored kind as it is shown.

    >>> title_of_kind("herpes zoster"), title_of_kind("suspected pml")
    ('Herpes zoster', 'Suspected PML')
    """
    words = " ".join(word.upper() if word in ABBREVIATIONS else word for word in kind.split())
    return words[:1].upper() + words[1:]


def _with_plain_kinds(rows: pl.DataFrame) -> pl.DataFrame:
    kind = pl.col("kind").str.normalize("NFC").str.replace_all(r"\s+", " ")
    return rows.with_columns(kind.str.strip_chars().str.to_lowercase())


TABLE = InputTable(
    name="events",
    one_row_is="one adverse event or pregnancy. Relapses have their own table.",
    key=("patient_id", "date", "kind"),
    columns=(
        PATIENT_ID,
        event_date(
            "The day on which the event began.",
            *("event date", "date of event", "ae date", "start date", "start", "onset date"),
            *("ae start date", "aestdtc", "aestdat"),
        ),
        Column(
            "end_date",
            "Ended",
            Date(may_be_future=True),
            "The day on which the event resolved, or the pregnancy ended or is due.",
            aliases=("end", "stop date", "resolution date", "ae end date", "aeendtc", "aeendat"),
        ),
        Column(
            "kind",
            "Event",
            Choice({PREGNANCY: ("pregnant", "graviditet", "Schwangerschaft")}, open=True),
            "What happened, such as `herpes zoster`. It is stored in lower case.",
            required=True,
            aliases=("event type", "type of event", "adverse event", "ae", "ae term"),
        ),
        Column(
            "serious",
            "Serious",
            YesNo(("non-serious", "serious")),
            "The event was fatal, life-threatening or disabling, or needed a stay in hospital.",
            aliases=("sae", "serious adverse event", "seriousness", "ae serious", "aeser"),
        ),
    ),
    standardise=_with_plain_kinds,
    needs_own_date=True,
    has_common_headers=True,
    rules=(
        RowRule("The event is a code, not a name", pl.col("kind").str.contains(r"^[\d.,]+$")),
        RowRule(
            "The event ends before it starts", ends_before_it_starts("date"), blanks="end_date"
        ),
    ),
    checks=(
        *within_life(Event("event", wording="The event “{this.kind}”")),
        Check(
            "A pregnancy in a man",
            fails="patient.sex = 'male'",
            applies=f"this.kind = '{PREGNANCY}' AND patient.sex IS NOT NULL",
            says="A pregnancy from {this.date:date}, but the sex is {patient.sex}.",
        ),
        Check(
            f"A pregnancy of over {LONGEST_PREGNANCY_WEEKS} weeks",
            fails=f"""earliest_day(this.end_date, this.end_date_precision)
                      - latest_day(this.date, this.date_precision)
                      > {7 * LONGEST_PREGNANCY_WEEKS}""",
            applies=f"this.kind = '{PREGNANCY}' AND this.end_date IS NOT NULL",
            says="A pregnancy from {this.date:date} to {this.end_date:date}.",
        ),
    ),
)
