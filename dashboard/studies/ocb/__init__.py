"""Views of the `ocb` study."""

from pathlib import Path

from dashboard.studies.ocb import leaderboard, reiber
from dashboard.studies.ocb.calculator import show_calculator
from dashboard.studies.ocb.patient import EXAMINATION
from dashboard.study_views.views import PageEntry, Section, Views

VIEWS = Views(
    pages=(PageEntry(Section.CLINIC, Path(__file__).parent / "triage.py", "CSF triage", "labs"),),
    cohort_tabs={"Reiber diagram": reiber.show_cohort},
    leaderboard_tabs={
        "IgG index": leaderboard.show_against_index,
        "Ensemble": leaderboard.show_ensemble,
        "Correlations": leaderboard.show_correlations,
    },
    examination=EXAMINATION,
    calculator=show_calculator,
    opinions={
        "negative": "The model expects no oligoclonal bands in this sample.",
        "positive": "The model expects oligoclonal bands in this sample.",
        "both": "The model cannot tell whether this sample has oligoclonal bands.",
    },
)
