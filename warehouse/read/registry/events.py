"""The kinds of event in a patient's history."""

from collections.abc import Mapping
from dataclasses import dataclass

from warehouse.dates import When, dated_in
from warehouse.tables.assessments import SCALES
from warehouse.tables.events import PREGNANCY, title_of_kind


@dataclass(frozen=True)
class Visit:
    date: When
    edss: float | None
    course: str | None
    """The course that the registry records for the day of the visit."""
    findings: Mapping[str, float | None] | None
    """The patient's history as it was known on the day, by feature. None for a visit without an
    EDSS."""


@dataclass(frozen=True)
class Relapse:
    date: When
    optic_neuritis: bool | None
    sensory: bool | None
    multifocal: bool | None
    steroids: bool | None
    full_remission: bool | None
    is_repeat: bool
    """Whether it began so soon after another relapse that the two count as one attack."""


@dataclass(frozen=True)
class Treatment:
    """One course of one drug."""

    drug: str
    generic_name: str
    drug_class: str
    efficacy: str | None
    start: When
    end: When | None
    end_assumed: bool
    """Whether Ranvier assumed `end`. An assumed end may be drawn, but must not be written as a
    date."""
    end_unknown: bool
    """Whether the treatment ended on an unknown day. `end` is then the last day known on the
    drug."""
    acts_until: When | None
    stop_reason: str | None

    @property
    def is_for_a_relapse(self) -> bool:
        return self.drug_class == "relapse treatment"

    @property
    def tier(self) -> str:
        """The efficacy tier as the Overview counts it, or "symptomatic"."""
        return self.efficacy or ("symptomatic" if self.drug_class == "symptomatic" else "other")


@dataclass(frozen=True)
class Scan:
    date: When
    counts: Mapping[str, str | None]
    """Lesions as they were recorded, such as "3" or ">20", by column of `mri`."""
    active: bool | None
    """Whether it shows new or enhancing lesions."""


@dataclass(frozen=True)
class Assessment:
    date: When
    test: str
    score: float
    unit: str | None
    score_sign: str | None = None
    """The `<` of a result such as `<0.5`."""

    @property
    def name(self) -> str:
        return SCALES[self.test].label if self.test in SCALES else self.test

    @property
    def measured_in(self) -> str:
        known = SCALES[self.test].unit if self.test in SCALES else ""
        return known or self.unit or ""

    @property
    def was_unable(self) -> bool:
        return self.test in SCALES and SCALES[self.test].means_unable(self.score)


@dataclass(frozen=True)
class ClinicalEvent:
    """An adverse event or a pregnancy."""

    date: When
    end: When | None
    kind: str
    serious: bool | None

    @property
    def name(self) -> str:
        return title_of_kind(self.kind)

    @property
    def is_pregnancy(self) -> bool:
        return self.kind == PREGNANCY


@dataclass(frozen=True)
class Worsening:
    """A rise in EDSS against the roving baseline."""

    date: When
    edss: float
    baseline_date: When
    baseline_edss: float
    type: str
    confirmed_date: When | None


@dataclass(frozen=True)
class Progression:
    """The visit at which the Lorscheider definition of SPMS was met."""

    date: When
    edss: float
    baseline_date: When
    baseline_edss: float
    confirmed_date: When
    modified: bool


def worsening_columns(visits: str) -> str:
    """SQL for a `Worsening` from the row `rise`, whose dates are those of rows in `visits`."""
    dates = ("date", "baseline_date", "confirmed_date")
    dated = ", ".join(f"{dated_in(visits, 'rise', name)} AS {name}" for name in dates)
    return f"{dated}, rise.edss, baseline_edss, type"
