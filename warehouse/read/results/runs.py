"""Stored runs and their results, which sum up the whole cohort that was trained on."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

import polars as pl

from warehouse.intervals import Estimate
from warehouse.read.asking import ask_about_everyone, each, first
from warehouse.read.population import Scope
from warehouse.schema.analyses import Analysis
from warehouse.store.migrations.leaky_runs import is_leaky

SMALL_COHORT_PATIENTS = 300


@dataclass(frozen=True)
class Score(Estimate):
    model: str
    title: str
    role: str
    split: str
    metric: str
    cohort: str
    patients: int
    records: int


@dataclass(frozen=True)
class Comparison(Estimate):
    """The paired difference in a metric between `model` and `against`."""

    model: str
    against: str

    @property
    def judgement(self) -> Literal["better", "worse", "within noise"]:
        if self.ci_low > 0:
            return "better"
        return "worse" if self.ci_high < 0 else "within noise"


@dataclass(frozen=True)
class Run:
    scope: Scope
    """The cohort and study in view. The run may have been trained on another cohort."""
    id: int
    trained_on: str
    """The cohort that the run belongs to. An imported model was only tested on that cohort."""
    imported_from: str | None
    protocol: str
    validated_on: str | None
    lead: str
    """The model that is explained, and that may be champion."""
    metric: str
    classes: list[str]
    features: list[str]
    simulated: bool
    data_fingerprint: str
    seed: int
    settings: str
    versions: str
    """The libraries' versions, as a JSON object. `settings` is a JSON object too."""
    paper: str
    paper_flaws: str
    notes: list[str]
    trained_at: datetime
    seconds: float
    has_models: bool
    pruned: bool
    exclusion_reasons: list[str]

    def ask(self, sql: str, /, **params: Any) -> pl.DataFrame:
        """Query a summary of the run, with `$run`, `$lead` and `$classes` given."""
        return ask_about_everyone(sql, run=self.id, lead=self.lead, classes=self.classes, **params)

    @property
    def training_cohort(self) -> str:
        """The cohort that the model learned from, in plain text."""
        return f"{self.imported_from}, imported" if self.imported_from else self.trained_on

    @property
    def main_split(self) -> str:
        """The name of the main evaluation: cross-validation, or an imported model's local test."""
        return "external" if self.imported_from else "cv"

    @property
    def main_score(self) -> Score | None:
        """The lead model's score in the main evaluation, or None for an untested imported model."""
        return self.score(self.lead, self.main_split)

    @property
    def leaks(self) -> bool:
        """Whether an earlier release trained it on records that were chosen by their label."""
        return is_leaky(self.protocol, self.exclusion_reasons)

    @property
    def is_exportable(self) -> bool:
        is_own = self.trained_on == self.scope.cohort and not self.imported_from
        return is_own and self.has_models and not self.leaks

    @property
    def lead_was_chosen(self) -> bool | None:
        """Whether a person named the lead model. None if an earlier release did not record that."""
        return json.loads(self.settings).get("chosen")

    def leaderboard(self) -> pl.DataFrame:
        return self.ask("FROM leaderboard WHERE run_id = $run ORDER BY value DESC, model")

    def models(self) -> pl.DataFrame:
        """The run's models, the lead first: `model`, `title`, `role`, `note` and `explainable`."""
        return self.ask("FROM store.models WHERE run_id = $run")

    def titles(self) -> dict[str, str]:
        return dict(self.models().select("model", "title").rows())

    def possible_champions(self) -> dict[str, str]:
        """The titles of the other models here that could be trained as the cohort's champion."""
        if self.protocol != "default" or self.trained_on != self.scope.cohort:
            return {}
        others = self.models().filter("explainable", pl.col("model") != self.lead)
        return dict(others.select("model", "title").rows())

    def splits(self) -> list[str]:
        """The run's evaluations, beginning with the most relevant to the scope's cohort."""
        order = ["test", "cv"]
        if self.validated_on == self.scope.cohort:
            order.insert(0, "external")
        present = sorted(set(self.leaderboard()["split"]))
        return list(dict.fromkeys([*(split for split in order if split in present), *present]))

    def scores(self, **equal_to: str) -> list[Score]:
        """The rows of the leaderboard that have these values, the highest first."""
        rows = self.leaderboard().filter(**equal_to)
        return each(Score, rows.with_columns(pl.col("value", "^ci_.*$").fill_null(float("nan"))))

    def score(self, model: str, split: str, metric: str | None = None) -> Score | None:
        return next(iter(self.scores(model=model, split=split, metric=metric or self.metric)), None)

    def baselines(self, split: str) -> list[Score]:
        """The plain baselines' scores, the strongest first. A model has to beat the strongest."""
        scores = self.scores(role="baseline", split=split, metric=self.metric)
        return [score for score in scores if score.is_defined]

    def comparison(
        self, model: str, against: str, split: str, metric: str | None = None
    ) -> Comparison | None:
        pairs = self.ask(
            """SELECT *, difference AS value FROM comparisons
               WHERE run_id = $run AND difference IS NOT NULL"""
        )
        key = {"model": model, "against": against, "split": split, "metric": metric or self.metric}
        return first(Comparison, pairs.filter(**key))

    def against_baseline(self, split: str | None = None) -> tuple[Score, Comparison] | None:
        """The strongest plain baseline, and how the lead model compares with it."""
        split = split or self.main_split
        for baseline in self.baselines(split)[:1]:
            if comparison := self.comparison(self.lead, baseline.model, split):
                return baseline, comparison
        return None

    def leads_with_baseline(self) -> bool:
        return self.lead in self.models().filter(role="baseline")["model"]

    def subgroup_scores(self) -> pl.DataFrame:
        """The lead model's rows of `subgroup_metrics`, without sites closed to the viewer."""
        return self.ask(
            """FROM subgroup_metrics WHERE run_id = $run AND model = $lead
                 AND (subgroup_by <> 'site' OR $sites::VARCHAR[] IS NULL
                      OR list_contains($sites::VARCHAR[], subgroup))
               ORDER BY subgroup_by, subgroup, split""",
            sites=self.scope.viewer.sites,
        )

    def exclusions(self) -> dict[str | None, int]:
        """How many records were left out for each reason, and under None how many were not."""
        counts = self.ask(
            """SELECT exclusion, records FROM store.exclusions WHERE run_id = $run
               ORDER BY exclusion IS NULL, records DESC"""
        )
        return dict(counts.rows())

    def paper_figures(self) -> pl.DataFrame:
        return self.ask(
            "SELECT model, split, metric, value FROM store.paper_figures WHERE run_id = $run"
        )

    def details(self, model: str, fold: int | None = None) -> dict[str, Any]:
        """The details stored for a fitted model, with their `fold`: by default the lowest fold."""
        found = self.ask(
            """SELECT fold, details FROM store.model_details
               WHERE run_id = $run AND model = $model AND fold = coalesce($fold, fold)
               ORDER BY fold LIMIT 1""",
            model=model,
            fold=fold,
        )
        return next((json.loads(details) | {"fold": fold} for fold, details in found.rows()), {})

    def analysis(self, declared: Analysis) -> pl.DataFrame:
        """One of the study's own summary tables. It has its columns even if it has no rows."""
        stored = self.ask(
            "SELECT row FROM analyses WHERE run_id = $run AND name = $name ORDER BY position",
            name=declared.name,
        )
        return pl.DataFrame(list(map(json.loads, stored["row"])), declared.columns)

    def latest(self, protocol: str, *, validated: bool | None = None) -> "Run | None":
        """The newest run on the same cohort with this protocol, or this run if it matches.

        `validated` also requires that a run was, or was not, tested on another cohort.
        """
        alike = _runs(self.scope, "trained_on = $trained_on", trained_on=self.trained_on)
        of_the_kind = (
            run
            for run in (self, *alike)
            if run.protocol == protocol and validated in (None, bool(run.validated_on))
        )
        return next(of_the_kind, None)

    def external_tests(self) -> list["Run"]:
        """One run for each other cohort that tested this run's lead model: this run, or the newest.

        Each run is returned with that model as its `lead`, even if another model led the run.
        """
        alike = _runs(self.scope, "trained_on = $trained_on", trained_on=self.trained_on)
        tests: dict[str, Run] = {}
        for run in () if self.imported_from else (self, *alike):
            if run.validated_on and run.score(self.lead, "external"):
                tests.setdefault(run.validated_on, replace(run, lead=self.lead))
        return list(tests.values())

    def external_test(self) -> "Run | None":
        return next(iter(self.external_tests()), None)

    def external_fall(self) -> tuple[Score, Score] | None:
        """The lead's cross-validated and external scores, if the second is clearly lower."""
        inside, outside = self.score(self.lead, "cv"), self.score(self.lead, "external")
        return (inside, outside) if inside and outside and outside.ci_high < inside.value else None


def find_run(scope: Scope, run_id: int) -> Run:
    [run] = _runs(scope, "run_id = $run", run=run_id)
    return run


def runs_of(scope: Scope) -> list[Run]:
    """The runs that were trained or tested on the cohort, or that predict for it, newest first."""
    return _runs(
        scope,
        """$cohort IN (trained_on, validated_on)
           OR run_id IN (SELECT run_id FROM store.champions WHERE cohort = $cohort)""",
        cohort=scope.cohort,
    )


def _runs(scope: Scope, condition: str, **params: Any) -> list[Run]:
    found = ask_about_everyone(
        f"""SELECT * RENAME (run_id AS id, model AS "lead", headline_metric AS metric)
            FROM runs WHERE study = $study AND ({condition}) ORDER BY id DESC""",
        study=scope.study,
        **params,
    )
    return each(Run, found, scope=scope)
