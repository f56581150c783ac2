"""Lets a person confirm and correct where each column of a sheet goes."""

from functools import cache

import streamlit as st

from dashboard.importing.editing import editor
from dashboard.importing.matches import PATIENT_ID, MatchedColumn, Matches, Target
from dashboard.importing.rules import offer_a_rule, show_rules
from dashboard.importing.settings import WIDTH, column_setting, every_setting_of
from dashboard.wording import counted, escaped
from etl.mapping.headers import endings, source_at
from etl.mapping.shapes import without_unread_headers
from warehouse.schema.kept import kept_name
from warehouse.tables import input_tables

MANY_COLUMNS = 25
WIDTHS = (2, 3, 5)


@cache
def targets() -> dict[str, Target]:
    """Every target that a column can be loaded as, by its title in the picker."""
    of_tables = (
        Target(table.name, column.name)
        for table in input_tables().values()
        for column in table.columns
        if column.name != PATIENT_ID.name
    )
    return {str(target): target for target in (PATIENT_ID, *of_tables)}


def show_matches(matches: Matches, key: str) -> None:
    matched = {target for target, _ in matches.sources()}
    for lost in dict.fromkeys(matches.lost):
        target = PATIENT_ID if lost.column == PATIENT_ID.name else Target(lost.table, lost.column)
        if target not in matched:
            st.warning(
                escaped(
                    f"{matches.sheet} no longer has “{lost.header}”, which was loaded as {target}. "
                    "If it was renamed, choose its new column below."
                )
            )
    is_settled = bool(matches.recognised_as or (matches.is_remembered and not matches.lost))
    # Hundreds of pickers are slow to draw, and a codebook needs none.
    is_codebook = bool(matches.sheet.name and not matches.suggested_tables)
    is_on_request = matches.recognised_as or is_codebook or len(matches.headers) > MANY_COLUMNS
    with st.expander(_title(matches), expanded=not is_settled), st.container(gap="xsmall"):
        if is_on_request and not st.toggle("Show its columns", key=f"{key}_shown"):
            return
        show_rules(matches, f"{key}_rule")
        for place, heading in zip(
            st.columns(WIDTHS), ("In the file", "Examples", "Load as"), strict=True
        ):
            place.caption(heading)
        for position in matches.headers:
            _match_column(matches, position, f"{key}_{position}")
        _show_further_choices(matches, key)


def _title(matches: Matches) -> str:
    """The section's title. It must not change while matches are edited, or the section closes."""
    tables = " and ".join(matches.suggested_tables)
    if not tables:
        reading = "fits no table"
    elif matches.recognised_as:
        reading = f"recognised as {matches.recognised_as}, for {tables}"
    else:
        reading = (
            f"{'matched as last time, to' if matches.is_remembered else 'suggested as'} {tables}"
        )
    return f"**{escaped(matches.sheet)}**: {counted(matches.lines, 'row')}, {reading}"


def _match_column(matches: Matches, position: str, key: str) -> None:
    header, chosen = matches.headers[position], matches.targets_of(position)
    cells = matches.records[position].drop_nulls().head(200).unique(maintain_order=True)
    name, examples, picker = st.columns(WIDTHS, vertical_alignment="center")
    number = source_at(matches.headers, position).position
    name.text(f"{header} (no. {number})" if number else header)
    examples.text(" | ".join(cells.head(3))[:70])
    kept = [t for t in chosen if t.is_kept] or [Target("patients", kept_name(header))]
    offered = {str(kept[0]): kept[0]} | targets()
    with picker.container(gap="xsmall"):
        editor(
            st.multiselect,
            f"Load {escaped(header)} as",
            list(map(str, chosen)),
            lambda titles: matches.load_as(position, [offered[title] for title in titles]),
            of=[matches],
            key=key,
            options=list(offered),
            placeholder="As a rule above says" if _is_in_a_rule(matches, header) else "Not stored",
            label_visibility="collapsed",
            select_all=False,
        )
        for target, source in chosen.items():
            for setting in (*(["given_as"] if source.given_as else []), "unit", "codes"):
                column_setting(
                    [MatchedColumn(matches, target, source)], setting, f"{key}_{target}_{setting}"
                )


def _is_in_a_rule(matches: Matches, header: str) -> bool:
    return any(
        header in (*rule.where, *source.headers)
        or (
            endings(source.headers, [header])
            and header in without_unread_headers(rule, matches.headers).values()
        )
        for rule in matches.rules
        for source in rule.sources.values()
    )


def _show_further_choices(matches: Matches, key: str) -> None:
    sources = {
        f"{s.headers[0]} ({target})": (target, s) for target, s in matches.sources() if s.headers
    }
    with st.container(horizontal=True, gap="small"):
        offer_a_rule(matches, f"{key}_new_rule")
        title = st.selectbox(
            "Say more about a column",
            list(sources),
            None,
            key=f"{key}_more",
            placeholder="Choose a column",
            help="Set a column's missing-value codes, date order and similar details.",
            width=WIDTH + 80,
        )
    if title in sources:
        every_setting_of(MatchedColumn(matches, *sources[title]), f"{key}_more_{title}")
