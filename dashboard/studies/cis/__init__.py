"""Views of the `cis` study."""

from dashboard.studies.cis.calculator import show_calculator
from dashboard.views import Views

VIEWS = Views(calculator=show_calculator)
