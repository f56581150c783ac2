"""Requires a cohort's times to be all dates, all ages or all study days."""

from datetime import date

from etl.checking.delivery import Delivery
from warehouse.axes import AGE, AXES, STUDY_DAY, axis_of
from warehouse.errors import UserError
from warehouse.store.cohorts import Cohort

CALENDAR = "calendar"
PLURALS = {CALENDAR: "dates", AGE.name: "ages", STUDY_DAY.name: "study days"}


def require_one_kind_of_time(
    stored: Cohort | None, cohort: str, delivery: Delivery, as_of: date | None
) -> None:
    places = {stored.time_axis: "in the rows that it has"} if stored and stored.time_axis else {}
    for batch in delivery.batches:
        for name in (name for name in batch.table.date_names if name in batch.rows.columns):
            # Each kind is stored in its own range of days, so the extremes show any mixture.
            days = batch.rows[name].drop_nulls()
            for axis in map(axis_of, (*days.bottom_k(1), *days.top_k(1))):
                places.setdefault(axis.name if axis else CALENDAR, f"in {batch.table.name}, {name}")
    kinds = [kind for kind in PLURALS if kind in places]
    if len(kinds) > 1:
        raise UserError(
            f"Cohort '{cohort}' cannot have both {' and '.join(PLURALS[k] for k in kinds[:2])}: "
            f"{'; '.join(f'{PLURALS[k]} are {places[k]}' for k in kinds)}. Give every time in one "
            "way, leave the other columns out, or load into another cohort."
        )
    if as_of and places.keys() & AXES.keys():
        raise UserError(f"A cohort of {PLURALS[kinds[0]]} has no extract date. Leave it out.")
