"""Whether the model still fits the data."""

import streamlit as st

from dashboard.drift.alerts import show_alerts
from dashboard.drift.over_time import show_over_time
from dashboard.drift.performance import show_performance
from dashboard.drift.training import show_against_training
from dashboard.drift.wording import headline, label_of
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.layout import tabs
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import counted, escaped
from warehouse.read.cohorts import undated_axis
from warehouse.read.population import Scope
from warehouse.read.quality.drift import (
    MIN_PATIENTS,
    Coverage,
    Shift,
    alerts,
    cohorts_compared_with,
    coverage,
)
from warehouse.wording import command

NAMED = 3


def show_summary(scope: Scope, shifts: list[Shift], covered: Coverage) -> None:
    alerting = [shift for shift in shifts if shift.status == "alert"]
    aged = [label_of(scope, s.kind, s.feature) for s in shifts if s.status == "ageing"]
    aged = list(dict.fromkeys(aged))
    more = f" and {len(aged) - NAMED} more" if len(aged) > NAMED else ""
    ageing = (
        f" Normal ageing explains the changes in: {'; '.join(aged[:NAMED])}{more}." if aged else ""
    )
    if alerting:
        st.warning(
            f"**{counted(len(alerting), 'alert')}.** Most important: "
            f"{escaped(headline(scope, alerting[0]))}.{ageing}"
        )
    elif aged:
        st.info(f"**No alerts.**{ageing}")
    elif not covered.judged:
        st.info(f"No year, site or cohort has the {MIN_PATIENTS} patients that a comparison needs.")
    elif covered.has_bands:
        small = covered.windows - covered.judged
        rest = f" Another {small:,} had too few patients to judge." if small else ""
        st.success(f"**No drift** was found in {counted(covered.judged, 'comparison')}.{rest}")
    if not covered.has_bands:
        st.info(
            "These results are from an earlier release, which compared only single years. To find "
            f"slow and lasting changes too, run `{command('score', scope.study, scope.cohort)}`."
        )


scope = open_study_page(
    "Drift",
    "Does the model still fit the data, at every site and in every year?",
    whole_cohort=True,
)
covered, shifts = coverage(scope), alerts(scope)
if not covered.windows:
    require_champion(scope)
show_summary(scope, shifts, covered)
if undated_axis(scope):
    say_it_needs_a_calendar("Drift by year")
for other in cohorts_compared_with(scope):
    st.page_link(
        "app_pages/drift.py",
        label=f":primary[Compare {escaped(other)} with this cohort]",
        query_params={"cohort": other, "study": scope.study},
    )
tabs(
    ({"Alerts": lambda scope: show_alerts(scope, shifts)} if shifts else {})
    | {
        "Inputs and predictions": show_over_time,
        "Against training": show_against_training,
        "Performance": show_performance,
    },
    scope,
)
