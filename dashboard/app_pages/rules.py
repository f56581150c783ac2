"""The registry's indicators and warnings, which a manager can write and change."""

from functools import partial

import streamlit as st

from dashboard.indicators.rule_form import edit_rule
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from dashboard.shell.pickers import picker
from dashboard.shell.scope import choose_population, page_heading
from dashboard.shell.viewer import viewer
from dashboard.widgets.layout import tabs
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import escaped
from warehouse.read.cohorts import has_calendar, populations
from warehouse.read.population import Population
from warehouse.read.registry.rules import names_without_data, rules_of, tests_needing_a_unit
from warehouse.read.releases import all_releases, own_settings_of
from warehouse.rules.rule import Rule
from warehouse.rules.rules_file import all_rules, mistake_in_rules
from warehouse.selection.fields import subject_title

EVERY_RULE, NEW_RULE = "(all)", "(new)"


def title_of(population: Population, rule: Rule) -> str:
    if not rule.enabled:
        return f"{rule.title} (switched off)"
    if with_units := tests_needing_a_unit(population, rule):
        choices = " or ".join(f"“{subject_title(name)}”" for name in with_units)
        return f"{rule.title} (not judged, as the results are in several units: choose {choices})"
    lacking = (f"“{subject_title(name)}”" for name in names_without_data(population, rule))
    names = " or ".join(dict.fromkeys(lacking))
    return f"{rule.title} (no data here for {names})" if names else rule.title


def list_rules(population: Population, rules: dict[str, Rule], *, warnings: bool) -> None:
    """List the warnings or the indicators in a static table, whose cells wrap their text."""
    rows = [
        {
            "Rule": title_of(population, rule),
            "Whom it concerns": rule.who_in_words,
            "What it warns of" if warnings else "The standard": rule.what_in_words,
            "Source": rule.source,
        }
        for rule in rules.values()
        if rule.is_warning == warnings
    ]
    columns = {name: [escaped(row[name]) for row in rows] for name in rows[0]} if rows else {}
    st.table({name: cells for name, cells in columns.items() if any(cells)}, border="horizontal")


title, pickers = page_heading(
    "Rules", "Which standards of care are measured, and what is warned of?"
)
population = choose_population(title, pickers, populations(viewer()), whole_cohort=True)
if not has_calendar(population):
    say_it_needs_a_calendar("A rule")
    st.stop()
with own_settings_of(population):
    has_a_mistake = mistake_in_rules() is not None
    rules = rules_of(population) if has_a_mistake else all_rules()
if population.cohort in all_releases():
    st.caption("These are the rules that were frozen with the release.")
elif has_a_mistake:
    st.caption(
        "These are the cohort's earlier rules. They cannot be changed here until the mistake in "
        "rules.toml is corrected."
    )
elif may(Role.MANAGER):
    titles = {EVERY_RULE: "All rules", NEW_RULE: "A new rule"}
    titles |= {name: rule.title for name, rule in rules.items()}
    wanted = st.query_params.get("rule", EVERY_RULE)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = picker(
            "Open", "rule", list(titles), wanted, titles.__getitem__, default=EVERY_RULE, width=400
        )
        st.button(
            "New rule",
            icon=":material/add:",
            on_click=st.query_params.update,
            kwargs={"rule": NEW_RULE},
        )
    if name != EVERY_RULE:
        edit_rule(population, rules.get(name))
        st.stop()
tabs(
    {
        "Indicators": partial(list_rules, warnings=False),
        "Warnings": partial(list_rules, warnings=True),
    },
    population,
    rules,
)
