"""What patients can be chosen and compared by. A field is a column of `store.people`, or one of
the further columns in its `kept`, named as in `category.region` and `number.bmi`."""

import re
from dataclasses import dataclass

from warehouse.database import literal, quoted
from warehouse.schema.kept import CATEGORY, KINDS, NAME, NUMBER
from warehouse.tables.assessments import SCALES, AssessmentScale
from warehouse.tables.events import ABBREVIATIONS

UNKNOWN = "Unknown"
TEST, MONTHS_SINCE, EVENT = "test", "months_since", "event"
"""The prefixes of the rule fields that name a test or an event, as in `test.igg`."""
CAPITALISED = re.compile(rf"\b([a-z]\d*|mri|edss|{'|'.join(sorted(ABBREVIATIONS))})\b")
"""The words that are shown in capitals, like the D of vitamin D. Tests and events are matched in
lower case."""
FINEST_STEP = 1e-6
"""The step of a measured or kept number, whose limits are exact: up to 25 leaves out 25.5."""
COURSE_ORDER, TIER_ORDER = ("CIS", "RRMS", "SPMS", "PPMS", "MS"), ("none", "moderate", "high")


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    step: float | None = None
    """The step in which a number's limits are given. A field without a step has a list of
    values."""
    unknown: str = UNKNOWN
    """The title of an unknown value."""
    compared_as: str | None = None
    """The field's name under "Compare by", or None if it is not offered there."""
    order: tuple[str, ...] = ()
    """The values that are listed first, in this order. The rest follow alphabetically."""
    needs_calendar: bool = False
    hindsight: bool = False
    """Whether the value is known only after follow-up, so that choosing by it biases a survival
    curve."""
    scale: AssessmentScale | None = None
    """The test's range and unit, if the field is the result of a known test."""

    @property
    def unit(self) -> str:
        return self.scale.unit if self.scale else ""

    @property
    def sql(self) -> str:
        kind, _, name = self.name.partition(".")
        if not self.is_kept:
            return quoted(self.name)
        text = f"(kept ->> {literal('/' + name)})"
        return f"TRY_CAST({text} AS DOUBLE)" if kind == NUMBER else text

    @property
    def is_kept(self) -> bool:
        kind, _, name = self.name.partition(".")
        return kind in KINDS and NAME.fullmatch(name) is not None


FIELDS = (
    Field("site", "Site", unknown="No site", compared_as="site"),
    Field("sex", "Sex", compared_as="sex"),
    Field("course", "Course", compared_as="course", order=COURSE_ORDER, hindsight=True),
    Field("onset_course", "Course at onset"),
    Field("active", "Active", hindsight=True),
    Field("age", "Age", step=1, hindsight=True),
    Field("age_at_onset", "Age at onset", step=1),
    Field("age_at_first_visit", "Age at first visit", step=1),
    Field("age_at_first_treatment", "Age at first treatment", step=1),
    Field("onset_year", "Year of onset", step=1, needs_calendar=True),
    Field("onset_era", "Onset era", compared_as="onset era", needs_calendar=True),
    Field("diagnosis_year", "Year of diagnosis", step=1, needs_calendar=True),
    Field("edss", "Latest EDSS", step=0.5, hindsight=True),
    Field("first_treatment", "First drug", hindsight=True),
    Field(
        "first_efficacy",
        "First drug's tier",
        compared_as="first drug's tier",
        order=TIER_ORDER,
        hindsight=True,
    ),
    Field("treatment", "Current drug", hindsight=True),
    Field("efficacy", "Current drug's tier", order=TIER_ORDER, hindsight=True),
)
DAY_FIELDS = (
    Field("years_since_onset", "Years since onset", step=FINEST_STEP),
    Field("edss_in_year", "EDSS recorded in the year"),
    Field("relapses_in_year", "Relapses in the year", step=1),
    Field("months_on_drug", "Months on the current drug", step=FINEST_STEP),
    Field("treated", "On a disease-modifying drug"),
    Field("treated_at_new_year", "On a disease-modifying drug on 1 January"),
    Field("diagnosed_in_year", "Diagnosed in the year"),
    Field("days_to_diagnosis", "Days from onset to diagnosis", step=1),
    Field("treatment_fell_due", "Reached 183 days from diagnosis in the year, without PPMS"),
    Field("treated_in_time", "Treated within 183 days of diagnosis"),
)
"""The fields that only a rule can use, because their values depend on the day."""
OUTCOME = Field("outcome", "Outcome", hindsight=True)
"""The field for a study's label, which is stored in the study's records and not in
`store.people`."""
TAKEN_TITLES = {"Group", "Cohort", "Nothing", *(field.title for field in (*FIELDS, OUTCOME))}


def subject_title(subject: str) -> str:
    """What a test, an event or a kind of history is called in the middle of a sentence."""
    if subject in SCALES:
        label = SCALES[subject].label
        return label.lower() if label.isalpha() and label.istitle() else label
    return CAPITALISED.sub(lambda word: word[0].upper(), subject)


def field_named(name: str) -> Field:
    """The field of this name. An undeclared field gets a title that is made from its name."""
    kind, _, subject = name.partition(".")
    if kind in (TEST, MONTHS_SINCE, EVENT) and subject:
        words = subject_title(subject)
        titles = {
            TEST: SCALES[subject].label if subject in SCALES else words[:1].upper() + words[1:],
            MONTHS_SINCE: f"Months since the latest {words}",
            EVENT: f"Has had {words}",
        }
        scale = SCALES.get(subject) if kind == TEST else None
        return Field(name, titles[kind], None if kind == EVENT else FINEST_STEP, scale=scale)
    kind, _, words = name.replace("_", " ").rpartition(".")
    title = words[:1].upper() + words[1:]
    if kind and title in TAKEN_TITLES:
        title += " (kept)"
    undeclared = Field(
        name,
        title,
        step=FINEST_STEP if kind == NUMBER else None,
        compared_as=title if kind == CATEGORY else None,
    )
    return next((f for f in (*FIELDS, *DAY_FIELDS, OUTCOME) if f.name == name), undeclared)
