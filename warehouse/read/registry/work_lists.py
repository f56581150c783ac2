"""The active patients whom a clinic should look at, by what their record shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import polars as pl

from warehouse.dates import When, dated_in
from warehouse.outcomes.worsening import CONFIRMATION_DAYS
from warehouse.read.asking import ask, each
from warehouse.read.population import Population
from warehouse.read.registry.events import Worsening, worsening_columns

# Our rules: how long a drug is given to work, and how long an event stays on a list.
MONTHS_TO_TAKE_EFFECT = 6
RECENT_MONTHS = 12
CONFIRM_FROM_DAYS = min(CONFIRMATION_DAYS[3])
HAS_LAPSED = """(has_ms(person.course) AND coalesce(details.left_on > as_of, true)
                 AND NOT active AND last_visit < as_of) IS true"""
"""SQL for whether a patient has not left follow-up, but was last seen too long ago to be active."""


@dataclass(frozen=True)
class Entry:
    """The columns that every work list shows for a patient."""

    patient_id: str
    site: str | None
    course: str | None
    latest_edss: float | None
    treatment: str | None
    last_visit: When


@dataclass(frozen=True)
class Breakthrough(Entry):
    tier: str
    """The drug's efficacy tier, or "other" if it has none."""
    started: When
    relapse: When | None
    active_scan: When | None


@dataclass(frozen=True)
class Worsened(Entry, Worsening):
    confirmable: bool
    """Whether a visit on the extract date would be late enough to confirm the rise."""


Kind = TypeVar("Kind", bound=Entry)


@dataclass(frozen=True)
class WorkList(Generic[Kind]):
    kind: type[Kind]
    rows: pl.DataFrame

    def __len__(self) -> int:
        return self.rows.height

    def entries(self, limit: int | None = None) -> list[Kind]:
        return each(self.kind, self.rows.slice(0, limit))

    def having(self, **allowed: Sequence[str]) -> Self:
        """Keep the entries with one of the given values in each column. No values allows any."""
        tests = (pl.col(name).is_in(values) for name, values in allowed.items() if values)
        return replace(self, rows=self.rows.filter(True, *tests))


def work_list(
    population: Population, kind: type[Kind], reasons: str, order: str, **params: float
) -> WorkList[Kind]:
    """A work list of active patients.

    `reasons` is SQL that selects one row for each listed patient, with the fields that `kind` adds
    to `Entry`. It may read `followed`, which has the active patients.
    """
    rows = ask(
        population,
        f"""WITH followed AS (
                SELECT patient_id, person.site, course, edss AS latest_edss, treatment,
                       treatment_start, as_of, last_visit
                FROM store.people person JOIN follow_up USING (patient_id) WHERE active
            ), reasons AS ({reasons})
            SELECT reasons.*, site, course, latest_edss, treatment,
                   {dated_in("visits", "followed", "last_visit")} AS last_visit
            FROM reasons JOIN followed USING (patient_id) ORDER BY {order}, patient_id""",
        **params,
    )
    return WorkList(kind, rows)


def activity_on_treatment(population: Population) -> WorkList[Breakthrough]:
    """The patients with a recent relapse or active scan on their current drug, the latest first.

    An event with a vague date counts only if it certainly came after the drug had time to work.

    A new T2 lesion arose at some time since the scan before, so it counts only if that scan was
    taken on the drug too.
    """
    return work_list(
        population,
        Breakthrough,
        f"""WITH activity AS (
                SELECT patient_id, date, date_precision, true AS is_relapse, date AS arose_from
                FROM counted_relapses
                UNION ALL
                SELECT patient_id, date, date_precision, false, if(
                    greatest(gd_brain, gd_spine) > 0, date,
                    lag(date) OVER (PARTITION BY patient_id ORDER BY date)
                )
                FROM mri QUALIFY scan_is_active(new_t2_lesions, gd_brain, gd_spine)
            )
            SELECT patient_id, dated(start_date, start_date_precision) AS started,
                   coalesce(efficacy, 'other') AS tier,
                   max(dated(date, date_precision)) FILTER (is_relapse) AS relapse,
                   max(dated(date, date_precision)) FILTER (NOT is_relapse) AS active_scan,
                   max(date) AS latest
            FROM followed JOIN treatment_periods USING (patient_id) JOIN activity USING (patient_id)
            WHERE disease_modifying AND generic_name = treatment AND start_date = treatment_start
              AND is_recent(date, as_of, {RECENT_MONTHS}) AND arose_from >= start_date
              AND earliest_day(date, date_precision) <= as_of
              AND earliest_day(date, date_precision) >= latest_day(start_date, start_date_precision)
                  + INTERVAL {MONTHS_TO_TAKE_EFFECT} MONTH
            GROUP BY ALL""",
        "latest DESC",
    )


def recent_pira(population: Population) -> WorkList[Worsened]:
    """The patients with recently confirmed PIRA, the latest confirmation first."""
    recent = f"""type = 'PIRA' AND confirmed_date <= as_of
                 AND is_recent(confirmed_date, as_of, {RECENT_MONTHS})"""
    return work_list(population, Worsened, _latest_rise(recent), "confirmed_date DESC")


def awaiting_confirmation(population: Population) -> WorkList[Worsened]:
    """The patients with a rise in EDSS that awaits confirmation, the longest wait first."""
    return work_list(population, Worsened, _latest_rise("NOT confirmed AND date <= as_of"), "date")


def _latest_rise(condition: str) -> str:
    return f"""SELECT patient_id, {worsening_columns("visits")},
                      rise.date + {CONFIRM_FROM_DAYS} <= as_of AS confirmable
               FROM (
                   FROM worsening_events JOIN followed USING (patient_id)
                   WHERE baseline = 'roving' AND {condition}
                   QUALIFY date = max(date) OVER (PARTITION BY patient_id)
               ) rise"""


def lapsed(population: Population) -> int:
    sql = f"""SELECT count(*) FROM store.people person JOIN follow_up USING (patient_id)
              JOIN patient_details details USING (patient_id) WHERE {HAS_LAPSED}"""
    return ask(population, sql).item()
