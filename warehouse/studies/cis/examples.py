"""The two example patients of the SeruNet-MS paper, as rows of `cis`."""

from warehouse.tables.cis import FINDINGS

_NORMAL = {column.name: False for column in FINDINGS} | {"second_attack": False}
MAN_OF_55 = (
    _NORMAL
    | {"age": 55, "sex": "male", "schooling_years": 12, "breastfed": False, "varicella": True}
    | {"symptom_visual": True}
)
WOMAN_OF_25 = (
    _NORMAL
    | {"age": 25, "sex": "female", "schooling_years": 16, "breastfed": False, "varicella": False}
    | dict.fromkeys(("symptom_visual", "symptom_sensory", "symptom_motor", "polysymptomatic"), True)
    | dict.fromkeys(("oligoclonal_bands", "mri_periventricular", "mri_infratentorial"), True)
    | dict.fromkeys(("llssep", "ulssep", "vep"), True)
)
