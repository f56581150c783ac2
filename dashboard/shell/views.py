"""How a study adds its own views. A folder in `dashboard/studies/` declares them as `VIEWS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

from dashboard.runs import Run
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import Filters
from warehouse.discovery import declared_in


class Section(Enum):
    HOME = ""
    ANALYSE = "Analyse cohorts"
    CLINIC = "Prepare for clinic"
    QUALITY = "Check quality"
    METHODS = "Methods"


@dataclass(frozen=True)
class PageEntry:
    section: Section
    file: Path
    """Its stem is the page's URL."""
    title: str
    icon: str
    listed: bool = True


@dataclass(frozen=True)
class PatientColumns:
    """More for the Patients page to show and sort by."""

    query: str
    """One row per patient of `$cohort`: `patient_id`, and the columns."""
    titles: Mapping[str, str]
    """Each column's title, by name."""


@dataclass(frozen=True)
class Printed:
    """More for a patient's summary."""

    facts: Mapping[str, str]
    title: str
    values: list[tuple[date, float]]
    """Drawn over time under that title, on an axis from 0 to `top`."""
    top: float


@dataclass(frozen=True)
class Views:
    pages: tuple[PageEntry, ...] = ()
    cohort_tabs: Mapping[str, Callable[[Scope, Filters], None]] = field(default_factory=dict)
    """Each gets the page's filters, which are conditions on the study's records."""
    leaderboard_tabs: Mapping[str, Callable[[Run], None]] = field(default_factory=dict)
    explanation_tabs: Mapping[str, Callable[[Run], None]] = field(default_factory=dict)
    patient_columns: PatientColumns | None = None
    patient_filters: Callable[[Scope, Filters], None] | None = None
    """Draws more filters for the Patients page, and adds their conditions on `patient_columns`."""
    patient_panel: Callable[[Scope, str], None] | None = None
    """Replaces the study's part of a patient's page. Gets the patient's id."""
    printed: Callable[[Scope, str], Printed] | None = None
    record_view: Callable[[Scope, dict[str, Any]], None] | None = None
    """Drawn under a stored prediction, wherever one is shown. Gets the prediction's row."""
    calculator: Callable[[], None] | None = None


@cache
def all_views() -> dict[str, Views]:
    return declared_in("dashboard.studies", "VIEWS")


def views_of(study: str) -> Views:
    return all_views().get(study, Views())
