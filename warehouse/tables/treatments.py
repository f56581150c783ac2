"""Courses of treatment."""

from warehouse.schema.inputs import Check, Choice, Column, Date, InputTable, RowRule, Text, YesNo
from warehouse.tables.chronology import Event, ends_before_it_starts, within_life
from warehouse.tables.common import PATIENT_ID
from warehouse.tables.comparisons import DRUG_BEFORE_ITS_TIME, TWO_DRUGS_TOGETHER

STOP_REASONS = Choice(
    {
        "lack of efficacy": ("inefficacy", "lack of effect", "ineffective", "disease activity"),
        "side effects": ("side effect", "adverse event", "adverse events", "lack of tolerance"),
        "safety": ("JCV positive", "JCV+", "PML risk"),
        "pregnancy": ("pregnant", "planned pregnancy", "pregnancy planning", "pregnancy confirmed"),
        "progression": ("secondary progression", "SPMS"),
        "patient's choice": ("patient choice", "patient decision", "convenience"),
        "planned": ("scheduled stop", "completed", "course completed"),
    },
    open=True,
)


TABLE = InputTable(
    name="treatments",
    one_row_is="one course of one drug. If a cohort or a site has no rows, its treatments count as "
    "unknown.",
    key=("patient_id", "drug", "start_date"),
    columns=(
        PATIENT_ID,
        Column(
            "drug",
            "Drug",
            Text(),
            "A generic or brand name, which `drug_classes.toml` puts in a class.",
            required=True,
            aliases=("treatment", "dmt", "medication", "therapy"),
        ),
        Column(
            "start_date",
            "Started",
            Date(),
            "The date of the first dose.",
            required=True,
            aliases=("start",),
        ),
        Column(
            "end_date",
            "Ended",
            Date(may_be_future=True),
            "The last day of treatment. Leave it blank while the treatment goes on.",
            aliases=("end", "stop", "stop date"),
            blank_is_a_value=True,
            unknown_sets="end_unknown",
        ),
        Column(
            "end_unknown",
            "Ended on an unknown day",
            YesNo(),
            "The treatment has ended, but its end date is not known.",
        ),
        Column(
            "ongoing",
            "Still taking",
            YesNo(),
            "If this is no and there is no end date, the treatment ended on an unknown day.",
        ),
        Column(
            "stop_reason",
            "Why it stopped",
            STOP_REASONS,
            "If one of the listed reasons is given without an end date, the treatment ended on an "
            "unknown day.",
            aliases=("reason for stopping", "discontinuation reason", "reason for discontinuation"),
        ),
    ),
    # Blanking the end would turn a finished treatment into a current one.
    rules=(RowRule("The treatment ends before it starts", ends_before_it_starts("start_date")),),
    checks=(
        *within_life(Event("treatment", "this.start_date", "{this.drug} started")),
        TWO_DRUGS_TOGETHER,
        DRUG_BEFORE_ITS_TIME,
        Check(
            "A man who stopped a drug for pregnancy",
            fails="patient.sex = 'male'",
            applies="this.stop_reason = 'pregnancy' AND patient.sex IS NOT NULL",
            says="{this.drug}, started {this.start_date:date}, was stopped for "
            "{this.stop_reason}, but the sex is {patient.sex}.",
        ),
        Check(
            "The drug is not in drug_classes.toml, so it counts as 'other'",
            fails="""this.drug IN (
                SELECT drug FROM treatment_periods WHERE cohort = $cohort AND NOT recognised
            )""",
            applies="true",
            says="“{this.drug}”, started {this.start_date:date}, is not a known drug.",
        ),
    ),
)
