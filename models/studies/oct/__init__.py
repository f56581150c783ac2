"""MS from the thickness of the retina's inner layers."""

from models.core.study import Study
from models.studies.oct.analyses import elimination_curve, leaks
from models.studies.oct.candidates import CANDIDATES
from models.studies.oct.paper import PAPER
from warehouse.studies.oct.records import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=("svm_rbf",),
    paper=PAPER,
    repeats=3,
    comparison_patients=1000,
    leave_site_out=True,
    analyses=(elimination_curve, leaks),
)
