"""Clinic visits, with the disability score."""

from warehouse.schema.inputs import Check, Column, InputTable, Number
from warehouse.tables.chronology import ONSET, Event, before, within_life
from warehouse.tables.common import COURSES, EDSS_SCALE, PATIENT_ID, SITE, event_date
from warehouse.tables.comparisons import (
    ALIVE_AFTER_EDSS_10,
    EDSS_COLLAPSE,
    EDSS_LEAP,
    RRMS_AFTER_SPMS,
)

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
            "The course recorded at this visit. It overrides the course in `patients`, unless it "
            "is a plain `MS`.",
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
        *within_life(Event("visit")),
        before(Event("visit"), ONSET),
        Check(
            "An EDSS below what its pyramidal score implies",
            # On Kurtzke's scale one system at grade 1 to 5 gives at least that EDSS.
            fails="this.edss < least(this.pyramidal_fs, 5)",
            applies="this.edss IS NOT NULL AND this.pyramidal_fs IS NOT NULL",
            says="EDSS {this.edss} on {this.date:date}, "
            "with a pyramidal score of {this.pyramidal_fs:g}.",
        ),
        EDSS_LEAP,
        EDSS_COLLAPSE,
        ALIVE_AFTER_EDSS_10,
        RRMS_AFTER_SPMS,
    ),
)
