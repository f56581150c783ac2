"""Methods for trying Ranvier out on simulated patients, and for opening the dashboard."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ranvier.interface.base import Folder, in_home
from warehouse.progress import Progress, named_step, silently

if TYPE_CHECKING:
    from warehouse.read.results.status import StudyStatus

DEMO_PREFIX = "demo_"
DEFAULT_PORT = 8501
LOOPBACK = "127.0.0.1"


class Demo(Folder):
    @in_home("Preparing the demo")
    def demo(self, *, progress: Progress = silently) -> None:
        """Simulate and train a cohort for every study that has none yet."""
        from warehouse.studies import record_sets

        simulators = {study: records.simulator for study, records in record_sets().items()}
        own = {study: DEMO_PREFIX + simulator for study, simulator in simulators.items()}
        loaded = {(status.scope.study, status.scope.cohort) for status in _statuses()}
        for study in dict.fromkeys(simulators.values()):
            if (study, own[study]) not in loaded:
                progress(f"Simulating {own[study]}", 0, 1)
                _simulate(study, own[study])
        statuses = [status for status in _statuses() if status.scope.cohort in own.values()]
        # The registry's patients also have other studies' records, which those champions score.
        for status in sorted(statuses, key=lambda s: s.scope.cohort != own[s.scope.study]):
            study, cohort, champion = status.scope.study, status.scope.cohort, status.champion
            if champion is None or champion.needs_training:
                _predict(study, cohort, own[study], progress, training=cohort == own[study])
            elif champion.needs_scoring:
                _predict(study, cohort, None, progress, training=False)

    @named_step("Simulating the export")
    def sample(self, folder: str | Path) -> list[Path]:
        """Write two months of a simulated registry's export, and return their paths."""
        from etl.simulators.course.sample_export import write_sample_export

        return [month.resolve() for month in write_sample_export(Path(folder))]

    def serve(
        self, *, port: int = DEFAULT_PORT, host: str = LOOPBACK, open_browser: bool = False
    ) -> None:
        """Run the dashboard in this process, until the process is stopped."""
        from dashboard.server import run_server

        os.environ["RANVIER_HOME"] = str(self.path)  # The server starts threads of its own.
        run_server(host, port, open_browser=open_browser)


def _statuses() -> list[StudyStatus]:
    from warehouse.read.population import Viewer
    from warehouse.read.results.status import every_study_status

    return every_study_status(Viewer(real_cohorts=False))


def _simulate(study: str, cohort: str) -> None:
    from etl.loading.load import load
    from etl.loading.plan import LoadRequest
    from etl.loading.simulate import simulated_delivery
    from etl.simulators import simulators

    load(simulated_delivery(study, simulators()[study].demo_patients, seed=0), LoadRequest(cohort))


def _predict(
    study: str, cohort: str, using: str | None, progress: Progress, *, training: bool
) -> None:
    from models.core.study import Settings
    from models.jobs.scoring import score
    from models.jobs.training import Request, train
    from models.studies import find_study

    progress(f"{'Training' if training else 'Scoring'} {study} on {cohort}", 0, 1)
    if training:
        train(Request(find_study(study), cohort, settings=Settings(quick=True)), progress)
    else:
        score(study, cohort, using, progress)
