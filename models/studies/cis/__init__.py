"""Conversion from a clinically isolated syndrome to MS."""

from models.core.study import Study
from models.studies.cis.candidates import CANDIDATES
from models.studies.cis.follow_up import follow_up_notes, median_follow_up
from models.studies.cis.paper import PAPER
from warehouse.studies.cis.records import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=("two_stage",),
    paper=PAPER,
    repeats=5,
    comparison_patients=3000,
    follow_up_years=median_follow_up,
    notes=follow_up_notes,
)
