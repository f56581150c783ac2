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
    """Draw a widget that shows `value`, and calls `change` with the user's new value.

    The widget is reset to `value` on every run, so two widgets may edit the same setting.
    """
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    on_change = edit(of, lambda: change(st.session_state[key]))
    widget(label, key=key, on_change=on_change, **options)


def edit(of: Iterable[Matches], change: Callable[[], object]) -> Callable[[], None]:
    """A callback that makes a change, and marks the matches as edited by the user."""

    def callback() -> None:
        change()
        for matches in of:
            matches.is_edited = True

    return callback
