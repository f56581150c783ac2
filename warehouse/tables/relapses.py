"""Relapses, the first attack included."""

from warehouse.schema.inputs import Column, InputTable, YesNo
from warehouse.tables.chronology import ONSET, Event, before, within_life
from warehouse.tables.common import PATIENT_ID, event_date
from warehouse.tables.comparisons import ONE_RELAPSE_TWICE

DETAILS = (
    Column("optic_neuritis", "Optic neuritis", YesNo(), "The relapse was an optic neuritis."),
    Column("sensory", "Sensory", YesNo(), "The symptoms were sensory."),
    Column(
        "multifocal", "Multifocal", YesNo(), "The relapse affected more than one site of the CNS."
    ),
    Column("steroids", "Steroids", YesNo(), "The relapse was treated with corticosteroids."),
    Column("full_remission", "Full remission", YesNo(), "The patient recovered completely."),
)

TABLE = InputTable(
    name="relapses",
    one_row_is="one relapse. If a cohort or a site has no rows, its relapses count as unknown.",
    key=("patient_id", "date"),
    columns=(
        PATIENT_ID,
        event_date(
            "The day on which the relapse began.",
            "relapse date",
            "date of relapse",
            "relapse onset",
        ),
        *DETAILS,
    ),
    needs_own_date=True,
    checks=(
        *within_life(Event("relapse")),
        before(Event("relapse"), ONSET),
        ONE_RELAPSE_TWICE,
    ),
)
