"""The paper's five models and its feature groups, with the boosters and two plain baselines."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Self

from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC

from models.core.boosters import booster_candidates
from models.core.estimators import Calibrated, ClinicalScore, Linear, Trees
from models.core.folds import subsample
from models.core.model import Model
from models.core.sample import Sample
from models.core.study import Candidate, Settings
from models.studies.course.forest import QUICK_TREES, QUICK_VISITS_A_TREE, TREES, Forest
from warehouse.studies.course.records import PAPER_GROUPS, RECORDS

FEATURES = RECORDS.in_groups(*PAPER_GROUPS)
COMPARISON_PATIENTS = 1500
SVM_PATIENTS = 1000
"""Its cost grows with the square of the visits."""


class SubsampledSvm(Calibrated):
    def __init__(self, seed: int) -> None:
        super().__init__(SVC(), seed)

    def fit(self, sample: Sample) -> Self:
        return super().fit(sample.rows(subsample(sample, SVM_PATIENTS, self.seed)))


def gradient_boosting(seed: int, loss: str = "log_loss") -> Any:
    """The paper's exponential loss scores in half log-odds, which shap explains wrongly."""
    return GradientBoostingClassifier(loss=loss, n_estimators=50, random_state=seed)


def _forest(settings: Settings) -> Forest:
    if settings.quick:
        return Forest(settings.seed, QUICK_TREES, QUICK_VISITS_A_TREE)
    return Forest(settings.seed)


def _lstm(settings: Settings) -> Model:
    from models.studies.course.lstm import Lstm  # Imports the optional PyTorch.

    return Lstm(settings.seed)


def _ablation(name: str, title: str, *groups: str, in_quick: bool = False) -> Candidate:
    features = RECORDS.in_groups(*groups)
    return Candidate(name, title, _forest, "ablation", features, in_quick=in_quick)


def _without(group: str) -> Candidate:
    others = (other for other in PAPER_GROUPS if other != group)
    return _ablation(f"without_{group.lower()}", f"Forest without {group}", *others)


FOREST = Candidate(
    "random_forest",
    "Random forest",
    _forest,
    features=FEATURES,
    note=f"{TREES} trees, or {QUICK_TREES} in a quick run.",
)

PAPER_MODELS = (
    FOREST,
    Candidate("logistic_regression", "Logistic regression", lambda _: Linear(), features=FEATURES),
    Candidate(
        "svm",
        "Support vector machine",
        lambda s: SubsampledSvm(s.seed),
        features=FEATURES,
        note=f"RBF kernel, fitted on at most {SVM_PATIENTS:,} of each fold's training patients.",
        in_quick=False,
    ),
    Candidate(
        "gradient_boosting",
        "Gradient boosting",
        lambda s: Trees(gradient_boosting(s.seed)),
        features=FEATURES,
        in_quick=False,
    ),
    Candidate(
        "lstm",
        "LSTM",
        _lstm,
        features=FEATURES,
        note="Reads each patient's visits in order, up to the one that it predicts.",
        unavailable=None if find_spec("torch") else "it needs PyTorch (the `lstm` extra)",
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
    _ablation(
        "basic_and_relapses", "Forest, basic and relapses only", "basic", "relapses", in_quick=True
    ),
    _ablation("with_msis29", "Forest with MSIS-29", *PAPER_GROUPS, "MSIS-29"),
)

CANDIDATES = (
    *PAPER_MODELS,
    *BASELINES,
    *(
        replace(booster, features=FEATURES)
        for booster in booster_candidates(n_estimators=150, max_depth=4, learning_rate=0.07)
    ),
    *PAPER_ABLATIONS,
    _ablation("basic_only", "Forest, basic features only", "basic"),
    *map(_without, PAPER_GROUPS[1:]),
)
