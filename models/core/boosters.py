"""Gradient boosters: each uses one thread, is silent, and writes no files.

Their libraries are imported on first use, which keeps the calculators quick to open.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from models.core.estimators import Trees
from models.core.formulas import TreeFormula
from models.core.model import Explainable, Prediction, both_classes
from models.core.sample import Sample
from models.core.standardiser import Standardiser
from models.core.study import Candidate, Settings
from models.core.tree_reading import trees_of

FEWEST_UNKNOWN_VALUES = 30
MONOTONE_PARAMETERS = {
    "objective": "binary",
    "num_iterations": 200,
    "learning_rate": 0.05,
    "num_leaves": 12,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "feature_fraction": 0.5,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class MonotoneBooster(Explainable):
    """LightGBM for two classes, with monotone constraints.

    `directions` gives +1 for a feature that may only raise the probability as it grows, and -1 for
    one that may only lower it. `parameters` are LightGBM's, and override `MONOTONE_PARAMETERS`.

    Each split learns which way to send unknown values. Where training had too few of them to learn
    from, the training median stands in, because LightGBM would read an unknown value as zero.
    """

    def __init__(self, seed: int, directions: Mapping[str, int], **parameters: float) -> None:
        self.seed, self.directions, self.parameters = seed, dict(directions), parameters

    def fit(self, sample: Sample) -> Self:
        from lightgbm import Dataset, train

        constraints = [self.directions.get(name, 0) for name in sample.features]
        own = {"seed": self.seed, "monotone_constraints": constraints}
        parameters = MONOTONE_PARAMETERS | self.parameters | own
        is_learnt = np.isnan(sample.x).sum(axis=0) >= FEWEST_UNKNOWN_VALUES
        medians = Standardiser.fitted_to(sample.x).without_scaling()
        self.standardise = replace(medians, median=np.where(is_learnt, np.nan, medians.median))
        self.booster = train(parameters, Dataset(self.standardise.fill(sample.x), sample.y))
        return self

    def predict(self, sample: Sample) -> Prediction:
        positive = np.asarray(self.booster.predict(self.standardise.fill(sample.x), num_threads=1))
        return Prediction.likeliest(both_classes(positive))

    def formula(self) -> TreeFormula:
        return TreeFormula(trees_of(self.booster), "log-odds", self.standardise)


def catboost(seed: int, **parameters: Any) -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(
        random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False, **parameters
    )


def xgboost(seed: int, **parameters: Any) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(random_state=seed, n_jobs=1, **parameters)


def lightgbm(seed: int, **parameters: Any) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1, deterministic=True, **parameters)


BOOSTERS = {"CatBoost": catboost, "XGBoost": xgboost, "LightGBM": lightgbm}


def booster_candidates(**parameters: Any) -> tuple[Candidate, ...]:
    """CatBoost, XGBoost and LightGBM, untuned, with shared parameters such as `max_depth`."""
    return tuple(
        Candidate(title.lower(), title, partial(_untuned, booster, parameters))
        for title, booster in BOOSTERS.items()
    )


def _untuned(booster: Callable[..., Any], parameters: dict[str, Any], settings: Settings) -> Trees:
    return Trees(booster(settings.seed, **parameters))
