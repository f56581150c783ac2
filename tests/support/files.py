"""Writing input files."""

import polars as pl

from tests.support.commands import ranvier, sql


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def stored(table, cohort):
    """A cohort's rows, without where they came from."""
    rows = sql(f"SELECT * EXCLUDE (load_id, line) FROM {table} ORDER BY ALL")
    return rows.filter(cohort=cohort).drop("cohort")


def workups(folder, patients=120, *, real=True, seed=0):
    """Simulated CIS work-ups as a frame. With other ids, they load as a real cohort."""
    ranvier(
        "simulate", "cis", "--out", folder / "simulated", "--patients", patients, "--seed", seed
    )
    rows = pl.read_csv(folder / "simulated" / "cis.csv")
    return rows.with_columns(pl.col("patient_id").str.replace("SIM-", "pt-")) if real else rows


def load_frame(rows, folder, table, cohort, *options):
    rows.write_csv(folder / f"{table}.csv")
    return ranvier("load", folder / f"{table}.csv", "--cohort", cohort, *options)
