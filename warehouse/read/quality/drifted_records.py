"""The records on both sides of a drift alert, with those that it counted marked."""

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Shift
from warehouse.read.quality.source_rows import source_lines
from warehouse.read.studies.records import record_date

HERE, REFERENCE = "alert", "reference"

IN_NO_SITES_CHANGE = """NOT EXISTS (
    FROM store.drift c
    WHERE c.study = $study AND c.compared = 'change' AND c.kind = $kind AND c.feature = $feature
      AND c.site = s.site AND (c.since IS NULL OR s.year >= c.since)
      AND (c.until IS NULL OR s.year <= c.until))"""


def drifted_records(scope: Scope, shift: Shift, limit: int | None = None) -> pl.DataFrame:
    """The records behind a drift alert, each with its `side`, its scored `value` and whether it was
    `counted`.

    The alert's side comes first, led by the counted records that lie furthest in the direction of
    the shift. `n` is the number of counted records on a side. Another cohort's records are not
    listed. `file` and `line` say where the value came from, or the record if the alert is about the
    prediction.
    """
    here, reference = _sides(shift)
    by_year = shift.period is not None or (shift.compared == "change" and shift.since is not None)
    unit = "patient_id, year" if by_year else "patient_id"
    drawn = "true" if shift.compared == "new" else f"draw = min(draw) OVER (PARTITION BY {unit})"
    value = "inputs[(SELECT list_position(features, $feature) FROM run)]"
    if shift.kind == "prediction":
        value = "probabilities[(SELECT coalesce(list_position(classes, $class), 2) FROM run)]"
    ranked_by = "value IS NULL" if shift.kind == "missingness" else "value"
    direction = "DESC" if shift.rose else "ASC"
    order = f"side, counted DESC, {ranked_by} {direction} NULLS LAST, patient_id, record_id"
    return ask(
        scope,
        f"""WITH run AS (FROM store.runs WHERE run_id = $run), scored AS (
                SELECT patient_id, record_id, p.date, r.site, p.year, draw, is_new, at_training,
                       superseded, {value} AS value, {drawn} AS drawn
                FROM store.watched p
                LEFT JOIN {scope.records.table} r USING (patient_id, record_id)
                WHERE run_id = $run AND (NOT superseded OR $compared = 'new')
            ), sides AS (
                SELECT *, CASE WHEN {here} THEN $here WHEN {reference} THEN $reference END AS side
                FROM scored s WHERE side IS NOT NULL
            ), marked AS (
                SELECT *,
                       draw = min(draw) FILTER (drawn) OVER (PARTITION BY side, patient_id)
                       AND drawn AND (value IS NOT NULL OR $kind = 'missingness') AS counted
                FROM sides
            ), listed AS MATERIALIZED (FROM marked ORDER BY {order} LIMIT $limit)
            SELECT patient_id, {record_date(scope, "listed")} AS date, site, value, side, counted,
                   file, line, record_id, n
            FROM listed
            LEFT JOIN ({source_lines(scope, shift.feature, "(SELECT record_id FROM listed)")})
                USING (record_id)
            LEFT JOIN loads USING (load_id)
            JOIN (SELECT side, countif(counted) AS n FROM marked GROUP BY side) USING (side)
            ORDER BY {order}""",
        **{"class": shift.feature.partition(" ")[2]},
        run=shift.run_id,
        compared=shift.compared,
        kind=shift.kind,
        feature=shift.feature,
        site=shift.site,
        year=shift.period and int(shift.period),
        since=shift.since,
        until=shift.until,
        measured_from=shift.measured_from,
        here=HERE,
        reference=REFERENCE,
        limit=limit,
    )


def _sides(shift: Shift) -> tuple[str, str]:
    """The conditions for a record to be on the alert's side, and in its reference."""
    if shift.is_between_cohorts:
        return "true", "false"
    if shift.compared == "new":
        latest = "true" if shift.since is None else "year >= $since"
        return "is_new AND NOT superseded", f"at_training AND {latest}"
    limits = {
        "year = $year": shift.period,
        "year >= $measured_from": shift.measured_from,
        "year <= $until": shift.until,
    }
    during = " AND ".join(limit for limit, year in limits.items() if year is not None) or "true"
    if shift.site is not None:
        return f"site = $site AND {during}", f"site <> $site AND {during} AND {IN_NO_SITES_CHANGE}"
    if shift.compared == "change":
        return f"{during} AND {IN_NO_SITES_CHANGE}", f"year < $since AND {IN_NO_SITES_CHANGE}"
    return during, "year = $year - 1"
