"""The study's own booster, and what it is compared with: other models, baselines and ablations."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Self

from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC

from models.core.boosters import MonotoneBooster, booster_candidates
from models.core.estimators import Calibrated, ClinicalScore, Linear, Trees
from models.core.folds import subsample
from models.core.model import Model
from models.core.sample import Sample
from models.core.study import Candidate, Settings
from models.studies.course.forest import QUICK_TREES, QUICK_VISITS_A_TREE, TREES, Forest
from warehouse.studies.course.records import PAPER_GROUPS, RECORDS

PAPER_FEATURES = RECORDS.in_groups(*PAPER_GROUPS)
BOOSTER_FEATURES = RECORDS.in_groups(*PAPER_GROUPS, "history")
RELAPSE_FEATURES = (*RECORDS.in_groups("relapses"), "years_since_relapse", "unremitted_relapses")
SIGNS_OF_PROGRESSION = (
    *("edss", "edss_recent_mean", "edss_recent_lowest", "edss_highest"),
    *("edss_change_1y", "edss_change_2y", "edss_change_5y", "edss_slope"),
    *("age", "disease_duration", "years_since_relapse"),
)
"""A higher value of one of these features never lowers the booster's probability of SPMS.

The lowest EDSS so far is left free: at a given EDSS today, a lower past score means more worsening.
"""
COMPARISON_PATIENTS = 1500
SVM_PATIENTS = 1000
"""The time to fit a support vector machine grows with the square of the number of visits."""


class SubsampledSvm(Calibrated):
    def __init__(self, seed: int) -> None:
        super().__init__(SVC(), seed)

    def fit(self, sample: Sample) -> Self:
        return super().fit(sample.rows(subsample(sample, SVM_PATIENTS, self.seed)))


def gradient_boosting(seed: int, loss: str = "log_loss") -> Any:
    """Log loss is the default, because shap explains the paper's exponential loss wrongly."""
    return GradientBoostingClassifier(loss=loss, n_estimators=50, random_state=seed)


def _booster(settings: Settings) -> MonotoneBooster:
    # Small trees are as accurate here as large ones, and their SHAP values take far less time.
    directions = dict.fromkeys(SIGNS_OF_PROGRESSION, 1)
    return MonotoneBooster(
        settings.seed, directions, num_iterations=150, learning_rate=0.1, num_leaves=8
    )


def _forest(settings: Settings) -> Forest:
    if settings.quick:
        return Forest(settings.seed, QUICK_TREES, QUICK_VISITS_A_TREE)
    return Forest(settings.seed)


def _lstm(settings: Settings) -> Model:
    from models.studies.course.lstm import Lstm  # Imports the optional PyTorch.

    return Lstm(settings.seed)


def _forest_ablation(name: str, title: str, *groups: str, in_quick: bool = False) -> Candidate:
    features = RECORDS.in_groups(*groups)
    return Candidate(name, title, _forest, "ablation", features, in_quick=in_quick)


def _booster_without(group: str, dropped: tuple[str, ...] = ()) -> Candidate:
    dropped = dropped or RECORDS.in_groups(group)
    kept = tuple(name for name in BOOSTER_FEATURES if name not in dropped)
    name, title = f"without_{group.lower()}", f"Booster without {group}"
    return Candidate(name, title, _booster, "ablation", kept, in_quick=group == "history")


BOOSTER = Candidate(
    "history_booster",
    "Booster with history",
    _booster,
    features=BOOSTER_FEATURES,
    note="LightGBM, on the paper's features and the history.",
)

FOREST = Candidate(
    "random_forest",
    "Random forest",
    _forest,
    features=PAPER_FEATURES,
    note=f"The paper's model, on the paper's features: {TREES} trees, "
    f"or {QUICK_TREES} in a quick run.",
)

PAPER_MODELS = (
    FOREST,
    Candidate(
        "logistic_regression", "Logistic regression", lambda _: Linear(), features=PAPER_FEATURES
    ),
    Candidate(
        "svm",
        "Support vector machine",
        lambda s: SubsampledSvm(s.seed),
        features=PAPER_FEATURES,
        note=f"RBF kernel, fitted on at most {SVM_PATIENTS:,} of each fold's training patients.",
        in_quick=False,
    ),
    Candidate(
        "gradient_boosting",
        "Gradient boosting",
        lambda s: Trees(gradient_boosting(s.seed)),
        features=PAPER_FEATURES,
        in_quick=False,
    ),
    Candidate(
        "lstm",
        "LSTM",
        _lstm,
        features=PAPER_FEATURES,
        note="Reads each patient's visits in order, up to the one that it predicts.",
        unavailable=None if find_spec("torch") else "it needs PyTorch (the lstm extra)",
        in_quick=False,
    ),
)

BASELINES = (
    Candidate("edss_alone", "EDSS alone", lambda _: ClinicalScore(), "baseline", ("edss",)),
    Candidate(
        "lorscheider",
        "Lorscheider rule",
        lambda _: ClinicalScore(threshold=1),
        "baseline",
        ("lorscheider",),
        note="SPMS from the visit that confirms it. It needs to see the worsening, so it misses "
        "patients who were already progressive at their first visit.",
    ),
)

PAPER_ABLATIONS = (
    _forest_ablation(
        "basic_and_relapses", "Forest, basic and relapses only", "basic", "relapses", in_quick=True
    ),
    _forest_ablation("with_msis29", "Forest with MSIS-29", *PAPER_GROUPS, "MSIS-29"),
)

CANDIDATES = (
    BOOSTER,
    *PAPER_MODELS,
    *BASELINES,
    *(
        replace(booster, features=PAPER_FEATURES, note="On the paper's features, without history.")
        for booster in booster_candidates(n_estimators=150, max_depth=4, learning_rate=0.07)
    ),
    *PAPER_ABLATIONS,
    _booster_without("relapses", RELAPSE_FEATURES),
    *map(_booster_without, ("history", "treatment", "tests", "MRI")),
)
