"""Self-contained HTML documents to hand to a colleague. They load nothing and run nothing."""

from collections.abc import Callable
from datetime import date
from typing import Any

import streamlit as st
from jinja2 import Environment, PackageLoader, StrictUndefined

from dashboard.widgets.wording import percent, sentence
from warehouse.read.population import Population
from warehouse.wording import metric_name, split_name

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: "–" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {f.__name__: f for f in (percent, sentence, metric_name, split_name)}
_templates.filters["thousands"] = "{:,}".format


def render(template: str, population: Population, **content: Any) -> str:
    return _templates.get_template(f"{template}.html").render(
        scope=population, today=date.today(), **content
    )


def report_button(label: str, name: str, population: Population, write: Callable[[], str]) -> None:
    file = f"{name}{'_simulated' if population.simulated else ''}.html"
    st.download_button(
        label, write, file, "text/html", icon=":material/description:", on_click="ignore"
    )
