"""A booster, a plain baseline, and the models that show what each kind of finding adds."""

from models.core.boosters import MonotoneBooster
from models.core.estimators import Linear
from models.core.study import Candidate, Settings
from warehouse.studies.prognosis.records import RECORDS

# The EDSS and its changes have no direction: a score that is low by chance is followed by a rise,
# and the scale's steps are uneven. Nor has treatment, which sicker patients are given.
DIRECTIONS = {
    **dict.fromkeys(("known_spms", "known_ppms", "relapses_in_2_years", "mri_activity"), 1),
    **{"sdmt": -1, "eq5d": -1, "msis29_physical": 1},
}


def booster(settings: Settings) -> MonotoneBooster:
    """Worsening is rare and one patient's visits are alike, so the trees are kept small."""
    return MonotoneBooster(settings.seed, DIRECTIONS, num_leaves=6, min_data_in_leaf=80)


def _without(name: str, title: str, *groups: str) -> Candidate:
    kept = tuple(feature.name for feature in RECORDS.features if feature.group not in groups)
    return Candidate(name, title, booster, "ablation", kept, in_quick=False)


CANDIDATES = (
    Candidate("booster", "Gradient booster", booster),
    Candidate(
        "edss_age_course",
        "EDSS, age and course",
        lambda _: Linear(),
        role="baseline",
        features=("edss", "age", *RECORDS.in_groups("course")),
        note="Logistic regression on the visit's EDSS, age and course.",
    ),
    Candidate("logistic_regression", "Logistic regression", lambda _: Linear()),
    _without("without_history", "Without the EDSS history", "history"),
    _without("without_course", "Without the course", "course"),
    _without(
        "without_activity", "Without relapses, treatment and MRI", "relapses", "treatment", "MRI"
    ),
)
