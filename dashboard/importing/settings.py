"""The controls for how cells are read, in whole sheets or in one column."""

import zoneinfo
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import streamlit as st

from dashboard.importing.editing import editor
from dashboard.importing.matches import MatchedColumn, Matches
from dashboard.wording import escaped
from etl.checking.misreadings import doubtful_codes
from etl.mapping.column_map import DATE_ORDERS
from etl.mapping.vocabulary import MOST_CODES, unknown_codes
from etl.reading.dates import ORIGINS
from etl.reading.spelling import plain_code
from etl.reading.undated import AGE_ON_DAY_1
from etl.reading.values import meanings_of
from warehouse.axes import AGE, STUDY_DAY
from warehouse.schema.inputs import Date, Number
from warehouse.schema.kept import CATEGORY, NUMBER

WIDTH = 250
EMPTY = ""
NO_CODES = "None: every number is real"
USUAL_MISSING_CODES = ("-9", "-1", "88", "99", "999", "9999")


@dataclass(frozen=True)
class Option:
    """A setting whose value is chosen from a list."""

    label: str
    titles: Callable[[], Mapping[Any, str]]
    placeholder: str = "As the file shows"


@cache
def _time_zones() -> dict[str, str]:
    return {zone: zone.replace("_", " ") for zone in sorted(zoneinfo.available_timezones())}


OPTIONS = {
    "date_order": Option("Date order", lambda: {order: order for order in DATE_ORDERS}),
    "decimal": Option("Decimal mark", lambda: {".": "point: 2.5", ",": "comma: 2,5"}),
    "origin": Option(
        "Day numbers count from",
        lambda: {day: f"{day.day} {day:%b %Y} ({users})" for day, users in ORIGINS.items()},
    ),
    "time_zone": Option("The clinics' time zone", _time_zones, "Times are as written"),
    "given_as": Option(
        "In place of a date, it holds",
        lambda: {AGE.name: "an age in years", STUDY_DAY.name: "a study day"},
        "Nothing but dates",
    ),
    "precision": Option(
        "How exact are its dates?",
        lambda: {
            "day": "Exact, as they are written",
            "month": "The 1st or 15th, or Apr-09, means the month",
            "year": "1 January or midyear means the year",
        },
    ),
    "combine": Option(
        "Of several numbers for one day, keep",
        lambda: {way: f"the {way}" for way in ("mean", "lowest", "highest", "sum")},
        "None of them",
    ),
    "similar_ids": Option(
        "Ids that differ only in case or zeros",
        lambda: {"same": "are the same patient", "different": "are different patients"},
        "Ask me",
    ),
    "swapped": Option(
        "Did a spreadsheet swap day and month?",
        lambda: {True: "Yes: swap them back", False: "No: the dates are right"},
        "Not that I know",
    ),
}
BIRTH_AS_AGE = replace(OPTIONS["given_as"], titles=lambda: {AGE_ON_DAY_1: "the age on study day 1"})
FLAGS = {
    "fill_down": "A blank repeats the cell above",
    "accept_loss": "Load even if many cells cannot be used",
}
SHEET_SETTINGS = ("date_order", "decimal", "origin", "time_zone", "missing", "similar_ids")
COLUMN_SETTINGS = ("codes", "missing", "fill_down", "accept_loss")
SETTINGS_BY_KIND: dict[type, tuple[str, ...]] = {
    Date: ("date_order", "origin", "time_zone", "swapped", "precision", "given_as"),
    Number: ("unit", "combine"),
}
"""The further settings of each kind of column, by their names in `ColumnSource`."""


@dataclass(frozen=True)
class Control:
    """A setting's current value in some sheets, and the function that changes it."""

    value: Any
    change: Callable[[Any], None]
    of: Sequence[Matches]
    key: str
    placeholder: str | None = None

    def show(self, widget: Callable[..., Any], label: str, **options: Any) -> None:
        editor(widget, label, self.value, self.change, of=self.of, key=self.key, **options)


def sheet_setting(sheets: Sequence[Matches], name: str, key: str) -> None:
    def change(value: Any) -> None:
        for matches in sheets:
            matches.set_for_sheet(name, value)

    value, *others = {getattr(matches.settings, name) for matches in sheets}
    control = Control(value, change, sheets, key)
    _setting(
        name, replace(control, value=None, placeholder="Differs by file") if others else control
    )


