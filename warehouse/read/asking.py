"""Runs the read layer's queries, so that none of them can look beyond its population."""

import re
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from warehouse.dates import DATED, whens
from warehouse.read.id_masking import mask_other_sites_ids
from warehouse.read.population import Population, Scope
from warehouse.read.snapshot import snapshot
from warehouse.selection.conditions import OneOf, Parameters, all_of

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Result = TypeVar("Result", bound="DataclassInstance")


def ask(population: Population, sql: str, /, **params: Any) -> pl.DataFrame:
    """Runs a query in which every table and view with a `cohort` holds only the population's rows.

    `members` lists the population's `patient_id`s, and a table macro's rows must be joined with it.
    `$cohort` is given, and so is a scope's `$study`.
    """
    viewer, given = population.viewer, Parameters(params)
    given["cohort"] = population.cohort if population.simulated or viewer.real_cohorts else None
    if isinstance(population, Scope):
        given["study"] = population.study
    permitted = () if viewer.sites is None else (OneOf("site", viewer.sites),)
    conditions = (*population.conditions, *permitted)
    steps = [
        f"""members AS (SELECT patient_id FROM warehouse.store.people
                        WHERE cohort = $cohort AND {all_of(conditions, given)})"""
    ]
    tables = snapshot().cohort_tables
    for name in sorted(tables.keys() & re.findall(r"\b(?:store\.)?\w+", sql)):
        rows = f"FROM warehouse.{name} WHERE cohort = $cohort"
        if conditions and "patient_id" in tables[name]:
            rows += " AND patient_id IN (FROM members)"
        elif permitted and "site" in tables[name]:
            rows += f" AND (site IS NULL OR {all_of(permitted, given)})"
        # A common table expression hides the table of the same name.
        steps.append(f'"{name}" AS NOT MATERIALIZED ({rows})')
        if "." in name:
            sql = re.sub(rf"\b{re.escape(name)}\b", f'"{name}"', sql)
    rest = re.sub(r"^\s*WITH\b", ",", sql)
    return mask_other_sites_ids(
        population, snapshot().frame(f"WITH {', '.join(steps)} {rest}", given)
    )


def ask_about_everyone(sql: str, /, **params: Any) -> pl.DataFrame:
    """Runs a query over all cohorts, for an answer that names no patient, such as a run's
    metrics."""
    answer = snapshot().frame(sql, params)
    if {"patient_id", "record_id"}.intersection(answer.columns):
        raise ValueError("Patients' rows must be asked for through a population.")
    return answer


def each(kind: type[Result], rows: pl.DataFrame, /, **constants: Any) -> list[Result]:
    """The rows as objects, whose fields are filled from the columns of the same names."""
    names = [field.name for field in fields(kind) if field.name in rows.columns]
    columns = [whens(c) if c.dtype == DATED else c.to_list() for c in rows.select(names)]
    return [
        kind(**dict(zip(names, row, strict=True)), **constants)
        for row in zip(*columns, strict=True)
    ]


def first(kind: type[Result], rows: pl.DataFrame, /, **constants: Any) -> Result | None:
    return next(iter(each(kind, rows.head(1), **constants)), None)
