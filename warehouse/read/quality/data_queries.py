"""Data queries: every problem and "data error" verdict, with what has become of it."""

import polars as pl

from warehouse.database import now
from warehouse.read.id_masking import mask_other_sites_ids
from warehouse.read.population import Population, Viewer
from warehouse.read.quality.data_errors import data_errors
from warehouse.read.quality.visible_problems import FINGERPRINT, IS_STORED, ask_about_problems
from warehouse.read.releases import all_releases
from warehouse.store.decisions.query_events import (
    CLOSED,
    CONFIRMED,
    FIXED,
    OPEN,
    PENDING,
    SENT,
    STATUSES,
    events_of,
    latest_events,
)

PUBLIC_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("cohort", "site", "patient_id", "problem", "status"), pl.String()),
        **dict.fromkeys(("query_id", "details", "source", "answer", "note"), pl.String()),
        "raised_at": pl.Datetime("us"),
        "age_days": pl.Int64(),
    }
)

QUESTIONS = f"""
    SELECT query_id, coalesce(asked.site, last.site, own.site) AS site,
           coalesce(asked.patient_id, last.patient_id) AS patient_id,
           coalesce(asked.problem, last.problem) AS problem,
           CASE
               WHEN last.status = '{CONFIRMED}' AND fixed IS NOT false THEN '{CONFIRMED}'
               WHEN fixed IS NOT false THEN '{FIXED}'
               WHEN last.status IN ('{CONFIRMED}', '{CLOSED}')
                    AND last.fingerprint = asked.fingerprint
                    AND (asked.last_raised_at > last.noted_at) IS NOT true
                   THEN if(is_stored, last.status, '{CLOSED}')
               WHEN last.status = '{SENT}' AND last.returns >= asked.returns THEN '{SENT}'
               ELSE '{OPEN}'
           END AS status, coalesce(is_stored, true) AS is_stored,
           coalesce(asked.details, last.details) AS details, other_patient_id, source,
           last.answer, last.note, least(asked.raised_at, last.raised_at) AS raised_at,
           coalesce(asked.fingerprint, last.fingerprint) AS fingerprint,
           greatest(asked.returns, last.returns) AS returns
    FROM (
        SELECT problem_id AS query_id, * EXCLUDE (cohort, problem_id), false AS withdrawn
        FROM store.raised_problems LEFT JOIN (
            SELECT problem_id, {FINGERPRINT} AS fingerprint, {IS_STORED} AS is_stored,
                   string_agg(DISTINCT details, ' ' ORDER BY details) AS details,
                   min(other_patient_id) AS other_patient_id,
                   string_agg(DISTINCT concat_ws(', sheet ', file, sheet) || ', line ' || line, '; '
                              ORDER BY concat_ws(', sheet ', file, sheet) || ', line ' || line)
                       AS source
            FROM problems GROUP BY problem_id
        ) USING (problem_id)
        UNION ALL BY NAME SELECT *, true AS is_stored FROM verdicts
    ) asked
    FULL JOIN latest last USING (query_id)
    LEFT JOIN patient_details own ON own.patient_id = asked.patient_id
    -- A verdict that was taken back before anyone acted on it leaves no query. After that, the
    -- query stands whatever the next verdict is, since its site has been asked.
    WHERE NOT coalesce(withdrawn AND NOT fixed AND last.status IS NULL, false)"""


def data_queries(population: Population) -> pl.DataFrame:
    """The population's data queries, oldest first, with `PUBLIC_COLUMNS` and the columns that an
    event stores.

    Only pending queries have an age. Only a query whose value `is_stored` can be confirmed as
    correct.
    """
    cohort = Population(
        population.cohort, population.simulated, viewer=Viewer(population.viewer.real_cohorts)
    )
    release = all_releases().get(population.cohort)
    return ask_about_problems(
        population,
        QUESTIONS,
        """SELECT $cohort::VARCHAR AS cohort, *,
                  if(status IN $pending, $today - raised_at::DATE, NULL) AS age_days
           FROM visible ORDER BY raised_at, site, patient_id, problem, details, query_id""",
        verdicts=data_errors(cohort),
        latest=latest_events(population.cohort),
        pending=PENDING,
        today=(release.released_at if release else now()).date(),
    )


def pending(queries: pl.DataFrame) -> pl.DataFrame:
    """The queries that are open or sent."""
    return queries.filter(pl.col("status").is_in(PENDING))


def count_open_queries(population: Population) -> int:
    """How many queries are open or sent."""
    return pending(data_queries(population)).height


def by_site(queries: pl.DataFrame) -> pl.DataFrame:
    """A row for each `site`: its count of each status, and the `median_days` and `oldest_days` of
    its pending queries."""
    return (
        queries.group_by("site")
        .agg(
            *((pl.col("status") == status).sum().alias(status) for status in STATUSES),
            median_days=pl.col("age_days").median().round().cast(pl.Int64),
            oldest_days=pl.col("age_days").max(),
        )
        .sort("site", nulls_last=True)
    )


def histories(queries: pl.DataFrame) -> pl.DataFrame:
    """The events of these queries, which are of one cohort, oldest first."""
    events = events_of(queries["cohort"][0] if queries.height else "")
    return events.join(queries, on="query_id", how="semi", maintain_order="left")


def shown_histories(population: Population, queries: pl.DataFrame) -> pl.DataFrame:
    return mask_other_sites_ids(population, histories(queries))
