"""How a study adds its own views. A folder in `dashboard/studies/` declares them as `VIEWS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path

from dashboard.registry.panel import Overlay
from warehouse.discovery import declared_in
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary
from warehouse.read.results.predictions import ExplainedPrediction
from warehouse.read.results.runs import Run
from warehouse.read.studies.records import Record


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
    """The page's script. The file's stem is the page's URL."""
    title: str
    icon: str
    listed: bool = True


@dataclass(frozen=True)
class Examination:
    """The findings that a study shows on a patient's page, which need no model."""

    title: str
    """What was examined: "CSF"."""
    describe: Callable[[list[Record]], str]
    """What one day's records show, in plain text, for the printout."""
    known_answer: Callable[[PatientSummary, Record], str | None]
    """Gives a sentence with the answer, if what the study estimates is known by now."""
    show_findings: Callable[[Scope, Record], None] | None = None
    """Draws the findings above the estimate."""
    judge: Callable[[Scope, Record], str] | None = None
    """What diagnostic criteria, or other patients' outcomes, say of a record. It is plain text,
    for the printout."""


@dataclass(frozen=True)
class Views:
    pages: tuple[PageEntry, ...] = ()
    cohort_tabs: Mapping[str, Callable[[Scope], None]] = field(default_factory=dict)
    leaderboard_tabs: Mapping[str, Callable[[Run], None]] = field(default_factory=dict)
    explanation_tabs: Mapping[str, Callable[[Run], None]] = field(default_factory=dict)
    work_lists: Mapping[str, Callable[[Scope], None]] = field(default_factory=dict)
    """Tabs of the Watchlist."""
    examination: Examination | None = None
    timeline_overlay: Callable[[Scope, PatientSummary], Overlay] | None = None
    """What the study draws on the patient's timeline, in place of a separate part of the page."""
    patient_panel: Callable[[Scope, PatientSummary], None] | None = None
    """Replaces the study's part of a patient's page."""
    record_view: Callable[[Scope, Record, ExplainedPrediction], None] | None = None
    """Draws the study's extra view under a stored prediction, wherever a prediction is shown."""
    calculator: Callable[[], None] | None = None
    opinions: Mapping[str, str] = field(default_factory=dict)
    """What the model thinks of a record, as a sentence, for each conformal set."""


@cache
def all_views() -> dict[str, Views]:
    return declared_in("dashboard.studies", "VIEWS")


def views_of(study: str) -> Views:
    return all_views().get(study, Views())
