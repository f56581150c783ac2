"""Records of the `cis` study.

Neither EDSS column is a feature: in the Mexican cohort only converters have one.
Beside the usual columns, a record has `follow_up_years`, from the work-up to the extract date,
`second_attack`, and each symptom as it was recorded, such as `recorded_polysymptomatic`.
"""

from pathlib import Path

from warehouse.schema.records import Feature, RecordSet
from warehouse.tables import cis

HELD_BACK = "Under two years of follow-up"

RECORDS = RecordSet(
    study="cis",
    title="CIS conversion",
    question="Who will go on from a clinically isolated syndrome to MS?",
    record="work-up",
    classes=("not converted", "converted"),
    probability_of="Risk of conversion",
    features=(
        Feature("age", "Age", "demographics", "years", meaning="Age at the first attack."),
        Feature("female", "Sex", "demographics", levels=("male", "female")),
        *(Feature.of(column, "demographics") for column in cis.HISTORY),
        *(Feature.of(column, "symptoms", is_filled_in=True) for column in cis.SYMPTOMS),
        Feature.of(cis.OLIGOCLONAL_BANDS, "CSF"),
        *(Feature.of(column, "evoked potentials") for column in cis.EVOKED_POTENTIALS),
        *(Feature.of(column, "MRI") for column in cis.MRI_REGIONS),
    ),
    needs=("cis", "patients", "extract_dates"),
    source=Path(__file__).with_suffix(".sql"),
    looks_ahead=True,
    required_group="MRI",
    label_column="converted",
)
