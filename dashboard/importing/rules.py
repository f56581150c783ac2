"""Rules, for a sheet that is not one row a record: row filters, constants and repeated columns."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.importing.editing import edit, editor
from dashboard.importing.matches import PATIENT_ID, Matches
from dashboard.wording import escaped
from etl.mapping.column_map import ENDING, Block, ColumnSource
from etl.mapping.headers import Headers, endings, source_at
from etl.mapping.shapes import without_unread_headers
from etl.reading.spelling import plain
from warehouse.schema.inputs import Column
from warehouse.tables import input_tables

CONSTANT = "The same value in every row"
ANY = "*"
MOST_VALUES = 200
WIDTH = 280

Change = Callable[[Callable[[Block], Block]], None]


def show_rules(matches: Matches, key: str) -> None:
    if any(rule.is_wide for rule in matches.rules):
        st.caption("This sheet is wide: a line holds several records, in repeated columns.")
    if filters := [header for rule in matches.rules for header in rule.where]:
        st.caption(f"Its rows are of several kinds, which “{escaped(filters[0])}” tells apart.")
    for number, rule in enumerate(matches.rules):
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(in_words(rule, matches.headers), width="stretch")
                is_open = st.toggle("Change", not rule.reshapes, key=f"{key}_open_{number}")
                remove = edit([matches], partial(matches.rules.pop, number))
                st.button("Remove", key=f"{key}_remove_{number}", type="tertiary", on_click=remove)
            if is_open:
                _show_editor(matches, number, f"{key}_{number}")


def offer_a_rule(matches: Matches, key: str) -> None:
    editor(
        st.selectbox,
        "Add a rule for",
        None,
        matches.add_rule,
        of=[matches],
        key=key,
        options=list(input_tables()),
        index=None,
        placeholder="Choose a table",
        help="A rule can load only some rows, give a column one value throughout, or read "
        "numbered columns such as EDSS1 and EDSS2 as a row each.",
        width=WIDTH,
    )


def in_words(rule: Block, headers: Headers) -> str:
    table, read = rule.declared, without_unread_headers(rule, headers)
    filters = [
        f"{header} is {' or '.join(map(pattern_title, values))}"
        for header, values in rule.where.items()
    ]
    columns = [
        f"{table.column(name).label} from {_title(source, read)}"
        if source.value is None
        else f"{table.column(name).label} is always “{source.value}”"
        for name, source in rule.sources.items()
    ]
    rows = f"Rows where {' and '.join(filters)}" if filters else "All rows"
    return (
        f"{escaped(rows)} go to **{rule.table}**: {escaped('; '.join(columns) or 'no column yet')}."
    )


def pattern_title(pattern: str) -> str:
    if pattern.startswith("!"):
        return f"not {pattern_title(pattern[1:])}"
    return {ANY: "anything", "": "empty"}.get(pattern, pattern)


def values_under(matches: Matches, header: str) -> list[str]:
    positions = [p for p, text in matches.headers.items() if plain(text) == plain(header)]
    if not positions:
        return []
    cells = matches.records[positions[0]].fill_null("")
    return cells.unique(maintain_order=True).head(MOST_VALUES).to_list()


def _show_editor(matches: Matches, number: int, key: str) -> None:
    def change(changed: Callable[[Block], Block]) -> None:
        matches.rules[number] = changed(matches.rules[number])

    rule = matches.rules[number]
    with st.container(horizontal=True, gap="small"):
        _show_filters(matches, rule, change, key)
    columns = [c for c in rule.declared.columns if c.name != PATIENT_ID.name]
    shown = [c for c in columns if c.name in rule.sources or (c.required and not c.if_absent)]
    others = {column.label: column.name for column in columns if column not in shown}
    with st.container(horizontal=True, gap="small"):
        for column in shown:
            _show_source(matches, rule, column, change, f"{key}_{column.name}")
        editor(
            st.selectbox,
            "Another column",
            None,
            lambda label: change(
                lambda rule: rule.with_sources({others[label]: ColumnSource(value="")})
            ),
            of=[matches],
            key=f"{key}_another",
            options=list(others),
            index=None,
            width=WIDTH,
        )


def _show_filters(matches: Matches, rule: Block, change: Change, key: str) -> None:
    def choose_headers(headers: list[str]) -> None:
        change(lambda rule: replace(rule, where={h: rule.where.get(h, (ANY,)) for h in headers}))

    def choose_values(header: str, values: list[str]) -> None:
        change(lambda rule: replace(rule, where={**rule.where, header: tuple(values) or (ANY,)}))

    choose = partial(editor, st.multiselect, of=[matches], select_all=False, width=WIDTH)
    choose(
        "Choose rows by",
        list(rule.where),
        choose_headers,
        key=f"{key}_filters",
        options=list(dict.fromkeys([*matches.headers.values(), *rule.where])),
        placeholder="All rows",
    )
    for header, patterns in rule.where.items():
        values = [pattern for pattern in patterns if pattern != ANY]
        choose(
            f"Only rows where {escaped(header)} is",
            values,
            partial(choose_values, header),
            key=f"{key}_where_{header}",
            options=list(dict.fromkeys([*values_under(matches, header), *values])),
            format_func=pattern_title,
            placeholder="Anything",
        )


def _show_source(matches: Matches, rule: Block, column: Column, change: Change, key: str) -> None:
    def put(source: ColumnSource | None) -> None:
        change(lambda rule: rule.with_sources({column.name: source}))

    source, headers = rule.sources.get(column.name), matches.headers
    offered = [
        ColumnSource(value=""),
        *map(partial(source_at, headers), headers),
        *_numbered_columns(headers),
        *filter(None, [source]),
    ]
    read = without_unread_headers(rule, headers)
    options = {_title(each, read): each for each in offered}
    editor(
        st.selectbox,
        f"{column.label} comes from",
        source and _title(source, read),
        lambda title: put(options.get(title)),
        of=[matches],
        key=key,
        options=list(options),
        index=None,
        width=WIDTH,
    )
    if source and source.value is not None:
        editor(
            st.text_input,
            f"{column.label} is always",
            source.value,
            lambda text: put(ColumnSource(value=text)),
            of=[matches],
            key=f"{key}_value",
            width=WIDTH,
        )


def _numbered_columns(headers: Headers) -> list[ColumnSource]:
    """A source for each set of headers that differ only in their last number."""
    patterns = dict.fromkeys(re.sub(r"\d+(?=\D*$)", ENDING, text) for text in headers.values())
    return [ColumnSource((p,)) for p in patterns if len(endings([p], headers.values())) > 1]


def _title(source: ColumnSource, headers: Headers) -> str:
    if source.value is not None:
        return CONSTANT
    if source.is_wide and (found := list(endings(source.headers, headers.values()).values())):
        return f"each of {', '.join(found[:2])}{', …' if found[2:] else ''}"
    if source.position:
        return f"{source.headers[0]} (no. {source.position} of that name)"
    return source.headers[0]
