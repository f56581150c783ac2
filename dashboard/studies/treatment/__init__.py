"""Views of the `treatment` study."""

from dashboard.studies.treatment.trees import show_path, show_recall, show_trees
from dashboard.study_views.views import Views

VIEWS = Views(
    leaderboard_tabs={"Recall": show_recall, "Trees": show_trees},
    explanation_tabs={"Trees": show_trees},
    record_view=show_path,
)
