"""Views of the `course` study."""

from pathlib import Path

from dashboard.shell.views import PageEntry, Section, Views
from dashboard.studies.course.calculator import show_calculator
from dashboard.studies.course.panel import show_panel
from dashboard.studies.course.transitions import show_transitions

WATCHLIST = Path(__file__).with_name("watchlist.py")

VIEWS = Views(
    pages=(PageEntry(Section.CLINIC, WATCHLIST, "Watchlist", "visibility"),),
    leaderboard_tabs={"Transitions": show_transitions},
    patient_panel=show_panel,
    calculator=show_calculator,
)
