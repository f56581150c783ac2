"""Where each study stands in a cohort, and what to do next."""

from dataclasses import dataclass

from warehouse.errors import UserError
from warehouse.read.asking import ask, first
from warehouse.read.cohorts import populations, studies_of
from warehouse.read.population import Population, Scope, Viewer
from warehouse.read.results.runs import Run, find_run
from warehouse.wording import command, remake_command


@dataclass(frozen=True)
class ChampionStatus:
    scope: Scope
    run_id: int
    title: str
    stale: bool
    """Whether the cohort's data is newer than the predictions."""

    @property
    def run(self) -> Run:
        return find_run(self.scope, self.run_id)

    @property
    def needs_training(self) -> bool:
        """Whether the champion must be trained again, as scoring cannot mend its predictions."""
        return self.run.leaks or (self.stale and not self.run.has_models)

    @property
    def needs_scoring(self) -> bool:
        return self.stale and not self.needs_training


@dataclass(frozen=True)
class StudyStatus:
    scope: Scope
    patients: int
    records: int
    champion: ChampionStatus | None


def champion_of(scope: Scope) -> ChampionStatus | None:
    return first(ChampionStatus, ask(scope, "FROM champions WHERE study = $study"), scope=scope)


def exportable_run(scope: Scope) -> Run:
    """The champion's run, if it was trained on the scope's cohort and may be used."""
    champion = champion_of(scope)
    if champion is None or not champion.run.is_exportable:
        raise UserError(
            f"Cohort '{scope.cohort}' has no {scope.study} champion to export. Only a model that "
            "was trained on the cohort itself, and is still stored, can be exported. Train one "
            f"with `{command('train', scope.study, scope.cohort)}`."
        )
    return champion.run


def why_too_few_inputs(scope: Scope, record_id: str) -> str | None:
    """The reason that a record has too few inputs for the champion, or None if it has enough."""
    champion = champion_of(scope)
    if champion is None:
        return None
    inputs = [name for name in champion.run.features if name in scope.records.feature_names]
    record = ask(scope, f"FROM {scope.records.table} WHERE record_id = $record", record=record_id)
    return next(iter(record.select(scope.records.why_too_few_inputs(inputs)).to_series()), None)


def study_status(scope: Scope) -> StudyStatus:
    counts = ask(scope, f"SELECT count(DISTINCT patient_id), count(*) FROM {scope.records.table}")
    patients, records = counts.row(0)
    return StudyStatus(scope, patients, records, champion_of(scope))


def study_statuses(population: Population) -> list[StudyStatus]:
    return [study_status(population.in_study(study)) for study in studies_of(population)]


def every_study_status(viewer: Viewer) -> list[StudyStatus]:
    return [status for each in populations(viewer).values() for status in study_statuses(each)]


def outdated_champions(population: Population) -> list[ChampionStatus]:
    """The champions whose predictions need scoring or training."""
    champions = (champion_of(population.in_study(study)) for study in studies_of(population))
    return [each for each in champions if each and (each.stale or each.needs_training)]


def next_step(scope: Scope) -> str | None:
    """The command that would bring the study's predictions up to date, if they are not."""
    champion = champion_of(scope)
    if champion is None:
        return command("train", scope.study, scope.cohort)
    if champion.needs_training:
        return remake_command(scope.study, scope.cohort, champion.run.protocol)
    return command("score", scope.study, scope.cohort) if champion.stale else None
