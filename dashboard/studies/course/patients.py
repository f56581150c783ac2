"""What the registry adds to the Patients page."""

import streamlit as st

from dashboard.shell.data import query
from dashboard.shell.scope import Scope
from dashboard.shell.views import PatientColumns
from dashboard.widgets.filters import Filters

EDSS_LIMITS = (0.0, 10.0)
RECENT_MONTHS = 24
SINCE = f"as_of - INTERVAL {RECENT_MONTHS} MONTH"
RECENT_EVENTS = {
    "Relapse": f"last_relapse > {SINCE}",
    "Confirmed worsening": f"last_worsening > {SINCE}",
    "Worsening awaiting confirmation": f"awaiting_confirmation > {SINCE}",
}

COLUMNS = PatientColumns(
    query="""SELECT patient_id, course, edss, treatment, treatment_class, as_of,
                    last_relapse, last_worsening, awaiting_confirmation
             FROM patient_status WHERE cohort = $cohort""",
    titles={
        "course": "Course",
        "edss": "EDSS",
        "treatment": "Treatment",
        "last_relapse": "Last relapse",
        "last_worsening": "Last worsening",
    },
)


def show_filters(scope: Scope, filters: Filters) -> None:
    def values(column: str) -> list[str]:
        return query(
            f"""SELECT DISTINCT {column} FROM patient_status
                WHERE cohort = $cohort AND {column} IS NOT NULL ORDER BY ALL""",
            cohort=scope.cohort,
        )[column].to_list()

    filters.one_of("Course", "course", values("course"))
    filters.between("EDSS", "edss", EDSS_LIMITS, step=0.5)

    options = list(dict.fromkeys([*values("treatment_class"), *values("treatment")]))
    if chosen := st.multiselect(
        "Current treatment",
        options,
        key="treatment",
        bind="query-params",
        placeholder="All" if options else "Not recorded",
        disabled=not options,
    ):
        filters.add("treatment IN $treatment OR treatment_class IN $treatment", treatment=chosen)

    if recent := st.multiselect(
        f"In the last {RECENT_MONTHS} months",
        list(RECENT_EVENTS),
        key="recent",
        bind="query-params",
        placeholder="All",
        help="Any of these, counting back from the cohort's last visit. Worsening is on the roving "
        "baseline.",
    ):
        filters.add(" OR ".join(RECENT_EVENTS[event] for event in recent))
