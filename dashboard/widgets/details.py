"""What a patient's page keeps off its first screen, and the choices that its address holds."""

from collections.abc import Callable, Mapping

import streamlit as st

from dashboard.widgets.filters import confidence_slider


def details(draw: Callable[[], object], title: str = "Details") -> None:
    """Nothing is asked or drawn until it is opened."""
    opener = st.expander(title, key="details", bind="query-params")
    if opener.open:
        with opener:
            draw()


def offer_confidence(in_use: float) -> None:
    """The slider. In a fragment, moving it redraws the whole page."""
    with st.container(width=260):
        if confidence_slider() != in_use:
            st.rerun()


def choose(label: str, key: str, titles: Mapping[str, str], *, in_url: bool = True) -> str:
    """One of a patient's dates. `titles` has the words for each, by its name in an address."""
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
