"""Who is in a cohort, and how its groups differ."""

from functools import partial

import streamlit as st

from dashboard.cohort import tabs as shared
from dashboard.reports import report_button
from dashboard.reports.cohort import cohort_report
from dashboard.shell.data import rows
from dashboard.shell.scope import open_page
from dashboard.shell.views import views_of
from dashboard.widgets.filters import Filters, demographic_filters
from dashboard.widgets.layout import tabs
from dashboard.widgets.wording import counted, percent

scope = open_page("Cohort", "Who is in this cohort, and how do its groups differ?")
filters = Filters(scope)
with st.container(horizontal=True, gap="medium"):
    demographic_filters(scope, filters)

labels = rows(
    f"""SELECT label, count(*) AS records FROM {scope.records.table}
        WHERE {filters.where} GROUP BY label ORDER BY label NULLS LAST""",
    **filters.params,
)
if not labels:
    st.info("Nobody matches these filters.")
    st.stop()
[size] = rows(
    f"""SELECT count(DISTINCT patient_id) AS patients, count(*) AS records
        FROM {scope.records.table} WHERE {filters.where}""",
    **filters.params,
)
shares = ", ".join(
    f"{row['records']:,} {row['label'] or 'unlabelled'} "
    f"({percent(row['records'] / size['records'])})"
    for row in labels
)
summary, action = st.columns([5, 1], vertical_alignment="center")
with action.container(horizontal_alignment="right"):
    report_button("Report", "cohort_report", scope, partial(cohort_report, scope, filters))
summary.markdown(
    f"**{counted(size['patients'], 'patient')}** with "
    f"{counted(size['records'], scope.records.record)}: {shares}."
)
tabs(
    {
        "Table 1": shared.show_table_one,
        **views_of(scope.study).cohort_tabs,
        "Distributions": shared.show_distributions,
        "Missing values": shared.show_missingness,
        "Exclusions": shared.show_exclusions,
    },
    scope,
    filters,
)
