"""The days between which each site records each kind of data."""

from dataclasses import dataclass
from datetime import date, datetime

from warehouse.read.asking import ask, each
from warehouse.read.population import Population


@dataclass(frozen=True)
class SiteRecording:
    """A row of `site_recording`."""

    site: str | None
    kind: str
    recorded: bool
    from_date: date | None
    to_date: date | None
    stated: bool
    stated_by: str | None
    stated_at: datetime | None
    suggested_recorded: bool
    suggested_from_date: date | None
    suggested_to_date: date | None
    patients_seen: int
    patients_with_rows: int


def site_recordings(population: Population) -> list[SiteRecording]:
    """Each kind of data at each site that has patients of the population."""
    sql = """FROM site_recording
             SEMI JOIN store.people person ON person.site IS NOT DISTINCT FROM site_recording.site
             ORDER BY site NULLS LAST, kind"""
    return each(SiteRecording, ask(population, sql))
