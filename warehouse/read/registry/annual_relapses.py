"""The annual report's relapses per active patient, made only from counts that it prints."""

from calendar import isleap
from dataclasses import dataclass

from scipy.special import gammaincinv

from warehouse.intervals import Estimate
from warehouse.read.asking import ask
from warehouse.read.disclosure import Disclosure
from warehouse.read.population import Population
from warehouse.read.registry.years import Year

ALL_COURSES = "All"


@dataclass(frozen=True)
class RelapseCounts:
    """The active patients who were observed from 1 January and seen in the year, and their
    relapses. A redacted count is None."""

    patients: int | None
    relapsed: int | None
    relapses: int | None
    left_out: int | None = None
    """The number of other active patients, whose relapses are not counted."""
    years: float = 1
    """How long each patient was followed, which is less than 1 in a year that is not over."""

    @property
    def rate(self) -> Estimate | None:
        """Relapses per patient and year, or None if that would rest on a redacted count.

        Some patients relapse far more than others, so the Poisson interval is widened by the ratio
        of variance to mean. The sample's own variance would tell more than the rounded counts do.
        So the ratio is the one that holds if, among those who relapsed, the number of relapses is
        geometric.
        """
        if not self.patients or self.relapsed is None or self.relapses is None:
            return None
        per_relapsed = self.relapses / self.relapsed if self.relapsed else 1
        dispersion = max(2 * per_relapsed - 1 - self.relapses / self.patients, 1)
        events, person_years = self.relapses / dispersion, self.patients * self.years
        low = gammaincinv(events, 0.025) if events else 0
        high = gammaincinv(events + 1, 0.975)
        return Estimate(*(count * dispersion / person_years for count in (events, low, high)))


def relapse_counts(
    population: Population, year: Year, disclosure: Disclosure
) -> dict[str | None, RelapseCounts]:
    """The counts of each course and of `ALL_COURSES`. Empty if nobody's relapses are recorded."""
    rows = ask(
        population,
        f"""SELECT year, if(grouping(course) = 1, '{ALL_COURSES}', course),
                   count(relapses) AS patients, count(*) FILTER (relapses > 0),
                   sum(relapses)::BIGINT, count(*) - patients
            FROM year_ends WHERE active GROUP BY year, ROLLUP (course) HAVING patients > 0""",
    )
    years = year.day.timetuple().tm_yday / (365 + isleap(year.number))
    by_course = {}
    for _, course, *exact in rows.filter(year=year.number).rows():
        patients, relapsed, relapses, left_out = map(disclosure.count, exact)
        by_course[course] = RelapseCounts(patients, relapsed, relapses, left_out, years)
    return by_course
