"""What courses and treatment tiers are called and coloured, in the order in which they stack."""

from collections.abc import Mapping
from typing import NamedTuple

from dashboard.charts.palette import COURSE_COLOURS, GREEN, ORANGE, PALE, PINK, SKY, TEAL
from dashboard.charts.svg.parts import Part


class Look(NamedTuple):
    label: str
    colour: str


Looks = Mapping[str | None, Look]

UNKNOWN = Look("Unknown", "#E6ECEF")
COURSES: Looks = {
    "RRMS": Look("RRMS", COURSE_COLOURS["RRMS"]),
    "SPMS": Look("SPMS", COURSE_COLOURS["SPMS"]),
    "PPMS": Look("PPMS", GREEN),
    "CIS": Look("CIS", PINK),
    "MS": Look("MS, course not stated", PALE),
    None: UNKNOWN,
}
TIERS: Looks = {
    "high": Look("High efficacy", TEAL),
    "moderate": Look("Moderate efficacy", SKY),
    "other": Look("Other", ORANGE),
    "none": Look("None", PALE),
    None: UNKNOWN,
}
SEXES: Looks = {"female": Look("Female", TEAL), "male": Look("Male", ORANGE), None: UNKNOWN}


def parts_of(counts: Mapping[str | None, int | None], looks: Looks) -> list[Part]:
    return [Part(*look, count) for value, look in looks.items() if (count := counts.get(value))]
