"""Self-contained HTML documents to hand to a colleague. They load nothing and run nothing."""

from datetime import date
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dashboard.wording import percent, sentence
from warehouse.read.disclosure import EXACT, Disclosure, count_text
from warehouse.read.population import Population
from warehouse.read.releases import provenance
from warehouse.wording import metric_name, split_name

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: "–" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    f.__name__: f for f in (percent, sentence, metric_name, split_name, count_text)
}
_templates.filters["thousands"] = "{:,}".format


def render(
    template: str, population: Population, disclosure: Disclosure | None = None, **content: Any
) -> str:
    """The document's HTML. A document about many patients states its `disclosure` at the top."""
    return _templates.get_template(f"{template}.html").render(
        scope=population,
        today=date.today(),
        version=version("ranvier"),
        provenance=provenance(population),
        disclosure=disclosure,
        is_exact=disclosure == EXACT,
        **content,
    )
