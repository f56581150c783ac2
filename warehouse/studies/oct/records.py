"""Records of the `oct` study, which also have `eye`, `optic_neuritis`, `prnfl` and `gcipl`."""

import math
from pathlib import Path

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.schema.records import Feature, Origin, RecordSet
from warehouse.studies.oct.zones import SHIPPED_MAP, ZoneMap, zone_map
from warehouse.tables.oct import (
    CELLS,
    MEASURED_LAYERS,
    SUMMARIES,
    SUMMARY_COLUMNS,
    ZONES,
    summary_name,
)

SCAN = ("patient_id", "date", "eye")


def eye_records(db: Database, cohort: str) -> pl.DataFrame:
    rows = db.frame("FROM oct WHERE cohort = $cohort", cohort=cohort)
    with db.viewing("measured", _measure(rows, zone_map())):
        return db.frame(Path(__file__).with_suffix(".sql").read_text("utf-8"), cohort=cohort)


def _measure(rows: pl.DataFrame, zones: ZoneMap) -> pl.DataFrame:
    """Each scan's zone summaries, computed from its grids or else taken from its ready-made
    summaries."""
    scans = rows.group_by(SCAN).agg(pl.col(*SUMMARIES).max())
    grids = {
        layer: scans.select(SCAN)
        .join(rows.filter(layer=layer), on=SCAN, how="left", maintain_order="left")
        .select(*CELLS)
        .to_numpy()
        for layer in MEASURED_LAYERS
    }
    grids["IRL"] = np.sum(list(grids.values()), axis=0)
    positions = {zone: np.isin(list(CELLS), cells) for zone, cells in zones.items()}
    computed = (
        pl.Series(name, _summarise(grids[layer][:, positions[zone]], statistic), nan_to_null=True)
        for name, (layer, zone, statistic) in SUMMARIES.items()
    )
    return scans.with_columns(
        summary.fill_null(scans[summary.name]) for summary in computed
    ).with_columns(gcipl_mean=_gcipl_mean(zones), has_every_layer=_has_every_layer())


def _summarise(cells: np.ndarray, statistic: str) -> np.ndarray:
    """The mean or SD of each row's filled cells. NaN where under half of the zone's cells are
    filled."""
    enough = np.isfinite(cells).sum(axis=1) >= max(2, math.ceil(cells.shape[1] / 2))
    values, usable = np.full(len(cells), np.nan), cells[enough]
    is_mean = statistic == "mean"
    values[enough] = np.nanmean(usable, axis=1) if is_mean else np.nanstd(usable, axis=1, ddof=1)
    # Rounding keeps a summary the same number whichever way its sum was ordered.
    return values.round(9)


def _gcipl_mean(zones: ZoneMap) -> pl.Expr:
    cells = sum(map(len, zones.values()))
    shares = (
        pl.col(summary_name(layer, zone, "mean")) * len(zones[zone]) / cells
        for layer in ("GCL", "IPL")
        for zone in ZONES
    )
    return pl.sum_horizontal(shares, ignore_nulls=False).round(9)


def _has_every_layer() -> pl.Expr:
    return pl.all_horizontal(
        pl.sum_horizontal(pl.col(summary_name(layer, zone, "mean")).is_not_null() for zone in ZONES)
        >= len(ZONES) / 2
        for layer in MEASURED_LAYERS
    )


RECORDS = RecordSet(
    study="oct",
    title="Retinal OCT",
    question="Does the thickness of an eye's retinal layers look like MS?",
    record="eye scan",
    classes=("control", "MS"),
    probability_of="Probability of MS",
    features=(
        Feature(
            "gcipl_mean",
            "GCL + IPL mean",
            "baseline",
            "µm",
            meaning="Thickness of the ganglion cell and inner plexiform layers over all zones.",
        ),
        Feature("age", "Age", "baseline", "years", meaning="Age on the day of the scan."),
        *(Feature.of(column, SUMMARIES[column.name][0]) for column in SUMMARY_COLUMNS),
    ),
    needs=("oct", "patients"),
    source=eye_records,
    settings=(SHIPPED_MAP.name,),
    label_column="group",
    origins=tuple(
        Origin(name, "oct", f"origin.{name} IS NOT NULL OR origin.layer = '{layer}'")
        for name, (layer, _, _) in SUMMARIES.items()
        if layer in MEASURED_LAYERS
    ),
)
