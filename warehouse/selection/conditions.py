"""Conditions on patients, as plain values. A field is a column of `store.people`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from warehouse.database import quoted
from warehouse.selection.fields import FINEST_STEP, OUTCOME, field_named
from warehouse.tables.assessments import with_unit


class Parameters(dict[str, Any]):
    """The parameters of a query. Users' values reach a query only by being bound here."""

    def bind(self, value: object) -> str:
        name = f"value_{len(self)}"
        self[name] = value
        return f"${name}"


Value = str | bool | None
LIMIT_WORDS = {"low": "{} or more", "above": "over {}", "below": "under {}", "up_to": "up to {}"}


def value_title(field: str, value: Value) -> str:
    if isinstance(value, str):
        return value
    return {None: field_named(field).unknown, True: "yes", False: "no"}[value]


@dataclass(frozen=True)
class OneOf:
    field: str
    values: tuple[Value, ...]
    """The values that match. None stands for an unknown value."""

    @classmethod
    def titled(cls, field: str, titles: Iterable[str], among: Sequence[Value]) -> Self:
        """The condition for the values with these titles. A title that no value has matches
        nobody."""
        values: list[Value] = []
        for title in titles:
            values += [value for value in among if value_title(field, value) == title] or [title]
        return cls(field, tuple(values))

    def sql(self, params: Parameters) -> str:
        field = field_named(self.field).sql
        known = [value for value in self.values if value is not None]
        options = [f"{field} IN {params.bind(known)}" if known else "false"]
        if None in self.values:
            options.append(f"{field} IS NULL")
        return " OR ".join(options)

    def __str__(self) -> str:
        values = dict.fromkeys(value_title(self.field, value) for value in self.values)
        return f"{field_named(self.field).title}: {' or '.join(values)}"


@dataclass(frozen=True)
class Between:
    """Patients whose value is at least `low` and under `below`. An unknown value is in no range."""

    field: str
    low: float | None = None
    below: float | None = None

    @classmethod
    def within(cls, field: str, **limits: float) -> Self:
        """The range with these `limits`. `above` and `up_to` become the field's next value."""
        step = field_named(field).step or FINEST_STEP

        def after(limit: float) -> float:
            return limit + step if step == FINEST_STEP else limit // step * step + step

        low = after(limits["above"]) if "above" in limits else limits.get("low")
        return cls(field, low, after(limits["up_to"]) if "up_to" in limits else limits.get("below"))

    @property
    def limits(self) -> dict[str, float]:
        """The limits as someone would write them: `low` or `above`, and `below` or `up_to`."""
        written = {}
        for limit, words in ((self.low, ("low", "above")), (self.below, ("below", "up_to"))):
            if limit is not None:
                short = round(limit - FINEST_STEP, 9)
                is_stepped = (
                    field_named(self.field).step == FINEST_STEP and round(short, 5) == short
                )
                written[words[is_stepped]] = short if is_stepped else limit
        return written

    @property
    def is_reversed(self) -> bool:
        return self.low is not None and self.below is not None and self.low >= self.below

    def sql(self, params: Parameters) -> str:
        limits = {">=": self.low, "<": self.below}
        return " AND ".join(
            f"{field_named(self.field).sql} {sign} {params.bind(limit)}"
            for sign, limit in limits.items()
            if limit is not None
        )

    def __str__(self) -> str:
        field, limits = field_named(self.field), self.limits
        if "below" in limits and field.step != FINEST_STEP:
            limits["up_to"] = limits.pop("below") - (field.step or 0)
        if limits.keys() == {"low", "up_to"}:
            return with_unit(f"{field.title}: {limits['low']:g} to {limits['up_to']:g}", field.unit)
        words = (
            LIMIT_WORDS[kind].format(with_unit(f"{limit:g}", field.unit))
            for kind, limit in limits.items()
        )
        return f"{field.title}: {' and '.join(words)}"


@dataclass(frozen=True)
class Listed:
    """Patients by their ids, in any letter case."""

    ids: tuple[str, ...]

    def sql(self, params: Parameters) -> str:
        return f"lower(patient_id) IN {params.bind([id_.lower() for id_ in self.ids])}"

    def __str__(self) -> str:
        return "A list of ids"


@dataclass(frozen=True)
class IdContains:
    text: str

    def sql(self, params: Parameters) -> str:
        return f"contains(lower(patient_id), {params.bind(self.text.lower())})"

    def __str__(self) -> str:
        return "A search of ids"


@dataclass(frozen=True)
class AnyOf:
    conditions: tuple["Condition", ...]

    def sql(self, params: Parameters) -> str:
        return " OR ".join(f"({condition.sql(params)})" for condition in self.conditions)

    def __str__(self) -> str:
        return ", or ".join(map(str, self.conditions))


@dataclass(frozen=True)
class InGroup:
    name: str
    conditions: tuple["Condition", ...]

    def sql(self, params: Parameters) -> str:
        return all_of(self.conditions, params)

    def __str__(self) -> str:
        return f"Group “{self.name}” ({'; '.join(map(str, self.conditions))})"


@dataclass(frozen=True)
class Not:
    """Patients who do not meet all of the conditions, including those whose value is unknown."""

    conditions: tuple["Condition", ...]

    def sql(self, params: Parameters) -> str:
        return f"({all_of(self.conditions, params)}) IS NOT true"

    def __str__(self) -> str:
        return f"Not {' and '.join(map(str, self.conditions))}"


@dataclass(frozen=True)
class Labelled:
    """Patients whose latest record in a study has this label."""

    records: str
    """The name of the study's table of records."""
    label: str | None

    def sql(self, params: Parameters) -> str:
        return f"""patient_id IN (
            SELECT patient_id FROM warehouse.{quoted(self.records)}
            WHERE cohort = $cohort AND is_latest GROUP BY patient_id
            HAVING min(label) IS NOT DISTINCT FROM {params.bind(self.label)})"""

    def __str__(self) -> str:
        return f"Outcome: {self.label or 'unlabelled'}"


Condition = OneOf | Between | Listed | IdContains | AnyOf | InGroup | Not | Labelled


def all_of(conditions: Iterable[Condition], params: Parameters) -> str:
    return " AND ".join(f"({condition.sql(params)})" for condition in conditions) or "true"


def fields_in(conditions: Iterable[Condition]) -> Iterator[str]:
    for condition in conditions:
        if isinstance(condition, AnyOf | InGroup | Not):
            yield from fields_in(condition.conditions)
        elif isinstance(condition, OneOf | Between):
            yield condition.field
        elif isinstance(condition, Labelled):
            yield OUTCOME.name


def with_field(conditions: Iterable[Condition], old: str, new: str) -> tuple[Condition, ...]:
    """The same conditions, with the field `old` replaced by the field `new`."""

    def changed(condition: Condition) -> Condition:
        if isinstance(condition, AnyOf | InGroup | Not):
            return replace(condition, conditions=with_field(condition.conditions, old, new))
        if isinstance(condition, OneOf | Between) and condition.field == old:
            return replace(condition, field=new)
        return condition

    return tuple(map(changed, conditions))
