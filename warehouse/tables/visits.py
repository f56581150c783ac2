"""Clinic visits, with the disability score."""

from warehouse.schema.inputs import Column, InputTable, Number
from warehouse.tables.chronology import out_of_order, within_life
from warehouse.tables.common import COURSES, EDSS_SCALE, PATIENT_ID, SITE, event_date

TABLE = InputTable(
    name="visits",
    one_row_is="one patient's visit on one day.",
    key=("patient_id", "date"),
    columns=(
        PATIENT_ID,
        event_date("The day of the visit.", "visit date", "date of visit", "edss date", "visdat"),
        Column(
            "edss",
            "EDSS",
            EDSS_SCALE,
            "The Expanded Disability Status Scale: 0 to 10 in halves.",
            aliases=("edss score",),
        ),
        Column(
            "course",
            "Course",
            COURSES,
            "The course recorded at this visit. It wins over the one in `patients`.",
            aliases=("ms course",),
        ),
        Column(
            "pyramidal_fs",
            "Pyramidal score",
            Number("points", 0, 6, allowed=tuple(range(7))),
            "The pyramidal functional system score, which the Lorscheider definition uses.",
            aliases=("pyramidal", "fs pyramidal"),
        ),
        SITE,
    ),
    checks=(
        *within_life("Visit"),
        out_of_order("Visit before onset", "patient.onset_date", "this.date"),
    ),
)
