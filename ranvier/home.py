"""The object that `ranvier.open` returns."""

from ranvier.interface.comparing import Comparing
from ranvier.interface.decisions import Decisions
from ranvier.interface.demo import Demo
from ranvier.interface.extracting import Extracting
from ranvier.interface.housekeeping import Housekeeping
from ranvier.interface.loading import Loading
from ranvier.interface.modelling import Modelling
from ranvier.interface.publishing import Publishing
from ranvier.interface.reading import Queries
from ranvier.interface.sharing import Sharing
from ranvier.interface.updating import Updating


class Home(
    Comparing,
    Decisions,
    Demo,
    Extracting,
    Housekeeping,
    Loading,
    Updating,
    Modelling,
    Publishing,
    Sharing,
    Queries,
):
    """A folder that holds a registry's warehouse, reviews, models and settings.

    Each call sees the latest data and keeps no file open afterwards, so a home needs no closing.
    """
