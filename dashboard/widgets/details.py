"""The Details expander, and the picker of a patient's visit or record."""

from collections.abc import Callable, Mapping

import streamlit as st

from dashboard.widgets.filters import confidence_slider


def details(draw: Callable[[], object], title: str = "Details") -> None:
    """Draw an expander, and call `draw` only while it is open."""
    opener = st.expander(title, key="details", bind="query-params")
    if opener.open:
        with opener:
            draw()


def offer_confidence(in_use: float) -> None:
    """Draw the confidence slider. Moving it reruns the whole page, even from a fragment."""
    with st.container(width=260):
        if confidence_slider() != in_use:
            st.rerun()


def choose(label: str, key: str, titles: Mapping[str, str], *, in_url: bool = True) -> str:
    """Draw a picker of a patient's dates. `titles` maps each URL value to its label."""
    if st.session_state.get(key) not in titles:
        linked = st.query_params.get(key) if in_url else None
        if linked and linked not in titles:
            st.caption(
                f":orange[The linked {label.lower()} is not on record, so the latest is shown.]"
            )
        st.session_state[key] = linked if linked in titles else next(iter(titles))
    return st.selectbox(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: set_choice(key, st.session_state[key], in_url=in_url),
        width=190,
        label_visibility="collapsed",
    )


def set_choice(key: str, choice: str, *, in_url: bool) -> None:
    st.session_state[key] = choice
    if in_url:
        st.query_params[key] = choice
