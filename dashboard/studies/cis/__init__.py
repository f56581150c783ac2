"""Views of the `cis` study."""

from dashboard.studies.cis.calculator import show_calculator
from dashboard.studies.cis.patient import EXAMINATION
from dashboard.study_views.views import Views

VIEWS = Views(
    examination=EXAMINATION,
    calculator=show_calculator,
    opinions={
        "not converted": "The model does not expect conversion to clinically definite MS.",
        "converted": "The model expects conversion to clinically definite MS.",
        "both": "The model cannot tell whether this patient will convert to MS.",
    },
)
