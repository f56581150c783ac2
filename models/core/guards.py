"""Reasons to refuse to train or score."""

import numpy as np
import polars as pl
from scipy.stats import rankdata

from models.core.estimators import Standardiser
from models.core.sample import Floats, Sample, trainable
from warehouse.errors import UserError
from warehouse.schema.records import RecordSet
from warehouse.store.cohorts import Cohort

MIN_PATIENTS = 30
MIN_PATIENTS_PER_CLASS = 10
LEAK_AUC = 0.99


def require_records(records: pl.DataFrame, declared: RecordSet, cohort: str) -> None:
    if records.is_empty():
        raise UserError(
            f"Cohort '{cohort}' has no {declared.record}s. The {declared.study} study needs the "
            f"{declared.needs[0]} table: load it with `ranvier load`."
        )


def require_enough_labels(records: pl.DataFrame, declared: RecordSet, cohort: str) -> None:
    labelled = trainable(records)
    left_out = records.drop_nulls(["label", "exclusion"])["exclusion"].value_counts(sort=True)
    why = "".join(f" Left out: {reason} ({count:,})." for reason, count in left_out.head(1).rows())
    counts = {
        name: labelled.filter(label=name)["patient_id"].n_unique() for name in declared.classes
    }
    found = ", ".join(f"{count} {name}" for name, count in counts.items())
    patients = labelled["patient_id"].n_unique()
    if patients == 0:
        raise UserError(
            f"No {declared.record} in cohort '{cohort}' has a usable label "
            f"({' or '.join(declared.classes)}).{why or ' Was the outcome column loaded?'}"
        )
    if patients < MIN_PATIENTS:
        raise UserError(
            f"Cohort '{cohort}' is too small: it has {patients} labelled patients ({found}), and "
            f"an evaluation needs at least {MIN_PATIENTS}.{why}"
        )
    if min(counts.values()) < MIN_PATIENTS_PER_CLASS:
        cause = "only one class" if max(counts.values()) == sum(counts.values()) else "a rare class"
        raise UserError(
            f"Cohort '{cohort}' has {cause} ({found}). An evaluation needs at least "
            f"{MIN_PATIENTS_PER_CLASS} patients in each class.{why}"
        )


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


def require_real_model_for(cohort: Cohort, trained_on: str, *, simulated: bool) -> None:
    if simulated and not cohort.simulated:
        raise UserError(
            f"A model trained on the simulated cohort '{trained_on}' cannot be applied to the real "
            f"cohort '{cohort.name}'. Train on real data first."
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


def missing_share(records: pl.DataFrame, features: tuple[str, ...]) -> float:
    cells = records.height * len(features)
    return sum(records.select(features).null_count().row(0)) / cells if cells else 1.0
