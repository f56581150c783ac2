"""The widgets in which the conditions of a group or a rule are given."""

from collections.abc import Callable, Sequence

import streamlit as st

from dashboard.wording import escaped
from warehouse.selection.conditions import Between, OneOf, Value, value_title
from warehouse.selection.fields import FINEST_STEP, Field, field_named

SIDES = {"from": {"low": "at least", "above": "over"}, "to": {"below": "under", "up_to": "up to"}}


def ask_for_conditions(
    label: str,
    offered: Sequence[Field],
    values_of: Callable[[Field], Sequence[Value]],
    saved: Sequence[OneOf | Between],
    form: str,
) -> tuple[OneOf | Between, ...]:
    """Draw the widgets for a list of conditions. `form` makes their keys unique on the page."""
    before = {condition.field: condition for condition in saved}
    chosen = choose_fields(label, offered, list(before), form)
    given = (ask_for_condition(f, values_of, before.get(f.name), form) for f in chosen)
    return tuple(filter(None, given))


def choose_fields(label: str, offered: Sequence[Field], saved: list[str], form: str) -> list[Field]:
    fields = {field.name: field for field in (*map(field_named, saved), *offered)}
    chosen = st.multiselect(
        label,
        list(fields),
        saved,
        lambda name: fields[name].title,
        f"fields_{form}",
        placeholder="Add a condition",
    )
    return [fields[name] for name in chosen]


def ask_for_condition(
    field: Field, values_of: Callable[[Field], Sequence[Value]], saved: object, form: str
) -> OneOf | Between | None:
    key = f"{field.name}_{form}"
    if field.step:
        return _ask_for_range(field, saved if isinstance(saved, Between) else None, key)
    before = saved.values if isinstance(saved, OneOf) else ()
    titles = {value: value_title(field.name, value) for value in (*values_of(field), *before)}
    chosen = st.multiselect(
        escaped(field.title),
        list(dict.fromkeys(titles.values())),
        list(dict.fromkeys(titles[value] for value in before)),
        key=key,
        placeholder="Any",
    )
    return OneOf.titled(field.name, chosen, list(titles)) if chosen else None


def _ask_for_range(field: Field, saved: Between | None, key: str) -> Between | None:
    """Ask for a lower and an upper limit.

    For a continuous measurement, also ask whether each limit is included, as in "under 0.5".
    """
    before, is_measured, limits = saved.limits if saved else {}, field.step == FINEST_STEP, {}
    if "below" in before and not is_measured:
        before["up_to"] = before.pop("below") - (field.step or 0)
    title = f"{field.title} ({field.unit})" if field.unit else field.title
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for (side, words), usual in zip(SIDES.items(), ("low", "up_to"), strict=True):
            kind = next((kind for kind in words if kind in before), usual)
            # A box that is given a first value cannot be emptied again.
            st.session_state.setdefault(
                f"{side}_{key}", float(before[kind]) if kind in before else None
            )
            if is_measured:
                kind = st.selectbox(
                    f"The kind of limit, {side}",
                    list(words),
                    list(words).index(kind),
                    words.__getitem__,
                    f"kind_{side}_{key}",
                    label_visibility="collapsed",
                    width=105,
                )
            limit = st.number_input(
                escaped(f"{title}, {side}"),
                value=None,
                step=1.0 if is_measured else float(field.step or 1),
                format="%g",
                key=f"{side}_{key}",
                placeholder="Any",
            )
            if limit is not None:
                limits[kind] = limit
    return Between.within(field.name, **limits) if limits else None
