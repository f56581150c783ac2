"""Masks the ids of other sites' patients in free text, such as notes and names of files or
groups."""

import polars as pl
import polars.selectors as cs

from warehouse.read.population import Population
from warehouse.read.snapshot import snapshot
from warehouse.store.decisions.durable_tables import FREE_TEXT
from warehouse.store.erasing.identity import is_distinctive, masked_in_a_sentence, unsuffixed

OTHER_SITE_MASK = "(another site's patient)"


def mask_other_sites_ids(population: Population, rows: pl.DataFrame) -> pl.DataFrame:
    if population.viewer.sites is None:
        return rows
    return rows.with_columns(
        column.replace(_rewritten(population, column.drop_nulls().unique()))
        for column in rows.select(cs.by_name(*FREE_TEXT, require_all=False) & cs.string())
    )


def _rewritten(population: Population, texts: pl.Series) -> dict[str, str]:
    others = snapshot().frame(
        """SELECT patient_id FROM patient_details
           WHERE cohort = $cohort AND (site IN $sites) IS NOT true""",
        {"cohort": population.cohort, "sites": population.viewer.sites},
    )
    if others.is_empty():
        return {}
    ids = set(map(unsuffixed, others["patient_id"]))
    found = texts.str.extract_many([*ids], ascii_case_insensitive=True, overlapping=True)
    return {
        text: masked_in_a_sentence(
            text, [id_ for id_ in named if id_ in ids or is_distinctive(id_)], OTHER_SITE_MASK
        )
        for text, named in zip(texts, found.to_list(), strict=True)
        if named
    }
