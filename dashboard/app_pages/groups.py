"""Defining a group of a cohort's patients, and saving it by name."""

import streamlit as st

from dashboard.cohort.group_form import ask_for_conditions
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import logged_in_as, may, require
from dashboard.shell.scope import address_of, open_cohort_page
from dashboard.widgets.layout import table
from dashboard.wording import counted, escaped
from warehouse.errors import UserError
from warehouse.read.groups import (
    EVERYONE,
    Group,
    SavedCondition,
    attrition,
    groups_of,
    remove_group,
    reversed_range,
    save_group,
)
from warehouse.read.population import Population

OPENED, DONE = "_opened_group", "_group_done"


def opened_group(population: Population) -> Group | None:
    """The version of the group that filled the form, even if a colleague has saved another."""
    if population.group is None:
        return None
    latest = groups_of(population)[population.group.name]
    opened = st.session_state.get(OPENED, latest)
    is_on_screen = f"name_{population.cohort}_{opened.version}" in st.session_state
    st.session_state[OPENED] = opened if is_on_screen and opened.name == latest.name else latest
    return st.session_state[OPENED]


def show_attrition(everyone: Population, conditions: list[SavedCondition]) -> None:
    steps = attrition(everyone, conditions)
    total = steps["left"][0]
    st.markdown(f"**{counted(steps['left'][-1], 'patient')}** of {total:,}")
    left = st.column_config.ProgressColumn(format="%,d", min_value=0, max_value=max(total, 1))
    shown = steps.rename(
        {"step": "Condition", "removes": "Patients removed", "left": "Patients left"}
    )
    table(shown, "group_conditions", everyone, columns={"Patients left": left})


def finish(name: str | None, message: str) -> None:
    st.session_state[DONE] = message
    st.session_state.pop(OPENED, None)
    st.query_params["group"] = name or EVERYONE
    st.rerun()


def offer_to_save(
    everyone: Population, group: Group | None, conditions: list[SavedCondition], form: str
) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", group.name if group else "", key=f"name_{form}")
        # Someone limited to a site sees only part of a list, and would drop the rest by saving it.
        is_theirs = not group or everyone.viewer.sites is None or group.saved_by == logged_in_as()
        allowed = may(Role.REVIEWER)
        save = st.button(
            "Save", type="primary", disabled=not allowed or bool(reversed_range(conditions))
        )
        remove = group is not None and st.popover(
            "Remove", disabled=not (allowed and is_theirs)
        ).button("Remove it for everyone", disabled=not (allowed and is_theirs))
    require(Role.REVIEWER, "save a group")
    if group:
        st.caption(
            "To keep this group and save a copy, change the name."
            if is_theirs
            else "Someone else saved this group, and it may cover sites that you cannot see. You "
            "can save a copy under another name."
        )
    try:
        if save:
            name = save_group(
                everyone, name, conditions, logged_in_as(), group if is_theirs else None
            )
            finish(name, f"Saved “{name}”.")
        if group and remove and is_theirs:
            remove_group(everyone, group, logged_in_as())
            finish(None, f"Removed “{group.name}”.")
    except UserError as error:
        st.error(escaped(error))


population = open_cohort_page(
    "Groups", "Save a group of patients, then choose it at the top of any page."
)
everyone, group = population.unfiltered(), opened_group(population)
if done := st.session_state.pop(DONE, None):
    st.success(escaped(done))
form = f"{population.cohort}_{group.version if group else 'new'}"
choosing, result = st.columns(2, gap="large")
with choosing:
    st.subheader(escaped(group.name) if group else "A new group", anchor=False)
    if group:
        by = f" by {escaped(group.saved_by)}" if group.saved_by else ""
        st.caption(
            f"Saved on {group.saved_at:%d %B %Y}{by}. To define a new group, choose “{EVERYONE}” "
            "under Group."
        )
    conditions = ask_for_conditions(everyone, group.conditions if group else (), form)
with result:
    if mistake := reversed_range(conditions):
        st.error(escaped(mistake))
    else:
        show_attrition(everyone, conditions)
    offer_to_save(everyone, group, conditions, form)
    if group:
        with st.container(horizontal=True):
            for page, label in (
                ("cohort", "Describe this group"),
                ("patients", "List its patients"),
            ):
                st.page_link(
                    f"app_pages/{page}.py",
                    label=f":primary[{label}]",
                    query_params=address_of(population),
                )
