"""How long the patients had in which to convert."""

import polars as pl

from warehouse.schema.records import MAX_MISSING_SHARE
from warehouse.studies.cis.records import HELD_BACK


def median_follow_up(records: pl.DataFrame) -> float | None:
    years = records["follow_up_years"]
    is_known = years.null_count() <= MAX_MISSING_SHARE * len(years)
    return records.select(pl.median("follow_up_years")).item() if is_known else None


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
