"""The three gradient boosters: one thread each, silent, and writing no files.

Their libraries are imported on first use, which keeps the calculators quick to open.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from models.core.estimators import Trees
from models.core.study import Candidate, Settings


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
    """All three, untuned, with parameters that they share such as `max_depth`."""
    return tuple(
        Candidate(title.lower(), title, partial(_untuned, booster, parameters))
        for title, booster in BOOSTERS.items()
    )


def _untuned(booster: Callable[..., Any], parameters: dict[str, Any], settings: Settings) -> Trees:
    return Trees(booster(settings.seed, **parameters))
