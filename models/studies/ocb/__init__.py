"""Oligoclonal bands from routine CSF and serum values."""

from models.core.study import Study
from models.studies.ocb.analyses import analyse_evaluation
from models.studies.ocb.candidates import CANDIDATES, ENSEMBLE
from models.studies.ocb.paper import PAPER
from warehouse.studies.ocb.records import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=(ENSEMBLE.name,),
    paper=PAPER,
    comparison_patients=3000,
    analyses=(analyse_evaluation,),
)
