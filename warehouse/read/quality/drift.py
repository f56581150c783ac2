"""Drift: its alerts, each feature over time, and the records that an alert counted."""

from dataclasses import dataclass

import polars as pl

from warehouse.intervals import Z_95
from warehouse.read.asking import ask, ask_about_everyone, each
from warehouse.read.population import Scope

MIN_PATIENTS = 20
"""The fewest patients that each side of a comparison needs."""
MIN_EFFECT = 0.2
"""The smallest shift that matters, in standard deviations. It is Cohen's "small" effect."""

WEIGHTED_DRIFT = """
    SELECT * FROM store.drift_with_changes LEFT JOIN (
        SELECT run_id, feature,
               importance / nullif(sum(importance) OVER (PARTITION BY run_id), 0) AS weight
        FROM store.importance
    ) USING (run_id, feature)
    WHERE study = $study
"""
EXPLAINED_BY_ONE_SITE = """EXISTS (
    FROM store.drift c
    WHERE c.study = $study AND c.compared = 'change' AND c.site IS NOT NULL AND w.site IS NULL
      AND c.kind = w.kind AND c.feature = w.feature
      AND w.period::INTEGER = if(sign(c.effect) = sign(w.effect), c.since, c.until + 1))"""
"""SQL for whether a shift at all sites is explained by one site's change starting or ending that
year."""


@dataclass(frozen=True)
class Shift:
    """One feature's values, its missingness or the prediction, against a reference."""

    run_id: int
    cohort: str
    reference_cohort: str
    compared: str
    """What was compared: a `window`, the years of a lasting `change`, or the `new` records."""
    site: str | None
    period: str | None
    since: int | None
    until: int | None
    measured_from: int | None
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

    @property
    def is_between_cohorts(self) -> bool:
        return self.cohort != self.reference_cohort

    @property
    def is_of_one_year(self) -> bool:
        return self.period is not None or (self.until is not None and self.since == self.until)

    @property
    def rose(self) -> bool:
        return (self.effect or 0) > 0


def alerts(scope: Scope) -> list[Shift]:
    """The drift alerts, including shifts that are put down to `ageing`.

    A change gives one alert, however many years it spans. Alerts about a single year come last. The
    rest are ordered by the feature's weight in the model times the size of its shift.
    """
    found = ask(
        scope,
        f"""FROM ({WEIGHTED_DRIFT}) w
            WHERE status IN ('alert', 'ageing')
              AND sign(effect) IS DISTINCT FROM direction_of_change AND NOT {EXPLAINED_BY_ONE_SITE}
            ORDER BY cohort = reference_cohort, coalesce(weight * abs(effect), 0) DESC,
                     abs(effect) DESC, feature, kind, site, period, compared, reference_cohort""",
    )
    return sorted(each(Shift, found), key=lambda shift: shift.is_of_one_year)


def against_training(scope: Scope) -> list[Shift]:
    """The comparisons with the training data, of new records or of a cohort that uses another's
    model.

    Alerts come first, and then the features with most weight in the model.
    """
    found = ask(
        scope,
        f"""{WEIGHTED_DRIFT} AND (compared = 'new' OR cohort <> reference_cohort)
            ORDER BY status <> 'alert', status, weight DESC NULLS FIRST, kind DESC, feature""",
    )
    return each(Shift, found)


@dataclass(frozen=True)
class Coverage:
    windows: int
    judged: int
    has_bands: bool
    """Whether the results have reference bands. Those stored by an older Ranvier have none."""


def coverage(scope: Scope) -> Coverage:
    counts = ask(
        scope,
        """SELECT count(*), count(*) FILTER (judged), NOT coalesce(bool_or(outdated), false) FROM (
               SELECT bool_or(status <> 'too_few') AS judged,
                      bool_or(status <> 'too_few' AND spread IS NULL
                              AND compared = 'window' AND cohort = reference_cohort) AS outdated
               FROM store.drift WHERE study = $study
               GROUP BY reference_cohort, compared, site, period
           )""",
    )
    return Coverage(*counts.row(0))


def watched_series(scope: Scope) -> list[tuple[str, str]]:
    """The kind and feature of each series that can be drawn: the prediction, then features by
    weight."""
    return ask(
        scope,
        f"""SELECT kind, feature FROM ({WEIGHTED_DRIFT})
            WHERE compared = 'window' AND cohort = reference_cohort AND mean IS NOT NULL
            GROUP BY kind, feature
            ORDER BY kind <> 'prediction', kind = 'missingness', max(weight) DESC, feature""",
    ).rows()


def means(scope: Scope, kind: str, feature: str) -> pl.DataFrame:
    """Each window's `mean`, and the band from `low` to `high` around its `reference`.

    The band is as wide as a shift that matters or, in a small window, as chance. A null `site` or
    `year` means all of them.
    """
    return ask(
        scope,
        """WITH windows AS (
               SELECT *, coalesce(expected, reference_mean) AS reference,
                      coalesce(spread, if(site IS NULL, avg(spread) OVER (PARTITION BY site), NULL))
                      * greatest($least, $z * sqrt(1 / n + if(
                          expected IS NULL, 1 / greatest(reference_n, 1), 0
                      ))) AS margin,
                      min(mean) OVER () >= 0 AS is_positive
               FROM store.drift_with_changes
               WHERE study = $study AND compared = 'window' AND cohort = reference_cohort
                 AND kind = $kind AND feature = $feature AND mean IS NOT NULL
           )
           SELECT site, period::INTEGER AS year, n, mean, reference,
                  if(is_positive AND margin > reference, 0, reference - margin) AS low,
                  if(kind <> 'value' AND reference + margin > 1, 1, reference + margin) AS high,
                  if(in_change, 'alert', status) AS status
           FROM windows ORDER BY site NULLS FIRST, year""",
        kind=kind,
        feature=feature,
        least=MIN_EFFECT,
        z=Z_95,
    )


def cohorts_compared_with(scope: Scope) -> list[str]:
    """The other cohorts whose drift is measured from this one."""
    return ask_about_everyone(
        """SELECT DISTINCT cohort FROM store.drift JOIN store.cohorts USING (cohort)
           WHERE study = $study AND reference_cohort = $cohort AND cohort <> $cohort
             AND (simulated OR $real) ORDER BY cohort""",
        study=scope.study,
        cohort=scope.cohort,
        real=scope.viewer.real_cohorts,
    )["cohort"].to_list()


def window_metrics(scope: Scope) -> pl.DataFrame:
    return ask(scope, "FROM window_metrics WHERE study = $study")
