"""Oligoclonal bands from routine CSF and serum values."""

from models.studies.ocb.analyses import analyse_evaluation
from models.studies.ocb.candidates import CANDIDATES, ENSEMBLE
from models.studies.ocb.paper import PAPER
from models.study import Study
from warehouse.records.ocb import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=(ENSEMBLE.name,),
    paper=PAPER,
    comparison_patients=3000,
    analyses=(analyse_evaluation,),
    stored_types=(
        "models.studies.ocb.ensemble.Ensemble",
        "models.studies.ocb.ensemble.Member",
        "models.studies.ocb.shapley.Leaves",
        "models.studies.ocb.tuning.Budget",
    ),
)
