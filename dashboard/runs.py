"""A stored run, as pages read it."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from dashboard.shell.data import query, rows
from dashboard.shell.scope import Scope


@dataclass(frozen=True)
class Run:
    scope: Scope
    row: dict[str, Any]
    """Its row of `runs`."""

    @classmethod
    def find(cls, scope: Scope, run_id: int) -> "Run":
        return cls(scope, rows("FROM runs WHERE run_id = $run", run=run_id)[0])

    @property
    def id(self) -> int:
        return self.row["run_id"]

    @property
    def lead(self) -> str:
        return self.row["model"]

    @property
    def metric(self) -> str:
        return self.row["headline_metric"]

    def leaderboard(self) -> pl.DataFrame:
        return query("FROM leaderboard WHERE run_id = $run ORDER BY value DESC, model", run=self.id)

    def models(self) -> pl.DataFrame:
        """In the order in which the study declares them, the lead first."""
        return query("FROM store.models WHERE run_id = $run", run=self.id)

    def titles(self) -> dict[str, str]:
        return dict(self.models().select("model", "title").rows())

    def baselines(self) -> list[str]:
        return self.models().filter(role="baseline")["model"].to_list()

    def splits(self) -> list[str]:
        """The one that matters most for this scope's cohort comes first."""
        is_validation_cohort = self.row["validated_on"] == self.scope.cohort
        order = ["external"] * is_validation_cohort + ["test", "cv"]
        present = sorted(set(self.leaderboard()["split"]))
        return list(dict.fromkeys([*(split for split in order if split in present), *present]))

    def score(self, model: str, split: str, metric: str | None = None) -> dict[str, Any] | None:
        found = self.leaderboard().filter(model=model, split=split, metric=metric or self.metric)
        return next(iter(found.to_dicts()), None)

    def details(self, model: str, fold: int | None = None) -> dict[str, Any]:
        """What a fitted model said of itself: by default the final one, else fold 1's."""
        found = rows(
            """SELECT details FROM store.model_details
               WHERE run_id = $run AND model = $model AND fold = coalesce($fold, fold)
               ORDER BY fold LIMIT 1""",
            run=self.id,
            model=model,
            fold=fold,
        )
        return json.loads(found[0]["details"]) if found else {}

    def analysis(self, name: str) -> pl.DataFrame:
        """One of the study's own summary tables; empty if this run has none by that name."""
        stored = query(
            "SELECT row FROM analyses WHERE run_id = $run AND name = $name ORDER BY position",
            run=self.id,
            name=name,
        )
        return pl.DataFrame(list(map(json.loads, stored["row"])), infer_schema_length=None)

    def latest(self, condition: str) -> "Run | None":
        """The newest run of this study on the same cohort that meets a condition on `runs`."""
        found = rows(
            f"""FROM runs WHERE study = $study AND trained_on = $trained_on AND {condition}
                ORDER BY run_id = $run DESC, run_id DESC LIMIT 1""",
            study=self.scope.study,
            trained_on=self.row["trained_on"],
            run=self.id,
        )
        return Run(self.scope, found[0]) if found else None
