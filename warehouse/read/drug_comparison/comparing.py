"""The whole comparison of two drugs, in the order that keeps its checks blind to the outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import polars as pl
from threadpoolctl import threadpool_limits

from warehouse.errors import UserError
from warehouse.intervals import Estimate
from warehouse.read.cohorts import size
from warehouse.read.drug_comparison.arms import TIERS, Arms, arm_title, started_drugs
from warehouse.read.drug_comparison.checks import Checks, Failure, check
from warehouse.read.drug_comparison.effects import (
    RECORDED_FOR,
    RELAPSES,
    WORSENING,
    Effect,
    estimate,
    scores_a_year,
)
from warehouse.read.drug_comparison.follow_up import follow_up
from warehouse.read.drug_comparison.new_users import OTHER_YEAR, NewUsers, by_arm, new_users
from warehouse.read.drug_comparison.weighting import Weighting, weigh
from warehouse.read.population import Population
from warehouse.read.quality.rating_shifts import RatingShift, shifts_behind
from warehouse.selection.conditions import fields_in
from warehouse.selection.fields import field_named

USUAL_YEARS, MOST_YEARS = 2, 10
UNEVEN_SCORING = 1.25
"""A warning is given if one arm has its EDSS scored this many times as often as the other. The
limit is ours."""
DRUGS_TRIED = 4
RATIO_NAMES = {RELAPSES: "relapse rate ratio", WORSENING: "worsening hazard ratio"}
RECORDED_TITLES = {RELAPSES: "whose site records relapses", WORSENING: "with an EDSS at the start"}

# The matrices are small. On a busy computer, threads that wait for each other take far longer.
in_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")


@dataclass(frozen=True)
class DrugComparison:
    """The result of comparing two drugs.

    Every list with a value for each arm is in the order of `arms`. A withheld estimate is never
    computed, so no part of this object holds it.
    """

    arms: Arms
    years: int
    patients: list[int]
    left_out: dict[str, list[int]]
    """The patients of each arm who started its drug but do not count, by reason."""
    calendar_years: list[int]
    failures: list[Failure]
    checks: Checks | None = None
    """The results of the checks, or None if an arm is empty."""
    effects: tuple[Effect, ...] = ()
    """The effects on both outcomes as started, and then on both while on the drug."""
    scores_a_year: list[float] | None = None
    started_neither: int = 0
    hindsight: tuple[str, ...] = ()
    """The fields that chose the group, and that may date from after a patient's start."""
    rating_shifts: tuple[RatingShift, ...] = ()
    """The shifts in EDSS rating at these patients' sites, if they were chosen by site."""

    @property
    def titles(self) -> list[str]:
        return [arm_title(arm) for arm in self.arms]

    def ratio(self, outcome: str, *, on_drug: bool = False) -> Estimate | None:
        """The weighted ratio, or None if it is withheld."""
        found = (e.ratios for e in self.effects if (e.outcome, e.on_drug) == (outcome, on_drug))
        return next((ratios.weighted for ratios in found if ratios), None)

    def withheld(self, *, on_drug: bool = False) -> list[str]:
        return [failure.reason for failure in self.failures] + [
            f"The {RATIO_NAMES[effect.outcome]} is withheld, because {effect.withheld}."
            for effect in self.effects
            if effect.withheld and effect.on_drug == on_drug
        ]

    @property
    def warnings(self) -> list[str]:
        said = []
        if self.hindsight:
            said.append(
                "This group was chosen by what may have happened after the start "
                f"({', '.join(self.hindsight)}), which can bias every ratio. Choose patients by "
                "what was known before they started."
            )
        if self.scores_a_year:
            (fewer, other), (more, arm) = sorted(zip(self.scores_a_year, self.titles, strict=True))
            if more >= UNEVEN_SCORING * fewer:
                said.append(
                    f"Patients who started {arm} had their EDSS scored more often: {more:.1f} "
                    f"times a year, against {fewer:.1f} for {other}. Worsening is found sooner "
                    f"in patients who are seen more often, so {arm} may look worse than is true."
                )
        if self.ratio(WORSENING):
            said += map(str, self.rating_shifts)
        return said


