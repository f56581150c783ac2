"""A cohort at a glance, without regard to years."""

from dataclasses import dataclass

from warehouse.database import quoted
from warehouse.read.asking import ask
from warehouse.read.population import Population, Scope
from warehouse.schema.records import Feature

FEWEST_TO_CONTRAST = 5


@dataclass(frozen=True)
class Contrast:
    feature: Feature
    means: dict[str, float]
    """The mean in each class or, for a feature with two levels, the share at the second."""


def patients_by(population: Population, field: str) -> dict[str | None, int]:
    """The number with each value of a field of `store.people`, the commonest first."""
    sql = f"SELECT {quoted(field)}, count(*) FROM store.people GROUP BY 1 ORDER BY 2 DESC, 1"
    return dict(ask(population, sql).rows())


def patients_by_age(population: Population, width: int) -> dict[int, int]:
    """The number of patients in each age band, by the band's first year, from youngest to
    oldest."""
    bands = ask(
        population,
        """SELECT (floor(age / $width) * $width)::INT, count(*) FROM store.people
           WHERE age IS NOT NULL GROUP BY 1""",
        width=width,
    )
    counts = dict(bands.rows())
    starts = range(min(counts), max(counts) + 1, width) if counts else ()
    return {start: counts.get(start, 0) for start in starts}


def patients_by_outcome(scope: Scope) -> dict[str | None, int]:
    """The number of patients with each label, by the label of their latest record."""
    sql = f"SELECT label, count(*) FROM ({_latest(scope, [])}) GROUP BY label"
    return dict(ask(scope, sql).rows())


def sharpest_contrasts(scope: Scope, count: int) -> list[Contrast]:
    """The features whose variance the label explains best. Each patient counts once."""
    records = scope.records
    names = [feature.name for feature in records.features if len(feature.levels) <= 2]
    found = ask(
        scope,
        f"""WITH classes AS (
                SELECT feature, label, count(*) AS n, avg(value) AS mean, var_pop(value) AS within
                FROM ({_latest(scope, names)})
                UNPIVOT (value FOR feature IN ({", ".join(map(quoted, names))}))
                WHERE label IS NOT NULL
                GROUP BY feature, label HAVING n >= {FEWEST_TO_CONTRAST}
            ), centred AS (
                SELECT *, mean - sum(n * mean) OVER own / sum(n) OVER own AS apart
                FROM classes WINDOW own AS (PARTITION BY feature)
            )
            SELECT feature, list(label), list(mean) FROM centred GROUP BY feature
            HAVING count(*) > 1 AND max(mean) > min(mean)
            ORDER BY sum(n * apart ** 2) / sum(n * (apart ** 2 + within)) DESC, feature
            LIMIT $count""",
        count=count,
    )
    return [
        Contrast(records.feature(name), dict(zip(labels, means, strict=True)))
        for name, labels, means in found.rows()
    ]


def _latest(scope: Scope, features: list[str]) -> str:
    recorded = {name: scope.records.feature(name).recorded_column for name in features}
    means = "".join(f", avg({quoted(c)}::DOUBLE) AS {quoted(n)}" for n, c in recorded.items())
    return f"""SELECT min(label) AS label {means} FROM {scope.records.table}
               WHERE is_latest GROUP BY patient_id"""
