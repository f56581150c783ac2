"""Views of the `treatment` study."""

from dashboard.shell.views import Views
from dashboard.studies.treatment.trees import show_path, show_recall, show_trees

VIEWS = Views(
    leaderboard_tabs={"Recall": show_recall, "Trees": show_trees},
    explanation_tabs={"Trees": show_trees},
    record_view=show_path,
)
