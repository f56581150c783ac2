"""The MSP-tracker evaluation: -1 for missing, one split, inductive conformal sets, 10-fold F1."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import permutation_test
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from models.core.conformal import Calibration
from models.core.folds import EVERYONE, assign_folds, subsample
from models.core.model import Model, Prediction, both_classes
from models.core.sample import Floats, Sample, recorded_features
from models.core.study import Candidate, HeldOut, Paper, PaperResult, Settings
from models.evaluation.crossvalidation import cross_validate
from models.studies.course import candidates
from models.studies.course.forest import QUICK_TREES, TREES, paper_forest
from warehouse.progress import Progress
from warehouse.studies.course.analyses import CONFORMAL_SETS, RANDOMISATION_TESTS
from warehouse.studies.course.records import HELD_BACK, RECORDS

MISSING = -1.0
CV_FOLDS = 10
CONFIDENCE = 0.92
SPLIT_ORDER = "FFCFFFTFFCFFFFCFFFFTFFCFFFFFCFFFTFFFCFFF"
"""The split of every 40 patients: 31 for fitting (70% and 7.5%), 6 to calibrate and 3 to test."""


class Raw(Model):
    """A classifier as the paper ran it: on unscaled features, and without calibration."""

    def __init__(self, classifier: Any, seed: int = 0, patients: int | None = None) -> None:
        self.classifier, self.seed, self.patients = classifier, seed, patients

    def fit(self, sample: Sample) -> Self:
        if self.patients:
            sample = sample.rows(subsample(sample, self.patients, self.seed))
        self.classifier.fit(sample.x, sample.y)
        return self

    def predict(self, sample: Sample) -> Prediction:
        if isinstance(self.classifier, SVC):
            margin = self.classifier.decision_function(sample.x)
            return Prediction.likeliest(both_classes(expit(margin)))
        return Prediction.likeliest(self.classifier.predict_proba(sample.x))


def _forest(settings: Settings) -> Raw:
    return Raw(paper_forest(settings.seed, QUICK_TREES if settings.quick else TREES))


AS_PUBLISHED: dict[str, Callable[[Settings], Model]] = {
    "random_forest": _forest,
    "logistic_regression": lambda _: Raw(LogisticRegression(solver="liblinear", random_state=0)),
    "svm": lambda s: Raw(SVC(gamma=0.0001), s.seed, candidates.SVM_PATIENTS),
    "gradient_boosting": lambda s: Raw(candidates.gradient_boosting(s.seed, "exponential")),
    **{ablation.name: _forest for ablation in candidates.PAPER_ABLATIONS},
}


def split(sample: Sample, seed: int) -> tuple[np.ndarray, ...]:
    """The fitting, calibration and test rows, stratified by RRMS only, SPMS only and transition."""
    parts = np.array(list(SPLIT_ORDER))[assign_folds(sample, seed, len(SPLIT_ORDER)) - 1]
    return tuple(np.flatnonzero(parts == part) for part in "FCT")


def protocol(records: pl.DataFrame, settings: Settings, progress: Progress) -> PaperResult:
    features = recorded_features(records, RECORDS.feature_names)
    sample = Sample.of(records, features, RECORDS.classes)
    sample = replace(sample, x=np.nan_to_num(sample.x, nan=MISSING))
    fitting, calibrating, testing = split(sample, settings.seed)
    entrants, notes = _entrants(features, settings)
    principals = [c for c in entrants if c.name == candidates.FOREST.name or c.role == "baseline"]

    def validate(chosen: list[Candidate], rows: np.ndarray, **options: Any) -> Any:
        part = sample.rows(rows)
        folds = [assign_folds(part, settings.seed, CV_FOLDS)]
        return cross_validate(chosen, records[rows], part, folds, settings, progress, **options)

    compared = fitting[
        subsample(sample.rows(fitting), candidates.COMPARISON_PATIENTS, settings.seed)
    ]
    is_large = len(compared) < len(fitting)
    main = validate(
        principals if is_large else entrants, fitting, keep=[c.name for c in principals]
    )
    on_subsample = validate(entrants, compared, split="cv_subsample").held_out if is_large else []

    tested = []
    for candidate in principals:
        model = main.models[candidate.name][EVERYONE]
        own = sample.columns(candidate.usable_features(features))
        prediction, p_values = _inductive(model, own.rows(calibrating), own.rows(testing))
        tested.append(
            HeldOut(candidate.name, "test", records[testing], [prediction], p_values=p_values)
        )
        if candidate is principals[0]:
            sets = conformal_sets(p_values, sample.y[testing])
    fold_scores = {each.model: _f1_by_fold(each) for each in on_subsample or main.held_out}
    tests = randomisation_tests(fold_scores)
    analyses = {CONFORMAL_SETS: sets, RANDOMISATION_TESTS: tests}
    patients = (len(np.unique(sample.patients[rows])) for rows in (fitting, calibrating, testing))
    notes += [
        "{:,} patients to fit, {:,} to calibrate and {:,} to test.".format(*patients),
        _sets_note(sets),
        _tests_note(tests, entrants),
    ]
    return PaperResult([*tested, *main.held_out, *on_subsample], analyses, tuple(notes))


def conformal_sets(p_values: Floats, y: np.ndarray) -> pl.DataFrame:
    """The share of visits with each kind of set, at the paper's confidence."""
    included = p_values > round(1 - CONFIDENCE, 9)
    size, is_covered = included.sum(axis=1), included[np.arange(len(y)), y]
    kinds = {
        "correct single label": (size == 1) & is_covered,
        "wrong single label": (size == 1) & ~is_covered,
        "both": size == 2,
        "neither": size == 0,
    }
    return pl.DataFrame(
        {"set": kind, "visits": int(chosen.sum()), "share": float(chosen.mean())}
        for kind, chosen in kinds.items()
    )