def column_setting(
    columns: Sequence[MatchedColumn], name: str, key: str, choices: Sequence[str] = ()
) -> None:
    """Draw one control, which shows the first column's setting and changes every column's.

    `choices` has the units to offer for a column that declares none, such as a test's score.
    """

    def change(value: Any) -> None:
        for matched in columns:
            matched.adjust(**{name: value})

    first = columns[0]
    kind = first.target.column.kind
    control = Control(getattr(first.source, name), change, [p.matches for p in columns], key)
    match name:
        case "codes":
            ask_codes(columns, _codes_to_explain(first), key)
        case "given_as" if first.target.is_kept:
            _kind_kept(control)
        case "given_as" if first.target.name == "birth_date":
            _choice(BIRTH_AS_AGE, control)
        case "unit":
            said_by = f"“{first.source.unit_from}”" if first.source.unit_from else "the header"
            placeholder = "Choose a unit" if choices else f"As {said_by} says"
            if isinstance(kind, Number) and (kind.other_units or kind.needs_unit):
                choices = (kind.unit, *kind.other_units)
            if units := {unit: unit for unit in choices or filter(None, [first.source.unit])}:
                _choice(Option("Unit", units.copy, placeholder), control)
        case _:
            _setting(name, control)


def every_setting_of(matched: MatchedColumn, key: str) -> None:
    names = (*SETTINGS_BY_KIND.get(type(matched.target.column.kind), ()), *COLUMN_SETTINGS)
    for group in ([n for n in names if n not in FLAGS], [n for n in names if n in FLAGS]):
        with st.container(horizontal=True, gap="small"):
            for name in group:
                column_setting([matched], name, f"{key}_{name}")


def _codes_to_explain(matched: MatchedColumn) -> list[str]:
    """The codes in a column whose meaning the user should state or confirm."""
    if not meanings_of(matched.target.column):
        return list(matched.source.codes)
    cells = matched.cells
    unknown = unknown_codes(cells, matched.target.column) + _doubtful(matched)
    if not unknown or len(unknown) > MOST_CODES:
        return []
    # Where 2 means "no", 1 needs confirming too.
    numbers = sorted({"0", "1"}.intersection(cells.unique())) if unknown[0].isdigit() else []
    return list(dict.fromkeys([*numbers, *unknown]))


def _doubtful(matched: MatchedColumn) -> list[str]:
    return doubtful_codes(matched.cells) if matched.target.name == "sex" else []


def ask_codes(columns: Sequence[MatchedColumn], codes: Sequence[str], key: str) -> None:
    if not codes:
        return
    first = columns[0]
    known, doubtful = meanings_of(first.target.column), _doubtful(first)
    stated = {plain_code(code): meaning for code, meaning in first.source.codes.items()}

    def change(code: str, meaning: str | None) -> None:
        for matched in columns:
            now = (
                matched.matches.source_of(matched.target, matched.source.headers[0])
                or matched.source
            )
            others = {c: said for c, said in now.codes.items() if plain_code(c) != plain_code(code)}
            matched.adjust(codes=others if meaning is None else others | {code: meaning})

    with st.container(horizontal=True, gap="xsmall"):
        for code in codes:
            said = stated.get(plain_code(code), None if code in doubtful else known.get(code))
            meaning = said and known.get(said, said)
            options = [*known.values(), "unknown", *([] if known else [EMPTY]), meaning]
            editor(
                st.selectbox,
                f"{escaped(code)} means",
                meaning,
                partial(change, code),
                of=[matched.matches for matched in columns],
                key=f"{key}_{code}",
                options=[each for each in dict.fromkeys(options) if each is not None],
                format_func=lambda each: each or "an empty cell",
                index=None,
                accept_new_options=not known,
                placeholder="Choose" if known else "Choose or type",
                width=160,
            )


def _setting(name: str, control: Control) -> None:
    if name in FLAGS:
        control.show(st.checkbox, FLAGS[name])
    elif name == "missing":
        _missing_codes(control)
    else:
        _choice(OPTIONS[name], control)


def _choice(option: Option, control: Control) -> None:
    titles, value = option.titles(), control.value
    control.show(
        st.selectbox,
        option.label,
        options=[*titles] if value is None or value in titles else [*titles, value],
        format_func=lambda each: titles.get(each, str(each)),
        index=None,
        placeholder=control.placeholder or option.placeholder,
        width=WIDTH,
    )


def _kind_kept(control: Control) -> None:
    titles = {CATEGORY: "Categories", NUMBER: "Numbers"}
    control.show(
        st.radio,
        "It holds",
        options=list(titles),
        format_func=titles.get,
        horizontal=True,
        label_visibility="collapsed",
    )


def _missing_codes(control: Control) -> None:
    def choose(chosen: list[str]) -> None:
        control.change(tuple(code for code in chosen if code != NO_CODES) if chosen else None)

    codes = control.value
    shown = [] if codes is None else list(codes) or [NO_CODES]
    replace(control, value=shown, change=choose).show(
        st.multiselect,
        "Codes that mean missing",
        options=list(dict.fromkeys([*USUAL_MISSING_CODES, *(codes or ()), NO_CODES])),
        accept_new_options=True,
        select_all=False,
        placeholder=control.placeholder or "Choose or type",
        width=WIDTH,
    )
