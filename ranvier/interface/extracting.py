"""The method that makes an extract for a research project."""

from dataclasses import dataclass
from pathlib import Path

from ranvier.interface.base import Folder, Result, in_home
from warehouse.wording import counted


@dataclass(frozen=True, kw_only=True)
class Extracted(Result):
    project: str
    patients: int
    files: list[Path]


class Extracting(Folder):
    @in_home("Making the extract")
    def extract(
        self,
        cohort: str,
        out: str | Path,
        *,
        project: str,
        group: str | None = None,
        format: str = "parquet",
    ) -> Extracted:
        """Write a project's pseudonymised tables to a new folder: parquet, csv or stata files."""
        from warehouse.extracts.making import ExtractRequest, write_extract

        out = Path(out).expanduser()
        made = write_extract(ExtractRequest(cohort, project, group, format), out)
        return Extracted(
            project=made.project,
            patients=made.patients,
            files=[out / name for name in made.files],
            messages=[f"Wrote {counted(made.patients, 'patient')} to {out}.", *made.notes],
        )