def randomisation_tests(fold_scores: dict[str, Floats]) -> pl.DataFrame:
    """An exact two-sided test of each pair of models, which swaps their scores within folds."""
    test = partial(
        permutation_test, statistic=np.mean, permutation_type="samples", n_resamples=np.inf
    )
    return pl.DataFrame(
        {
            "model": one,
            "against": other,
            "macro_f1": float(scores.mean()),
            "difference": float((scores - other_scores).mean()),
            "p_value": float(test((scores - other_scores,)).pvalue),
        }
        for (one, scores), (other, other_scores) in combinations(fold_scores.items(), 2)
    )


def _entrants(features: tuple[str, ...], settings: Settings) -> tuple[list[Candidate], list[str]]:
    wanted = [
        replace(candidate, build=AS_PUBLISHED.get(candidate.name, candidate.build))
        for candidate in (
            *candidates.PAPER_MODELS,
            *candidates.BASELINES,
            *candidates.PAPER_ABLATIONS,
        )
        if candidate.usable_features(features) and (candidate.in_quick or not settings.quick)
    ]
    notes = [f"{c.title} was left out: {c.unavailable}." for c in wanted if c.unavailable]
    return [candidate for candidate in wanted if not candidate.unavailable], notes


def _inductive(model: Model, calibrating: Sample, testing: Sample) -> tuple[Prediction, Floats]:
    probabilities = model.predict(calibrating).probabilities
    calibration = Calibration.of(probabilities, calibrating.y, np.zeros_like(calibrating.y))
    prediction = model.predict(testing)
    return prediction, calibration.p_values(prediction.probabilities)


def _f1_by_fold(held_out: HeldOut) -> Floats:
    y, predicted = Sample.of(held_out.records, (), RECORDS.classes).y, held_out.repeats[0].predicted
    folds = np.ravel(held_out.folds or [])
    return np.array(
        [f1_score(y[folds == k], predicted[folds == k], average="macro") for k in np.unique(folds)]
    )


def _sets_note(sets: pl.DataFrame) -> str:
    shares = ", ".join(f"{share:.1%} {kind}" for kind, _, share in sets.rows())
    return (
        f"The forest's sets for {sets['visits'].sum():,} test visits at {CONFIDENCE:.0%} "
        f"confidence: {shares}. The paper had 92.7% correct single labels."
    )


def _tests_note(tests: pl.DataFrame, entrants: list[Candidate]) -> str:
    titles = {candidate.name: candidate.title for candidate in entrants}
    results = "; ".join(
        f"{titles[row['against']]} {-row['difference']:+.3f} (p = {row['p_value']:.3f})"
        for row in tests.filter(model=candidates.FOREST.name).to_dicts()
    )
    return f"Macro F1 against the forest's, by the paired randomisation test: {results}."


def holding_back_rrms_only(records: pl.DataFrame) -> pl.DataFrame:
    is_kept = (pl.col("exclusion") == HELD_BACK) & ~pl.col("unsettled")
    return records.with_columns(exclusion=pl.when(is_kept).then(None).otherwise("exclusion"))


PAPER = Paper(
    citation="MSP-tracker, npj Digital Medicine 8:224",
    protocol=protocol,
    figures={
        ("random_forest", "cv", "macro_f1"): 0.905,
        ("svm", "cv", "macro_f1"): 0.91,
        ("gradient_boosting", "cv", "macro_f1"): 0.91,
    },
    flaws="The paper's figures come from the Swedish MS registry, which is private. It codes a "
    "missing value as -1, chose its 92% confidence from the test set, and compares with no plain "
    "baseline such as EDSS alone. It drops the last two years of RRMS patients only, which teaches "
    "a model that anything recent means SPMS.",
    as_published=holding_back_rrms_only,
)
