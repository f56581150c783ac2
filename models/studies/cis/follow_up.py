"""How long the patients had in which to convert."""

import polars as pl

from models.core.study import Evaluation
from warehouse.schema.analyses import FOLLOW_UP, Analysis
from warehouse.schema.records import MOSTLY
from warehouse.studies.cis.records import HELD_BACK


def median_follow_up(evaluation: Evaluation) -> dict[Analysis, pl.DataFrame]:
    years = evaluation.records["follow_up_years"]
    if years.null_count() > MOSTLY * len(years):
        return {}
    return {FOLLOW_UP: pl.DataFrame({"median_years": [years.median()]})}


def follow_up_notes(records: pl.DataFrame) -> list[str]:
    notes = []
    if recent := records.filter(exclusion=HELD_BACK).height:
        notes.append(
            f"{recent:,} work-ups lie within two years of the extract date. Converted or not, they "
            "are not trained or evaluated on."
        )
    if undated := records["follow_up_years"].null_count():
        notes.append(f"Follow-up is unknown for {undated:,} work-ups, which have no date.")
    return notes
