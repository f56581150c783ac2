"""The patients that a question is about. Filters, groups and site permissions are all a
`Population`."""

from dataclasses import dataclass, replace
from typing import Self

from warehouse.schema.records import RecordSet
from warehouse.selection.conditions import Condition, InGroup, OneOf, Value
from warehouse.studies import record_sets


@dataclass(frozen=True)
class Viewer:
    """What the person who asks may see."""

    real_cohorts: bool = True
    sites: tuple[str, ...] | None = None
    """The sites whose patients the viewer may see, or None for every site."""


@dataclass(frozen=True)
class Population:
    cohort: str
    simulated: bool = False
    conditions: tuple[Condition, ...] = ()
    viewer: Viewer = Viewer()

    def where(self, *conditions: Condition) -> Self:
        return replace(self, conditions=(*self.conditions, *conditions))

    def unfiltered(self) -> Self:
        """Everyone in the cohort whom the viewer may see."""
        return replace(self, conditions=())

    @property
    def group(self) -> InGroup | None:
        return next((c for c in self.conditions if isinstance(c, InGroup)), None)

    def chosen(self, field: str) -> tuple[Value, ...]:
        """The values that a condition limits the field to. Empty if no condition does."""
        limits = (c.values for c in self.conditions if isinstance(c, OneOf) and c.field == field)
        return next(limits, ())

    def in_study(self, study: str) -> "Scope":
        return Scope(self.cohort, self.simulated, self.conditions, self.viewer, study=study)


@dataclass(frozen=True, kw_only=True)
class Scope(Population):
    """A population within one study."""

    study: str

    @property
    def records(self) -> RecordSet:
        return record_sets()[self.study]
