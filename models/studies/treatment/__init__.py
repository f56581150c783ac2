"""Decision analysis of methylprednisolone for a relapse. It prescribes nothing."""

from models.studies.treatment.candidates import DEPTH, declare_candidates, noise_comparisons
from models.studies.treatment.paper import PAPER
from models.study import Study
from warehouse.records.treatment import RECORDS

_DECLARED = declare_candidates(DEPTH)

STUDY = Study(
    records=RECORDS,
    candidates=tuple(_DECLARED.values()),
    own_models=("optimal_tree", "cart"),
    paper=PAPER,
    headline_metric="accuracy",
    comparison_patients=20_000,
    noise_comparisons=noise_comparisons(_DECLARED),
    stored_types=(
        "models.studies.treatment.rivals.AlwaysHighDose",
        "models.studies.treatment.rivals.Lasso",
        "models.studies.treatment.tree.Tree",
        "models.studies.treatment.tree_models.Cart",
        "models.studies.treatment.tree_models.OptimalTree",
        "models.studies.treatment.tree_models.TopThreeCart",
    ),
)
