"""Methods that make and apply models."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

from ranvier.interface.base import Folder, Result, in_home
from warehouse.errors import UserError
from warehouse.progress import Progress, silently
from warehouse.wording import counted

if TYPE_CHECKING:
    import polars as pl

    from models.jobs.scoring import Scoring
    from warehouse.read.results.runs import Run


@dataclass(frozen=True)
class TrainingResult(Result):
    run_id: int
    champion: str | None
    """The model that became the champion. None if the champion is unchanged."""
    leaderboard: pl.DataFrame
    """Each model's score in the study's main metric, for each `split`, the highest first."""

    @classmethod
    def of(cls, run: Run) -> TrainingResult:
        scores = run.leaderboard().filter(metric=run.metric).sort("split", maintain_order=True)
        champion = run.lead if run.has_models else None
        return cls(run.id, champion, scores, messages=[*_describe_run(run)])


@dataclass(frozen=True)
class ScoringResult(Result):
    counts: pl.DataFrame
    """A row for each `study`, with the `run_id` that predicted and how many records it `scored`."""


class Modelling(Folder):
    @in_home("Training")
    def train(
        self,
        study: str,
        cohort: str,
        *,
        protocol: Literal["default", "paper"] = "default",
        model: str | None = None,
        validate_on: str | None = None,
        quick: bool = False,
        seed: int = 0,
        progress: Progress = silently,
    ) -> TrainingResult:
        """Evaluate every candidate of a study, and store its champion's predictions."""
        from models.core.study import Settings
        from models.jobs.training import Request, train
        from models.studies import find_study
        from warehouse.read.population import Scope
        from warehouse.read.results.runs import find_run

        if protocol not in ("default", "paper"):
            raise UserError(f"The protocol is 'default' or 'paper', not '{protocol}'.")
        found = find_study(study)
        request = Request(found, cohort, protocol, model, validate_on, Settings(seed, quick))
        return TrainingResult.of(
            find_run(Scope(cohort, study=found.name), train(request, progress))
        )

    @in_home("Scoring")
    def score(
        self,
        cohort: str,
        study: str | None = None,
        *,
        using: str | None = None,
        progress: Progress = silently,
    ) -> ScoringResult:
        """Update the predictions of new and changed records, by default in every study."""
        import polars as pl

        from models.jobs.scoring import scorable_studies, score

        done, failures = {}, []
        for name in [study] if study else scorable_studies(cohort, using):
            try:
                done[name] = score(name, cohort, using, progress)
            except UserError as error:
                if study:
                    raise
                failures.append(f"{name} was not scored. {error}")
        messages = [("" if study else f"{name}: ") + _describe(done[name]) for name in done]
        if failures:
            raise UserError(" ".join([*failures, *messages]))
        return ScoringResult(
            pl.DataFrame([{"study": name, **asdict(done[name])} for name in done]),
            messages=messages if study else [*messages, *_still_outdated(cohort)],
        )

    @in_home("Changing the champion")
    def promote(self, run: int) -> Result:
        """Make an earlier run the champion again."""
        from models.jobs.scoring import promote
        from warehouse.read.results.runs import find_run
        from warehouse.read.results.status import next_step

        scope = promote(run)
        lead = find_run(scope, run).lead
        messages = [f"Run {run} ({lead}) is the {scope.study} champion of {scope.cohort}."]
        if step := next_step(scope):
            messages.append(f"The data is newer than its predictions. Next: {step}")
        return Result(messages=messages)


def _describe(done: Scoring) -> str:
    report = (
        f"Run {done.run_id} scored {counted(done.scored, 'new or changed record')}; "
        f"{done.unchanged:,} unchanged, {done.gone:,} no longer in the cohort."
    )
    if done.too_sparse:
        report += f" There are too few inputs to predict {counted(done.too_sparse, 'record')}."
    return report


def _still_outdated(cohort: str) -> list[str]:
    """Say which of the cohort's predictions are still out of date after scoring.

    The cohort whose champions were used may lack a study, and a load may have finished meanwhile.
    """
    from warehouse.read.population import Population
    from warehouse.read.results.status import next_step, outdated_champions

    return [
        f"The {each.scope.study} predictions are out of date. Next: {next_step(each.scope)}"
        for each in outdated_champions(Population(cohort))
    ] or [f"Every champion of {cohort} is up to date."]


def _describe_run(run: Run) -> Iterator[str]:
    yield from run.notes
    if run.simulated:
        yield "The data is simulated."
    result = f"{run.lead} is the champion." if run.has_models else "the champion is unchanged."
    if run.has_models and (against := run.against_baseline()):
        baseline, gap = against
        result += f" Against the plain baseline ({baseline.title}) it is {gap.judgement}."
    elif run.has_models and run.leads_with_baseline():
        result += " It is the plain baseline."
    yield f"Stored run {run.id}; {result}"
