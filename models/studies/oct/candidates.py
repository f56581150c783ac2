"""The five classifiers, and two plain baselines."""

from functools import partial

from models.core.estimators import ClinicalScore
from models.core.study import Candidate
from models.studies.oct.classifiers import CLASSIFIERS, recipes
from models.studies.oct.selecting import ExplainedSelecting, Selecting
from warehouse.tables.oct import SUMMARIES

FEATURES = tuple(SUMMARIES)


def _candidate(name: str, model: type[Selecting] = ExplainedSelecting, note: str = "") -> Candidate:
    build = partial(model, recipes(name))
    return Candidate(name, CLASSIFIERS[name].title, build, features=FEATURES, note=note)


BASELINES = (
    Candidate(
        "gcipl_thickness",
        "GCL + IPL thickness",
        lambda _: ClinicalScore(),
        role="baseline",
        features=("gcipl_mean",),
        note="The mean over all zones.",
    ),
    Candidate(
        "age_only",
        "Age alone",
        lambda _: ClinicalScore(),
        role="baseline",
        features=("age",),
        note="Shows how far the groups can be told apart without a scan.",
    ),
)

CANDIDATES = (
    _candidate("svm_rbf"),
    *BASELINES,
    _candidate("svm_linear"),
    _candidate("logistic_regression"),
    _candidate("lda"),
    _candidate("knn", Selecting, "Its features are ranked by sampled SHAP values."),
)
