"""Filter widgets, and the SQL conditions that they add up to."""

from typing import Any

import streamlit as st

from dashboard.shell.data import query
from dashboard.shell.scope import Scope

AGE_LIMITS = (0, 100)
DEFAULT_CONFIDENCE_PERCENT = 92


class Filters:
    """Conditions joined by AND. Users' values travel only as parameters."""

    def __init__(self, scope: Scope) -> None:
        self.conditions = ["cohort = $cohort"]
        self.descriptions: list[str] = []
        self.params: dict[str, Any] = dict(scope.key)

    def add(self, condition: str, **params: Any) -> None:
        self.conditions.append(f"({condition})")
        self.params |= params

    @property
    def where(self) -> str:
        return " AND ".join(self.conditions)

    @property
    def compares_sites(self) -> bool:
        return len(self.params.get("site", ())) > 1

    def one_of(self, label: str, column: str, options: list[Any]) -> None:
        """A multiselect on a column, kept in the URL under the column's name."""
        chosen = st.multiselect(
            label, options, key=column, bind="query-params", placeholder="All", disabled=not options
        )
        if chosen:
            self.add(f"{column} IN ${column}", **{column: chosen})
            self.descriptions.append(f"{label} {' or '.join(chosen)}")

    def between(self, label: str, column: str, limits: tuple[Any, Any], step: Any = None) -> None:
        """A range slider. Left whole, it also keeps the rows where the value is unknown."""
        low, high = st.slider(label, *limits, limits, step, "%g", key=column, bind="query-params")
        if (low, high) != limits:
            self.descriptions.append(f"{label} from {low:g} to {high:g}")
        if low > limits[0]:
            self.add(f"{column} >= ${column}_low", **{f"{column}_low": low})
        if high < limits[1]:
            self.add(f"{column} < ${column}_high", **{f"{column}_high": high + (step or 1)})


def demographic_filters(scope: Scope, filters: Filters) -> None:
    """Site, sex and age, side by side in a horizontal container."""
    known = query(
        f"""SELECT count(sex) > 0 AS sex, count(age) > 0 AS age
            FROM {scope.records.table} WHERE cohort = $cohort""",
        **scope.key,
    ).row(0, named=True)
    filters.one_of("Site", "site", sites(scope))
    filters.one_of("Sex", "sex", ["female", "male"] if known["sex"] else [])
    if known["age"]:
        filters.between("Age (years)", "age", AGE_LIMITS)


def sites(scope: Scope) -> list[str]:
    return query(
        f"""SELECT DISTINCT site FROM {scope.records.table}
            WHERE cohort = $cohort AND site IS NOT NULL ORDER BY site""",
        **scope.key,
    )["site"].to_list()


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
