"""Views of the `cis` study."""

from dashboard.shell.views import Views
from dashboard.studies.cis.calculator import show_calculator

VIEWS = Views(calculator=show_calculator)
