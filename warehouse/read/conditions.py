"""Conditions on patients, as plain values. A field is a column of `store.people`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from warehouse.database import quoted

FIELD_TITLES = {"patient_id": "Patient", "age": "Age (years)", "edss": "EDSS"}


class Parameters(dict[str, Any]):
    """Users' values reach a query only through here."""

    def bind(self, value: object) -> str:
        name = f"value_{len(self)}"
        self[name] = value
        return f"${name}"


def field_title(field: str) -> str:
    return FIELD_TITLES.get(field, field.replace("_", " ").capitalize())


@dataclass(frozen=True)
class OneOf:
    field: str
    values: tuple[str | bool | None, ...]
    """None stands for an unknown value."""

    def sql(self, params: Parameters) -> str:
        field, known = quoted(self.field), [value for value in self.values if value is not None]
        options = [f"{field} IN {params.bind(known)}" if known else "false"]
        if None in self.values:
            options.append(f"{field} IS NULL")
        return " OR ".join(options)

    def __str__(self) -> str:
        words = {None: "unknown", True: "yes", False: "no"}
        values = (value if isinstance(value, str) else words[value] for value in self.values)
        return f"{field_title(self.field)} {' or '.join(values)}"


@dataclass(frozen=True)
class Between:
    """From `low`, and under `below`. An unknown value is in no range."""

    field: str
    low: float | None = None
    below: float | None = None

    def sql(self, params: Parameters) -> str:
        limits = {">=": self.low, "<": self.below}
        return " AND ".join(
            f"{quoted(self.field)} {sign} {params.bind(limit)}"
            for sign, limit in limits.items()
            if limit is not None
        )

    def __str__(self) -> str:
        limits = {"from": self.low, "under": self.below}
        words = (f"{word} {limit:g}" for word, limit in limits.items() if limit is not None)
        return f"{field_title(self.field)} {' and '.join(words)}"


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


Condition = OneOf | Between | Listed | IdContains | AnyOf


def all_of(conditions: Iterable[Condition], params: Parameters) -> str:
    return " AND ".join(f"({condition.sql(params)})" for condition in conditions) or "true"
