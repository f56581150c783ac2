"""The buttons that download reports."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from dashboard.widgets.layout import file_stem
from warehouse.read.disclosure import EXACT, ROUNDED, Disclosure
from warehouse.read.population import Population


def report_button(label: str, name: str, population: Population, write: Callable[[], str]) -> None:
    file = f"{file_stem(name, population)}.html"
    st.download_button(
        label, write, file, "text/html", icon=":material/description:", on_click="ignore"
    )


def rounded_report_buttons(
    label: str, name: str, population: Population, write: Callable[[Disclosure], str]
) -> None:
    """Offer everyone the report with rounded counts, and managers an exact copy too."""
    report_button(label, name, population, partial(write, ROUNDED))
    if may(Role.MANAGER):
        st.download_button(
            "Exact copy",
            partial(write, EXACT),
            f"{file_stem(f'{name}_not_for_publication', population)}.html",
            "text/html",
            help="The same document with unrounded counts. It is not for publication.",
            type="tertiary",
            on_click="ignore",
        )
