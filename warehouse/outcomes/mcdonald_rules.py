"""The McDonald criteria for a typical first attack, where any finding may be unknown.

2017: Thompson et al., Lancet Neurol 2018;17:162. 2024: Montalban et al., Lancet Neurol 2025;24:850,
from abstracts and reviews. Its routes from one region could not be checked, and are not applied.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

MET, NOT_MET, CANNOT_TELL = "met", "not met", "cannot tell"
MORE_EVIDENCE_FROM_AGE = 50

Findings = Mapping[str, bool | None]
"""A work-up's findings, by the names of the `cis` table's columns, with `kappa_raised` and
`is_older`."""


@dataclass(frozen=True, eq=False)
class Sign:
    """Something that the criteria ask for. Any one of its findings shows it."""

    name: str
    shown_by: Mapping[str, str]
    """Each finding, and what to call it."""

    def given(self, findings: Findings) -> bool | None:
        values = [findings[name] for name in self.shown_by]
        if any(values):
            return True
        return None if None in values else False

    def in_words(self, findings: Findings, value: bool | None) -> str:
        """The sign's name, followed by those of its findings that have the given value."""
        which = [word for name, word in self.shown_by.items() if word and findings[name] is value]
        return f"{self.name} ({', '.join(which)})" if which else self.name


REGIONS = (
    Sign("periventricular", {"mri_periventricular": ""}),
    Sign("cortical", {"mri_cortical": ""}),
    Sign("infratentorial", {"mri_infratentorial": ""}),
    Sign("spinal cord", {"mri_spinal_cord": ""}),
)
OPTIC_NERVE = Sign(
    "optic nerve", {"mri_optic_nerve": "MRI", "vep": "VEP", "oct_optic_nerve": "OCT"}
)
BANDS = Sign("oligoclonal bands", {"oligoclonal_bands": ""})
CSF = Sign("positive CSF", {"oligoclonal_bands": "bands", "kappa_raised": "kappa index"})
SECOND_ATTACK = Sign("a second attack", {"second_attack": ""})
IN_TIME_ON_MRI = Sign(
    "dissemination in time on MRI",
    {
        "mri_new_lesion": "new lesion",
        "mri_enhancing_and_not": "enhancing and non-enhancing lesions",
    },
)
CENTRAL_VEINS = Sign("central vein sign", {"central_vein_sign": ""})
RIMS = Sign("rim lesions", {"rim_lesions": ""})


@dataclass(frozen=True)
class OpenRoute:
    """A way to meet the criteria with fewer than two regions, which a work-up cannot settle."""

    region_counts: tuple[int, ...]
    opened_by: tuple[Sign, ...]
    """The signs that make this route possible. Any one of them is enough."""
    why_unsettled: str


# In 2017, two attacks at different sites need no lesion on MRI.
ATTACK_AT_ANOTHER_SITE = OpenRoute(
    (0, 1),
    (SECOND_ATTACK,),
    "A second attack at another site of the CNS would show dissemination in space, but the "
    "attack's site is not recorded.",
)
# In 2024, a test must show a lesion, so attacks alone are not enough.
FROM_ONE_REGION = OpenRoute(
    (1,),
    (SECOND_ATTACK, CENTRAL_VEINS, RIMS),
    "With one region, this may be enough by a route that Ranvier does not apply.",
)


@dataclass(frozen=True, eq=False)
class Criteria:
    year: str
    regions: tuple[Sign, ...]
    supports: tuple[Sign, ...]
    """The signs of which any one, together with lesions in two regions, meets the criteria."""
    open_route: OpenRoute
    regions_enough_alone: int | None = None
    asks_more_of_older: bool = False

    @property
    def signs(self) -> tuple[Sign, ...]:
        return tuple(dict.fromkeys((*self.regions, *self.supports, *self.open_route.opened_by)))

    def result(self, present: frozenset[Sign]) -> str:
        """The result for a patient who has exactly these signs, with nothing unknown."""
        regions = len(present.intersection(self.regions))
        if self.regions_enough_alone and regions >= self.regions_enough_alone:
            return MET
        if regions >= 2 and present.intersection(self.supports):
            return MET
        route = self.open_route
        if regions in route.region_counts and present.intersection(route.opened_by):
            return CANNOT_TELL
        return NOT_MET


CRITERIA = (
    Criteria("2017", REGIONS, (BANDS, SECOND_ATTACK, IN_TIME_ON_MRI), ATTACK_AT_ANOTHER_SITE),
    Criteria(
        "2024",
        (*REGIONS, OPTIC_NERVE),
        (CSF, SECOND_ATTACK, IN_TIME_ON_MRI, CENTRAL_VEINS),
        FROM_ONE_REGION,
        regions_enough_alone=4,
        asks_more_of_older=True,
    ),
)
FINDINGS = tuple(
    dict.fromkeys(name for each in CRITERIA for sign in each.signs for name in sign.shown_by)
)


class McDonaldVerdict(NamedTuple):
    criteria: str
    result: str
    reason: str


def judge(criteria: Criteria, findings: Findings) -> McDonaldVerdict:
    given = {sign: sign.given(findings) for sign in criteria.signs}
    present = frozenset(sign for sign, value in given.items() if value)
    unknown = tuple(sign for sign, value in given.items() if value is None)
    result, deciding = _over_all_unknowns(criteria, present, unknown)

    def listed(signs: Iterable[Sign], value: bool | None) -> list[str]:
        return [sign.in_words(findings, value) for sign in signs if given[sign] is value]

    regions = listed(criteria.regions, True)
    said = [_found(regions, listed(criteria.signs[len(criteria.regions) :], True))]
    if result == NOT_MET:
        said.append(_lacking(criteria, given.__getitem__))
    if criteria.result(present) == CANNOT_TELL:
        said.append(criteria.open_route.why_unsettled)
    if deciding:
        said.append(f"To settle it: {', '.join(listed(deciding, None))}.")
    if criteria.asks_more_of_older and findings["is_older"] and result != NOT_MET:
        said.append(f"From age {MORE_EVIDENCE_FROM_AGE} these criteria ask for more evidence.")
    return McDonaldVerdict(criteria.year, result, " ".join(said))


@cache
def _over_all_unknowns(
    criteria: Criteria, present: frozenset[Sign], unknown: tuple[Sign, ...]
) -> tuple[str, tuple[Sign, ...]]:
    """The result, and the unknown signs that could change it.

    Every combination of the unknown signs is tried. If they give different results, the result is
    `CANNOT_TELL`.
    """
    fillings = (present.union(*some) for some in product(*(((), (sign,)) for sign in unknown)))
    results = {filled: criteria.result(filled) for filled in fillings}
    deciding = tuple(
        sign
        for sign in unknown
        if any(result != results[filled | {sign}] for filled, result in results.items())
    )
    return CANNOT_TELL if deciding else results[present], deciding


def _found(regions: list[str], others: list[str]) -> str:
    lesions = "No region with a known lesion"
    if regions:
        how_many = "1 region" if len(regions) == 1 else f"{len(regions)} regions"
        lesions = f"Lesions in {how_many}: {', '.join(regions)}"
    return f"{lesions}. Also {' and '.join(others)}." if others else f"{lesions}."


def _lacking(criteria: Criteria, given: Callable[[Sign], bool | None]) -> str:
    if sum(given(region) is not False for region in criteria.regions) < 2:
        return "Two regions are needed."
    *others, last = (sign.name for sign in criteria.supports)
    return f"Two regions would also need {', '.join(others)} or {last}."
