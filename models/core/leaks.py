"""Refuses to train on a feature that gives the label away."""

import numpy as np
from scipy.stats import rankdata

from models.core.sample import Floats, Sample
from models.core.standardiser import Standardiser
from warehouse.errors import UserError
from warehouse.schema.records import RecordSet

LEAK_AUC = 0.99


def require_no_leak(sample: Sample, declared: RecordSet) -> None:
    filled = Standardiser.fitted_to(sample.x).fill(sample.x)
    for what, columns in (("Whether it is missing", np.isnan(sample.x)), ("Its value", filled)):
        aucs = _best_auc_alone(columns, sample)
        if aucs.max() > LEAK_AUC:
            feature = declared.feature(sample.features[aucs.argmax()])
            raise UserError(
                f"The feature {feature.name} ({feature.label}) leaks the label. {what} all but "
                f"determines the class (AUC {aucs.max():.3f}), so it was probably recorded after "
                "the outcome. Load the cohort again with that column left empty."
            )


def _best_auc_alone(columns: np.ndarray, sample: Sample) -> Floats:
    """Each column's AUC in its better direction, for the class that it separates best."""
    ranks = rankdata(columns, axis=0)
    aucs = []
    for class_ in np.unique(sample.y):
        inside = sample.y == class_
        auc = (ranks[inside].mean(axis=0) - (inside.sum() + 1) / 2) / (~inside).sum()
        aucs.append(np.maximum(auc, 1 - auc))
    return np.max(aucs, axis=0)
