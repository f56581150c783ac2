"""Reasons to refuse to train or score."""

from collections.abc import Sequence

import polars as pl

from models.core.sample import trainable
from warehouse.errors import UserError
from warehouse.schema.records import MAX_MISSING_SHARE, RecordSet
from warehouse.store.cohorts import Cohort

MIN_PATIENTS = 30
MIN_PATIENTS_PER_CLASS = 10
SPARSER = 0.1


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


def require_real_model_for(cohort: Cohort, trained_on: str, *, simulated: bool) -> None:
    if simulated and not cohort.simulated:
        raise UserError(
            f"A model trained on the simulated cohort '{trained_on}' cannot be applied to the real "
            f"cohort '{cohort.name}'. Train on real data first."
        )


def is_too_sparse(records: pl.DataFrame, features: Sequence[str], in_training: float) -> bool:
    """Whether most inputs are missing, and clearly more than the share that training lacked."""
    return missing_share(records, features) > max(MAX_MISSING_SHARE, in_training + SPARSER)


def missing_share(records: pl.DataFrame, features: Sequence[str]) -> float:
    cells = records.height * len(features)
    return sum(records.select(features).null_count().row(0)) / cells if cells else 1.0
