"""The paper's model, eight baselines and three ablations, with the boosters and a lesion count."""

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from models.core.boosters import booster_candidates
from models.core.estimators import Calibrated, ClinicalScore, Estimator, Linear, Trees
from models.core.study import Candidate
from models.studies.cis.two_stage import DEMOGRAPHICS, TwoStage
from warehouse.studies.cis.records import RECORDS

CLINICAL = tuple(name for name in RECORDS.feature_names if name not in DEMOGRAPHICS)

PAPER_CANDIDATES = (
    Candidate("two_stage", "Two-stage model", lambda _: TwoStage()),
    Candidate(
        "lesion_count",
        "Lesion count",
        lambda _: ClinicalScore(),
        role="baseline",
        features=RECORDS.in_groups("MRI", "CSF"),
        note="The number of MRI regions with lesions, plus one for oligoclonal bands.",
    ),
    Candidate("logistic_regression", "Logistic regression", lambda _: Linear()),
    Candidate(
        "random_forest",
        "Random forest",
        lambda s: Trees(RandomForestClassifier(max_depth=10, random_state=s.seed)),
    ),
    Candidate(
        "gradient_boosting",
        "Gradient boosting",
        lambda s: Trees(GradientBoostingClassifier(random_state=s.seed)),
    ),
    Candidate("svm", "Support vector machine", lambda s: Calibrated(SVC(), s.seed)),
    Candidate("knn", "Nearest neighbours", lambda _: Estimator(KNeighborsClassifier())),
    Candidate("naive_bayes", "Naive Bayes", lambda _: Estimator(GaussianNB())),
    Candidate(
        "decision_tree",
        "Decision tree",
        lambda s: Trees(DecisionTreeClassifier(max_depth=10, random_state=s.seed)),
    ),
    Candidate(
        "neural_network",
        "Neural network",
        lambda s: Estimator(MLPClassifier((100, 50), max_iter=500, random_state=s.seed)),
        in_quick=False,
    ),
    Candidate(
        "demographics_only", "Demographics only", lambda _: Linear(), "ablation", DEMOGRAPHICS
    ),
    Candidate("clinical_only", "Clinical findings only", lambda _: Linear(), "ablation", CLINICAL),
    Candidate(
        "single_stage",
        "All features in one stage",
        lambda _: Linear(),
        "ablation",
        note="The same model as logistic regression; the paper lists it twice.",
    ),
)

CANDIDATES = (
    *PAPER_CANDIDATES,
    *booster_candidates(n_estimators=150, max_depth=3, learning_rate=0.05),
)
