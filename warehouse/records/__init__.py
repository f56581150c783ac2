"""Each study's records. A module here declares them as `RECORDS`."""

from functools import cache

from warehouse.discovery import declared_in
from warehouse.errors import UserError
from warehouse.record_set import RecordSet


@cache
def record_sets() -> dict[str, RecordSet]:
    return {records.study: records for records in declared_in(__name__, "RECORDS").values()}


def record_set(study: str) -> RecordSet:
    known = record_sets()
    if study.lower() not in known:
        raise UserError(f"There is no study '{study}'. The studies are: {', '.join(known)}.")
    return known[study.lower()]
