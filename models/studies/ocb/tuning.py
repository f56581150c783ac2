"""Tunes one booster with Optuna, by AUC over folds that are split by patient."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from models.core.boosters import BOOSTERS
from models.core.folds import splits
from models.core.sample import Floats, Ints, Sample
from models.core.study import Settings

# The paper publishes no search space. Its final models have depths of 3-4, 150-400 trees and
# rates of 0.05-0.08, so the search surrounds those and starts among them.
DEPTHS = (3, 5)
LEARNING_RATES = (0.02, 0.2)
ROW_SHARES = (0.6, 1.0)
L2_PENALTIES = (0.1, 20.0)
FIRST_TRIAL = {"max_depth": 4, "learning_rate": 0.065, "subsample": 0.8, "reg_lambda": 3.0}
FIXED = {"LightGBM": {"subsample_freq": 1}}
"""Parameters that are not tuned. LightGBM ignores `subsample` unless `subsample_freq` is set."""


@dataclass(frozen=True)
class Budget:
    trials: int
    folds: int
    trees: tuple[int, int]


FINAL = Budget(trials=50, folds=5, trees=(100, 400))
OUTER_FOLD = Budget(trials=10, folds=5, trees=(100, 400))
QUICK = Budget(trials=2, folds=3, trees=(50, 100))


@dataclass(frozen=True)
class Tuned:
    parameters: dict[str, Any]
    auc: float
    held_out: list[Floats]
    """The probabilities that these parameters give to each fold's test rows."""


def budget_for(settings: Settings) -> Budget:
    if settings.quick:
        return QUICK
    return FINAL if settings.final else OUTER_FOLD


def scorable_splits(sample: Sample, seed: int, budget: Budget) -> list[tuple[Ints, Ints]]:
    """The tuning splits with both classes on each side, because an AUC needs both classes."""
    return [
        (train, test)
        for train, test in splits(sample, seed, budget.folds)
        if np.ptp(sample.y[test]) and np.ptp(sample.y[train])
    ]


def fit_booster(library: str, parameters: dict[str, Any], sample: Sample, seed: int) -> Any:
    return BOOSTERS[library](seed, **parameters, **FIXED.get(library, {})).fit(sample.x, sample.y)


def tune(
    library: str, sample: Sample, folds: list[tuple[Ints, Ints]], budget: Budget, seed: int
) -> Tuned:
    import optuna

    tried: list[Tuned] = []

    def mean_auc(trial: optuna.Trial) -> float:
        parameters = {
            "n_estimators": trial.suggest_int("n_estimators", *budget.trees),
            "max_depth": trial.suggest_int("max_depth", *DEPTHS),
            "learning_rate": trial.suggest_float("learning_rate", *LEARNING_RATES, log=True),
            "subsample": trial.suggest_float("subsample", *ROW_SHARES),
            "reg_lambda": trial.suggest_float("reg_lambda", *L2_PENALTIES, log=True),
        }
        held_out, aucs = [], []
        for train, test in folds:
            booster = fit_booster(library, parameters, sample.rows(train), seed)
            held_out.append(booster.predict_proba(sample.x[test])[:, 1])
            aucs.append(roc_auc_score(sample.y[test], held_out[-1]))
        tried.append(Tuned(parameters, float(np.mean(aucs)), held_out))
        return tried[-1].auc

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, budget.trials // 2))
    search = optuna.create_study(direction="maximize", sampler=sampler)
    search.enqueue_trial(FIRST_TRIAL | {"n_estimators": sum(budget.trees) // 2})
    search.optimize(mean_auc, n_trials=budget.trials)
    return max(tried, key=lambda trial: trial.auc)
