"""Retinal thickness, aggregated in the warehouse."""

import math

import polars as pl

from warehouse.dates import dated_in
from warehouse.outcomes.mcdonald import MCDONALD_GCIPL_DIFFERENCE_UM
from warehouse.read.asking import ask
from warehouse.read.population import Scope
from warehouse.read.releases import own_settings_of
from warehouse.studies.oct.zones import zone_map
from warehouse.tables.oct import CELLS, MEASURED_LAYERS, SUMMARIES

THRESHOLD_CAVEAT = (
    f"The 2024 McDonald threshold of {MCDONALD_GCIPL_DIFFERENCE_UM:g} µm between the eyes was "
    "derived from another scan pattern, so it is only a guide for these maps."
)

PLACES = pl.DataFrame(
    [(name, *place) for name, place in CELLS.items()], ["cell", "row", "column"], orient="row"
)
FEATURES = pl.DataFrame(
    [(name, *parts) for name, parts in SUMMARIES.items()],
    ["feature", "layer", "zone", "statistic"],
    orient="row",
)

PAST_NEURITIS = "Past optic neuritis"

COMPARABLE_EYES = "FROM oct_records WHERE is_latest AND exclusion IS NULL"
"""Labelled eyes without optic neuritis, at each person's latest scan."""
LATEST_PAIRS = f"""
    SELECT patient_id, date, round(max(gcipl_mean) - min(gcipl_mean), 6) AS difference,
           CASE WHEN bool_or(optic_neuritis) THEN '{PAST_NEURITIS}'
                ELSE coalesce(min(label), 'unlabelled') END AS "group"
    FROM oct_records WHERE is_latest GROUP BY patient_id, date HAVING count(gcipl_mean) = 2"""
"""SQL for the difference in GCL + IPL between the eyes, for people whose latest scan was of
both."""


def zoned_cells(scope: Scope) -> pl.DataFrame:
    """The grid's cells, as `cell`, `row`, `column` and `zone`. The zone is null if the map leaves
    the cell out."""
    with own_settings_of(scope):
        zones = {cell: zone for zone, cells in zone_map().items() for cell in cells}
    return PLACES.with_columns(zone=pl.col("cell").replace_strict(zones, default=None))


def maps_of(scope: Scope, record_id: str | None = None, *, from_grids: bool) -> pl.DataFrame:
    """The thickness maps of one eye, or of all comparable eyes: `mean`, `sd` and `eyes`, by
    `label`, `layer` and cell.

    Without grids, each cell shows its zone's mean.
    """
    eyes = "FROM oct_records WHERE record_id = $record" if record_id else COMPARABLE_EYES
    return (_grid_maps if from_grids else _zone_maps)(scope, eyes, record_id)


def _grid_maps(scope: Scope, eyes: str, record_id: str | None) -> pl.DataFrame:
    return ask(
        scope,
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
        record=record_id,
    ).join(zoned_cells(scope), on="cell")


def _zone_maps(scope: Scope, eyes: str, record_id: str | None) -> pl.DataFrame:
    means = FEATURES.filter(statistic="mean")
    return (
        ask(
            scope,
            f"""SELECT label, feature, avg(thickness) AS mean, stddev_samp(thickness) AS sd,
                       count(*) AS eyes
                FROM (UNPIVOT ({eyes}) ON {", ".join(means["feature"])}
                      INTO NAME feature VALUE thickness)
                GROUP BY ALL ORDER BY ALL""",
            record=record_id,
        )
        .join(means, on="feature")
        .join(zoned_cells(scope), on="zone")
    )


def mann_whitney(scope: Scope) -> pl.DataFrame:
    """The Mann-Whitney test of MS against controls for each feature, on the mean of each person's
    eyes.

    `auc` is the chance that a control's value exceeds that of someone with MS.
    """
    ranked = ask(
        scope,
        f"""WITH people AS (
                SELECT patient_id, label, feature, round(avg(value), 9) AS value
                FROM (UNPIVOT ({COMPARABLE_EYES}) ON {", ".join(SUMMARIES)}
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
    )
    pairs, people = pl.col("ms") * pl.col("controls"), pl.col("ms") + pl.col("controls")
    variance = pairs / 12 * (people + 1 - pl.col("ties") / (people * (people - 1)))
    z = (((pl.col("u") - pairs / 2).abs() - 0.5).clip(0) / variance.sqrt()).fill_nan(0)
    tests = ranked.with_columns(auc=pl.col("u") / pairs, z=z)
    p_values = pl.Series([math.erfc(z / math.sqrt(2)) for z in tests["z"]], dtype=pl.Float64)
    holm = (pl.col("p") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
    tests = tests.with_columns(p=p_values).sort("p").with_columns(p_holm=holm)
    return FEATURES.join(tests, on="feature", maintain_order="left")


def inter_eye_groups(scope: Scope) -> pl.DataFrame:
    """The difference between eyes in each `group`: its `people`, their `median`, and how many
    are `beyond` the threshold."""
    return ask(
        scope,
        f"""SELECT "group", count(*) AS people, median(difference) AS median,
                   count(*) FILTER (difference >= {MCDONALD_GCIPL_DIFFERENCE_UM}) AS beyond
            FROM ({LATEST_PAIRS}) GROUP BY "group" ORDER BY lower("group")""",
    )


def inter_eye_histogram(scope: Scope, width: float, last: float) -> pl.DataFrame:
    """The histogram of differences between eyes: each `group`'s `people` and `share` from `low` to
    `high`."""
    return ask(
        scope,
        f"""SELECT "group", floor(least(difference, $last) / $width) * $width AS low,
                   count(*) AS people
            FROM ({LATEST_PAIRS}) GROUP BY ALL ORDER BY ALL""",
        last=last,
        width=width,
    ).with_columns(
        high=pl.col("low") + width, share=pl.col("people") / pl.sum("people").over("group")
    )


def unexplained_differences(scope: Scope, limit: int) -> pl.DataFrame:
    """The people beyond the threshold with no optic neuritis on record, the largest first."""
    return ask(
        scope,
        f"""SELECT * REPLACE ({dated_in("oct", "pair")} AS date) FROM ({LATEST_PAIRS}) pair
            WHERE difference >= {MCDONALD_GCIPL_DIFFERENCE_UM} AND "group" <> '{PAST_NEURITIS}'
            ORDER BY difference DESC, patient_id LIMIT $limit""",
        limit=limit,
    )
