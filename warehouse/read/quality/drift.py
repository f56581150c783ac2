"""Drift alerts, from the windows that raised them down to their records."""

from dataclasses import dataclass

import polars as pl

from warehouse.database import quoted
from warehouse.read.asking import ask, ask_about_everyone, each
from warehouse.read.population import Scope
from warehouse.read.studies.records import record_date

WEIGHTED_DRIFT = """
    SELECT * FROM store.drift LEFT JOIN (
        SELECT run_id, feature,
               importance / nullif(sum(importance) OVER (PARTITION BY run_id), 0) AS weight
        FROM store.importance
    ) USING (run_id, feature)
    WHERE study = $study
"""


@dataclass(frozen=True)
class Window:
    cohort: str
    reference_cohort: str
    site: str | None
    period: str | None

    def __str__(self) -> str:
        if self.reference_cohort != self.cohort:
            return f"{self.cohort} against {self.reference_cohort}"
        if self.site is None:
            return f"{self.period} against the year before"
        return f"{self.site}{f' in {self.period}' if self.period else ''} against the other sites"


@dataclass(frozen=True)
class Shift:
    """One feature's values, its missingness or the prediction, in a window and its reference."""

    run_id: int
    kind: str
    feature: str
    n: int
    reference_n: int
    mean: float | None
    reference_mean: float | None
    effect: float | None
    p_value: float | None
    status: str
    weight: float | None


def all_windows(scope: Scope) -> pl.DataFrame:
    """The weightiest first: by the alerting features' weight in the model, times their shift."""
    return ask(
        scope,
        f"""SELECT cohort, reference_cohort, site, period, max(n) AS n,
                   count(*) FILTER (status = 'alert') AS alerts,
                   CASE WHEN alerts > 0 THEN 'alert'
                        WHEN bool_or(status = 'ok') THEN 'ok'
                        ELSE 'too_few' END AS worst,
                   coalesce(sum(weight * abs(effect)) FILTER (status = 'alert'), 0) AS severity
            FROM ({WEIGHTED_DRIFT}) GROUP BY cohort, reference_cohort, site, period
            ORDER BY cohort = reference_cohort, alerts = 0, worst, severity DESC,
                     period DESC NULLS FIRST, site""",
    )


def shifts(scope: Scope, window: Window) -> list[Shift]:
    """Alerts first, each group ranked by weight in the model."""
    found = ask(
        scope,
        f"""{WEIGHTED_DRIFT} AND (reference_cohort, site, period)
                IS NOT DISTINCT FROM ($reference, $site::VARCHAR, $period::VARCHAR)
            ORDER BY status, weight DESC NULLS FIRST, kind DESC, feature""",
        reference=window.reference_cohort,
        site=window.site,
        period=window.period,
    )
    return each(Shift, found)


def cohorts_held_against(scope: Scope) -> list[str]:
    """The other cohorts whose drift is measured from this one."""
    return ask_about_everyone(
        """SELECT DISTINCT cohort FROM store.drift JOIN store.cohorts USING (cohort)
           WHERE study = $study AND reference_cohort = $cohort AND cohort <> $cohort
             AND (simulated OR $real) ORDER BY cohort""",
        study=scope.study,
        cohort=scope.cohort,
        real=scope.viewer.real_cohorts,
    )["cohort"].to_list()


def shifted_records(
    scope: Scope, window: Window, shift: Shift, limit: int | None = None
) -> pl.DataFrame:
    """The window's records with their `value`, those furthest in the shift's direction first."""
    value, predictions = f"r.{quoted(shift.feature)}::DOUBLE", ""
    if shift.kind == "prediction":
        value = "round(probabilities[$position], 3)"
        predictions = """JOIN (
            SELECT record_id, probabilities FROM store.standing_predictions WHERE run_id = $run
        ) USING (record_id)"""
    ranked_by = "value IS NULL" if shift.kind == "missingness" else "value"
    classes, of_class = scope.records.classes, shift.feature.partition(" ")[2]
    return ask(
        scope,
        f"""SELECT patient_id, {record_date(scope, "r")} AS date, site, {value} AS value,
                   file, line, record_id
            FROM {scope.records.table} r {predictions} JOIN loads USING (load_id)
            WHERE scored AND ($site::VARCHAR IS NULL OR site = $site)
              AND ($year::INTEGER IS NULL OR year(date) = $year)
            ORDER BY {ranked_by} {"DESC" if (shift.effect or 0) > 0 else "ASC"} NULLS LAST,
                     patient_id, date
            LIMIT $limit""",
        position=classes.index(of_class or classes[-1]) + 1,
        run=shift.run_id,
        site=window.site,
        year=window.period,
        limit=limit,
    )


def window_metrics(scope: Scope) -> pl.DataFrame:
    return ask(scope, "FROM window_metrics WHERE study = $study")
