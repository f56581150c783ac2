"""Lesion counts from MRI scans."""

from warehouse.schema.inputs import Check, Column, InputTable, Number
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import PATIENT_ID, event_date

LESIONS = Number("lesions", 0, 1000, bands=True)

COUNTS = (
    Column("t2_lesions", "T2 lesions", LESIONS, "All T2 lesions in the brain.", aliases=("t2",)),
    Column(
        "new_t2_lesions",
        "New T2 lesions",
        LESIONS,
        "T2 lesions that are new or enlarged since the previous scan.",
        aliases=("new t2",),
    ),
    Column(
        "gd_brain", "Enhancing brain lesions", LESIONS, "Gadolinium-enhancing lesions in the brain."
    ),
    Column(
        "gd_spine",
        "Enhancing cord lesions",
        LESIONS,
        "Gadolinium-enhancing lesions in the spinal cord.",
    ),
)

TABLE = InputTable(
    name="mri",
    one_row_is="one patient's scan on one day. A blank count is unknown, not zero.",
    key=("patient_id", "date"),
    columns=(
        PATIENT_ID,
        event_date("The day of the scan.", "mri date", "scan date"),
        *COUNTS,
    ),
    needs_one_of=tuple(column.name for column in COUNTS),
    checks=(
        *within_life(Event("scan")),
        Check(
            "More new T2 lesions than T2 lesions",
            # A band is stored as its lowest count, so the total may be higher than it seems.
            fails="this.new_t2_lesions > this.t2_lesions",
            applies="""this.new_t2_lesions IS NOT NULL AND this.t2_lesions IS NOT NULL
                       AND this.t2_lesions_band IS NULL""",
            says="The scan of {this.date:date} has {this.new_t2_lesions:g} new T2 lesions, "
            "but {this.t2_lesions:g} in all.",
        ),
    ),
)
