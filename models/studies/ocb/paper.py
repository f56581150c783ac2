"""The SYNAPSI evaluation: one 80/20 split of samples, and a later period as the external set."""

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold, train_test_split

from models.core.folds import EVERYONE, fold_numbers
from models.core.guards import require_enough_labels
from models.core.sample import Sample, recorded_features
from models.core.study import HeldOut, Paper, PaperResult, Settings
from models.evaluation.crossvalidation import cross_validate
from models.studies.ocb.analyses import analyse
from models.studies.ocb.candidates import BASELINES, ENSEMBLE, ENSEMBLE_FEATURES, PAPER_CANDIDATES
from warehouse.errors import UserError
from warehouse.progress import Progress
from warehouse.studies.ocb.records import RECORDS

SEED = 42
LATER_SHARE = 49 / (1709 + 49)
MIN_LATER_SAMPLES = 20


def split(records: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The `development` and `test` samples, and `external` ones if the dates allow it."""
    wanted = max(MIN_LATER_SAMPLES, round(LATER_SHARE * records.height))
    is_later = pl.col("date").rank("min", descending=True) <= wanted
    later, main = records.filter(is_later), records.filter(~is_later)
    if later.height > records.height / 4:
        later, main = later.clear(), records
    cohort = records["cohort"][0]
    require_enough_labels(main, RECORDS, f"{cohort} (before its later period)")
    development, test = train_test_split(
        np.arange(main.height), test_size=0.2, random_state=SEED, stratify=main["label"].to_numpy()
    )
    parts = {"development": main[np.sort(development)], "test": main[np.sort(test)]}
    return parts | ({"external": later} if later.height else {})


def protocol(records: pl.DataFrame, settings: Settings, progress: Progress) -> PaperResult:
    features = recorded_features(records, RECORDS.feature_names)
    if lacking := [RECORDS.feature(n).label for n in ENSEMBLE_FEATURES if n not in features]:
        raise UserError(
            f"The paper protocol needs its eight features; missing: {', '.join(lacking)}."
        )
    parts = split(records)
    note = _describe(parts)
    development = parts.pop("development")
    sample = Sample.of(development, features, RECORDS.classes)
    splitter = StratifiedKFold(5, shuffle=True, random_state=SEED)
    folds = fold_numbers(splitter.split(sample.x, sample.y))
    finalists = [c for c in (ENSEMBLE, *BASELINES) if c.usable_features(features)]
    entrants = [
        c
        for c in PAPER_CANDIDATES
        if c.usable_features(features) and (c.in_quick or not settings.quick)
    ]
    validation = cross_validate(
        entrants,
        development,
        sample,
        [folds],
        Settings(SEED, settings.quick),
        progress,
        keep=[candidate.name for candidate in finalists],
        pooled=True,
    )
    tested = []
    for name, part in parts.items():
        for candidate in finalists:
            model = validation.models[candidate.name][EVERYONE]
            unseen = Sample.of(part, candidate.usable_features(features), RECORDS.classes)
            details = {EVERYONE: model.details()}
            tested.append(
                HeldOut(candidate.name, name, part, [model.predict(unseen)], details=details)
            )
    analyses = analyse(tested[0], development, SEED)
    return PaperResult([*tested, *validation.held_out], analyses, (note,))


def _describe(parts: dict[str, pl.DataFrame]) -> str:
    development, test, later = parts["development"], parts["test"], parts.get("external")
    on_both_sides = set(development["patient_id"]) & set(test["patient_id"])
    external = (
        "There is no later period to hold out."
        if later is None
        else f"The external set is the {later.height:,} from {later['date'].min()!s} on."
    )
    return (
        f"{development.height:,} samples to develop on and {test.height:,} to test. Patients on "
        f"both sides: {len(on_both_sides):,}. {external}"
    )


CV_AUC = {
    "catboost": 0.939,
    "random_forest": 0.936,
    "xgboost": 0.935,
    "lightgbm": 0.935,
    "adaboost": 0.909,
    "neural_network": 0.651,
    "catboost_eight": 0.931,
    "xgboost_eight": 0.927,
    "lightgbm_eight": 0.927,
}

PAPER = Paper(
    citation="A machine learning model for predicting oligoclonal band positivity using routine "
    "cerebrospinal fluid and serum biochemical markers (SYNAPSI), doi:10.1093/ajcp/aqaf119",
    protocol=protocol,
    figures={
        ("ensemble", "test", "roc_auc"): 0.902,
        ("igg_index", "test", "roc_auc"): 0.795,
        ("ensemble", "test", "accuracy"): 0.836,
        ("ensemble", "test", "sensitivity"): 0.728,
        ("ensemble", "test", "specificity"): 0.916,
        ("igg_index", "test", "sensitivity"): 93 / 144,
        ("igg_index", "test", "specificity"): 168 / 198,
        ("ensemble", "external", "accuracy"): 44 / 49,
        ("ensemble", "external", "sensitivity"): 24 / 25,
        **{(model, "cv", "roc_auc"): auc for model, auc in CV_AUC.items()},
    },
    flaws="The paper's data are private, so its figures cannot be checked. It reports one test "
    "set, does not say that a patient's samples stay on one side of it, and takes 49 later "
    "samples from the same laboratory as its external set.",
)
