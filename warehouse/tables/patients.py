"""One row per person."""

from warehouse.schema.inputs import Check, Choice, Column, Date, InputTable
from warehouse.tables.chronology import (
    BIRTH,
    DIAGNOSIS,
    ONSET,
    SPMS,
    after_extract,
    after_follow_up,
    before,
)
from warehouse.tables.common import COURSES, PATIENT_ID, SEX, SITE
from warehouse.tables.comparisons import ONE_PERSON_TWICE

EXIT_REASONS = Choice(
    {
        "death": ("died", "dead", "deceased"),
        "moved": ("moved away", "emigrated", "transferred"),
        "lost to follow-up": ("lost", "LTFU"),
        "withdrew": ("withdrawn", "withdrawal", "consent withdrawn"),
    },
    open=True,
)

# Our limits. Published onsets outside them are single case reports.
YOUNGEST_ONSET, OLDEST_ONSET = 3, 85
IMPROBABLE_ONSET = Check(
    f"Onset before the age of {YOUNGEST_ONSET}, or after {OLDEST_ONSET}",
    fails=f"""latest_day(this.onset_date, this.onset_date_precision)
                  < earliest_day(this.birth_date, this.birth_date_precision)
                      + INTERVAL {YOUNGEST_ONSET} YEAR
              OR earliest_day(this.onset_date, this.onset_date_precision)
                  >= latest_day(this.birth_date, this.birth_date_precision)
                      + INTERVAL {OLDEST_ONSET + 1} YEAR""",
    applies="this.onset_date >= this.birth_date",
    says=f"{ONSET.dated} {BIRTH.dated}",
)

DETAILS = (
    SEX,
    Column(
        "birth_date",
        "Date of birth",
        Date(earliest_year=1880),
        "A year or a month is enough.",
        aliases=("dob", "born", "birth year", "year of birth"),
    ),
    Column(
        "onset_date", "Onset", Date(), "The date of the first symptom.", aliases=("date of onset",)
    ),
    Column(
        "diagnosis_date",
        "Diagnosis",
        Date(),
        "The date of the MS diagnosis.",
        aliases=("date of diagnosis",),
    ),
    Column(
        "course",
        "Course",
        COURSES,
        "The latest recorded course. `MS` is MS whose course is not stated.",
        aliases=("ms course",),
    ),
    Column("spms_date", "SPMS from", Date(), "The recorded start of secondary progression."),
    Column("exit_date", "Left follow-up", Date(), "The date of death or loss to follow-up."),
    Column(
        "exit_reason",
        "Why follow-up ended",
        EXIT_REASONS,
        "If one of the listed reasons is given without an `exit_date`, follow-up ends at the "
        "last contact.",
        aliases=("reason for exit", "reason for leaving"),
    ),
    SITE,
)

TABLE = InputTable(
    name="patients",
    one_row_is="a person. Someone who appears only in another table gets an empty row.",
    key=("patient_id",),
    columns=(PATIENT_ID, *DETAILS),
    needs_one_of=tuple(column.name for column in DETAILS),
    keeps_more=True,
    checks=(
        before(ONSET, BIRTH),
        IMPROBABLE_ONSET,
        before(DIAGNOSIS, ONSET),
        before(SPMS, ONSET),
        *map(after_follow_up, (ONSET, DIAGNOSIS, SPMS)),
        *map(after_extract, (ONSET, DIAGNOSIS, SPMS)),
        ONE_PERSON_TWICE,
        Check(
            "SPMS without a date",
            fails="this.spms_date IS NULL",
            applies="this.course = 'SPMS'",
            says="The course is {this.course}, with no date on which it began.",
        ),
        Check(
            "An SPMS date, but another course",
            fails="this.course <> 'SPMS'",
            applies="this.spms_date IS NOT NULL AND this.course <> 'MS'",
            says="SPMS from {this.spms_date:date}, but the course is {this.course}.",
        ),
    ),
)
