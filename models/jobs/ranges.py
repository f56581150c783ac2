"""Each input's rounded range, missing share and assumed value in a champion's training data."""

import numpy as np
import polars as pl

from models.core.study import Evaluation
from warehouse.store.erasing.summaries import FEWEST_PATIENTS, rounded_outward


def training_ranges(evaluation: Evaluation) -> pl.DataFrame:
    """The rows of `store.training_ranges`."""
    champion = evaluation.champion
    sample = evaluation.sample.columns(champion.features)
    rows = []
    for fold, model in enumerate(champion.models):
        fitted_on = evaluation.folds != fold
        x, patients, assumed = sample.x[fitted_on], sample.patients[fitted_on], model.assumed()
        for position, feature in enumerate(champion.features):
            recorded = ~np.isnan(x[:, position])
            low = high = stand_in = np.nan
            if len(np.unique(patients[recorded])) >= FEWEST_PATIENTS:
                values = x[recorded, position]
                low, high = rounded_outward(float(values.min()), float(values.max()))
                stand_in = np.nan if assumed is None else float(assumed[position])
            rows.append((fold, feature, low, high, float((~recorded).mean()), stand_in))
    columns = ("fold", "feature", "low", "high", "missing_share", "assumed")
    return pl.DataFrame(rows, schema=columns, orient="row").fill_nan(None)
