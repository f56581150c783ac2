"""Fits candidates fold by fold, and gathers what they predict for the patients left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from models.core.folds import EVERYONE
from models.core.model import Model, Prediction
from models.core.parallel import in_parallel
from models.core.sample import Ints, Sample
from models.core.study import Candidate, HeldOut, Settings
from warehouse.progress import Progress


@dataclass(frozen=True)
class Fit:
    prediction: Prediction | None
    details: dict[str, Any]
    model: Model | None


@dataclass(frozen=True)
class CrossValidation:
    held_out: list[HeldOut]
    models: dict[str, list[Model]]
    """Each kept candidate's models from the first repeat, by fold."""


def cross_validate(
    candidates: Sequence[Candidate],
    records: pl.DataFrame,
    sample: Sample,
    folds: list[Ints],
    settings: Settings,
    progress: Progress,
    *,
    split: str = "cv",
    keep: Collection[str] = (),
    pooled: bool = False,
) -> CrossValidation:
    """`folds` has one assignment per repeat. Kept candidates are also fitted on everyone."""
    numbers = np.unique(folds[0]).tolist()
    tasks = {}
    for candidate in candidates:
        own = sample.columns(candidate.usable_features(sample.features))
        final = [(0, EVERYONE)] if candidate.name in keep else []
        for repeat, fold in (*final, *product(range(len(folds)), numbers)):
            kept = repeat == 0 and candidate.name in keep
            own_settings = replace(settings, final=fold == EVERYONE)
            tasks[candidate.name, repeat, fold] = partial(
                _fit, candidate, own, folds[repeat] == fold, own_settings, kept=kept
            )
    done = in_parallel(list(tasks.values()), partial(progress, f"Fitting models ({split})"))
    fits = dict(zip(tasks, done, strict=True))

    held_out, models = [], {}
    for name in (candidate.name for candidate in candidates):
        first = {fold: fit for (of, repeat, fold), fit in fits.items() if (of, repeat) == (name, 0)}
        repeats = [
            in_record_order([fits[name, repeat, fold].prediction for fold in numbers], assignment)
            for repeat, assignment in enumerate(folds)
        ]
        details = {fold: fit.details for fold, fit in first.items() if fit.details}
        held_out.append(
            HeldOut(name, split, records, repeats, None if pooled else folds, None, details)
        )
        if name in keep:
            models[name] = [fit.model for fit in first.values() if fit.model]
    return CrossValidation(held_out, models)


def _fit(
    candidate: Candidate, sample: Sample, left_out: np.ndarray, settings: Settings, *, kept: bool
) -> Fit:
    model = candidate.build(settings).fit(sample.rows(~left_out))
    prediction = model.predict(sample.rows(left_out)) if left_out.any() else None
    return Fit(prediction, model.details(), model if kept else None)


def in_record_order(by_fold: list[Prediction | None], folds: Ints) -> Prediction:
    parts = [part for part in by_fold if part]
    order = np.argsort(np.argsort(folds, kind="stable"))
    return Prediction(
        np.concatenate([part.probabilities for part in parts])[order],
        np.concatenate([part.predicted for part in parts])[order],
    )
