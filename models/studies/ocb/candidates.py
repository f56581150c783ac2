"""The paper's ensemble, its screening of six models, its three finalists, and two plain rules."""

import math
from dataclasses import replace

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier

from models.core.boosters import booster_candidates
from models.core.estimators import Calibrated, ClinicalScore, Estimator, Trees
from models.core.study import Candidate
from models.studies.ocb.ensemble import Ensemble
from models.studies.ocb.tuning import FINAL, OUTER_FOLD, QUICK
from warehouse.studies.ocb.records import RECORDS
from warehouse.studies.ocb.reiber import IGG_INDEX_CUTOFF

INDICES = RECORDS.in_groups("indices")
SCREENED = tuple(name for name in RECORDS.feature_names if name not in INDICES)
ENSEMBLE_FEATURES = (
    "age",
    "crp",
    "protein_albumin_ratio",
    "glucose_protein_ratio",
    "albumin_quotient",
    "sodium_minus_potassium",
    "log_csf_igg",
    "log_serum_igg",
)
BUDGETS = (
    f"Each booster gets {FINAL.trials} Optuna trials for the final model and {OUTER_FOLD.trials} "
    f"inside each fold of the evaluation; in a quick run, {QUICK.trials}."
)

ENSEMBLE = Candidate("ensemble", "Ensemble", Ensemble, features=ENSEMBLE_FEATURES, note=BUDGETS)
BASELINES = (
    Candidate(
        "igg_index",
        "IgG index",
        lambda _: ClinicalScore(IGG_INDEX_CUTOFF),
        role="baseline",
        features=("igg_index",),
        note=f"Positive from {IGG_INDEX_CUTOFF:.2f}.",
    ),
    Candidate(
        "reiber_limit",
        "Reiber's limit",
        lambda _: ClinicalScore(math.ulp(0)),
        role="baseline",
        features=("intrathecal_fraction",),
        note="Positive with any intrathecal fraction. Samples under the limit all rank the same.",
    ),
)


def _boosters(features: tuple[str, ...], name: str, title: str) -> list[Candidate]:
    """The boosters with their libraries' default parameters, as in the paper.

    A quick run leaves CatBoost out, because its default of 1,000 trees is slow.
    """
    return [
        replace(
            booster,
            name=name.format(booster.name),
            title=title.format(booster.title),
            features=features,
            in_quick=booster.name != "catboost",
        )
        for booster in booster_candidates()
    ]


SCREENING = (
    *_boosters(SCREENED, "{}", "{}"),
    Candidate(
        "random_forest",
        "Random forest",
        lambda s: Trees(RandomForestClassifier(random_state=s.seed)),
        features=SCREENED,
    ),
    Candidate(
        "adaboost",
        "AdaBoost",
        lambda s: Calibrated(AdaBoostClassifier(random_state=s.seed), s.seed),
        features=SCREENED,
        note="Calibrated, as its own probabilities all lie near 50%.",
        in_quick=False,
    ),
    Candidate(
        "neural_network",
        "Neural network",
        lambda s: Estimator(MLPClassifier(random_state=s.seed)),
        features=SCREENED,
        note="On standardised features. The paper mentions no scaling.",
        in_quick=False,
    ),
)
FINALISTS = _boosters(ENSEMBLE_FEATURES, "{}_eight", "{}, eight features")
PAPER_CANDIDATES = (ENSEMBLE, *BASELINES, *SCREENING, *FINALISTS)

CANDIDATES = (
    *PAPER_CANDIDATES,
    Candidate(
        "ensemble_with_indices",
        "Ensemble with indices",
        Ensemble,
        features=(*ENSEMBLE_FEATURES, *INDICES),
        note="Adds the IgG index and the intrathecal fraction. It is tuned like the ensemble.",
        in_quick=False,
    ),
)
