"""CSF samples: where they lie on the Reiber diagram, and which await their result."""

from dataclasses import dataclass

import polars as pl

from warehouse.dates import dated_in
from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.studies.ocb.records import AWAITING
from warehouse.studies.ocb.reiber import IGG_INDEX_CUTOFF

TRIAGE_ORDERS = {"probability": "DESC", "igg_index": "DESC", "date": "ASC"}
SAMPLED = dated_in("csf", "ocb_records")
WAITING = f"""
    FROM ocb_records LEFT JOIN (
        SELECT record_id, probability, p_values, classes, inputs FROM store.current_predictions
        WHERE study = $study AND label IS NULL
    ) USING (record_id)
    WHERE exclusion = '{AWAITING}'"""


@dataclass(frozen=True)
class Waiting:
    samples: int
    raised_index: int
    predicted: int
    expected_positive: float | None


def reiber_readings(scope: Scope) -> pl.DataFrame:
    """The number of `samples` and the share `positive`, by IgG `synthesis` and barrier `leak`."""
    return ask(
        scope,
        """SELECT intrathecal_fraction > 0 AS synthesis, albumin_quotient > albumin_limit AS leak,
                  count(*) AS samples, avg((label = 'positive')::INTEGER) AS positive
           FROM ocb_records WHERE igg_index IS NOT NULL
           GROUP BY ALL ORDER BY synthesis DESC, leak""",
    )


def reiber_samples(scope: Scope, limit: int) -> pl.DataFrame:
    """A repeatable random selection of the samples that have all four proteins."""
    return ask(
        scope,
        f"""SELECT patient_id, record_id, {SAMPLED} AS date, label,
                   albumin_quotient, igg_quotient, igg_index
            FROM ocb_records WHERE igg_index IS NOT NULL ORDER BY hash(record_id) LIMIT $limit""",
        limit=limit,
    )


def waiting(scope: Scope) -> Waiting:
    counts = f"""count(*), count(*) FILTER (igg_index >= {IGG_INDEX_CUTOFF}),
                 count(probability), sum(probability)"""
    return Waiting(*ask(scope, f"SELECT {counts} {WAITING}").row(0))


def triage(scope: Scope, confidence: float, order: str, limit: int | None = None) -> pl.DataFrame:
    """The samples that await a result, in one of the `TRIAGE_ORDERS`."""
    return ask(
        scope,
        f"""SELECT patient_id, record_id, {SAMPLED} AS date, probability, igg_index,
                   intrathecal_fraction, age, site,
                   conformal_set(p_values, classes, $confidence) AS call,
                   nullif(len(inputs) - list_count(inputs), 0) AS unknown_inputs
            {WAITING}
            ORDER BY {order} {TRIAGE_ORDERS[order]} NULLS LAST, igg_index DESC NULLS LAST, record_id
            LIMIT $limit""",
        confidence=confidence,
        limit=limit,
    )
