"""Views of the `cis` study."""

from dashboard.shell.views import Views
from dashboard.studies.cis.calculator import show_calculator
from dashboard.studies.cis.patient import EXAMINATION

VIEWS = Views(examination=EXAMINATION, calculator=show_calculator)
