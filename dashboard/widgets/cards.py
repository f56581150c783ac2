"""Cards in rows. Each is a link and one piece of markup, so that a page of them draws quickly."""

from collections.abc import Mapping

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from dashboard.charts.svg import STYLE
from dashboard.charts.svg.plot import element


def page_of_cards() -> DeltaGenerator:
    st.html(STYLE)
    st.html(STYLE.with_name("cards.css"))
    return st.container(key="page_of_cards")


def row_of_cards(name: str) -> DeltaGenerator:
    return st.container(key=f"cards_{name}")


def card(name: str, look: str = "plain") -> DeltaGenerator:
    """A container drawn as a card. `look` is "plain", "bold", "quiet" or "chosen"."""
    return st.container(key=f"card_{look}_{name}", gap=None)


def link_to(page: str, title: str, address: Mapping[str, str]) -> None:
    st.page_link(f"app_pages/{page}.py", label=title, query_params=dict(address))


def draw(*pieces: Markup | None) -> None:
    # st.html would strip the SVG.
    st.markdown(element("div", *pieces, class_="figure"), unsafe_allow_html=True)


def big(figure: str, beside: str = "") -> Markup:
    return element("div", element("span", figure, class_="big"), " ", _aside("span", beside))


def word(words: str, beside: str = "") -> Markup:
    return element("div", element("span", words, class_="big word"), " ", _aside("span", beside))


def note(*words: str) -> Markup:
    return _aside("div", *words)


def heading(title: str, beside: str = "") -> Markup:
    named = element("span", title, role="heading", aria_level=2)
    return element("div", named, " ", _aside("span", beside))


def _aside(tag: str, *words: str) -> Markup:
    return element(tag, *words, class_="aside")
