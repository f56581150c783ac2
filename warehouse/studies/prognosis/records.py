"""Records of the `prognosis` study: each visit that can be the baseline of a later worsening.

Beside the usual columns, a record has:

- `course`: the course on the visit's day, if it is known.
- `worsened_on`: the day of a confirmed worsening within two years. It may be known before `label`,
  which waits until the patient has been followed for long enough to give either answer.
"""

from dataclasses import replace
from pathlib import Path

from warehouse.outcomes import visit_history
from warehouse.outcomes.visit_history import NO_YES
from warehouse.schema.records import Feature, Origin, RecordSet

TOO_RECENT = "Too recent for the outcome to be known"
FOLLOW_UP_ENDED = "Follow-up ended within two and a half years"
WORSENED = "worsened"
TESTS = ("sdmt", "eq5d", "msis29_physical")
_OF_A_VISIT = {f.name: f for f in (*visit_history.FEATURES, *visit_history.HISTORY_FEATURES)}


def _from_history(group: str, *names: str) -> list[Feature]:
    return [replace(_OF_A_VISIT[name], group=group) for name in names]


def _yes_or_no(name: str, label: str, group: str, meaning: str) -> Feature:
    return Feature(name, label, group, levels=NO_YES, meaning=meaning)


FEATURES = (
    *_from_history("basic", "edss", "age", "female", "disease_duration"),
    _yes_or_no("known_spms", "Known SPMS", "course", "SPMS has a date, on or before this visit."),
    _yes_or_no("known_ppms", "Known PPMS", "course", "The recorded course is PPMS."),
    *_from_history("history", "edss_change_1y", "edss_change_2y", "edss_slope"),
    *_from_history("history", "edss_recent_mean", "edss_highest"),
    _yes_or_no(
        "worsened_before",
        "Earlier worsening",
        "history",
        "A worsening was confirmed by this visit.",
    ),
    Feature(
        "relapses_in_2_years",
        "Relapses in the last 2 years",
        "relapses",
        meaning="Unknown unless the patient's site recorded relapses throughout that time.",
    ),
    *_from_history("relapses", "years_since_relapse"),
    Feature(
        "treatment_tier",
        "Treatment",
        "treatment",
        levels=("none", "first-line", "second-line"),
        meaning="The disease-modifying drug on the day. Stem cells count as second-line.",
    ),
    _yes_or_no(
        "mri_activity",
        "MRI activity in the last 2 years",
        "MRI",
        "New or enhancing lesions on any scan. Unknown without a scan.",
    ),
    *_from_history("tests", *TESTS),
)

RECORDS = RecordSet(
    study="prognosis",
    title="Prognosis",
    question="Will this patient's disability be lastingly worse within two years?",
    record="eligible visit",
    classes=("not worsened", WORSENED),
    probability_of="Risk of worsening",
    features=FEATURES,
    needs=(
        *("visits", "patients", "mri", "counted_relapses", "observation", "store.contacts"),
        *("visit_history", "worsening_events", "store.worsening_after_visits"),
    ),
    source=Path(__file__).with_suffix(".sql"),
    caveat="The risk is a forecast under usual care. It cannot say what another drug would change.",
    horizon="within two years",
    counted_groups=("basic",),
    origins=(
        *(Origin(name, "patients") for name in ("disease_duration", "known_spms", "known_ppms")),
        Origin("relapses_in_2_years", "relapses", "record.relapses_in_2_years > 0"),
        Origin("years_since_relapse", "relapses"),
        Origin("treatment_tier", "treatments", "record.treatment_tier > 0"),
        Origin("mri_activity", "mri"),
        *(Origin(test, "assessments", f"origin.test = '{test}'") for test in TESTS),
    ),
    simulated_by="course",
)
