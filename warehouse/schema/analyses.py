"""The declaration of a summary table that is particular to a study."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True, eq=False)
class Analysis:
    """The name and columns of a summary table. It must hold nothing about single patients."""

    name: str
    columns: dict[str, type]

    def checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.height and set(rows.columns) != set(self.columns):
            raise ValueError(
                f"{self.name} has the columns {list(self.columns)}, not {rows.columns}"
            )
        return rows


INTERVAL: dict[str, type] = {"ci_low": float, "ci_high": float}

FOLLOW_UP = Analysis("follow_up", {"median_years": float})
"""The median follow-up of the training records, in a study that predicts a later outcome. The table
has no row if the follow-up is unknown."""
