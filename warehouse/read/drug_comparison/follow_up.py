"""What followed each included patient's start, in days from time zero."""

import polars as pl

from warehouse.outcomes import scores
from warehouse.outcomes.worsening import worsening_from
from warehouse.read.asking import ask
from warehouse.read.population import Population

CONFIRMATION_MONTHS = 6

# A relapse whose vague date may be before the start is neither history nor an outcome.
OBSERVED = """
    WITH relapsed AS (
        SELECT patient_id, list(date - time_zero) AS relapse_days
        FROM starts JOIN counted_relapses USING (patient_id)
        WHERE observed AND earliest_day(date, date_precision) > time_zero GROUP BY ALL
    ),
    scored AS (
        SELECT patient_id, list(date - time_zero) AS score_days
        FROM starts JOIN visits USING (patient_id)
        JOIN (FROM observation WHERE kind = 'edss') USING (patient_id)
        WHERE edss IS NOT NULL AND date > time_zero AND date <= to_date GROUP BY ALL
    )
    SELECT patient_id, relapse_days, score_days,
           if(from_date <= time_zero, to_date - time_zero, NULL) AS relapses_until
    FROM starts
    LEFT JOIN (FROM observation WHERE kind = 'relapses') USING (patient_id)
    LEFT JOIN relapsed USING (patient_id) LEFT JOIN scored USING (patient_id)"""


def follow_up(population: Population, included: pl.DataFrame) -> pl.DataFrame:
    """The rows of `NewUsers.included`, in the same order, with columns for their outcomes.

    `relapse_days` and `score_days` list each relapse and EDSS. Relapses are observed up to
    `relapses_until`. `worsening_day` is the first confirmed worsening, which could have been found
    up to `worsening_until`. Either limit is null where that outcome is unknown from the start.
    """
    observed = ask(population, OBSERVED, starts=included.select("patient_id", "time_zero"))
    queries = scores.SCORES, scores.PATIENTS, scores.RELAPSES
    every_score = scores.Scores(*(ask(population, sql) for sql in queries))
    # The search starts from the baseline's own day. Otherwise a later score with a vague date could
    # become the baseline.
    baselines = included.select("patient_id", day="edss_date").drop_nulls()
    worsening = worsening_from(every_score, baselines, CONFIRMATION_MONTHS)

    def days_to(day: pl.Expr) -> pl.Expr:
        return (day - pl.col("time_zero")).dt.total_days()

    worsened_on, scored_until = pl.col("worsened_on"), pl.col("scored_until")
    return (
        included.join(observed, on="patient_id", how="left", maintain_order="left")
        .join(worsening, on="patient_id", how="left", maintain_order="left")
        .with_columns(worsening_day=days_to(worsened_on), worsening_until=days_to(scored_until))
    )
