"""One simulated registry, loaded both with its dates and with ages in their place."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from etl.simulators.course import SIMULATOR
from tests.support.commands import ranvier
from warehouse.tables import input_table

PATIENTS = 120


def registry_with_exact_dates():
    """Everyone has two OCT scans, and the first patient's visits have a fault or two."""
    tables = SIMULATOR.draw(PATIENTS, np.random.default_rng(0))
    visits = tables["visits"]
    scans = visits.group_by("patient_id", maintain_order=True).head(2).select("patient_id", "date")
    tables["oct"] = scans.with_columns(eye=pl.lit("left"), prnfl=95.0, gcipl=70.0)
    tables["visits"] = pl.concat([visits, visits.head(1).with_columns(edss=9.5)])
    return {
        name: rows.with_columns(_as_days(rows[column]) for column in _dates_in(name, rows))
        for name, rows in tables.items()
        if rows.height
    }


def _as_days(column):
    text = column.cast(pl.String).str.replace(r"^(\d{4})$", "${1}-07")
    return text.str.replace(r"^(\d{4}-\d\d)$", "${1}-15").str.to_date()


def _dates_in(name, rows):
    return [column for column in input_table(name).date_names if column in rows.columns]


def load_dated_and_by_age():
    tables = registry_with_exact_dates()
    births = tables["patients"].select("patient_id", birth="birth_date").drop_nulls()
    with tempfile.TemporaryDirectory() as scratch:
        folder, blocks = Path(scratch), []
        for cohort in ("dated", "ages"):
            (folder / cohort).mkdir()
        for name, rows in tables.items():
            rows = rows.rename({"crp": "crp (mg/L)"}, strict=False).join(births, on="patient_id")
            rows.drop("birth").write_csv(folder / "dated" / f"{name}.csv")
            times = [column for column in _dates_in(name, rows) if column != "birth_date"]
            ages = ((pl.col(times) - pl.col("birth")).dt.total_days() / 365.25).round(4)
            rows = rows.with_columns(ages.name.keep()).drop("birth", "birth_date", strict=False)
            rows.write_csv(folder / "ages" / f"{name}.csv")
            blocks += [f"[{name}]", f'file = "{name}"', *(f'{t}.as = "age"' for t in times)]
        (folder / "map.toml").write_text("\n".join(blocks))
        ranvier("load", folder / "dated", "--cohort", "dated")
        ranvier("load", folder / "ages", "--cohort", "ages", "--map", folder / "map.toml")
    ranvier("train", "course", "--cohort", "ages", "--quick")
