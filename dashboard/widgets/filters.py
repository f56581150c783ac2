"""Filter widgets. Each is kept in the URL under its field's name, and returns its conditions."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from dashboard.wording import escaped
from warehouse.read.cohorts import choices_of, is_known, kept_fields, limits_of
from warehouse.read.population import Population
from warehouse.selection.conditions import Between, Condition, OneOf, Value, value_title
from warehouse.selection.fields import Field, field_named

AGE_LIMITS = (0, 100)
CONFIDENCE_PERCENTS, DEFAULT_CONFIDENCE_PERCENT = range(50, 100), 92
Narrowed = TypeVar("Narrowed", bound=Population)


def some_of(label: str, key: str, options: Sequence[str], placeholder: str = "") -> list[str]:
    """Draw a multiselect that is kept in the URL, and return the chosen values.

    A value that came from a link, another page or another cohort stays chosen, even if it is not an
    option here. Dropping it would silently widen the page and its downloads.
    """
    asked = st.session_state.get(key) or st.query_params.get(key)
    with st.container(gap="xxsmall"):
        chosen = st.multiselect(
            label,
            options,
            key=key,
            bind="query-params",
            placeholder=placeholder or ("All" if options else "Not recorded"),
            disabled=not (options or asked),
            accept_new_options=True,
        )
        if absent := [escaped(choice) for choice in chosen if choice not in options]:
            st.caption(f":orange[:material/warning:] There is no “{'” or “'.join(absent)}” here.")
    return chosen


def one_of(label: str, field: str, options: Sequence[Value]) -> list[Condition]:
    """Filter by a field's values. The option None is shown as "No site" or "Unknown"."""
    chosen = some_of(label, field, list(dict.fromkeys(value_title(field, o) for o in options)))
    return [OneOf.titled(field, chosen, options)] if chosen else []


def between(label: str, field: str, limits: tuple[Any, Any], step: Any = None) -> list[Condition]:
    """Filter by a range slider. The full range also keeps patients whose value is unknown."""
    low, high = st.slider(label, *limits, limits, step, "%g", key=field, bind="query-params")
    if (low, high) == limits:
        return []
    below = high + (field_named(field).step or 1) if high < limits[1] else None
    return [Between(field, low if low > limits[0] else None, below)]


def site_filter(population: Narrowed) -> Narrowed:
    sites = choices_of(population.unfiltered(), "site")
    return population.where(*one_of("Site", "site", sites if any(sites) else []))


def demographic_filters(population: Narrowed) -> Narrowed:
    """Site, sex, age and the kept columns, side by side in a horizontal container."""
    at_sites, everyone = site_filter(population), population.unfiltered()
    sex = one_of("Sex", "sex", ["female", "male"] if is_known(everyone, "sex") else [])
    age = between("Age (years)", "age", AGE_LIMITS) if is_known(everyone, "age") else []
    kept = [each for field in kept_fields(everyone) for each in _kept_filter(everyone, field)]
    return at_sites.where(*sex, *age, *kept)


def _kept_filter(everyone: Population, field: Field) -> list[Condition]:
    if field.step is None:
        return one_of(escaped(field.title), field.name, choices_of(everyone, field.name))
    low, high = limits_of(everyone, field.name)
    step = 10.0 ** math.floor(math.log10(high - low) - 1.5)
    return between(escaped(field.title), field.name, (low, high), step)


def chosen_confidence() -> float:
    """Read the confidence from the URL, where it holds while the slider is out of sight."""
    allowed = {str(percent): percent for percent in CONFIDENCE_PERCENTS}
    return allowed.get(st.query_params.get("confidence", ""), DEFAULT_CONFIDENCE_PERCENT) / 100


def confidence_slider() -> float:
    def follow() -> None:
        st.query_params["confidence"] = st.session_state["confidence"]

    st.session_state["confidence"] = round(100 * chosen_confidence())
    chosen = st.slider(
        "Confidence",
        min(CONFIDENCE_PERCENTS),
        max(CONFIDENCE_PERCENTS),
        format="%d%%",
        key="confidence",
        on_change=follow,
        help="At 92%, the model wrongly rules out the true answer for about 8 patients in 100. A "
        "higher setting makes fewer such errors, but leaves the model undecided more often. It is "
        "not the chance that the model is right about one patient.",
    )
    return chosen / 100
