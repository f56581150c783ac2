"""The form in which a manager writes a rule, and sees how many patients it finds."""

from dataclasses import replace

import streamlit as st

from dashboard.shell.scope import address_of
from dashboard.widgets.conditions import ask_for_conditions
from dashboard.wording import counted, escaped, left_out_in_words, percent
from warehouse.dates import When
from warehouse.errors import UserError
from warehouse.read.cohorts import choices_of, extract_date, kept_fields
from warehouse.read.population import Population
from warehouse.read.registry.rules import count_rule, named_entries, tests_with_units
from warehouse.rules.facts import CONSTANT_FIELDS, FACTS, HISTORY
from warehouse.rules.rule import LONGEST_TITLE, Rule
from warehouse.rules.rules_file import (
    name_for,
    possible_values,
    refuse_if_changed,
    save_rule,
    shipped_rules,
)
from warehouse.selection.conditions import Value
from warehouse.selection.fields import EVENT, MONTHS_SINCE, TEST, Field, field_named
from warehouse.store.generations import read
from warehouse.store.targets import set_target
from warehouse.tables.assessments import SCALES

OPENED, DONE = "_opened_rule", "_rule_done"
BLANK = Rule("", "", (), (), is_warning=False)


def edit_rule(population: Population, latest: Rule | None) -> None:
    if done := st.session_state.pop(DONE, None):
        st.toast(escaped(done), icon=":material/check:")
    opened = _opened_version(latest or BLANK)
    form, result = st.columns([3, 2], gap="large")
    with form:
        rule = _ask_for_a_rule(population, opened)
    with result:
        try:
            _show_counts(population, rule)
            _offer_to_save(rule, None if opened == BLANK else opened)
        except UserError as error:
            st.error(escaped(error))
        if latest and latest.enabled and not latest.is_warning:
            address = address_of(population) | {"indicator": latest.name}
            label = ":primary[See this indicator by site and year]"
            st.page_link("app_pages/indicators.py", label=label, query_params=address)


def _opened_version(latest: Rule) -> Rule:
    """The version of the rule that filled the form, even if a colleague has since saved another."""
    opened = st.session_state.get(OPENED, latest)
    is_on_screen = f"title_{hash(opened)}" in st.session_state
    st.session_state[OPENED] = opened if is_on_screen and opened.name == latest.name else latest
    return st.session_state[OPENED]


def _ask_for_a_rule(population: Population, opened: Rule) -> Rule:
    form, fields, possible = str(hash(opened)), _offered_fields(population), possible_values()

    def values_of(field: Field) -> list[Value]:
        values = possible.get(field.name.partition(".")[0]) or choices_of(population, field.name)
        return [value for value in values if value is not None]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input("Title", opened.title, LONGEST_TITLE, f"title_{form}")
        kinds = ("Indicator", "Warning")
        kind = st.radio("Kind", kinds, int(opened.is_warning), key=f"kind_{form}", horizontal=True)
    who = "Whom it concerns (active patients, unless you choose “Active”)"
    what = "What to warn of" if kind == "Warning" else "The standard that they should meet"
    among = ask_for_conditions(who, fields, values_of, opened.among, f"among_{form}")
    tested = ask_for_conditions(what, fields, values_of, opened.tested, f"tested_{form}")
    source = st.text_input(
        "Source, such as a guideline or a label", opened.source, key=f"by_{form}"
    )
    return replace(
        opened,
        title=" ".join(title.split()),
        is_warning=kind == "Warning",
        among=among,
        tested=tested,
        source=source.strip(),
        # A description in the author's words holds only for the conditions that it described.
        eligible=opened.eligible if among == opened.among else "",
        standard=opened.standard if tested == opened.tested else "",
    )


def _offered_fields(population: Population) -> list[Field]:
    tests, events = named_entries(population)
    tests = list(dict.fromkeys([*tests, *SCALES]))
    names = [*FACTS, *CONSTANT_FIELDS]
    names += [f"{TEST}.{test}" for test in tests if test not in HISTORY]
    names += [f"{TEST}.{named}" for _, named, _ in tests_with_units(population)]
    names += [f"{EVENT}.{kind}" for kind in events if kind not in HISTORY]
    names += [f"{MONTHS_SINCE}.{subject}" for subject in (*HISTORY, *tests, *events)]
    return [*map(field_named, names), *kept_fields(population)]


def _show_counts(population: Population, rule: Rule) -> None:
    if not rule.tested:
        st.info("Add a condition to meet or to warn of, to see how many patients the rule finds.")
        return
    counts, day = count_rule(population, rule), extract_date(population)
    share = f" ({percent(counts.holding / counts.judged)})" if counts.judged else ""
    verb = "would have this warning" if rule.is_warning else "would meet this standard"
    with st.container(border=True):
        st.markdown(f"**{counts.holding:,}** of {counted(counts.judged, 'patient')}{share} {verb}.")
        st.caption(
            f"Counted in {escaped(population.cohort)} on its extract date, {day and When(day)}. "
            + escaped(left_out_in_words(counts.left_out))
        )


def _offer_to_save(rule: Rule, opened: Rule | None) -> None:
    shipped = shipped_rules().get(rule.name)
    with st.container(horizontal=True):
        if st.button("Save", type="primary", disabled=not rule.tested):
            named = replace(rule, name=rule.name or name_for(rule.title))
            _save(named.name, named, opened, f"Saved “{rule.title}”.")
        if opened and st.button("Switch off" if opened.enabled else "Switch on"):
            switched = replace(opened, enabled=not opened.enabled)
            done = f"Switched “{opened.title}” {'on' if switched.enabled else 'off'}."
            _save(opened.name, switched, opened, done)
        if opened and shipped and opened != shipped and st.button("Restore Ranvier's version"):
            _save(opened.name, None, opened, f"Restored “{shipped.title}”.")
        if opened and not shipped and st.popover("Remove").button("Remove it for everyone"):
            refuse_if_changed(opened.name, opened)
            set_target(opened.name, None)
            _save(opened.name, None, opened, f"Removed “{opened.title}”.")
    st.caption("A rule applies to every cohort and every year. Releases keep the rules they had.")


def _save(name: str, rule: Rule | None, opened: Rule | None, done: str) -> None:
    save_rule(name, rule, replaces=opened)
    with st.spinner("Applying the rules to every cohort"), read():
        st.session_state[DONE] = done
    st.session_state.pop(OPENED, None)
    st.query_params["rule"] = name if rule or name in shipped_rules() else "(new)"
    st.rerun()
