"""Relapsing-remitting or secondary progressive MS, at each visit."""

import polars as pl

from models.core.study import Study
from models.studies.course.candidates import CANDIDATES, COMPARISON_PATIENTS
from models.studies.course.forest import Forest
from models.studies.course.paper import PAPER
from warehouse.studies.course.records import RECORDS


def follow_up_notes(records: pl.DataFrame) -> list[str]:
    unsettled = records.filter("unsettled")
    if unsettled.is_empty():
        return []
    visits = (
        f"{unsettled.height:,} visits lie in the last two years of follow-up of patients still "
        "recorded as RRMS, who may have converted unnoticed."
    )
    if unsettled["exclusion"].null_count():
        return [
            f"Follow-up is short: {visits} Leaving them out would remove most RRMS visits, so "
            "they were kept, and some RRMS labels may be wrong."
        ]
    return [f"{visits} They are not trained or evaluated on."]


STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=("random_forest",),
    paper=PAPER,
    comparison_patients=COMPARISON_PATIENTS,
    notes=follow_up_notes,
    stored_types=(Forest,),
)
