"""The labels and colours of courses, treatment tiers and sexes, in their stacking order."""

from collections.abc import Mapping
from typing import NamedTuple

from dashboard.charts.palette import COURSE_COLOURS, GREEN, ORANGE, PALE, PINK, SKY, TEAL
from dashboard.charts.svg.parts import Part


class Category(NamedTuple):
    label: str
    colour: str


Categories = Mapping[str | None, Category]

UNKNOWN = Category("Unknown", "#E6ECEF")
COURSES: Categories = {
    "RRMS": Category("RRMS", COURSE_COLOURS["RRMS"]),
    "SPMS": Category("SPMS", COURSE_COLOURS["SPMS"]),
    "PPMS": Category("PPMS", GREEN),
    "CIS": Category("CIS", PINK),
    "MS": Category("MS, course not stated", PALE),
    None: UNKNOWN,
}
TIERS: Categories = {
    "high": Category("High efficacy", TEAL),
    "moderate": Category("Moderate efficacy", SKY),
    "other": Category("Other", ORANGE),
    "none": Category("None", PALE),
    None: UNKNOWN,
}
SEXES: Categories = {
    "female": Category("Female", TEAL),
    "male": Category("Male", ORANGE),
    None: UNKNOWN,
}


def parts_of(counts: Mapping[str | None, int | None], categories: Categories) -> list[Part]:
    return [
        Part(*category, count)
        for value, category in categories.items()
        if (count := counts.get(value))
    ]
