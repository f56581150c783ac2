"""The SeruNet-MS evaluation: complete cases, fifteen symptom codes and one 80/20 split."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold, train_test_split

from models.core.folds import EVERYONE, fold_numbers
from models.core.guards import require_enough_labels
from models.core.sample import Sample
from models.core.study import Candidate, HeldOut, Paper, PaperResult, Settings
from models.evaluation.crossvalidation import cross_validate
from models.studies.cis.candidates import CLINICAL, PAPER_CANDIDATES
from warehouse.errors import UserError
from warehouse.progress import Progress
from warehouse.studies.cis.records import RECORDS

SEED = 42
DOMAINS = ("symptom_visual", "symptom_sensory", "symptom_motor", "symptom_other")
SYMPTOM_CODES = {
    f"symptom_code_{code}": present
    for code, present in enumerate(
        (chosen for size in range(1, 5) for chosen in combinations(DOMAINS, size)), start=1
    )
}
# The forest and the network depend on the order of columns, which is the published file's.
FEATURES = (
    "female",
    *(name for name in RECORDS.feature_names if name not in ("female", *DOMAINS)),
    *SYMPTOM_CODES,
)


def with_symptom_codes(records: pl.DataFrame) -> pl.DataFrame:
    return records.with_columns(
        pl.all_horizontal(pl.col(domain) == (domain in present) for domain in DOMAINS).alias(code)
        for code, present in SYMPTOM_CODES.items()
    )


def split(records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The paper's training and test patients, which depend on the file's row order."""
    if lacking := [name for name in RECORDS.feature_names if not records[name].count()]:
        raise UserError(f"The paper protocol needs every feature; missing: {', '.join(lacking)}.")
    complete = with_symptom_codes(records.drop_nulls(RECORDS.feature_names).sort("load_id", "line"))
    require_enough_labels(complete, RECORDS, f"{records['cohort'][0]} (complete cases)")
    train, test = train_test_split(
        np.arange(complete.height), test_size=0.2, random_state=SEED, stratify=_sample(complete).y
    )
    return complete[train], complete[test]


def protocol(records: pl.DataFrame, settings: Settings, progress: Progress) -> PaperResult:
    train, test = split(records)
    sample = _sample(train)
    splitter = StratifiedKFold(5, shuffle=True, random_state=SEED)
    folds = fold_numbers(splitter.split(sample.x, sample.y))
    candidates = list(map(_on_symptom_codes, PAPER_CANDIDATES))
    names = [candidate.name for candidate in candidates]
    validation = cross_validate(
        candidates, train, sample, [folds], Settings(SEED), progress, keep=names
    )
    tested = []
    for candidate in candidates:
        model = validation.models[candidate.name][EVERYONE]
        prediction = model.predict(_sample(test).columns(candidate.usable_features(FEATURES)))
        tested.append(HeldOut(candidate.name, "test", test, [prediction]))
    used = train.height + test.height
    note = (
        f"{used} complete cases of {records.height}: {train.height} to train, {test.height} to "
        "test."
    )
    return PaperResult([*tested, *validation.held_out], notes=(note,))


def _sample(records: pl.DataFrame) -> Sample:
    return Sample.of(records, FEATURES, RECORDS.classes)


def _on_symptom_codes(candidate: Candidate) -> Candidate:
    uses_symptoms = candidate.features == CLINICAL
    return replace(candidate, features=(*CLINICAL, *SYMPTOM_CODES)) if uses_symptoms else candidate


TEST_AUC = {
    "two_stage": 0.909,
    "neural_network": 0.906,
    "random_forest": 0.894,
    "logistic_regression": 0.891,
    "svm": 0.891,
    "naive_bayes": 0.881,
    "gradient_boosting": 0.844,
    "knn": 0.827,
    "decision_tree": 0.781,
    "demographics_only": 0.659,
}

PAPER = Paper(
    citation="SeruNet-MS: A Two-Stage Interpretable Framework for Multiple Sclerosis Risk "
    "Prediction with SHAP-Based Explainability",
    protocol=protocol,
    figures={(model, "test", "roc_auc"): auc for model, auc in TEST_AUC.items()}
    | {("two_stage", "cv", "roc_auc"): 0.838, ("two_stage", "test", "accuracy"): 0.806},
    flaws="The paper drops everyone with a missing value, a third of its cohort, and reports one "
    "test set of 36 patients, which happens to be an easy one.",
    as_published=lambda records: records.with_columns(polysymptomatic="recorded_polysymptomatic"),
)