def compare_drugs(population: Population, arms: Arms, years: int = USUAL_YEARS) -> DrugComparison:
    if years not in range(1, MOST_YEARS + 1):
        raise UserError(f"Follow-up must be a whole number of years from 1 to {MOST_YEARS}.")
    users = new_users(population, arms)
    fields = map(field_named, sorted(set(fields_in(population.conditions))))
    return replace(
        compare_new_users(users, partial(follow_up, population), arms, years),
        started_neither=size(population) - users.included.height - users.left_out.height,
        hindsight=tuple(field.title for field in fields if field.hindsight),
        rating_shifts=tuple(shifts_behind(population)),
    )


@in_one_thread
def compare_new_users(
    users: NewUsers, read_follow_up: Callable[[pl.DataFrame], pl.DataFrame], arms: Arms, years: int
) -> DrugComparison:
    """Weights and checks the new users, and estimates the effects.

    `read_follow_up` is called only if every check passes, so a failed comparison reads no outcome.
    """
    reasons = users.left_out["reason"].sort().value_counts(sort=True)["reason"]
    left_out = {reason: by_arm(users.left_out.filter(reason=reason)) for reason in reasons}
    patients = by_arm(users.included)
    calendar_years = users.included["year"].drop_nulls().unique().sort().to_list()
    found = DrugComparison(arms, years, patients, left_out, calendar_years, [])
    if not all(patients):
        return replace(found, failures=[_why_nobody(found)])
    weighting = weigh(users.included)
    checks = check(weighting, arms)
    found = replace(found, checks=checks, failures=checks.failures)
    if checks.failures:
        return found
    weights = {each: _weigh_for(each, users.included, weighting, arms) for each in RATIO_NAMES}
    followed = read_follow_up(users.included)
    return replace(
        found,
        effects=tuple(
            estimate(weights[outcome], followed, outcome, years, on_drug)
            for on_drug in (False, True)
            for outcome in RATIO_NAMES
        ),
        scores_a_year=scores_a_year(weighting, followed, years),
    )


@in_one_thread
def usual_arms(population: Population) -> Arms:
    """The arms to compare by default: the two tiers, unless they fail the checks and two common
    drugs pass."""
    for arms in (TIERS, *combinations(started_drugs(population)[:DRUGS_TRIED], 2)):
        included = new_users(population, arms).included
        if all(by_arm(included)) and not check(weigh(included), arms).failures:
            return arms
    return TIERS


def _weigh_for(
    outcome: str, included: pl.DataFrame, everyone: Weighting, arms: Arms
) -> Weighting | str:
    """The weights of the patients in whom an outcome can be measured, or why they fail the checks.

    Weights that balance everyone need not balance a part of them, such as the sites that record
    relapses. So that part is weighted and checked by itself.
    """
    patients = included.filter(RECORDED_FOR[outcome])
    if patients.height == included.height:
        return everyone
    who = RECORDED_TITLES[outcome]
    if not all(by_arm(patients)):
        return f"an arm has too few patients {who}"
    weighting = weigh(patients)
    if failures := check(weighting, arms).failures:
        reasons = " ".join(failure.reason for failure in failures).removesuffix(".")
        return f"the patients {who} fail the checks. {reasons}"
    return weighting


def _why_nobody(found: DrugComparison) -> Failure:
    in_other_years = found.left_out.get(OTHER_YEAR, [0, 0])
    if all(in_other_years):
        return Failure(
            f"No overlap in time: there is no calendar year with new users of both "
            f"{' and '.join(found.titles)}.",
            "Compare drugs that were started in the same years.",
        )
    arms = zip(found.titles, found.patients, in_other_years, strict=True)
    empty = [title for title, included, others in arms if not included + others]
    return Failure(
        f"Too few patients: no new user of {' or '.join(empty)} was observed at the start.",
        "Choose other drugs, or a wider group.",
    )
