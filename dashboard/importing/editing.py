"""Widgets that show a part of some sheets' `Matches`, and change it."""

from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from dashboard.importing.matches import Matches


def editor(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Callable[[Any], object],
    *,
    of: Iterable[Matches],
    key: str,
    **options: Any,
) -> None:
    """The widget always shows `value`, so two of them may edit the same thing."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    on_change = edit(of, lambda: change(st.session_state[key]))
    widget(label, key=key, on_change=on_change, **options)


def edit(of: Iterable[Matches], change: Callable[[], object]) -> Callable[[], None]:
    """A callback that makes a change, and marks the matches as a person's own."""

    def callback() -> None:
        change()
        for matches in of:
            matches.is_edited = True

    return callback
