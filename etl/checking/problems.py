"""What was wrong with a file's rows, and what was done about it."""

from collections.abc import Iterable

import polars as pl

SET_ASIDE = "row set aside"
MADE_MISSING = "value made missing"
KEPT = "kept"

SCHEMA = pl.Schema(
    {
        "part": pl.Int64(),
        "line": pl.Int64(),
        "patient_id": pl.String(),
        "column_name": pl.String(),
        "value": pl.String(),
        "check_name": pl.String(),
        "problem": pl.String(),
        "action": pl.String(),
    }
)


class Problems:
    """Collects problems. A row is identified by its `part` (the sheet or block) and its `line`."""

    def __init__(self) -> None:
        self._frames = [pl.DataFrame(schema=SCHEMA)]
        self._sites_and_keys: list[pl.DataFrame] = []

    @classmethod
    def of(cls, collected: Iterable["Problems"]) -> "Problems":
        together = cls()
        for each in collected:
            together._frames += each._frames
            together._sites_and_keys += each._sites_and_keys
        return together

    def locate(self, rows: pl.DataFrame) -> None:
        """Record the `site` and `row_key` of rows, which `frame` adds to their problems.

        A `row_key` is the row's key without the patient's id, as the file has it if it is
        unreadable.
        """
        self._sites_and_keys.append(rows)

    def add(
        self,
        rows: pl.DataFrame,
        problem: str,
        action: str,
        *,
        check: str | None = None,
        column: str | None = None,
        value: pl.Expr | pl.Series | None = None,
    ) -> None:
        if rows.is_empty():
            return
        found = rows.select(
            "part",
            "line",
            "patient_id",
            column_name=pl.lit(column),
            value=pl.lit(None) if value is None else value,
            check_name=pl.lit(check or problem),
            problem=pl.lit(problem),
            action=pl.lit(action),
        )
        self._frames.append(found.cast(SCHEMA))

    def frame(self) -> pl.DataFrame:
        found = pl.concat(self._frames).sort("part", "line", maintain_order=True)
        sites_and_keys = pl.concat(self._sites_and_keys)
        return found.join(sites_and_keys, on=["part", "line"], how="left", maintain_order="left")
