"""Relapsing-remitting or secondary progressive MS, at each visit."""

import polars as pl

from models.core.study import Study
from models.studies.course.candidates import BOOSTER, CANDIDATES, COMPARISON_PATIENTS
from models.studies.course.paper import PAPER
from warehouse.studies.course.records import HELD_BACK, RECORDS


def follow_up_notes(records: pl.DataFrame) -> list[str]:
    held_back = records.filter(exclusion=HELD_BACK)
    if held_back.height:
        return [
            f"{held_back.height:,} visits lie in the last two years of a patient's follow-up, "
            f"where a conversion may not have been noticed yet. Those recorded as "
            f"{' or '.join(sorted(set(held_back['label'])))} are not trained or evaluated on."
        ]
    if unsettled := records["unsettled"].sum():
        return [
            "Follow-up is short: holding back each patient's last two years would remove most "
            f"visits, so they were kept. {unsettled:,} RRMS labels among them may hide a "
            "conversion."
        ]
    return []


STUDY = Study(
    records=RECORDS,
    candidates=CANDIDATES,
    own_models=(BOOSTER.name,),
    paper=PAPER,
    comparison_patients=COMPARISON_PATIENTS,
    notes=follow_up_notes,
)
