"""Limits queries about problems and data queries to those that a population may see.

A row that was set aside may belong to no patient in the cohort, so `members` cannot decide who may
see its problem. Such a problem belongs to the site that the row itself names.
"""

from dataclasses import replace
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.id_masking import mask_other_sites_ids
from warehouse.read.population import Population
from warehouse.selection.conditions import Condition, OneOf, Parameters, all_of

FINGERPRINT = "left(md5(coalesce(string_agg(DISTINCT value, '|' ORDER BY value), '')), 6)"
"""A SQL aggregate over one problem's lines, which changes whenever a questioned value does."""
IS_STORED = "bool_and(action = 'kept')"
"""An aggregate over one problem's lines: whether the questioned values reached the warehouse."""


def site_conditions(population: Population) -> list[Condition]:
    """The conditions on the site: the population's own, and the viewer's limits."""
    return [*filter(_is_site, population.conditions), *_permitted(population)]


def ask_about_problems(
    population: Population, rows: str, sql: str, /, **given: Any
) -> pl.DataFrame:
    """Runs `sql`, which reads `visible`: the problems among `rows` that belong to the population.

    `rows` is SQL that selects from the whole cohort, with `site`, `patient_id`, `details` and
    `other_patient_id`. The other patient's id is added to `details` only if that patient is at one
    of the population's sites. `own_details` never has that id.
    """
    params = Parameters(given)
    of_patients = [condition for condition in population.conditions if not _is_site(condition)]
    at_sites = all_of(site_conditions(population), params)
    whose = "true"
    if limits := [*of_patients, *_permitted(population)]:
        members = f"SELECT patient_id FROM store.people WHERE {all_of(limits, params)}"
        whose = f"patient_id IN ({members})"
        if not of_patients:
            whose += " OR coalesce(patient_id NOT IN (SELECT patient_id FROM patients), true)"
    whole = Population(
        population.cohort, population.simulated, viewer=replace(population.viewer, sites=None)
    )
    answer = ask(
        whole,
        f"""WITH visible AS (
                SELECT * EXCLUDE (other_patient_id) REPLACE (
                    if(other_patient_id IN (
                        SELECT patient_id FROM patient_details WHERE {at_sites}
                    ), details || ' It is ' || other_patient_id || '.', details) AS details
                ), details AS own_details
                FROM ({rows}) WHERE {at_sites} AND ({whose})
            ) {sql}""",
        **params,
    )
    return mask_other_sites_ids(population, answer)


def _is_site(condition: Condition) -> bool:
    return isinstance(condition, OneOf) and condition.field == "site"


def _permitted(population: Population) -> list[Condition]:
    sites = population.viewer.sites
    return [] if sites is None else [OneOf("site", sites)]
