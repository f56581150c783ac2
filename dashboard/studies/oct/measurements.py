"""Retinal thickness, aggregated in the warehouse."""

import math

import polars as pl

from dashboard.shell.data import query
from dashboard.widgets.filters import Filters
from warehouse.studies.oct.zones import zone_map
from warehouse.tables.oct import CELLS, MEASURED_LAYERS, SUMMARIES

# The 2024 McDonald criteria's inter-eye difference in macular GCL + IPL for an optic nerve lesion.
MCDONALD_GCIPL_DIFFERENCE_UM = 4.0
THRESHOLD_CAVEAT = (
    f"The 2024 McDonald threshold of {MCDONALD_GCIPL_DIFFERENCE_UM:g} µm was not derived on this "
    "grid, so it is a guide here and not a criterion."
)

PLACES = pl.DataFrame(
    [(name, *place) for name, place in CELLS.items()], ["cell", "row", "column"], orient="row"
)
FEATURES = pl.DataFrame(
    [(name, *parts) for name, parts in SUMMARIES.items()],
    ["feature", "layer", "zone", "statistic"],
    orient="row",
)


def zoned_cells() -> pl.DataFrame:
    """`cell`, `row`, `column` and `zone`, which is null for a cell that the map leaves out."""
    zones = {cell: zone for zone, cells in zone_map().items() for cell in cells}
    return PLACES.with_columns(zone=pl.col("cell").replace_strict(zones, default=None))


def comparable_eyes(filters: Filters) -> str:
    """Labelled eyes without optic neuritis, at each person's latest scan that has one."""
    return f"""FROM oct_records WHERE {filters.where} AND exclusion IS NULL
               QUALIFY date = max(date) OVER (PARTITION BY patient_id)"""


def grid_maps(eyes: str, **params: object) -> pl.DataFrame:
    """`mean`, `sd` and `eyes` by `label`, `layer` and cell, over a query of records."""
    return query(
        f"""WITH grids AS (
                SELECT record_id, label, layer, {", ".join(CELLS)}
                FROM ({eyes}) JOIN oct USING (cohort, patient_id, date, eye)
            ),
            measured AS (UNPIVOT grids ON {", ".join(CELLS)} INTO NAME cell VALUE thickness),
            cells AS (
                FROM measured
                UNION ALL BY NAME
                SELECT record_id, label, 'IRL' AS layer, cell, sum(thickness) AS thickness
                FROM measured GROUP BY record_id, label, cell HAVING count(*) = $layers
            )
            SELECT label, layer, cell, avg(thickness) AS mean, stddev_samp(thickness) AS sd,
                   count(*) AS eyes
            FROM cells GROUP BY ALL ORDER BY ALL""",
        layers=len(MEASURED_LAYERS),
        **params,
    ).join(zoned_cells(), on="cell")


def zone_maps(eyes: str, **params: object) -> pl.DataFrame:
    """The same for eyes that have no grids: each cell shows its zone's mean."""
    means = FEATURES.filter(statistic="mean")
    return (
        query(
            f"""SELECT label, feature, avg(thickness) AS mean, stddev_samp(thickness) AS sd,
                       count(*) AS eyes
                FROM (UNPIVOT ({eyes}) ON {", ".join(means["feature"])}
                      INTO NAME feature VALUE thickness)
                GROUP BY ALL ORDER BY ALL""",
            **params,
        )
        .join(means, on="feature")
        .join(zoned_cells(), on="zone")
    )


def mann_whitney(filters: Filters) -> pl.DataFrame:
    """MS against controls for each feature. A person counts once, as the mean of their eyes.

    `auc` is the chance that a control's value exceeds that of someone with MS.
    """
    ranked = query(
        f"""WITH people AS (
                SELECT patient_id, label, feature, round(avg(value), 9) AS value
                FROM (UNPIVOT ({comparable_eyes(filters)}) ON {", ".join(SUMMARIES)}
                      INTO NAME feature VALUE value)
                GROUP BY patient_id, label, feature
            ),
            ranks AS (
                SELECT *, count(*) OVER (PARTITION BY feature, value) AS tied,
                       rank() OVER (PARTITION BY feature ORDER BY value) + (tied - 1) / 2 AS rank
                FROM people
            )
            SELECT feature, count(*) FILTER (label = 'MS') AS ms,
                   count(*) FILTER (label = 'control') AS controls,
                   avg(value) FILTER (label = 'MS') AS ms_mean,
                   avg(value) FILTER (label = 'control') AS control_mean,
                   sum(rank) FILTER (label = 'control') - controls * (controls + 1) / 2 AS u,
                   sum(tied * tied - 1) AS ties
            FROM ranks GROUP BY feature HAVING ms > 0 AND controls > 0""",
        **filters.params,
    )
    pairs, people = pl.col("ms") * pl.col("controls"), pl.col("ms") + pl.col("controls")
    variance = pairs / 12 * (people + 1 - pl.col("ties") / (people * (people - 1)))
    z = (((pl.col("u") - pairs / 2).abs() - 0.5).clip(0) / variance.sqrt()).fill_nan(0)
    tests = ranked.with_columns(auc=pl.col("u") / pairs, z=z)
    p_values = pl.Series([math.erfc(z / math.sqrt(2)) for z in tests["z"]], dtype=pl.Float64)
    holm = (pl.col("p") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
    tests = tests.with_columns(p=p_values).sort("p").with_columns(p_holm=holm)
    return FEATURES.join(tests, on="feature", maintain_order="left")


def latest_pairs(filters: Filters) -> str:
    """Each person's latest scan of both eyes: `group`, and the GCL + IPL `difference`."""
    return f"""
        SELECT patient_id, date, round(max(gcipl_mean) - min(gcipl_mean), 6) AS difference,
               CASE WHEN bool_or(optic_neuritis) THEN 'Past optic neuritis'
                    ELSE coalesce(min(label), 'unlabelled') END AS "group"
        FROM oct_records WHERE {filters.where}
        GROUP BY patient_id, date HAVING count(gcipl_mean) = 2
        QUALIFY date = max(date) OVER (PARTITION BY patient_id)"""
