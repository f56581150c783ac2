"""Decision analysis of methylprednisolone for a relapse. It prescribes nothing."""

from models.core.study import Study
from models.studies.treatment.candidates import DEPTH, declare_candidates, noise_comparisons
from models.studies.treatment.paper import PAPER
from warehouse.studies.treatment.records import RECORDS

_DECLARED = declare_candidates(DEPTH)

STUDY = Study(
    records=RECORDS,
    candidates=tuple(_DECLARED.values()),
    own_models=("optimal_tree", "cart"),
    paper=PAPER,
    headline_metric="accuracy",
    comparison_patients=20_000,
    noise_comparisons=noise_comparisons(_DECLARED),
)
