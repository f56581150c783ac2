"""Fitted models as skops files, which unlike pickles cannot run code when they are opened."""

import warnings
import zipfile

import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from models.champion import Champion
from models.study import Study
from warehouse.errors import UserError
from warehouse.generations import read
from warehouse.home import folder
from warehouse.status import command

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
    with read() as db:
        file = db.value("SELECT model_file FROM store.runs WHERE run_id = $run", run=run_id)
    advice = (
        f"Its stored results still open. Train again: {command('train', study.name, trained_on)}"
    )
    if file is None:
        raise UserError(
            f"The models of run {run_id} were pruned, or erased with a patient. {advice}"
        )
    try:
        with warnings.catch_warnings():
            # scikit-learn makes no promise that another version's model predicts the same.
            warnings.simplefilter("error", InconsistentVersionWarning)
            return skops.io.load(
                folder("models") / file, trusted=[*TRUSTED_TYPES, *study.stored_types]
            )
    except Exception as error:  # Each library fails in its own way on a file that it cannot read.
        cause = type(error).__name__
        raise UserError(
            f"The models of run {run_id} cannot be loaded ({cause}). {advice}"
        ) from error
