"""Entries in the CIS calculator that contradict each other."""

from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.tables import cis

YOUNGEST_SCHOOL_AGE_YEARS = 4
"""Our rule: formal schooling starts no earlier than this."""
SIGNS_OF_A_LESION = ("mri_new_lesion", "mri_enhancing_and_not", "central_vein_sign", "rim_lesions")


def questions_about(workup: Mapping[str, Any]) -> Iterator[str]:
    age, schooling = workup["age"], workup["schooling_years"]
    if age is not None and schooling and schooling > age - YOUNGEST_SCHOOL_AGE_YEARS:
        yield f"{schooling:g} years of schooling is too many at age {age:g}. Which is wrong?"
    is_clear = all(workup[region.name] is False for region in cis.MRI_REGIONS)
    if is_clear and not workup["mri_optic_nerve"]:
        for name in filter(workup.get, SIGNS_OF_A_LESION):
            yield (
                f"You entered “{cis.TABLE.column(name).label}”, but no lesion in any region. "
                "In which region is the lesion?"
            )
