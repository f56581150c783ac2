"""Adverse events and pregnancies per 100 observed person-years on a drug."""

from dataclasses import dataclass

import polars as pl

from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry.left_out import LeftOut, tally
from warehouse.read.registry.treatments import Courses
from warehouse.tables.events import PREGNANCY

PERSON_YEARS = 100

# `exposures` has each course with the days from `opens` to `closes` on which it was acting while
# both treatments and events were observed, or the `reason` why it has none.
EXPOSURES = f"""
    , counted AS (
        FROM events
        WHERE coalesce(kind = $kind, kind <> '{PREGNANCY}') AND (serious OR NOT $serious)
    ),
    exposures AS (
        SELECT
            patient_id, generic_name, start_date, if($by_drug, generic_name, grp) AS grp,
            greatest(start_date, event.from_date, drug.from_date) AS opens,
            least(acts_until, event.to_date, drug.to_date) AS closes,
            CASE
                WHEN $kind = '{PREGNANCY}' AND sex IS DISTINCT FROM 'female'
                    THEN 'not recorded as a woman'
                WHEN NOT recorded THEN 'their site records no events'
                WHEN end_unknown THEN 'ended on an unknown day'
                WHEN acts_until < recording.from_date
                    THEN 'ended before their site began to record events'
                WHEN start_date > recording.to_date
                    THEN 'began after their site stopped recording events'
                WHEN event.from_date IS NULL OR drug.from_date IS NULL OR opens > closes
                    THEN 'not taken while events were observed'
            END AS reason
        FROM treatment_periods JOIN chosen USING (patient_id)
        JOIN patient_details own USING (patient_id)
        LEFT JOIN (FROM observation WHERE kind = 'events') event USING (patient_id)
        LEFT JOIN (FROM observation WHERE kind = 'treatments') drug USING (patient_id)
        JOIN site_recording recording
            ON recording.site IS NOT DISTINCT FROM own.site AND recording.kind = 'events'
        WHERE disease_modifying AND generic_name = coalesce($drug, generic_name)
    ),
    -- A day on two drugs counts once in a group, so a course opens after the earlier ones closed.
    observed AS (
        SELECT patient_id, grp, closes, greatest(opens, 1 + max(closes) OVER (
                   PARTITION BY patient_id, grp ORDER BY opens, generic_name, start_date
                   ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
               )) AS first_day
        FROM exposures WHERE reason IS NULL QUALIFY first_day <= closes
    )"""


@dataclass(frozen=True)
class CountedEvents:
    """Which events are counted: those of one `kind` or, without a kind, all but pregnancies."""

    kind: str | None = None
    only_serious: bool = False


def kinds_of_event(comparison: GroupComparison) -> list[str]:
    """The kinds that the patients have, the commonest first."""
    found = comparison.query(
        """SELECT grp, kind, count(*) AS count
           FROM events JOIN chosen USING (patient_id) GROUP BY ALL"""
    )
    totals = found.group_by("kind").agg(pl.sum("count"))
    return totals.sort("count", "kind", descending=[True, False])["kind"].to_list()


def event_rates(courses: Courses, which: CountedEvents) -> pl.DataFrame:
    """The event rate of each group. `value` is the `events` per 100 `person_years`, and `low` and
    `high` are its exact Poisson 95% interval (Garwood, Biometrika 1936;28:437)."""
    from scipy.special import gammaincinv

    rates = _ask(
        courses,
        which,
        """SELECT grp, count(DISTINCT patient_id) AS patients, sum(found)::INT AS events,
                  sum(found_serious)::INT AS serious,
                  sum(closes - first_day + 1) / 365.25 AS person_years
           FROM (
               SELECT observed.*, count(date) AS found, count(*) FILTER (serious) AS found_serious
               FROM observed LEFT JOIN counted
                   ON counted.patient_id = observed.patient_id AND date BETWEEN first_day AND closes
               GROUP BY ALL
           ) GROUP BY grp ORDER BY person_years DESC, grp""",
    )
    events, scale = rates["events"].to_numpy(), PERSON_YEARS / pl.col("person_years")
    return rates.with_columns(
        value=scale * pl.col("events"),
        low=scale * pl.Series(gammaincinv(events, 0.025)).fill_nan(0),
        high=scale * pl.Series(gammaincinv(events + 1, 0.975)),
    )


def courses_left_out(courses: Courses, which: CountedEvents) -> LeftOut:
    sql = """SELECT min(grp) AS grp, reason,
                    count(DISTINCT (patient_id, generic_name, start_date)) AS count
             FROM exposures GROUP BY reason"""
    return tally(_ask(courses, which, sql))


def events_left_out(courses: Courses, which: CountedEvents) -> int:
    """The number of the patients' events that began off the drug, or outside observed time."""
    sql = """SELECT min(grp) AS grp, count(DISTINCT (patient_id, date, kind)) AS count
             FROM counted JOIN chosen USING (patient_id)
             ANTI JOIN observed ON counted.patient_id = observed.patient_id
                               AND date BETWEEN first_day AND closes"""
    return int(_ask(courses, which, sql)["count"].sum())


def _ask(courses: Courses, which: CountedEvents, sql: str) -> pl.DataFrame:
    return courses.comparison.query(
        f"{EXPOSURES} {sql}",
        drug=courses.drug,
        by_drug=courses.by_drug,
        kind=which.kind,
        serious=which.only_serious,
    )
