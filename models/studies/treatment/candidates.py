"""The paper's models, and the sets of them that the Robustness page compares."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from models.core.estimators import Linear, Trees
from models.core.study import Candidate, NoiseComparison, Settings
from models.studies.treatment.optimal import why_unavailable
from models.studies.treatment.rivals import CLUSTERS, AlwaysHighDose, ClusterVote, Lasso
from models.studies.treatment.tree_models import (
    Cart,
    HyperplaneTree,
    OptimalTree,
    TopThreeCart,
    TreeModel,
)

DEPTH = 4
SPLITS, QUICK_SPLITS = 40, 16
COMPARED_DEPTHS = (2, 4, 6, 8)
FOLLOWS_COSTS = "Its calls count a missed low dose three times."


def declare_candidates(depth: int) -> dict[str, Candidate]:
    """The candidates by name. CART stands in for the optimal tree if pystreed is not installed."""
    unavailable = why_unavailable()
    basis = "CART" if unavailable else "the optimal tree"

    def best_tree(settings: Settings, *, robust: bool = False) -> TreeModel:
        if unavailable:
            return Cart(depth, settings.seed, robust=robust)
        splits = QUICK_SPLITS if settings.quick else SPLITS
        return OptimalTree(depth, settings.seed, splits=splits, robust=robust)

    declared = (
        Candidate(
            "optimal_tree",
            "Optimal tree",
            best_tree,
            note=f"Depth {depth}, over {SPLITS} candidate splits ({QUICK_SPLITS} in a quick run). "
            f"{FOLLOWS_COSTS}",
            unavailable=unavailable,
        ),
        Candidate("cart", "CART", lambda s: Cart(depth, s.seed), note=FOLLOWS_COSTS),
        Candidate(
            "always_high_dose", "Always high dose", lambda _: AlwaysHighDose(), role="baseline"
        ),
        Candidate(
            "cart_top_three",
            "CART on three utilities",
            lambda s: TopThreeCart(depth, s.seed),
            note=f"The three are chosen inside each fold. {FOLLOWS_COSTS}",
        ),
        Candidate(
            "robust_tree",
            "Robustly trained tree",
            lambda s: best_tree(s, robust=True),
            note=f"As {basis}, with noisy copies of the training records. {FOLLOWS_COSTS}",
            in_quick=False,
        ),
        Candidate(
            "hyperplane_tree",
            "Hyperplane tree (local search)",
            lambda s: HyperplaneTree(best_tree(s)),
            note=f"Improved from {basis}, and not proved optimal. {FOLLOWS_COSTS}",
            in_quick=False,
        ),
        Candidate(
            "kmeans",
            "K-means clusters",
            lambda s: ClusterVote(s.seed),
            note=f"The commonest label in each of {CLUSTERS} clusters.",
        ),
        Candidate(
            "logistic_regression",
            "Multinomial regression",
            lambda _: Linear(LogisticRegression(C=np.inf, max_iter=1000)),
        ),
        Candidate("lasso", "Multinomial regression with lasso", lambda s: Lasso(s.seed)),
        Candidate(
            "random_forest",
            "Random forest",
            lambda s: Trees(
                RandomForestClassifier(
                    max_depth=10, min_samples_leaf=5, max_samples=0.5, random_state=s.seed
                )
            ),
            in_quick=False,
        ),
    )
    return {candidate.name: candidate for candidate in declared}


def plain_tree(declared: dict[str, Candidate]) -> Candidate:
    """The tree that is the same as the robust tree, but is trained without noisy copies."""
    return declared["cart" if declared["optimal_tree"].unavailable else "optimal_tree"]


def noise_comparisons(declared: dict[str, Candidate]) -> tuple[NoiseComparison, ...]:
    def of_depth(depth: int) -> Candidate:
        return Candidate(f"cart_{depth}", f"Depth {depth}", lambda s: Cart(depth, s.seed))

    return (
        NoiseComparison(
            "Tree depth",
            tuple(map(of_depth, COMPARED_DEPTHS)),
            "CART at each depth. A flatter line is a tree that minds errors less.",
        ),
        NoiseComparison(
            "Robust training",
            (plain_tree(declared), declared["robust_tree"]),
            "The robustly trained tree also learns from three copies of its own training records, "
            "with noise of 0.5, 1 and 1.5 standard deviations on their top three utilities.",
        ),
        NoiseComparison(
            "Lasso",
            (declared["logistic_regression"], declared["lasso"]),
            "The lasso drops the utilities that add little, so errors in those cannot matter.",
        ),
    )
