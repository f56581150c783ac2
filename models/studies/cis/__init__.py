"""Conversion from a clinically isolated syndrome to MS."""

from models.studies.cis.candidates import CANDIDATES
from models.studies.cis.paper import PAPER
from models.study import Study
from warehouse.records.cis import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=("two_stage",),
    paper=PAPER,
    repeats=5,
    comparison_patients=3000,
    stored_types=("models.studies.cis.two_stage.TwoStage",),
)
