"""What the McDonald criteria say of one patient."""

import polars as pl

from warehouse.outcomes.mcdonald import verdicts
from warehouse.outcomes.mcdonald_rules import Verdict
from warehouse.read.asking import ask
from warehouse.read.population import Population


def verdicts_of(population: Population, patient_id: str) -> list[Verdict]:
    sql = "FROM mcdonald WHERE patient_id = $patient ORDER BY criteria"
    return _each(ask(population, sql, patient=patient_id))


def verdicts_on(workup: pl.DataFrame) -> list[Verdict]:
    """For a row of `cis` that is not stored."""
    return _each(verdicts(workup))


def _each(rows: pl.DataFrame) -> list[Verdict]:
    return [Verdict(*row) for row in rows.select(Verdict._fields).rows()]
