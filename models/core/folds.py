"""Splits records by patient."""

from collections.abc import Iterable

import numpy as np

from models.core.sample import Ints, Sample

FOLDS = 5
EVERYONE = 0
"""The fold number of the model fitted on all training patients, which unseen patients get."""


def patient_strata(sample: Sample) -> tuple[Ints, Ints]:
    """Each patient's set of labels as a number, and each record's position among the patients."""
    _, position = np.unique(sample.patients, return_inverse=True)
    strata = np.zeros(position.max() + 1, dtype=np.int64)
    np.bitwise_or.at(strata, position, 1 << sample.y)
    return strata, position


def assign_folds(sample: Sample, seed: int, count: int = FOLDS) -> Ints:
    """Each record's fold, from 1. Patients are shuffled, then dealt out stratum by stratum."""
    strata, position = patient_strata(sample)
    folds = np.empty(len(strata), dtype=np.int64)
    folds[_shuffled_by_stratum(strata, seed)] = np.arange(len(strata)) % count + 1
    return folds[position]


def splits(sample: Sample, seed: int, count: int = FOLDS) -> list[tuple[Ints, Ints]]:
    """Training and test rows for tuning inside a fold, in the form that scikit-learn takes."""
    return splits_of(assign_folds(sample, seed, count))


def splits_of(folds: Ints) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold, given each record's fold number."""
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def fold_numbers(splits: Iterable[tuple[Ints, Ints]]) -> Ints:
    """Each record's fold, from 1, given splits that test every record exactly once."""
    tests = [test for _, test in splits]
    folds = np.empty(sum(map(len, tests)), dtype=np.int64)
    for fold, test in enumerate(tests, start=1):
        folds[test] = fold
    return folds


def evenly_spaced(length: int, at_most: int) -> Ints:
    """Up to `at_most` positions in a sequence, each in the middle of an equal stretch of it."""
    count = min(length, at_most)
    return (2 * np.arange(count) + 1) * length // (2 * count)


def subsample(sample: Sample, patients: int, seed: int) -> Ints:
    """The rows of a random sample of patients, which has the cohort's mix of labels."""
    strata, position = patient_strata(sample)
    if len(strata) <= patients:
        return np.arange(len(sample))
    evenly = np.linspace(0, len(strata) - 1, patients).round().astype(int)
    return np.flatnonzero(np.isin(position, _shuffled_by_stratum(strata, seed)[evenly]))


def _shuffled_by_stratum(strata: Ints, seed: int) -> Ints:
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]
