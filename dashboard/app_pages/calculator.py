"""A prediction for someone who is not in the warehouse."""

from dashboard.shell.scope import page_heading, remembered_choice
from dashboard.study_views.views import all_views
from warehouse.studies import record_sets

calculators = {study: views.calculator for study, views in all_views().items() if views.calculator}
_, pickers = page_heading(
    "Calculator", "Get an estimate for one patient. Nothing that you enter is stored."
)
with pickers:
    study = remembered_choice(
        "Study", "study", list(calculators), lambda s: record_sets()[s].title, resets=["cohort"]
    )
calculators[study]()
