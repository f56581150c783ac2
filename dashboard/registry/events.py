"""A patient's events in a clinician's words. The text is plain: callers escape it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from warehouse.tables.mri import COUNTS

WORSENING_TYPES = {
    "PIRA": "without a relapse (PIRA)",
    "RAW": "with a relapse (RAW)",
    "undefined": "of undefined type",
}
RELAPSE_DETAILS = {
    "optic_neuritis": ("", "optic neuritis"),
    "sensory": ("", "sensory"),
    "multifocal": ("monofocal", "multifocal"),
    "steroids": ("no steroids", "steroids"),
    "full_remission": ("incomplete recovery", "full recovery"),
}


def day(when: date, precision: str | None = "day") -> str:
    """No more exact than it was recorded."""
    if precision == "year":
        return str(when.year)
    return f"{when:%b %Y}" if precision == "month" else f"{when.day} {when:%b %Y}"


def dated(row: Mapping[str, Any], column: str = "date") -> str:
    return day(row[column], row.get(f"{column}_precision"))


def interval(first: date, last: date) -> str:
    days = (last - first).days
    if days < 60:
        return f"{days} day{'s' * (days != 1)}"
    return f"{days / 30.44:.0f} months" if days < 730 else f"{days / 365.25:.1f} years"


def relapse(row: Mapping[str, Any]) -> str:
    details = (words[row[name]] for name, words in RELAPSE_DETAILS.items() if row[name] is not None)
    return ", ".join(filter(None, ["Relapse", *details]))


def worsening(row: Mapping[str, Any]) -> str:
    rise = f"EDSS {row['baseline_edss']:.1f} ({day(row['baseline_date'])}) to {row['edss']:.1f}"
    if not row["confirmed"]:
        return f"Worsening awaiting confirmation: {rise}"
    return (
        f"Worsening {WORSENING_TYPES[row['type']]}: {rise}, confirmed {day(row['confirmed_date'])}"
    )


def treatment_span(row: Mapping[str, Any]) -> str:
    started = dated(row, "start_date")
    if row["end_date"] is None:
        return f"Since {started}"
    if row["end_unknown"]:
        return f"From {started}; ended on an unknown day"
    if row["end_assumed"]:
        return f"From {started}; no end recorded, so assumed to end {day(row['end_date'])}"
    return f"{started} to {dated(row, 'end_date')}"


def scan_counts(row: Mapping[str, Any]) -> list[str]:
    def count(name: str) -> str:
        return "unknown" if row[name] is None else row[f"{name}_band"] or f"{row[name]:g}"

    return [f"{column.label}: {count(column.name)}" for column in COUNTS]


def scan_activity(row: Mapping[str, Any]) -> str:
    if any(row[name] for name in ("new_t2_lesions", "gd_brain", "gd_spine")):
        return "new or enhancing lesions"
    return "activity unknown" if row["new_t2_lesions"] is None else "no new lesions"
