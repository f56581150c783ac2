"""Which release or load a population's figures come from."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

from warehouse.dates import When
from warehouse.read.asking import ask, ask_about_everyone, each
from warehouse.read.population import Population
from warehouse.settings import FROZEN_SETTINGS, frozen_settings


@dataclass(frozen=True)
class Release:
    cohort: str
    release_of: str
    released_at: datetime
    released_by: str
    ranvier_version: str
    patients_removed: int


def all_releases() -> dict[str, Release]:
    """Each release by its whole name, the latest first."""
    rows = ask_about_everyone("FROM releases ORDER BY released_at DESC, cohort")
    return {release.cohort: release for release in each(Release, rows)}


def source_of(population: Population) -> str:
    """The cohort that a release was copied from. Any other cohort is its own source."""
    release = all_releases().get(population.cohort)
    return release.release_of if release else population.cohort


def own_settings_of(population: Population) -> AbstractContextManager[None]:
    """A context in which the population's settings apply: a release's own copies, or else the
    home's."""
    return frozen_settings(ask_about_everyone(FROZEN_SETTINGS, cohort=population.cohort).rows())


def provenance(population: Population) -> str:
    """Sentences that say which data a document was made from."""
    release = all_releases().get(population.cohort)
    if release is None:
        latest = "SELECT max(load_id), max(loaded_at)::DATE FROM loads"
        load, day = ask(population, latest).row(0)
        if load is None:
            return ""
        return f"The data is that of {population.cohort} after load {load}, on {When(day)}."
    said = f"The data is that of the release {release.cohort}, frozen on "
    said += str(When(release.released_at.date()))
    if release.ranvier_version != version("ranvier"):
        said += f" with Ranvier {release.ranvier_version}"
    if release.patients_removed:
        said += ". Patients who withdrew consent have since been removed from it"
    return f"{said}."
