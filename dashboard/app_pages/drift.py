"""Whether the model still fits the data."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.drift import window_grid
from dashboard.drift.alerts import STATUS_WORDS, label_of, show_window
from dashboard.drift.performance import show_performance
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.layout import tabs
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.widgets.wording import counted, escaped
from warehouse.read.cohorts import undated_axis
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Window, all_windows, cohorts_held_against, shifts

ALL_SITES, ALL_YEARS = "All sites", "All"


def window_of(row: dict[str, str]) -> Window:
    return Window(row["cohort"], row["reference_cohort"], row["site"], row["period"])


def outcome_of(row: dict[str, Any]) -> str:
    return counted(row["alerts"], "alert") if row["alerts"] else row["status"].lower()


def show_summary(scope: Scope, windows: pl.DataFrame) -> None:
    alerting, judged = windows.filter(worst="alert"), windows.filter(pl.col("worst") != "too_few")
    unjudged = windows.height - judged.height
    rest = f" Too small to judge: {counted(unjudged, 'window')}." if unjudged else ""
    if alerting.height:
        worst = window_of(alerting.row(0, named=True))
        features = [label_of(scope, s) for s in shifts(scope, worst) if s.status == "alert"]
        more = f" and {len(features) - 3} more" if len(features) > 3 else ""
        st.warning(
            f"**Alerts in {alerting.height} of {counted(judged.height, 'window')}.** The "
            "weightiest is "
            f"{escaped(worst)}: {'; '.join(features[:3])}{more}.{rest}"
        )
    elif judged.height:
        st.success(f"**No drift** in {counted(judged.height, 'window')}.{rest}")
    else:
        st.info(
            f"Drift compares years, sites or cohorts of 20 patients or more. There are none.{rest}"
        )


def show_alerts(scope: Scope, windows: pl.DataFrame) -> None:
    own = windows.filter(pl.col("cohort") == pl.col("reference_cohort")).with_columns(
        place=pl.col("site").fill_null(ALL_SITES), period=pl.col("period").fill_null(ALL_YEARS)
    )
    if own.height:
        places = own.sort("site")["place"].unique(maintain_order=True).to_list()
        st.altair_chart(window_grid(own, places), width="stretch")
        st.caption(
            "All sites: each year against the year before. A site: against the other sites in "
            "that year."
        )
    options = {
        f"{window_of(row)} ({outcome_of(row)})": window_of(row) for row in windows.to_dicts()
    }
    chosen = st.selectbox("Window", list(options), key="window", bind="query-params", width=520)
    show_window(scope, options[chosen])


scope = open_study_page(
    "Drift",
    "Does the model still fit the data, at every site and in every year?",
    whole_cohort=True,
)
windows = all_windows(scope).with_columns(status=pl.col("worst").replace(STATUS_WORDS))
if windows.is_empty():
    require_champion(scope)
show_summary(scope, windows)
if undated_axis(scope):
    say_it_needs_a_calendar("Drift by year")
for other in cohorts_held_against(scope):
    st.page_link(
        "app_pages/drift.py",
        label=f":primary[See {escaped(other)} against this cohort]",
        query_params={"cohort": other, "study": scope.study},
    )
tabs(
    {
        **(
            {"Inputs and predictions": lambda: show_alerts(scope, windows)}
            if windows.height
            else {}
        ),
        "Performance": lambda: show_performance(scope),
    }
)
