"""Disclosure control: counts of 7 or fewer are redacted, and the rest are rounded to 5.

The rule is OpenSAFELY's (https://docs.opensafely.org/outputs/sdc/). Zero is redacted too, as in its
ehrQL. Make every share, rate and interval from the counts that are returned here: one that is made
from exact counts can be solved for them.
"""

from dataclasses import dataclass
from typing import Literal

from warehouse.read.registry.indicators import Share


@dataclass(frozen=True)
class RedactedShare:
    """What is printed in place of a share that rests on a redacted count."""

    words: str

    def __bool__(self) -> Literal[False]:
        return False


@dataclass(frozen=True)
class Disclosure:
    redacted_up_to: int
    rounded_to: int

    @property
    def largest_error(self) -> int:
        """How far a printed count may lie from the exact count."""
        return self.rounded_to // 2

    def count(self, exact: int) -> int | None:
        """The count that may be printed, or None if it is redacted."""
        if exact <= self.redacted_up_to:
            return None
        return self.rounded_to * round(exact / self.rounded_to)

    def text(self, exact: int) -> str:
        """The count that may be printed, as text."""
        return count_text(self.count(exact))

    def share(self, exact: Share) -> Share | RedactedShare:
        """The share of the two counts that may be printed."""
        met, patients = self.count(exact.met), self.count(exact.patients)
        if not patients:
            return RedactedShare(f"{count_text(patients)} patients")
        if met is None:
            return RedactedShare(f"{count_text(met)} of {patients:,}")
        return Share(met, patients)


ROUNDED = Disclosure(redacted_up_to=7, rounded_to=5)
EXACT = Disclosure(redacted_up_to=-1, rounded_to=1)
"""Unrounded counts, for an internal copy of a report."""


def count_text(count: int | None) -> str:
    """The text of a count that `Disclosure.count` returned."""
    return f"≤{ROUNDED.redacted_up_to}" if count is None else f"{count:,}"
