"""A study's records described: their features, gaps and exclusions."""

from dataclasses import dataclass

import polars as pl

from warehouse.database import quoted
from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.schema.records import Feature

GROUPINGS = {"Outcome": "label", "Site": "own.site", "Sex": "own.sex"}
UNGROUPED = "other or unknown"
HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class Summary:
    """One feature in one group. A coded feature has `counts`, by its codes."""

    known: int
    mean: float
    sd: float | None
    counts: list[int]


@dataclass(frozen=True)
class Group:
    name: str
    patients: int
    summaries: dict[str, Summary]


def label_counts(scope: Scope) -> dict[str | None, int]:
    """The number of records with each label."""
    sql = f"SELECT label, count(*) FROM {scope.records.table} GROUP BY 1 ORDER BY 1 NULLS LAST"
    return dict(ask(scope, sql).rows())


def _each_patient_once(scope: Scope, grouping: str) -> str:
    """At their latest record, so that frequent attenders do not count for more. Two eyes give
    their mean."""
    values = (
        f"avg(r.{name}::DOUBLE) AS {name}" for name in map(quoted, scope.records.feature_names)
    )
    return f"""
        SELECT coalesce(min({GROUPINGS[grouping]}), '{UNGROUPED}') AS "group", {", ".join(values)}
        FROM {scope.records.table} r JOIN patient_details own USING (patient_id)
        WHERE is_latest GROUP BY patient_id"""


def group_summaries(scope: Scope, grouping: str) -> list[Group]:
    summaries = ", ".join(f"{_summary(f)} AS {quoted(f.name)}" for f in scope.records.features)
    groups = ask(
        scope,
        f"""SELECT "group", count(*), {summaries} FROM ({_each_patient_once(scope, grouping)})
            GROUP BY "group" ORDER BY "group" = '{UNGROUPED}', "group" """,
    )
    names = scope.records.feature_names
    return [
        Group(name, patients, {f: Summary(**s) for f, s in zip(names, found, strict=True)})
        for name, patients, *found in groups.rows()
    ]


def _summary(feature: Feature) -> str:
    value = quoted(feature.name)
    counts = ", ".join(f"count(*) FILTER ({value} = {code})" for code in range(len(feature.levels)))
    return f"""{{known: count({value}), mean: avg({value}), sd: stddev_samp({value}),
                counts: [{counts}]::BIGINT[]}}"""


def histogram(scope: Scope, grouping: str, feature: Feature) -> pl.DataFrame:
    """`group`, `bin`, `patients` and `share`. The outermost hundredths join the end bins."""
    values = f"""SELECT "group", {quoted(feature.name)}::DOUBLE AS value
                 FROM ({_each_patient_once(scope, grouping)}) WHERE value IS NOT NULL"""
    counts = ask(
        scope,
        f"""WITH known AS ({values}),
            limits AS (
                SELECT quantile_disc(value, 0.01) AS low, quantile_disc(value, 0.99) AS high,
                       count(DISTINCT value) <= $bins OR low = high AS discrete,
                       (high - low) / $bins AS width
                FROM known
            )
            SELECT "group", count(*) AS patients, CASE
                WHEN discrete THEN value
                ELSE low + width * (least(greatest(floor((value - low) / width), 0), $bins - 1)
                                    + 0.5)
            END AS bin
            FROM known, limits GROUP BY ALL""",
        bins=HISTOGRAM_BINS,
    )
    grid = counts.select("group").unique().join(counts.select("bin").unique(), how="cross")
    bins = grid.join(counts, on=["group", "bin"], how="left").fill_null(0).sort("group", "bin")
    bins = bins.with_columns(share=pl.col("patients") / pl.sum("patients").over("group"))
    if feature.levels:
        return bins.with_columns(
            bin=pl.Series([feature.show(code) for code in bins["bin"]], dtype=pl.String)
        )
    return bins


def missingness(scope: Scope) -> pl.DataFrame:
    """`label` and `value`, the share of records that lack each feature, worst first."""
    features = scope.records.features
    shares = ", ".join(f"1 - count({quoted(f.name)}) / count(*)" for f in features)
    row = ask(scope, f"SELECT {shares} FROM {scope.records.table}").row(0)
    frame = pl.DataFrame({"label": [feature.label for feature in features], "value": row})
    return frame.sort("value", descending=True, maintain_order=True)


def exclusion_flow(scope: Scope) -> pl.DataFrame:
    """`step`, `records` and `patients`: everything, each exclusion, and what is left."""
    return ask(
        scope,
        f"""SELECT CASE WHEN grouping(exclusion) = 1 THEN 'In the cohort'
                        WHEN exclusion IS NULL THEN 'Trained and evaluated on'
                        ELSE 'Excluded: ' || exclusion END AS step,
                   count(*) AS records, count(DISTINCT patient_id) AS patients
            FROM {scope.records.table} GROUP BY ROLLUP (exclusion)
            ORDER BY grouping(exclusion) DESC, exclusion IS NULL, records DESC, step""",
    )


def source_files(scope: Scope) -> pl.DataFrame:
    """`file`, `loaded_at` and the rows `set_aside`, for each load that the records come from."""
    return ask(
        scope,
        f"""SELECT file, loaded_at, set_aside FROM loads
            WHERE load_id IN (SELECT load_id FROM {scope.records.table}) ORDER BY load_id""",
    )
