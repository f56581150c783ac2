"""What the McDonald criteria say of one patient."""

import polars as pl

from warehouse.outcomes.mcdonald import verdicts
from warehouse.outcomes.mcdonald_rules import McDonaldVerdict
from warehouse.read.asking import ask
from warehouse.read.population import Population


def verdicts_of(population: Population, patient_id: str) -> list[McDonaldVerdict]:
    sql = "FROM mcdonald WHERE patient_id = $patient ORDER BY criteria"
    return _each(ask(population, sql, patient=patient_id))


def verdicts_on(workup: pl.DataFrame) -> list[McDonaldVerdict]:
    """The verdicts on a row of `cis` that is not stored, such as a calculator's."""
    return _each(verdicts(workup))


def _each(rows: pl.DataFrame) -> list[McDonaldVerdict]:
    return [McDonaldVerdict(*row) for row in rows.select(McDonaldVerdict._fields).rows()]
