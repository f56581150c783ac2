"""Which cohorts there are, and what each holds."""

from datetime import date

from warehouse.axes import AXES, Axis
from warehouse.read.asking import ask, ask_about_everyone
from warehouse.read.population import Population, Viewer
from warehouse.read.releases import all_releases
from warehouse.schema.kept import CATEGORY, NUMBER
from warehouse.selection.conditions import Value
from warehouse.selection.fields import FIELDS, Field, field_named
from warehouse.store.decisions.real_cohorts import has_real_decisions


def populations(viewer: Viewer) -> dict[str, Population]:
    """Each cohort that the viewer may open, by name.

    Real cohorts come before simulated ones, and within each kind releases come last. Then cohorts
    with a champion come first, and then larger ones.

    A viewer who may not see real cohorts is also denied two kinds of simulated cohort. One that was
    scored by a real cohort's model shows that model's results. One that a restore put under a real
    cohort's name shows that cohort's reviews, groups and data queries.
    """
    cohorts = ask_about_everyone(
        """SELECT cohort, simulated FROM store.cohorts
           LEFT JOIN store.record_sets USING (cohort)
           LEFT JOIN store.champions USING (study, cohort)
           WHERE $real OR simulated AND NOT EXISTS (
               FROM store.runs run LEFT JOIN store.scorings scored USING (run_id)
               WHERE NOT run.simulated AND cohorts.cohort IN (run.validated_on, scored.cohort)
           )
           GROUP BY cohort, simulated, release_of
           ORDER BY simulated, release_of NOT NULL, count(run_id) = 0, sum(records) DESC, cohort""",
        real=viewer.real_cohorts,
    )
    return {
        name: Population(name, simulated, viewer=viewer)
        for name, simulated in cohorts.rows()
        if viewer.real_cohorts or not has_real_decisions(name)
    }


def live_populations(viewer: Viewer) -> dict[str, Population]:
    """The cohorts that the viewer may open, without the releases."""
    return {name: each for name, each in populations(viewer).items() if name not in all_releases()}


def studies_of(population: Population) -> list[str]:
    """The studies that the cohort has records for, the one with the most first."""
    studies = ask(population, "SELECT study FROM store.record_sets ORDER BY records DESC, study")
    return studies["study"].to_list()


def size(population: Population) -> int:
    return ask(population, "SELECT count(*) FROM members").item()


def has_visits(population: Population) -> bool:
    return ask(population, "SELECT EXISTS (FROM visits)").item()


def extract_date(population: Population) -> date | None:
    return ask(population, "SELECT max(extract_date) FROM extract_dates").item()


def has_calendar(population: Population) -> bool:
    """Whether the cohort's times are real dates, so that years mean something."""
    return extract_date(population) is not None


def undated_axis(population: Population) -> Axis | None:
    """The cohort's time axis if its times are ages or study days, and otherwise None."""
    return AXES.get(ask(population, "SELECT max(time_axis) FROM store.cohorts").item())


def fields_of(population: Population) -> list[Field]:
    """The fields that apply to this cohort, and in which at least one patient has a value."""
    fields = [field for field in FIELDS if has_calendar(population) or not field.needs_calendar]
    counts = ", ".join(f"count({field.sql})" for field in fields)
    known = ask(population.unfiltered(), f"SELECT {counts} FROM store.people").row(0)
    declared = [field for field, count in zip(fields, known, strict=True) if count]
    return declared + kept_fields(population)


def kept_fields(population: Population) -> list[Field]:
    """The further columns that an analyst chose to keep."""
    names = ask(
        population.unfiltered(),
        """SELECT DISTINCT if(type = 'VARCHAR', $category, $number) || '.' || key, lower(key)
           FROM patients, json_each(kept) ORDER BY 2""",
        category=CATEGORY,
        number=NUMBER,
    )
    return [field_named(name) for name in names.to_series()]


def choices_of(population: Population, field: str) -> list[Value]:
    """The values of a field of `store.people` in order, followed by None if any patient has no
    value."""
    column = field_named(field).sql
    values = f"SELECT DISTINCT {column} AS value FROM store.people ORDER BY value NULLS LAST"
    found = ask(population, values)["value"].to_list()
    return list(dict.fromkeys([*(v for v in field_named(field).order if v in found), *found]))


def limits_of(population: Population, field: str) -> tuple[float, float]:
    """Two different whole numbers, between which a field's values lie."""
    column = field_named(field).sql
    limits = f"SELECT floor(min({column})) AS low, greatest(ceil(max({column})), low + 1)"
    return ask(population, f"{limits} FROM store.people").row(0)


def values_of(population: Population, field: str) -> list[str]:
    """The known values of a field of `store.people`, in order."""
    return [value for value in choices_of(population, field) if isinstance(value, str)]


def is_known(population: Population, field: str) -> bool:
    """Whether anyone has a value in a field of `store.people`."""
    column = field_named(field).sql
    return ask(population, f"SELECT count({column}) > 0 FROM store.people").item()


def last_loaded(population: Population) -> date | None:
    return ask(population, "SELECT max(loaded_at)::DATE FROM loads").item()
