"""Views of the `course` study."""

from dashboard.studies.course import watchlist
from dashboard.studies.course.calculator import show_calculator
from dashboard.studies.course.panel import stored_calls
from dashboard.studies.course.transitions import show_transitions
from dashboard.study_views.views import Views

VIEWS = Views(
    leaderboard_tabs={"Transitions": show_transitions},
    work_lists={watchlist.TITLE: watchlist.show_watchlist},
    timeline_overlay=stored_calls,
    calculator=show_calculator,
    opinions={
        "RRMS": "The model thinks that this visit looks like RRMS.",
        "SPMS": "The model thinks that this visit looks like SPMS.",
        "both": "The model cannot tell whether this visit is RRMS or SPMS.",
        "neither": "To the model, this visit looks like neither RRMS nor SPMS.",
    },
)
