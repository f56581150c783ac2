"""OCT exports, and a cohort that is trained on them."""

import polars as pl

from tests.support.commands import ranvier

PLACES = [(row, column) for row in range(1, 9) for column in range(1, 9)]
HEADERS = [f"{row}.{column}" for row, column in PLACES]
EVERY_ROW = pl.lit(True)
LAYER_OFFSETS = {"RNFL": 0, "GCL": 10, "IPL": 20}


def grid_rows(patient="A", eye="OD", date="2023-04-05", **columns):
    """One eye's export. The RNFL cell in row r and column c is 10 r + c µm thick."""
    return pl.DataFrame(
        {"Patient ID": patient, **columns, "Exam date": date, "Eye": eye, "Layer": layer}
        | {f"{r}.{c}": float(10 * r + c + offset) for r, c in PLACES}
        for layer, offset in LAYER_OFFSETS.items()
    )


def emptied(rows, headers, where=EVERY_ROW):
    return rows.with_columns(pl.when(~where).then(pl.col(headers)).name.keep())


def load_rows(rows, folder, *options, cohort="eyes"):
    rows.write_csv(folder / "oct.csv")
    return ranvier("load", folder / "oct.csv", "--cohort", cohort, *options)


def train_on_simulated_scans():
    """The cohort `sim`. Run 1 is its champion and run 2 follows the paper."""
    ranvier("simulate", "oct", "--cohort", "sim")
    ranvier("train", "oct", "--cohort", "sim", "--quick")
    ranvier("train", "oct", "--cohort", "sim", "--quick", "--protocol", "paper")
