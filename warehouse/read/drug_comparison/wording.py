"""A drug comparison in sentences, which the page, the command and the report share."""

from warehouse.intervals import Estimate
from warehouse.read.disclosure import Disclosure
from warehouse.read.drug_comparison import checks
from warehouse.read.drug_comparison.arms import TIERS
from warehouse.read.drug_comparison.comparing import DrugComparison
from warehouse.read.drug_comparison.effects import FEWEST_EVENTS, RELAPSES, WORSENING, Effect
from warehouse.read.registry.indicators import Share
from warehouse.wording import counted

CAVEAT = "This comparison cannot allow for differences that the registry did not record."
OUTCOME_TITLES = {RELAPSES: "Relapses", WORSENING: "Confirmed worsening"}
FOLLOW_UP_TITLES = {False: "as started", True: "while on the drug"}


def answer(found: DrugComparison) -> str:
    """The comparison's result in one sentence, from the analysis of patients as they started."""
    first, second = found.titles
    findings = []
    if ratio := found.ratio(RELAPSES):
        words = _change(ratio, "{} fewer relapses", "{} more relapses", "relapses")
        findings.append(f"{words} (rate ratio {_with_interval(ratio)})")
    if ratio := found.ratio(WORSENING):
        outcome = "confirmed worsening"
        words = _change(ratio, "{} less " + outcome, "{} more " + outcome, outcome)
        findings.append(f"{words} (hazard ratio {_with_interval(ratio)})")
    if not findings:
        return f"These patients give no fair comparison of {first} with {second}."
    return (
        f"Compared with similar patients who started {second}, those who started {first} had "
        f"{' and '.join(findings)} over {counted(found.years, 'year')}."
    )


def why_withheld(found: DrugComparison) -> list[str]:
    """Each reason why a result is withheld, with what might help."""
    remedy = "More patients, longer follow-up or fuller records may help."
    return [f"{failure.reason} {failure.remedy}" for failure in found.failures] or [
        f"{reason} {remedy}" for reason in found.withheld()
    ]


def who_counts(found: DrugComparison, disclosure: Disclosure) -> str:
    years = found.calendar_years
    when = ""
    if years:
        when = f", in the years when both were being started ({years[0]} to {years[-1]})"
    elif all(found.patients):
        when = ". The cohort is undated, so the arms may be from different eras"
    once = (
        "at their first such start" if found.arms[0] in TIERS else "under the drug they had first"
    )
    return (
        f"New users who were in follow-up at their start{when}. A patient counts once, {once}. "
        f"Patients who started neither: {disclosure.text(found.started_neither)}."
    )


def overlap(found: DrugComparison, done: checks.Checks, disclosure: Disclosure) -> str:
    share = disclosure.share(Share(done.in_equipoise, sum(found.patients)))
    among = f"{share.value:.0%} of the" if isinstance(share, Share) else share.words
    low, high = checks.EQUIPOISE
    return (
        f"{among.removesuffix(' patients')} patients might well have been given either treatment, "
        f"with a preference score from {low} to {high}. At least "
        f"{checks.LEAST_SHARE_IN_EQUIPOISE:.0%} must."
    )


def e_values(found: DrugComparison) -> str:
    said = [
        f"{effect.ratios.e_value:.1f} for {OUTCOME_TITLES[effect.outcome].lower()} "
        f"({effect.ratios.e_value_of_interval:.1f} for its interval)"
        for effect in found.effects
        if effect.ratios and not effect.on_drug
    ]
    if not said:
        return ""
    return (
        f"The E-value is {' and '.join(said)}. To explain a ratio away, an unrecorded factor would "
        "need a risk ratio that large with both the choice of drug and the outcome."
    )


def effect_title(effect: Effect) -> str:
    return f"{OUTCOME_TITLES[effect.outcome]}, {FOLLOW_UP_TITLES[effect.on_drug]}"


def not_followed(effect: Effect, disclosure: Disclosure) -> str:
    reasons = (f"{reason} ({disclosure.text(n)})" for reason, n in effect.left_out.items())
    return f"{effect_title(effect)}. Left out: {'; '.join(reasons) or 'nobody'}."


def methods(found: DrugComparison) -> str:
    """A methods paragraph for a paper."""
    first, second = found.titles
    earlier = "the drug that they started" if found.arms[0] in TIERS else "either drug"
    dated = bool(found.calendar_years) or not all(found.patients)
    return (
        f"We compared new users of {first} and of {second}, who had not taken {earlier} before and "
        "were in registry follow-up at the start"
        f"{', in calendar years with new users in both arms' if dated else ''}. Each patient "
        "contributed their first eligible start, which was time zero. We estimated a propensity "
        "score by logistic regression on age, sex, disease duration, course, EDSS, relapses in "
        "the previous one and two years, the number and highest efficacy tier of earlier drugs, "
        f"{'calendar year, ' if dated else ''}site and MRI activity in the previous year, all as "
        "recorded by time zero and with missing values as a category. Patients were given overlap "
        "weights (Li et al., JASA 2018;113:390), so the estimates describe those who might have "
        "been given either treatment. Before any outcome was read, we required at least "
        f"{checks.FEWEST_EFFECTIVE_PATIENTS} effective patients in each arm, at least "
        f"{checks.LEAST_SHARE_IN_EQUIPOISE:.0%} of patients with a preference score from "
        f"{checks.EQUIPOISE[0]} to {checks.EQUIPOISE[1]}, and weighted standardised differences "
        f"of at most {checks.LARGEST_DIFFERENCE} in every covariate and in the squares of the "
        "numeric ones. The weights were fitted and checked again for each outcome, among the "
        "patients whose site was recording relapses at time zero, and among those with an EDSS in "
        "the year before it. "
        f"Patients were followed for up to {counted(found.years, 'year')} regardless "
        "of later treatment (as started) and, separately, until the drug ended (while on the "
        "drug). The relapse rate ratio came from weighted Poisson regression. The hazard ratio of "
        "six-month confirmed worsening came from weighted Cox regression with Breslow's method "
        "for ties. Worsening was a rise in EDSS of 1.5 points from 0, 1 point from up to 5, or 0.5 "
        "points from above 5, and its follow-up ended at the last score that could be confirmed. "
        f"An outcome needed at least {FEWEST_EVENTS} events. The 95% confidence intervals use a "
        "sandwich estimator over patients that allows for the estimation of the weights. We give "
        "E-values for unmeasured confounding (VanderWeele and Ding, Ann Intern Med 2017;167:268)."
    )


def _change(ratio: Estimate, lower: str, higher: str, outcome: str) -> str:
    if ratio.ci_low <= 1 <= ratio.ci_high:
        return f"no clear difference in {outcome}"
    return (lower if ratio.value < 1 else higher).format(f"{abs(ratio.value - 1):.0%}")


def _with_interval(ratio: Estimate) -> str:
    return f"{ratio.value:.2f}, 95% CI {ratio.ci_low:.2f} to {ratio.ci_high:.2f}"
