"""Masks the ids of other sites' patients in free text, such as notes and names of files or
groups."""

import re

import polars as pl
import polars.selectors as cs

from warehouse.read.population import Population
from warehouse.read.snapshot import snapshot
from warehouse.store.decisions.durable_tables import FREE_TEXT
from warehouse.store.erasing.identity import is_distinctive, masked, unsuffixed

OTHER_SITE_MASK = "(another site's patient)"
NAMED_AS_A_PATIENT = re.compile(
    r"(?<![^\W_])(?:patients?|pat\.?|pts?\.?|id)(?:[ _](?:id|no\.?|nr\.?|number))?[ _:#-]+"
    r"(?:[^\W_]+(?:, ?| and | or ))*[^\s_]+",
    re.IGNORECASE,
)
"""Where a short id is no score, year or word, as in "pt 217" or "patients 3, 5 and 8"."""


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
        text: _masked_in_a_sentence(text, named, ids)
        for text, named in zip(texts, found.to_list(), strict=True)
        if named
    }


def _masked_in_a_sentence(text: str, named: list[str], ids: set[str]) -> str:
    # A short id must have its own letter case, so "the patient has" does not name patient HAS.
    short = [id_ for id_ in named if id_ in ids and not is_distinctive(id_)]
    text = masked(text, list(filter(is_distinctive, named)), OTHER_SITE_MASK)
    return NAMED_AS_A_PATIENT.sub(lambda words: masked(words[0], short, OTHER_SITE_MASK), text)
