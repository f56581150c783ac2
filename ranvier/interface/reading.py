"""Methods that only read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ranvier.interface.base import Folder, in_home
from warehouse.wording import metric_name

if TYPE_CHECKING:
    import polars as pl

    from warehouse.read.results.status import ChampionStatus


@dataclass(frozen=True)
class Status:
    cohorts: pl.DataFrame
    """Each `cohort`, whether it is `simulated`, and its number of `patients`."""
    studies: pl.DataFrame
    """The `records`, `champion` and the champion's `result` for each `cohort` and `study`."""
    next_steps: list[str]
    """The commands that would bring the predictions up to date."""


class Queries(Folder):
    @in_home("Reading the table")
    def table(self, name: str, cohort: str, *, group: str | None = None) -> pl.DataFrame:
        """The rows of a table that belong to a cohort, a release or one of their groups."""
        from warehouse.read.adhoc import public_table
        from warehouse.read.groups import find_population

        return public_table(find_population(cohort, group), name)

    @in_home("Running the query")
    def sql(self, query: str, *parameters: object) -> pl.DataFrame:
        """Run one read-only DuckDB query, with a parameter for each `?` in it."""
        from warehouse.read.adhoc import run_query

        return run_query(query, parameters)

    @in_home("Reading the warehouse")
    def status(self) -> Status:
        """Say what the warehouse holds, and what to do next."""
        import polars as pl

        from warehouse.read.cohorts import populations, size
        from warehouse.read.population import Viewer
        from warehouse.read.releases import all_releases
        from warehouse.read.results.status import every_study_status, next_step
        from warehouse.store.recovery.health import require_undamaged

        require_undamaged()
        cohorts, statuses = populations(Viewer()), every_study_status(Viewer())
        live = [status.scope for status in statuses if status.scope.cohort not in all_releases()]
        return Status(
            pl.DataFrame(
                [(name, each.simulated, size(each)) for name, each in cohorts.items()],
                ["cohort", "simulated", "patients"],
                orient="row",
            ),
            pl.DataFrame(
                [
                    (s.scope.cohort, s.scope.study, s.records, *_describe_champion(s.champion))
                    for s in statuses
                ],
                ["cohort", "study", "records", "champion", "result"],
                orient="row",
            ),
            [step for scope in live if (step := next_step(scope))],
        )


def _describe_champion(champion: ChampionStatus | None) -> tuple[str, str]:
    if champion is None:
        return "none", ""
    run = champion.run
    score = run.main_score
    state = (
        " (train again)" if champion.needs_training else " (out of date)" if champion.stale else ""
    )
    return (
        f"{champion.title}, run {run.id}{state}",
        f"{metric_name(run.metric)} {score} in {run.trained_on}" if score else "not tested here",
    )
