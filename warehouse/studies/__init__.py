"""Each study's records. A folder here declares them as `RECORDS`, in its `records.py`."""

from functools import cache
from importlib import import_module
from pathlib import Path

from warehouse.errors import UserError
from warehouse.schema.records import RecordSet


@cache
def record_sets() -> dict[str, RecordSet]:
    studies = sorted(path.parent.name for path in Path(__file__).parent.glob("*/records.py"))
    return {study: import_module(f"{__name__}.{study}.records").RECORDS for study in studies}


def record_set(study: str) -> RecordSet:
    known = record_sets()
    if study.lower() not in known:
        raise UserError(f"There is no study '{study}'. The studies are: {', '.join(known)}.")
    return known[study.lower()]
