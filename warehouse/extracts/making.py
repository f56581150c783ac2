"""Makes an extract, whole or not at all, and notes who is in it before anyone can have it."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.errors import UserError
from warehouse.extracts.contents import files_of, patients_of
from warehouse.extracts.formats import FORMATS
from warehouse.home import retry_while_locked, sync
from warehouse.read.groups import find_population
from warehouse.read.releases import own_settings_of
from warehouse.read.snapshot import reading
from warehouse.store.cohorts import find_cohort
from warehouse.store.decisions import extracts
from warehouse.store.generations import read, writer_lock


@dataclass(frozen=True)
class Extract:
    project: str
    """The project's name, as it was spelt for its first extract."""
    is_new_project: bool
    patients: int
    files: tuple[str, ...]

    @property
    def notes(self) -> list[str]:
        """Sentences for the person who made the extract. Saying that a project is new reveals a
        mistyped name."""
        return [
            f"'{self.project}' is a new project, with pseudonyms of its own. Make a backup, so "
            "that they cannot be lost."
            if self.is_new_project
            else f"The pseudonyms are those of the earlier extracts for '{self.project}'.",
            "The files are pseudonymised, not anonymous: keep them as safe as the registry.",
        ]


@dataclass(frozen=True)
class ExtractRequest:
    cohort: str
    project: str
    group: str | None = None
    format: str = "parquet"
    made_by: str | None = None


def write_extract(request: ExtractRequest, out: Path) -> Extract:
    """Writes an extract to a new folder, all or nothing.

    The files go into a temporary folder beside `out`, which is then renamed in one step.
    """
    partial = None
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UserError(f"{out} already exists. Name a new folder, or an empty one.")
        folder = out.resolve()
        with _making(request) as (extract, files):
            folder.parent.mkdir(parents=True, exist_ok=True)
            partial = Path(tempfile.mkdtemp(".partial", f".{folder.name}.", folder.parent))
            for name, content in files.items():
                (partial / name).write_bytes(content)
                sync(partial / name)
        if folder.exists():
            folder.rmdir()  # This refuses if a file has appeared meanwhile.
        retry_while_locked(lambda: partial.rename(folder))
    except OSError as error:
        raise UserError(f"{out} could not be written: {error.strerror}.") from error
    finally:
        if partial:
            shutil.rmtree(partial, ignore_errors=True)
    return extract


def zip_extract(request: ExtractRequest) -> tuple[Extract, bytes]:
    content = io.BytesIO()
    with (
        _making(request) as (extract, files),
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, file in files.items():
            archive.writestr(name, file)
    return extract, content.getvalue()


@contextmanager
def _making(request: ExtractRequest) -> Iterator[tuple[Extract, dict[str, bytes]]]:
    """Yields an extract and its files, and records who is in it if the block succeeds.

    The writer's lock is held, so that no withdrawal is missed and a new project gets only one
    secret.
    """
    if request.format not in FORMATS:
        raise UserError(
            f"There is no format '{request.format}'. The formats are: {', '.join(FORMATS)}."
        )
    with writer_lock(), read() as db, reading(db):
        cohort = find_cohort(db, request.cohort)
        population = find_population(cohort.name, request.group)
        project = extracts.find_project(cohort.source, request.project)
        is_new = project.name not in extracts.past_extracts(cohort.source)["project"]
        people = patients_of(population, project)
        if people.is_empty():
            whom = f"group '{request.group}'" if request.group else f"cohort '{cohort.name}'"
            raise UserError(f"The {whom} has no patients, so no extract was made.")
        with own_settings_of(population):
            files = files_of(population, project, people, FORMATS[request.format])
        yield Extract(project.name, is_new, people.height, tuple(files)), files
        extracts.note(
            cohort.source,
            project,
            people["patient_id"],
            taken_from=cohort.name,
            made_by=request.made_by,
        )


def earlier_extracts(cohort: str) -> pl.DataFrame:
    """The extracts that were made from the cohort and from any of its releases."""
    with read() as db:
        return extracts.past_extracts(find_cohort(db, cohort).source)
