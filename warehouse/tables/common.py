"""Columns and scales that several input tables share."""

from warehouse.schema.inputs import Choice, Column, Date, Number, Text

# Kurtzke, Neurology 1983;33:1444. His scale has no 0.5, but some registries record one.
EDSS_SCALE = Number("points", 0, 10, allowed=tuple(half / 2 for half in range(21)))

COURSES = Choice(
    {
        "RRMS": ("RR", "relapsing-remitting", "relapsing-remitting MS", "relapsing"),
        "SPMS": ("SP", "secondary progressive", "secondary progressive MS"),
        "PPMS": ("PP", "primary progressive", "primary progressive MS", "PRMS", "PR"),
        "MS": ("multiple sclerosis", "PwMS", "CDMS", "clinically definite MS"),
        "CIS": ("clinically isolated syndrome",),
        "RIS": ("radiologically isolated syndrome",),
        "control": ("healthy", "healthy control", "HC"),
        "other": ("NMO", "NMOSD", "MOGAD", "not MS"),
    }
)

PATIENT_ID = Column(
    "patient_id",
    "Patient",
    Text(),
    "A pseudonym that is the same in every table of the cohort.",
    required=True,
    aliases=(
        *("id", "subject", "subject id", "pid", "patient number", "patient no", "patient nr"),
        *("usubjid", "study subject id"),
    ),
)
SEX = Column(
    "sex",
    "Sex",
    Choice({"female": ("F", "woman", "W"), "male": ("M", "man")}),
    "Numeric codes for sex differ between registries, so they need a column map.",
    aliases=("gender",),
)
AGE = Column("age", "Age", Number("years", 0, 120), "Age on the day of the record.")
SITE = Column(
    "site",
    "Site",
    Text(),
    "The clinic or centre.",
    aliases=("centre", "center", "clinic", "hospital"),
)
KAPPA_INDEX = Column(
    "kappa_index",
    "Kappa index",
    Number("", 0, 10_000, detection_limit=True, keeps_sign=True),
    "The CSF/serum quotient of free kappa light chains, divided by the albumin quotient, as the "
    "laboratory reported it.",
    aliases=("kflc index",),
)


def event_date(meaning: str, *aliases: str) -> Column:
    return Column("date", "Date", Date(), meaning, required=True, aliases=aliases)
