"""Reads the champions of formats 1 and 2, which are skops files of fitted Python objects.

Only the objects' numbers are read, so it does not matter which version of
scikit-learn wrote them. The classes below must keep the attributes that `formula` reads.
"""

import io
import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

OLD_SUFFIX = ".skops"
SCHEMA = "schema.json"
OWN_TYPES = (
    "models.core.champion.Champion",
    "models.core.conformal.Calibration",
    *(f"models.core.estimators.{name}" for name in ("ClinicalScore", "Linear", "Trees")),
    "models.core.standardiser.Standardiser",
    "models.studies.cis.two_stage.TwoStage",
    "models.studies.course.forest.Forest",
    *(f"models.studies.ocb.ensemble.{name}" for name in ("Ensemble", "Member")),
    "models.studies.ocb.shapley.Leaves",
    "models.studies.ocb.tuning.Budget",
    *(f"models.studies.oct.classifiers.{name}" for name in ("Hyperplane", "Recipe")),
    "models.studies.oct.rbf_shap.RbfMachine",
    "models.studies.oct.selecting.ExplainedSelecting",
    *(f"models.studies.treatment.rivals.{name}" for name in ("AlwaysHighDose", "Lasso")),
    "models.studies.treatment.tree.Tree",
    *(f"models.studies.treatment.tree_models.{n}" for n in ("Cart", "OptimalTree", "TopThreeCart")),
)
"""Where each class is today. A file names the module that held it when the file was written."""
LIBRARY_TYPES = (
    "catboost.core.CatBoostClassifier",
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
)


def fitted_models(file: Path) -> dict[str, Any]:
    """The fields of the champion in a skops file, whose models are still fitted objects."""
    import skops.io

    modules = {name: module for module, _, name in (path.rpartition(".") for path in OWN_TYPES)}

    def relocated(node: dict[str, Any]) -> dict[str, Any]:
        if str(node.get("__module__")).startswith("models."):
            node["__module__"] = modules[node["__class__"]]
        return node

    content = io.BytesIO(file.read_bytes())
    with warnings.catch_warnings(action="ignore"):
        # Of two members with one name the later is read, which spares repacking a large forest.
        with zipfile.ZipFile(content, "a") as archive:
            schema = json.loads(archive.read(SCHEMA), object_hook=relocated)
            archive.writestr(SCHEMA, json.dumps(schema))
        return vars(skops.io.loads(content.getvalue(), trusted=[*LIBRARY_TYPES, *OWN_TYPES]))
