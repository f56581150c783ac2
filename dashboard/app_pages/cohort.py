"""Who is in a cohort, and how its groups differ."""

from functools import partial

import streamlit as st

from dashboard.cohort import tabs as shared
from dashboard.registry.tabs import REGISTRY_TABS
from dashboard.reports import report_button
from dashboard.reports.cohort import cohort_report
from dashboard.shell.scope import open_study_page
from dashboard.shell.views import views_of
from dashboard.widgets.filters import demographic_filters
from dashboard.widgets.layout import tabs
from dashboard.widgets.wording import counted, percent
from warehouse.read.cohorts import has_visits
from warehouse.read.results.status import study_status
from warehouse.read.studies.description import label_counts

scope = open_study_page("Cohort", "Who is in this cohort, and how do its groups differ?")
with st.container(horizontal=True, gap="medium"):
    scope = demographic_filters(scope)

labels = label_counts(scope)
if not labels:
    st.info("Nobody matches these filters.")
    st.stop()
status = study_status(scope)
shares = ", ".join(
    f"{records:,} {label or 'unlabelled'} ({percent(records / status.records)})"
    for label, records in labels.items()
)
summary, action = st.columns([5, 1], vertical_alignment="center")
with action.container(horizontal_alignment="right"):
    report_button("Report", "cohort_report", scope, partial(cohort_report, scope))
summary.markdown(
    f"**{counted(status.patients, 'patient')}** with "
    f"{counted(status.records, scope.records.record)}: {shares}."
)
tabs(
    {
        "Table 1": shared.show_table_one,
        **(REGISTRY_TABS if has_visits(scope) else {}),
        **views_of(scope.study).cohort_tabs,
        "Distributions": shared.show_distributions,
        "Missing values": shared.show_missingness,
        "Exclusions": shared.show_exclusions,
    },
    scope,
)
