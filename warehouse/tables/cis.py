"""The work-up after a clinically isolated syndrome."""

from warehouse.schema.inputs import Check, Column, Date, InputTable, Number, YesNo
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import AGE, EDSS_SCALE, KAPPA_INDEX, PATIENT_ID, SEX, SITE

PRESENT = YesNo(("absent", "present"))
ABNORMAL = YesNo(("normal", "abnormal"))

HISTORY = (
    Column("schooling_years", "Schooling", Number("years", 0, 40), "Years of formal education."),
    Column("breastfed", "Breastfed", YesNo(), "Breastfed as an infant."),
    Column("varicella", "Chickenpox", YesNo(), "A past varicella infection."),
)
SYMPTOMS = (
    Column("symptom_visual", "Visual symptoms", PRESENT, "The first attack affected sight."),
    Column("symptom_sensory", "Sensory symptoms", PRESENT, "The first attack affected sensation."),
    Column("symptom_motor", "Motor symptoms", PRESENT, "The first attack caused weakness."),
    Column("symptom_other", "Other symptoms", PRESENT, "The first attack had other symptoms."),
    Column(
        "polysymptomatic", "Polysymptomatic", YesNo(), "The first attack had more than one symptom."
    ),
)
OLIGOCLONAL_BANDS = Column(
    "oligoclonal_bands",
    "Oligoclonal bands",
    PRESENT,
    "Bands in the CSF point to antibodies made inside the central nervous system.",
    aliases=("ocb",),
)
EVOKED_POTENTIALS = (
    Column("llssep", "Lower-limb SSEP", ABNORMAL, "Tests the sensory pathway from the legs."),
    Column("ulssep", "Upper-limb SSEP", ABNORMAL, "Tests the sensory pathway from the arms."),
    Column("vep", "VEP", ABNORMAL, "A delay suggests demyelination of the optic nerve."),
    Column("baep", "BAEP", ABNORMAL, "Tests the auditory pathway through the brainstem."),
)
MRI_REGIONS = (
    Column(
        "mri_periventricular",
        "Periventricular lesions",
        PRESENT,
        "Lesions that touch the ventricles are the most typical MRI sign of MS.",
    ),
    Column(
        "mri_cortical",
        "Cortical lesions",
        PRESENT,
        "Cortical or juxtacortical lesions count toward dissemination in space.",
    ),
    Column(
        "mri_infratentorial",
        "Infratentorial lesions",
        PRESENT,
        "Brainstem or cerebellar lesions count toward dissemination in space.",
    ),
    Column(
        "mri_spinal_cord",
        "Spinal cord lesions",
        PRESENT,
        "Cord lesions count toward dissemination in space.",
    ),
)
FINDINGS = (*SYMPTOMS, OLIGOCLONAL_BANDS, *EVOKED_POTENTIALS, *MRI_REGIONS)
MCDONALD_FINDINGS = (
    Column(
        "mri_optic_nerve",
        "Optic nerve lesion",
        PRESENT,
        "An optic nerve lesion on MRI. The 2024 criteria count it as a fifth region.",
    ),
    Column(
        "oct_optic_nerve",
        "Optic nerve on OCT",
        ABNORMAL,
        "The eyes differ by at least 6 µm in pRNFL or 4 µm in GCIPL.",
    ),
    Column(
        "second_attack",
        "Second attack",
        YesNo(),
        "The patient had a second attack by the time of the work-up.",
    ),
    Column(
        "mri_new_lesion",
        "New lesion",
        PRESENT,
        "A second scan showed a new lesion by the time of the work-up.",
    ),
    Column(
        "mri_enhancing_and_not",
        "Enhancing and non-enhancing lesions",
        PRESENT,
        "One scan showed both kinds of lesion, which is dissemination in time.",
    ),
    Column(
        "central_vein_sign",
        "Central vein sign",
        YesNo(("negative", "positive")),
        "The MRI is positive for central veins by the 'select 6' rule.",
        aliases=("cvs", "select 6"),
    ),
    Column(
        "rim_lesions",
        "Paramagnetic rim lesions",
        PRESENT,
        "The MRI shows at least one lesion with a paramagnetic rim.",
        aliases=("prl",),
    ),
    KAPPA_INDEX,
)

_DOMAINS = "symptom_visual::INT + symptom_sensory::INT + symptom_motor::INT + symptom_other::INT"

TABLE = InputTable(
    name="cis",
    one_row_is="one patient's work-up after a first demyelinating attack.",
    key=("patient_id",),
    columns=(
        PATIENT_ID,
        Column("date", "Date", Date(), "The day of the work-up."),
        SITE,
        AGE,
        SEX,
        *HISTORY,
        *FINDINGS,
        *MCDONALD_FINDINGS,
        Column(
            "initial_edss",
            "Initial EDSS",
            EDSS_SCALE,
            "This score is stored, but no model uses it.",
        ),
        Column(
            "final_edss", "Final EDSS", EDSS_SCALE, "This score is stored, but no model uses it."
        ),
        Column("converted", "Converted", YesNo(), "The patient went on to clinically definite MS."),
    ),
    needs_one_of=tuple(column.name for column in FINDINGS),
    checks=(
        *within_life(Event("work-up")),
        Check(
            "The polysymptomatic column contradicts the symptoms",
            fails=f"polysymptomatic <> ({_DOMAINS} > 1)",
            applies=f"polysymptomatic IS NOT NULL AND {_DOMAINS} IS NOT NULL",
            says="Polysymptomatic: {this.polysymptomatic:yes}. Symptoms: "
            + ", ".join(f"{column.label.lower()} {{this.{column.name}:yes}}" for column in SYMPTOMS)
            + ".",
        ),
        Check(
            "Recorded as not converted despite a second attack",
            fails="NOT converted",
            applies="second_attack AND converted IS NOT NULL",
            says="Second attack: {this.second_attack:yes}. Converted: {this.converted:yes}. "
            "The patient counts as converted.",
        ),
    ),
)
