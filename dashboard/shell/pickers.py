"""Pickers whose value is always in the URL, so that a shared link never changes meaning."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from dashboard.wording import escaped

NOTICES = "_pickers_notices"
WIDTH = 165


def begin_pickers(notices: Any) -> None:
    """Set the container in which this page's pickers warn of a link to a missing option."""
    st.session_state[NOTICES] = notices


def picker(
    label: str,
    name: str,
    options: Sequence[str],
    wanted: str,
    title_of: Callable[[str], str] = str,
    *,
    default: str | None = None,
    resets: Sequence[str] = (),
    width: int = WIDTH,
) -> str:
    """Draw a select box whose value is kept in the URL parameter `name`, and return the value.

    If `wanted` is not among the options, the page stops with a warning. The URL leaves out the
    `default` option. `resets` names the pickers whose options depend on this picker.
    """
    widget = f"choose_{name}"

    def follow_widget() -> None:
        for dependent in resets:
            st.query_params.pop(dependent, None)
        st.query_params[name] = st.session_state[widget]

    st.session_state[widget] = wanted if wanted in options else None
    st.selectbox(
        label,
        options,
        format_func=title_of,
        key=widget,
        on_change=follow_widget,
        placeholder="Choose one",
        width=width,
    )
    if wanted == default:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != wanted:
        st.query_params[name] = wanted
    if wanted not in options:
        st.session_state[NOTICES].warning(
            f"There is no {name} “{escaped(wanted)}” here. It may have been removed, or may have "
            f"no data for this page. Choose another {name}."
        )
        st.stop()
    if wanted != default:
        st.session_state[f"_chosen_{name}"] = wanted
    return wanted


def last_choice(name: str) -> str:
    """The picker's value on the last page that showed it, or "" if no page has."""
    return st.session_state.get(f"_chosen_{name}", "")
