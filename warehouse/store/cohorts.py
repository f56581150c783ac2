"""Looking up and creating cohorts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date

from warehouse.axes import AXES
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.schema.affected import EVERYONE, Changed

SIMULATED_PREFIX = "SIM-"
"""Simulated patients' ids begin with this, so the mark survives a trip through files."""
RELEASE_SIGN = "@"


@dataclass(frozen=True)
class Cohort:
    name: str
    simulated: bool
    revision: int
    frozen: bool = False
    """Whether the cohort takes no more loads."""
    time_axis: str | None = field(default=None, compare=False)
    """One of "calendar", "age" and "study day". None while it has no times."""
    release_of: str | None = None
    """The cohort that this one is a release of, or None if it is not a release."""

    @property
    def source(self) -> str:
        """The name that a cohort shares with its releases, under which withdrawals are kept."""
        return self.release_of or self.name

    @property
    def is_undated(self) -> bool:
        return self.time_axis in AXES


def all_cohorts(db: Database) -> dict[str, Cohort]:
    rows = db.frame(
        """SELECT cohort, simulated, revision, frozen, time_axis, release_of
           FROM store.cohorts ORDER BY cohort"""
    ).rows()
    return {row[0]: Cohort(*row) for row in rows}


def find_cohort(db: Database, name: str) -> Cohort:
    cohorts = all_cohorts(db)
    if name not in cohorts:
        known = f"The cohorts are: {', '.join(cohorts)}." if cohorts else "None is loaded yet."
        raise UserError(f"There is no cohort '{name}'. {known}")
    return cohorts[name]


def find_changeable(db: Database, name: str) -> Cohort:
    """Finds a cohort that may be changed. Raises an error if the name is a release's."""
    cohort = find_cohort(db, name)
    if cohort.release_of:
        raise UserError(
            f"'{name}' is a release, so it is frozen and nothing was changed. Make the change in "
            f"'{cohort.release_of}', and then make a new release."
        )
    return cohort


def source_of(db: Database, name: str) -> str:
    """The cohort that a release was copied from, or the given name if it is not a release."""
    return all_cohorts(db)[name].source if name in all_cohorts(db) else name


def releases_of(db: Database, source: str) -> list[str]:
    return [name for name, cohort in all_cohorts(db).items() if cohort.release_of == source]


def has_numbered_rows(db: Database, name: str) -> bool:
    """Whether the cohort's file had no ids, so that row numbers serve as its patients' ids."""
    latest = """SELECT NOT arg_max(list_contains(columns_read, 'patient_id'), load_id)
                FROM store.loads WHERE cohort = $name"""
    return bool(db.value(latest, name=name))


def are_simulated(patient_ids: Collection[str]) -> bool:
    """Whether the ids are those of simulated patients.

    A mix of real and simulated ids is refused, because `simulate` may overwrite a simulated cohort
    and anyone may open one.
    """
    simulated = {id_ for id_ in patient_ids if id_.startswith(SIMULATED_PREFIX)}
    real = set(patient_ids) - simulated
    if simulated and real:
        raise UserError(
            f"These files mix simulated patients, such as {min(simulated)}, with real ones, such "
            f"as {min(real)}. Ids that begin with {SIMULATED_PREFIX} are kept for simulated "
            "patients: remove or rename those rows."
        )
    return bool(simulated)


def ensure_cohort(db: Database, name: str, *, simulated: bool, frozen: bool) -> None:
    require_joinable(db, name, simulated=simulated)
    if name not in all_cohorts(db):
        revision = db.reserve_ids("revision")
        db.insert_row(
            "store.cohorts", cohort=name, simulated=simulated, revision=revision, frozen=frozen
        )


def state_extract_date(db: Database, name: str, day: date | None) -> Changed:
    stated = db.value("SELECT stated_extract_date FROM store.cohorts WHERE cohort = $c", c=name)
    db.run("UPDATE store.cohorts SET stated_extract_date = $day WHERE cohort = $c", day=day, c=name)
    return {} if day == stated else {"store.cohorts": EVERYONE}


def require_joinable(db: Database, name: str, *, simulated: bool) -> None:
    if not name or name != name.strip() or not name.isprintable():
        raise UserError("A cohort needs a printable name, without spaces at either end.")
    cohorts = all_cohorts(db)
    existing = cohorts.get(name)
    if existing:
        find_changeable(db, name)
    for other in () if existing else cohorts:
        if name.startswith(other + RELEASE_SIGN):
            raise UserError(
                f"'{name}' would be the name of a release of '{other}'. Choose another name, or "
                "make the release with `ranvier release`."
            )
        if other.casefold() == name.casefold():
            raise UserError(
                f"There is a cohort '{other}', whose name differs from '{name}' only in letter "
                "case. Write it in the same way to load into it, or choose another name."
            )
    if existing and existing.simulated != simulated:
        has, given = ("simulated", "real") if existing.simulated else ("real", "simulated")
        raise UserError(
            f"Cohort '{name}' holds {has} patients, so {given} ones cannot join it. Use another "
            f"cohort name. Simulated patients are those whose ids begin with {SIMULATED_PREFIX}."
        )


def require_nobody_erased(db: Database, cohort: Cohort) -> None:
    """Stops a job from publishing its results if patients were erased since it read `cohort`."""
    if all_cohorts(db).get(cohort.name) != cohort:
        raise UserError(
            f"Patients were erased from '{cohort.name}' while this job ran, so its results were "
            "not stored. Run it again."
        )
