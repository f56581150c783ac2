"""Records of the `course` study: each visit with an EDSS, as it looked on its own day.

Beside the usual columns, a record has:

- `still_relapsing`: the patient's latest recorded course is RRMS, and nothing says SPMS.
- `unsettled`: the visit lies in such a patient's last two years of follow-up, so its label may
  hide a conversion that nobody has noticed yet.
"""

from pathlib import Path

from warehouse.outcomes.visit_history import ALL_FEATURES
from warehouse.schema.records import RecordSet
from warehouse.studies.course.origins import ORIGINS

PAPER_GROUPS = ("basic", "relapses", "treatment", "tests", "MRI")
"""The paper's 27 features. The booster adds `history`; an ablation and a baseline use the rest."""
HELD_BACK = "In the last two years of follow-up"


RECORDS = RecordSet(
    study="course",
    title="Disease course",
    question="Who is moving from relapsing-remitting to secondary progressive MS?",
    record="visit",
    classes=("RRMS", "SPMS"),
    probability_of="Probability of SPMS",
    features=ALL_FEATURES,
    needs=("visits", "patients", "visit_courses", "visit_history", "store.follow_up_length"),
    source=Path(__file__).with_suffix(".sql"),
    counted_groups=("basic",),
    label_column="course",
    origins=ORIGINS,
)
