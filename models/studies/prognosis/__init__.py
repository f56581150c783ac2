"""The risk of a lasting worsening of disability within two years."""

from models.core.study import Study
from models.studies.prognosis.candidates import CANDIDATES
from warehouse.studies.prognosis.left_out import left_out_notes
from warehouse.studies.prognosis.records import RECORDS

STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=("booster",),
    comparison_patients=5000,
    leave_site_out=True,
    notes=left_out_notes,
)
