"""What an extract holds of an outcome table: the registry's own results, on the moved dates."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from warehouse.axes import Axis
from warehouse.extracts.date_shifting import DerivedDays, is_vague
from warehouse.extracts.inputs import only_listed
from warehouse.extracts.outcome_columns import OUTCOMES, Day, DrugName, Length, ListedText, Shared
from warehouse.extracts.tables import Table, Variable, precision, pseudonyms, undated
from warehouse.outcomes.drugs import known_drugs
from warehouse.store.refresh import derived_tables


def outcome_query(name: str) -> str:
    """SQL for an outcome table's rows, with the first day of each length of time."""
    lengths = {n: c for n, c in OUTCOMES[name].items() if isinstance(c, Length)}
    firsts = "".join(f", {length.since} AS {n}_since" for n, length in lengths.items())
    return f"SELECT *{firsts} FROM {name}"


@dataclass(frozen=True)
class Outcomes:
    days: DerivedDays
    axis: Axis | None

    def table(self, name: str, rows: pl.DataFrame) -> Table:
        """An outcome table as the extract holds it. `rows` come from `outcome_query`, with each
        patient's `pseudonym`, `number` and `offset`."""
        variables = (v for n, c in OUTCOMES[name].items() for v in self._variables(n, c, rows))
        return Table(name, derived_tables()[name].one_row_is, [pseudonyms(rows), *variables])

    def _variables(self, name: str, column: Shared, rows: pl.DataFrame) -> Iterator[Variable]:
        match column:
            case Day(label):
                if self.axis:
                    yield from undated(rows[name], self.axis, label, "")
                else:
                    days = self.days.move(rows, pl.col(name), _is_vague(rows, name))
                    yield Variable(days.alias(name), label)
                if f"{name}_precision" in rows.columns:
                    yield precision(rows[f"{name}_precision"], label)
            case Length(label):
                yield Variable(rows[name] if self.axis else self._length(name, column, rows), label)
            case DrugName(label):
                known = [drug.generic_name for drug in known_drugs()]
                yield Variable(only_listed(rows[name], known), label)
            case ListedText(label, values):
                yield Variable(only_listed(rows[name], list(values)), label)
            case str(label):
                yield Variable(rows[name], label)

    def _length(self, name: str, length: Length, rows: pl.DataFrame) -> pl.Series:
        first, vague = pl.col(f"{name}_since"), _is_vague(rows, length.since)
        days = (pl.col(name) * length.days_a_unit).round().cast(pl.Int64)
        last = self.days.move(rows, first + pl.duration(days=days), vague & (days == 0))
        between = (last - self.days.move(rows, first, vague)).dt.total_days().clip(lower_bound=0)
        return (between / length.days_a_unit).cast(rows[name].dtype).alias(name)


def _is_vague(rows: pl.DataFrame, name: str) -> pl.Expr:
    stated = f"{name}_precision"
    return is_vague(pl.col(stated)) if stated in rows.columns else pl.lit(False)
