"""Populations side by side: a cohort's sites, some groups, or two cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.cohorts import choices_of, has_calendar
from warehouse.read.groups import EVERYONE, EVERYONE_ELSE
from warehouse.read.population import Population, Scope
from warehouse.selection.conditions import (
    InGroup,
    Labelled,
    Not,
    OneOf,
    Parameters,
    all_of,
    fields_in,
    value_title,
    with_field,
)
from warehouse.selection.fields import field_named

UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class Side:
    name: str
    population: Population
    is_unknown: bool = False
    """Whether this is the side of patients who lack the value. It is shown, but left out of
    tests."""


@dataclass(frozen=True)
class GroupComparison:
    population: Population
    """The population that was divided into sides, or that the other sides are compared with."""
    sides: tuple[Side, ...]
    title: str
    """What the sides are, such as "Site"."""
    field: str | None = None
    """The field by which the population was divided, if there is one."""
    divides: bool = False
    """Whether the sides add up to the population."""

    @property
    def names(self) -> list[str]:
        return [side.name for side in self.sides]

    @property
    def tested(self) -> list[str]:
        return [side.name for side in self.sides if not side.is_unknown]

    @property
    def simulated(self) -> bool:
        return any(side.population.simulated for side in self.sides)

    @property
    def has_calendar(self) -> bool:
        return all(map(has_calendar, self._cohorts()))

    def query(self, sql: str, **params: Any) -> pl.DataFrame:
        """Runs a query over all sides, which may be in different cohorts.

        The SQL must join `chosen`, which has a row for each patient and side, and select the side's
        name as `grp`. Rows come in the order of the sides, and within a side in the query's order.
        """
        answers = []
        for cohort, sides in self._cohorts().items():
            given = Parameters(params)
            names = (
                f"CASE WHEN {all_of(side.population.conditions, given)} "
                f"THEN {given.bind(side.name)} END"
                for side in sides
            )
            everyone = f"SELECT cohort, patient_id, unnest([{', '.join(names)}]) AS grp"
            chosen = f"FROM ({everyone} FROM store.people) WHERE grp IS NOT NULL"
            answers.append(ask(cohort, f"WITH chosen AS ({chosen}) {sql}", **given))
        positions = {name: position for position, name in enumerate(self.names)}
        position = pl.col("grp").replace_strict(positions, default=len(positions))
        return pl.concat(answers, how="vertical_relaxed").sort(position, maintain_order=True)

    def overlaps(self) -> bool:
        """Whether some patient is on two sides."""
        shared = (
            "SELECT min(grp) AS grp FROM chosen GROUP BY patient_id HAVING count(*) > 1 LIMIT 1"
        )
        return not self.divides and not self.query(shared).is_empty()

    def fields(self) -> set[str]:
        """The names of all fields by which the patients were chosen or divided."""
        return {name for side in self.sides for name in fields_in(side.population.conditions)}

    def at_the_start(self, age: str) -> "GroupComparison":
        """The comparison for a survival curve, by age and course at the curve's start. Today's age
        and course depend on how long a patient was followed, and on what became of them."""

        def then(population: Population) -> Population:
            conditions = with_field(population.conditions, "age", age)
            return replace(population, conditions=conditions)

        if self.field:
            field = "onset_course" if self.field == "course" else self.field
            return by_field(then(self.population), field)
        sides = tuple(replace(side, population=then(side.population)) for side in self.sides)
        return replace(self, population=then(self.population), sides=sides)

    def _cohorts(self) -> dict[Population, list[Side]]:
        cohorts: dict[Population, list[Side]] = {}
        for side in self.sides:
            cohorts.setdefault(side.population.unfiltered(), []).append(side)
        return cohorts


def together(population: Population) -> GroupComparison:
    name = "Chosen patients" if population.conditions else EVERYONE
    if population.group and len(population.conditions) == 1:
        name = population.group.name
    return GroupComparison(population, (Side(name, population),), "Among")


def by_field(population: Population, name: str) -> GroupComparison:
    field, values = field_named(name), choices_of(population, name)
    sides = tuple(
        Side(title, population.where(OneOf.titled(name, [title], values)), title == field.unknown)
        for title in dict.fromkeys(value_title(name, value) for value in values)
    )
    if not sides:
        return together(population)
    return GroupComparison(population, sides, field.title, name, divides=True)


def by_outcome(scope: Scope) -> GroupComparison:
    """A side for each label, by the label of each patient's latest record."""
    sides = tuple(
        Side(label or UNLABELLED, scope.where(Labelled(scope.records.table, label)), label is None)
        for label in (*scope.records.classes, None)
    )
    return GroupComparison(scope, sides, "Outcome", divides=True)


def by_group(population: Population, groups: Sequence[InGroup]) -> GroupComparison:
    """A side for each group, the population's own first. A single group is compared with everyone
    else."""
    own = [population.group] if population.group else []
    groups = list(dict.fromkeys([*own, *groups]))
    filters = tuple(condition for condition in population.conditions if condition not in own)
    filtered = replace(population, conditions=filters)
    sides = [Side(group.name, filtered.where(group)) for group in groups]
    if len(groups) == 1:
        sides.append(Side(EVERYONE_ELSE, filtered.where(Not((groups[0],)))))
    return GroupComparison(population, tuple(sides), "Group") if sides else together(population)


def by_cohort(population: Population, others: Sequence[Population]) -> GroupComparison:
    """A side for each cohort. Filters apply to all of them, but a site or a group only to the
    first."""
    shared = tuple(
        condition
        for condition in population.conditions
        if condition != population.group and "site" not in fields_in([condition])
    )
    own = population.cohort if shared == population.conditions else f"{population.cohort} (part)"
    sides = [Side(own, population)]
    for other in others:
        beside = replace(
            population, cohort=other.cohort, simulated=other.simulated, conditions=shared
        )
        sides.append(Side(other.cohort, beside))
    return GroupComparison(population, tuple(sides), "Cohort")
