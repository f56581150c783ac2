"""Self-contained HTML documents to hand to a colleague. They load nothing and run nothing."""

from collections.abc import Callable
from datetime import date
from typing import Any

import streamlit as st
from jinja2 import Environment, PackageLoader, StrictUndefined

from dashboard.shell.data import deferred
from dashboard.shell.scope import Scope
from dashboard.widgets.wording import percent, sentence
from warehouse.status import metric_name, split_name, with_interval

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: "–" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    f.__name__: f for f in (percent, sentence, metric_name, split_name, with_interval)
}


def render(template: str, scope: Scope, **content: Any) -> str:
    return _templates.get_template(f"{template}.html").render(
        scope=scope, today=date.today(), **content
    )


def report_button(label: str, name: str, scope: Scope, write: Callable[[], str]) -> None:
    file = f"{name}{'_simulated' if scope.simulated else ''}.html"
    st.download_button(
        label, deferred(write), file, "text/html", icon=":material/description:", on_click="ignore"
    )
