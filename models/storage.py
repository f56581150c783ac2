"""Fitted models as skops files, which unlike pickles cannot run code when they are opened."""

import warnings
import zipfile

import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from models.champion import Champion
from models.study import Study
from warehouse.errors import UserError
from warehouse.generations import model_file

TRUSTED_TYPES = (
    "catboost.core.CatBoostClassifier",
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "models.champion.Champion",
    "models.conformal.Calibration",
    "models.estimators.ClinicalScore",
    "models.estimators.Linear",
    "models.estimators.Standardiser",
    "models.estimators.Trees",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
)


def serialise(champion: Champion) -> bytes:
    return skops.io.dumps(champion, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def load_champion(study: Study, run_id: int, trained_on: str) -> Champion:
    try:
        with warnings.catch_warnings():
            # scikit-learn makes no promise that another version's model predicts the same.
            warnings.simplefilter("error", InconsistentVersionWarning)
            return skops.io.load(model_file(run_id), trusted=[*TRUSTED_TYPES, *study.stored_types])
    except Exception as error:  # Each library fails in its own way on a file that it cannot read.
        raise UserError(
            f"The models of run {run_id} cannot be loaded ({type(error).__name__}). Its stored "
            f"results still open. Train again: ranvier train {study.name} --cohort {trained_on}"
        ) from error
