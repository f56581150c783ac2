"""The widgets in which a group's conditions are given."""

from collections.abc import Sequence

import streamlit as st

from dashboard.widgets.wording import escaped
from warehouse.read.cohorts import choices_of, fields_of
from warehouse.read.conditions import Between, Listed, OneOf, value_title
from warehouse.read.fields import Field, field_named
from warehouse.read.groups import Rule, pasted_ids
from warehouse.read.population import Population

IDS = Field("patient_id", "A list of ids")


def ask_for_rules(everyone: Population, saved: Sequence[Rule], form: str) -> list[Rule]:
    """`form` tells these widgets from those of any other group."""
    before = {IDS.name if isinstance(rule, Listed) else rule.field: rule for rule in saved}
    offered = (*map(field_named, before), *fields_of(everyone), IDS)
    fields = {field.name: field for field in offered}
    chosen = st.multiselect(
        "Choose patients by",
        list(fields),
        list(before),
        lambda name: fields[name].title,
        f"fields_{form}",
        placeholder="Add a condition",
    )
    rules: list[Rule | None] = []
    for field in map(fields.__getitem__, chosen):
        key, rule = f"{field.name}_{form}", before.get(field.name)
        if field is IDS:
            rules.append(_ask_for_ids(everyone, rule, key))
        elif field.step:
            rules.append(_ask_for_range(field, field.step, rule, key))
        else:
            rules.append(_ask_for_values(everyone, field, rule, key))
    return [rule for rule in rules if rule]


def _ask_for_values(
    everyone: Population, field: Field, saved: Rule | None, key: str
) -> Rule | None:
    before = saved.values if isinstance(saved, OneOf) else ()
    values = [*choices_of(everyone, field.name), *before]
    titles = {value: value_title(field.name, value) for value in values}
    chosen = st.multiselect(
        field.title,
        list(dict.fromkeys(titles.values())),
        list(dict.fromkeys(titles[value] for value in before)),
        key=key,
        placeholder="Any",
    )
    return OneOf.titled(field.name, chosen, list(titles)) if chosen else None


def _ask_for_range(field: Field, step: float, saved: Rule | None, key: str) -> Rule | None:
    low, below = (saved.low, saved.below) if isinstance(saved, Between) else (None, None)
    limits = {"from": low, "to": None if below is None else below - step}
    # A box that is given a first value cannot be emptied again.
    for word, limit in limits.items():
        st.session_state.setdefault(f"{word}_{key}", None if limit is None else float(limit))
    with st.container(horizontal=True):
        low, high = (
            st.number_input(
                f"{field.title}, {word}",
                value=None,
                step=1.0 if field.is_kept else float(step),
                format="%g",
                key=f"{word}_{key}",
                placeholder="Any",
            )
            for word in limits
        )
    if low is None and high is None:
        return None
    return Between(field.name, low, None if high is None else high + step)


def _ask_for_ids(everyone: Population, saved: Rule | None, key: str) -> Rule | None:
    before = "\n".join(saved.ids) if isinstance(saved, Listed) else ""
    text = st.text_area(
        "Patient ids",
        before,
        key=key,
        placeholder="Paste a column of ids, or ids separated by commas",
    )
    found, absent = pasted_ids(everyone, text)
    if absent:
        st.warning(
            f"These ids are not in this cohort, and are left out: {escaped(', '.join(absent))}"
        )
    # An empty list is a group of nobody, as when its last patient has withdrawn.
    return Listed(tuple(found))
