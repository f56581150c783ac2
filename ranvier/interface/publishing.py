"""Methods that make something for others to read or cite."""

from pathlib import Path

from ranvier.interface.base import Folder, Result, in_home
from warehouse.errors import UserError


def html_path(out: str | Path) -> Path:
    """The path of a report, which must be named as HTML."""
    out = Path(out).expanduser()
    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(
            f"The report is HTML, so its name must end in .html, unlike '{out.name}'. For a "
            "PDF, open the report in a browser and print it."
        )
    return out


class Publishing(Folder):
    @in_home("Making the release")
    def release(self, name: str, cohort: str) -> str:
        """Freeze a copy of the cohort, and return its name, which is `cohort@name`."""
        from warehouse.store.releases import make_release

        return make_release(cohort, str(name))

    @in_home("Writing the report")
    def report(
        self,
        cohort: str,
        out: str | Path,
        *,
        year: int | None = None,
        group: str | None = None,
        exact: bool = False,
    ) -> Result:
        """Write the annual report as one HTML file, by default for the last whole year."""
        from dashboard.reports.annual import annual_report
        from warehouse.home import write_output
        from warehouse.read.disclosure import EXACT, ROUNDED
        from warehouse.read.groups import find_population
        from warehouse.read.registry.years import find_year

        out = html_path(out)
        population = find_population(cohort, group)
        chosen = find_year(population, year)
        write_output(out, annual_report(population, chosen, EXACT if exact else ROUNDED))
        messages = [
            f"Wrote {out}, the report for {chosen}. Open it in a browser to read or print it."
        ]
        if exact:
            messages.append(
                "Its counts are exact and may identify patients, so it is not for publication."
            )
        return Result(messages=messages)
