"""The method that a nightly job calls."""

from __future__ import annotations

from dataclasses import dataclass

from ranvier.interface.base import in_home
from ranvier.interface.loading import LoadResult, counts_of
from ranvier.interface.modelling import Modelling
from warehouse.progress import Progress, silently


@dataclass(frozen=True)
class UpdateResult(LoadResult):
    scored: dict[str, int]
    """How many records were scored, for each study whose predictions were out of date."""


class Updating(Modelling):
    @in_home("Updating the cohort")
    def update(self, cohort: str, *, progress: Progress = silently) -> UpdateResult:
        """Read the latest load's sources again with its map, as the whole tables, then score.

        After an error the Overview shows its reason to managers, until an update succeeds.
        """
        from etl.loading.report import describe_load, next_steps, stale_studies
        from etl.loading.update import (
            NOT_SCORED,
            clear_failure,
            recording_failure,
            repeat_latest_load,
        )

        repeated = repeat_latest_load(cohort)
        loaded, done = repeated.loaded, describe_load(repeated.loaded)
        messages, scored = [*done.stored, *done.problems], {}
        if repeated.tables_left_out:
            messages.append(
                "These tables came from earlier loads, and were not read again: "
                f"{', '.join(repeated.tables_left_out)}."
            )
        with recording_failure(cohort, NOT_SCORED):
            for study in stale_studies(cohort):
                scoring = self.score(cohort, study, progress=progress)
                messages.append(f"{study}: {scoring}")
                scored[study] = scoring.counts["scored"].item()
        messages += next_steps(cohort)
        clear_failure(cohort)
        is_stored, counts = bool(loaded.load_ids), counts_of(loaded.plan)
        return UpdateResult(cohort, is_stored, counts, scored, messages=messages)
