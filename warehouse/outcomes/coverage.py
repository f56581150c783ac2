"""Whose relapses and treatments are known: an absent table means not recorded, not none."""

from pathlib import Path

from warehouse.derived import DerivedTable

DERIVED = (
    DerivedTable(
        "patient_coverage",
        "one patient, and whether their site records relapses and treatments at all.",
        needs=("patients", "visits", "relapses", "treatments"),
        source=Path(__file__).with_suffix(".sql"),
    ),
)
