"""Conditions as people write them, in a rules file or in Python.

{"course": ["RRMS", "CIS"], "age": {"low": 18, "below": 50}}
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from warehouse.errors import UserError
from warehouse.selection.conditions import Between, OneOf, Value, value_title
from warehouse.selection.fields import Field

LIMITS = ("low", "above", "below", "up_to")


def read_conditions(
    written: object,
    find_field: Callable[[str], Field],
    possible_values: Callable[[Field], Sequence[Value] | None],
) -> tuple[OneOf | Between, ...]:
    """Parses and checks written conditions.

    `find_field` raises an error for an unknown name. `possible_values` returns None for a field
    that may hold any text.
    """
    if not isinstance(written, Mapping):
        raise UserError('Write conditions like this: { course = ["RRMS"], age = { low = 18 } }')
    conditions: list[OneOf | Between] = []
    for name, wanted in _flattened(written):
        field = find_field(name)
        if field.step:
            conditions.append(_range(name, field, wanted))
        else:
            conditions.append(_values(name, field, wanted, possible_values(field)))
    return tuple(conditions)


def write_conditions(conditions: Iterable[OneOf | Between]) -> dict[str, Any]:
    return {c.field: list(c.values) if isinstance(c, OneOf) else c.limits for c in conditions}


def _flattened(written: Mapping[str, object]) -> Iterable[tuple[str, object]]:
    """Each field's name and condition. TOML reads an unquoted `test.igg = {...}` as nested tables,
    whose names are joined again here."""
    for name, wanted in written.items():
        if isinstance(wanted, Mapping) and any(
            isinstance(v, Mapping | list) for v in wanted.values()
        ):
            yield from ((f"{name}.{inner}", each) for inner, each in wanted.items())
        else:
            yield name, wanted


def _range(name: str, field: Field, limits: object) -> Between:
    if not (
        isinstance(limits, Mapping)
        and limits
        and all(key in LIMITS and _is_a_number(limit) for key, limit in limits.items())
        and len({"low", "above"} & limits.keys()) < 2
        and len({"below", "up_to"} & limits.keys()) < 2
    ):
        raise UserError(
            f"'{name}' is a number, so it takes a range such as {{ low = 1, below = 5 }}, not "
            f"{limits!r}. Give one of low and above, one of below and up_to, or one of each."
        )
    if field.scale and (highest := max(limits.values())) > field.scale.high:
        raise UserError(
            f"{field.title} is stored as {field.scale.range}, so a limit of {highest:g} cannot be "
            "right. Is it in another unit?"
        )
    between = Between.within(field.name, **limits)
    if between.is_reversed:
        raise UserError(f"The range of '{name}' matches nobody. Put the lower number first.")
    return between


def _is_a_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _values(name: str, field: Field, wanted: Any, possible: Sequence[Value] | None) -> OneOf:
    listed = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
    if not listed or not all(isinstance(value, str | bool | None) for value in listed):
        raise UserError(f"'{name}' takes a list of values in quotes, not {wanted!r}.")
    if possible is None:
        return OneOf(field.name, tuple(listed))
    spelled = {value_title(field.name, value).casefold(): value for value in possible}
    keys = [value_title(field.name, value).casefold() for value in listed]
    for value, key in zip(listed, keys, strict=True):
        if key not in spelled:
            known = ", ".join(value_title(field.name, each) for each in spelled.values())
            raise UserError(f"'{value}' is not a value of '{name}'. Its values are: {known}.")
    return OneOf(field.name, tuple(spelled[key] for key in keys))
