"""One feature or the prediction by year and site, against its reference band."""

import polars as pl
import streamlit as st

from dashboard.charts.drift import by_site, by_year
from dashboard.drift.wording import ALL_SITES, STATUS_WORDS, axis_title, is_share, label_of
from dashboard.widgets.layout import table, titled
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Shift, means, watched_series

HOW_TO_READ = (
    "Each mark is a year's mean, counting each patient once. The grey band is the expected range, "
    "and is wider where there are few patients. A site is expected to be like the other sites. "
    "All sites together are expected to stay at their usual level, allowing for ageing."
)
TITLES = {
    "place": "Site",
    "year": "Year",
    "n": "Patients",
    "mean": "Mean",
    "reference": "Expected",
    "low": "Expected range from",
    "high": "Expected range to",
    "status": "Status",
}


def show_over_time(scope: Scope) -> None:
    options = {label_of(scope, *series): series for series in watched_series(scope)}
    if not options:
        st.info("No year or site has the five patients that a chart needs.")
        return
    chosen = st.selectbox("Show", list(options), key="feature", bind="query-params", width=420)
    points = _points(scope, *options[chosen])
    _draw(scope, *options[chosen], points)
    with st.expander("As a table"):
        table(titled(points, TITLES), "drift_by_window", scope)


def show_place_of(scope: Scope, alert: Shift) -> None:
    """Chart the alert's site by year or, with under two years of data, beside the other sites."""
    points = _points(scope, alert.kind, alert.feature)
    own = points.filter(place=alert.site or ALL_SITES).drop_nulls("year")
    shown = own if own.height > 1 else points.filter(pl.col("year").is_null())
    if shown.height:
        start = alert.since if alert.compared == "change" else None
        _draw(scope, alert.kind, alert.feature, shown, start)


def _points(scope: Scope, kind: str, feature: str) -> pl.DataFrame:
    return means(scope, kind, feature).with_columns(
        pl.col("status").replace(STATUS_WORDS), place=pl.col("site").fill_null(ALL_SITES)
    )


def _draw(
    scope: Scope, kind: str, feature: str, points: pl.DataFrame, start: int | None = None
) -> None:
    title, style = axis_title(scope, kind, feature), "%" if is_share(scope, kind, feature) else ""
    yearly, overall = points.drop_nulls("year"), points.filter(pl.col("year").is_null())
    if yearly["year"].n_unique() > 1 or overall.is_empty():
        is_one = yearly["place"].n_unique() == 1
        chart = by_year(yearly, title, style, start)
        st.altair_chart(chart, width="stretch" if is_one else "content")
    else:
        st.altair_chart(by_site(overall, title, style), width="stretch")
    st.caption(HOW_TO_READ)
