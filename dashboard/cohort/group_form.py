"""The widgets in which a group's conditions are given."""

from collections.abc import Sequence

import streamlit as st

from dashboard.widgets.conditions import ask_for_condition, choose_fields
from dashboard.wording import escaped
from warehouse.read.cohorts import choices_of, fields_of
from warehouse.read.groups import SavedCondition, pasted_ids
from warehouse.read.population import Population
from warehouse.selection.conditions import Listed
from warehouse.selection.fields import Field

IDS = Field("patient_id", "A list of ids")


def ask_for_conditions(
    everyone: Population, saved: Sequence[SavedCondition], form: str
) -> list[SavedCondition]:
    """Draw the widgets for a group's conditions. `form` makes their keys unique to the group."""
    before = {
        IDS.name if isinstance(condition, Listed) else condition.field: condition
        for condition in saved
    }
    chosen = choose_fields("Choose patients by", [*fields_of(everyone), IDS], list(before), form)
    conditions = (
        _ask_for_ids(everyone, before.get(IDS.name), f"{IDS.name}_{form}")
        if field is IDS
        else ask_for_condition(
            field, lambda each: choices_of(everyone, each.name), before.get(field.name), form
        )
        for field in chosen
    )
    return [condition for condition in conditions if condition]


def _ask_for_ids(
    everyone: Population, saved: SavedCondition | None, key: str
) -> SavedCondition | None:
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
