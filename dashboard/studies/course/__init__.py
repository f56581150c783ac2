"""Views of the `course` study."""

from pathlib import Path

from dashboard.registry import cohort
from dashboard.registry.summary import printed_summary
from dashboard.shell.views import PageEntry, Section, Views
from dashboard.studies.course import patients
from dashboard.studies.course.calculator import show_calculator
from dashboard.studies.course.panel import show_panel
from dashboard.studies.course.transitions import show_transitions

WATCHLIST = Path(__file__).with_name("watchlist.py")

VIEWS = Views(
    pages=(PageEntry(Section.CLINIC, WATCHLIST, "Watchlist", "visibility"),),
    cohort_tabs=cohort.TABS,
    leaderboard_tabs={"Transitions": show_transitions},
    patient_columns=patients.COLUMNS,
    patient_filters=patients.show_filters,
    patient_panel=show_panel,
    printed=printed_summary,
    calculator=show_calculator,
)
