"""The paper's evaluation: one stratified 70/30 split, and deeper trees."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from models.core.folds import EVERYONE
from models.core.model import Model
from models.core.parallel import in_parallel
from models.core.sample import Sample, recorded_features
from models.core.study import Candidate, HeldOut, Paper, PaperResult, Settings
from models.evaluation.bootstrap import draw_metrics, interval
from models.evaluation.noise import Noise
from models.studies.treatment.candidates import declare_candidates
from models.studies.treatment.tree_models import Cart, TopThreeCart
from warehouse.progress import Progress
from warehouse.studies.treatment.records import RECORDS

TEST_SHARE = 0.3
DEPTH = 5
CART_DEPTH, CART_COMPLEXITY = 7, 0.0025
LARGEST_NOISE_SD = 3


def protocol(records: pl.DataFrame, settings: Settings, progress: Progress) -> PaperResult:
    sample = Sample.of(records, recorded_features(records, RECORDS.feature_names), RECORDS.classes)
    parts = train_test_split(
        np.arange(len(sample)), test_size=TEST_SHARE, stratify=sample.y, random_state=settings.seed
    )
    train, test = map(np.sort, parts)
    declared = declare_candidates(DEPTH)
    entrants = _entrants(declared)
    tasks = [partial(_fitted, candidate, sample.rows(train), settings) for candidate in entrants]
    fitted = in_parallel(tasks, partial(progress, "Fitting models (test)"))
    models = {candidate.name: model for candidate, model in zip(entrants, fitted, strict=True)}

    def tested(name: str, inputs: Sample) -> HeldOut:
        details = {EVERYONE: models[name].details()}
        return HeldOut(name, "test", records[test], [models[name].predict(inputs)], details=details)

    clean = sample.rows(test)
    errors = np.random.default_rng(settings.seed).spawn(1)[0].normal(size=clean.x.shape)
    noisy = replace(clean, x=Noise.of(sample).added_to(clean.x, LARGEST_NOISE_SD * errors))
    plain = "plain_cart" if "plain_cart" in models else "optimal_tree"
    notes = [
        f"{len(train):,} profiles to train, {len(test):,} to test. Trees have depth {DEPTH}, but "
        f"CART is pruned from depth {CART_DEPTH}.",
        _under_noise(tested(plain, noisy), tested("robust_tree", noisy), settings.seed),
        *(f"{c.title} was left out: {c.unavailable}." for c in declared.values() if c.unavailable),
    ]
    return PaperResult(
        [tested(name, clean) for name in models if name in declared], notes=(*notes,)
    )


def _entrants(declared: dict[str, Candidate]) -> list[Candidate]:
    def pruned(name: str, kind: type[Cart]) -> Candidate:
        return replace(
            declared[name], build=lambda s: kind(CART_DEPTH, s.seed, complexity=CART_COMPLEXITY)
        )

    entrants = declared | {
        "cart": pruned("cart", Cart),
        "cart_top_three": pruned("cart_top_three", TopThreeCart),
    }
    if declared["optimal_tree"].unavailable:
        # The robust tree is then compared with an unpruned CART of the same depth.
        entrants["plain_cart"] = replace(declared["cart"], name="plain_cart")
    return [candidate for candidate in entrants.values() if not candidate.unavailable]


def _fitted(candidate: Candidate, sample: Sample, settings: Settings) -> Model:
    return candidate.build(settings).fit(sample)


def _under_noise(plain: HeldOut, robust: HeldOut, seed: int) -> str:
    before, after = (draw_metrics(h, RECORDS.classes, seed)["accuracy"] for h in (plain, robust))
    gain = interval(after - before)
    return (
        f"With {LARGEST_NOISE_SD} standard deviations of noise, accuracy is {after[0]:.3f} with "
        f"robust training and {before[0]:.3f} without: {gain:+.3f}. The paper has 0.62 and 0.55."
    )


TEST_ACCURACY = {
    "optimal_tree": 0.70,
    "cart": 0.70,
    "cart_top_three": 0.70,
    "robust_tree": 0.70,
    "hyperplane_tree": 0.71,
    "kmeans": 0.64,
    "always_high_dose": 0.64,
    "logistic_regression": 0.59,
    "lasso": 0.59,
}

PAPER = Paper(
    citation="Multiple Sclerosis Predictions and Sensitivity Analysis Using Robust Models",
    protocol=protocol,
    figures={(model, "test", "accuracy"): value for model, value in TEST_ACCURACY.items()},
    flaws="The paper's patients are draws from a decision model, and neither they nor its cost "
    "matrix are published, so its figures describe other data. It reports one split, without "
    "intervals.",
)
