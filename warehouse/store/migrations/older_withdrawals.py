"""Matches withdrawals of format 1, which have a digest of the exact id but not of the normalised
id."""

from warehouse.store.erasing.identity import normalised_id, unsuffixed

LONGEST_PADDING = 10


def usual_spellings(patient_id: str) -> set[str]:
    """The other ways in which an id is often written, to try against such digests."""
    base = unsuffixed(patient_id)
    spellings = {patient_id, base, base.upper(), base.lower(), base.title(), f"{base}.0"}
    spellings.update(f"{base}#{number}" for number in range(1, 5))
    if (number := normalised_id(base)).isdigit():
        spellings.update(number.zfill(width) for width in range(LONGEST_PADDING + 1))
    return spellings
