"""Views of the `prognosis` study."""

from dashboard.studies.prognosis.calculator import show_calculator
from dashboard.studies.prognosis.left_out import show_left_out
from dashboard.studies.prognosis.patient import EXAMINATION, show_prognosis
from dashboard.study_views.views import Views

VIEWS = Views(
    cohort_tabs={"Left out of training": show_left_out},
    examination=EXAMINATION,
    patient_panel=show_prognosis,
    calculator=show_calculator,
)
