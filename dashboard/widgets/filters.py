"""Filter widgets. Each is kept in the URL under its field's name, and gives its conditions."""

from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from warehouse.read.cohorts import is_known, values_of
from warehouse.read.conditions import Between, Condition, OneOf
from warehouse.read.population import Population

AGE_LIMITS = (0, 100)
DEFAULT_CONFIDENCE_PERCENT = 92
Narrowed = TypeVar("Narrowed", bound=Population)


def one_of(label: str, field: str, options: Sequence[str]) -> list[Condition]:
    chosen = st.multiselect(
        label, options, key=field, bind="query-params", placeholder="All", disabled=not options
    )
    return [OneOf(field, tuple(chosen))] if chosen else []


def between(label: str, field: str, limits: tuple[Any, Any], step: Any = None) -> list[Condition]:
    """A range slider. Left whole, it also keeps those whose value is unknown."""
    low, high = st.slider(label, *limits, limits, step, "%g", key=field, bind="query-params")
    if (low, high) == limits:
        return []
    below = high + (step or 1) if high < limits[1] else None
    return [Between(field, low if low > limits[0] else None, below)]


def site_filter(population: Narrowed) -> Narrowed:
    return population.where(*one_of("Site", "site", values_of(population.unfiltered(), "site")))


def demographic_filters(population: Narrowed) -> Narrowed:
    """Site, sex and age, side by side in a horizontal container."""
    at_sites, everyone = site_filter(population), population.unfiltered()
    sex = one_of("Sex", "sex", ["female", "male"] if is_known(everyone, "sex") else [])
    age = between("Age (years)", "age", AGE_LIMITS) if is_known(everyone, "age") else []
    return at_sites.where(*sex, *age)


def confidence_slider() -> float:
    chosen = st.slider(
        "Confidence",
        50,
        99,
        DEFAULT_CONFIDENCE_PERCENT,
        format="%d%%",
        key="confidence",
        bind="query-params",
        help="Higher confidence misses the recorded class less often, but more often leaves more "
        "than one class open. It is a long-run error rate, not the chance that one call is right.",
    )
    return chosen / 100
