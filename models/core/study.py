"""The declaration of a study. Its records and features are declared in `warehouse.studies`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from models.core.champion import Champion
from models.core.model import Explainable, Model, Prediction
from models.core.sample import Floats, Ints, Sample
from warehouse.progress import Progress
from warehouse.schema.analyses import Analysis
from warehouse.schema.records import RecordSet


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    quick: bool = False
    final: bool = True
    """False for the model of one fold, which may be tuned on a smaller budget."""


@dataclass(frozen=True)
class Candidate:
    name: str
    title: str
    build: Callable[[Settings], Model]
    role: Literal["candidate", "ablation", "baseline"] = "candidate"
    features: tuple[str, ...] | None = None
    """The features that the model may use, or None for all. One of them must be recorded."""
    note: str = ""
    """What a reader of the model's results should know, such as a subsample or a budget."""
    unavailable: str | None = None
    """Why the model cannot run here, such as an optional extra that is not installed."""
    in_quick: bool = True

    def is_explainable(self, settings: Settings) -> bool:
        return isinstance(self.build(settings), Explainable)

    def usable_features(self, recorded: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in recorded if self.features is None or name in self.features)


@dataclass(frozen=True)
class NoiseComparison:
    """Models to set side by side on the Robustness page, as noise on every input grows."""

    title: str
    candidates: tuple[Candidate, ...]
    """The models to fit on the run's folds. Each later model is compared with the first."""
    note: str


@dataclass(frozen=True)
class HeldOut:
    """A model's predictions for records that it never saw.

    Within one split, every model predicts the same records with the same folds, so that models
    can be compared in pairs.
    """

    model: str
    split: str
    records: pl.DataFrame
    repeats: list[Prediction]
    """The predictions of each repeat. The first repeat is stored, and all count in the metrics."""
    folds: list[Ints] | None = None
    """Each record's fold in each repeat. If given, AUC is the mean over folds."""
    p_values: Floats | None = None
    details: Mapping[int, dict[str, Any]] = field(default_factory=dict)
    """`Model.details` by fold. Fold 0 is the model fitted on all the training records."""


@dataclass(frozen=True)
class PaperResult:
    held_out: list[HeldOut]
    analyses: Mapping[Analysis, pl.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Paper:
    citation: str
    protocol: Callable[[pl.DataFrame, Settings, Progress], PaperResult]
    """Repeats the paper, flaws included, on a cohort's trainable records."""
    figures: Mapping[tuple[str, str, str], float]
    """What the paper reports, by model, split and metric."""
    flaws: str
    """Why the paper's figures differ from ours, in a sentence or two for the Leaderboard."""
    as_published: Callable[[pl.DataFrame], pl.DataFrame] = lambda records: records
    """Gives a cohort's records the paper's values and exclusions, where ours differ."""


@dataclass(frozen=True)
class Evaluation:
    """What the default protocol produced, for further analyses."""

    records: pl.DataFrame
    sample: Sample
    folds: Ints
    champion: Champion
    lead_fits: list[Model]
    """The fitted models that the champion's formulas were taken from, by fold."""
    held_out: list[HeldOut]
    settings: Settings
    progress: Progress
    notes: tuple[str, ...] = ()

    @property
    def lead(self) -> str:
        return self.held_out[0].model


@dataclass(frozen=True)
class Study:
    records: RecordSet
    candidates: tuple[Candidate, ...]
    """The models to compare, with at least one plain baseline for the others to beat."""
    own_models: tuple[str, ...]
    """Candidates' names. The first that is available is champion, unless a baseline beats it."""
    paper: Paper | None = None
    """The published protocol that the study can repeat, if it follows one."""
    headline_metric: str = "roc_auc"
    repeats: int = 1
    comparison_patients: int | None = None
    """The size of the subsample on which all but the lead model and the baselines are compared."""
    leave_site_out: bool = False
    analyses: tuple[Callable[[Evaluation], Mapping[Analysis, pl.DataFrame]], ...] = ()
    notes: Callable[[pl.DataFrame], list[str]] = lambda records: []
    """What the readers of any run should know about the cohort's records, excluded ones too."""
    follow_up_years: Callable[[pl.DataFrame], float | None] = lambda records: None
    """The median follow-up of some records, where that is the time frame of a predicted risk."""
    noise_comparisons: tuple[NoiseComparison, ...] = ()

    @property
    def name(self) -> str:
        return self.records.study
