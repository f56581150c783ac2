"""Fitted models as skops files, which unlike pickles cannot run code when they are opened.

A file knows Ranvier's own classes by name alone, so a class may move but must keep its name.
"""

import warnings
import zipfile

import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from models.core.champion import Champion
from models.core.conformal import Calibration
from models.core.estimators import ClinicalScore, Linear, Standardiser, Trees
from models.core.study import Study
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.store.generations import read
from warehouse.store.migrations.model_files import with_todays_modules
from warehouse.wording import command

SHARED_TYPES = (Calibration, Champion, ClinicalScore, Linear, Standardiser, Trees)
LIBRARY_TYPES = (
    "catboost.core.CatBoostClassifier",
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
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
            own_types = (*SHARED_TYPES, *study.stored_types)
            content = with_todays_modules(folder("models") / file, own_types)
            return skops.io.loads(content, trusted=[*LIBRARY_TYPES, *own_types])
    except Exception as error:  # Each library fails in its own way on a file that it cannot read.
        cause = type(error).__name__
        raise UserError(
            f"The models of run {run_id} cannot be loaded ({cause}). {advice}"
        ) from error
