"""What patients can be chosen and compared by. Each field is a column of `store.people`."""

from dataclasses import dataclass

UNKNOWN = "Unknown"
COURSE_ORDER, TIER_ORDER = ("CIS", "RRMS", "SPMS", "PPMS"), ("none", "moderate", "high")


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    step: float | None = None
    """For a number, the unit in which its limits are given. Any other field has listed values."""
    unknown: str = UNKNOWN
    """What having no value is called."""
    compared_as: str | None = None
    """Its name under "Compare by", if it is offered there."""
    order: tuple[str, ...] = ()
    """Values that come first, where the alphabet is not their order."""
    needs_calendar: bool = False
    hindsight: bool = False
    """Whether it is known only after follow-up, so that choosing by it biases a survival curve."""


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
OUTCOME = Field("outcome", "Outcome", hindsight=True)
"""A study's label, which is in its records and not among the fields."""


def field_named(name: str) -> Field:
    """A column that is not declared is called by its name."""
    undeclared = Field(name, name.replace("_", " ").capitalize())
    return next((field for field in (*FIELDS, OUTCOME) if field.name == name), undeclared)
