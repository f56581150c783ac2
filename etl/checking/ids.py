"""Ids that are spelt in two ways, as when a spreadsheet drops their zeros."""

from collections.abc import Sequence

import polars as pl

from etl.checking.rows import BatchPart
from etl.mapping.remembered import Memory
from etl.reading.values import read_ids
from warehouse.errors import InputError, Setting
from warehouse.store.migrations.older_ids import ids_as_stored

COHORT = "the cohort"
EXAMPLES = 3


def id_spellings(parts: Sequence[BatchPart], memory: Memory, answer: str | None) -> dict[str, str]:
    """A mapping from each id that the files spell differently to the id that will be stored.

    Ids are text, so `007` and `7` are two patients where one list of patients has both. Where one
    file has one spelling and another file or the cohort has the other, a person must say.
    """
    stored = pl.Series("id", memory.ids, pl.String)
    older = ids_as_stored(stored, read_ids(stored))
    sources = [stored.to_frame().with_columns(source=pl.lit(COHORT), is_a_list=True)]
    for part in sorted(parts, key=lambda part: part.layout.table.name != "patients"):
        if "patient_id" in part.layout.matches:
            ids = part.rows.select(id=pl.col("patient_id").unique().replace(older).sort())
            is_a_list = part.layout.table.one_row_per_patient and not part.layout.is_flat
            sources.append(
                ids.with_columns(source=pl.lit(str(part.layout.sheet)), is_a_list=is_a_list)
            )
    folded = pl.col("id").str.to_lowercase().str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")
    spellings = pl.col("id").n_unique()
    found = pl.concat(sources).with_columns(folded=folded).filter(spellings.over("folded") > 1)
    has_all = spellings.over("folded", "source") == spellings.over("folded")
    found = found.with_columns(has_all=has_all)
    are_distinct = pl.col("has_all").all() | (pl.col("has_all") & pl.col("is_a_list")).any()
    doubtful = found.filter(~are_distinct.over("folded")).unique(
        "id", keep="first", maintain_order=True
    )
    if doubtful.is_empty() or answer == "different":
        return older
    if answer is None:
        raise _same_or_different(doubtful)
    # The first spelling is the cohort's, or else that of the list of patients.
    respelt = doubtful.with_columns(kept=pl.first("id").over("folded")).filter(
        pl.col("source") != COHORT
    )
    # Under another spelling, the rows of a patient who withdrew would no longer be skipped.
    pairs = respelt.filter(pl.col("id") != pl.col("kept")).select("id", "kept").rows()
    return older | {id_: kept for id_, kept in pairs if not memory.has_withdrawn(id_)}


def respelling_notes(spellings: dict[str, str]) -> list[str]:
    """A note that lists the respelt ids. They are always listed, because the answer may be
    remembered from a load that had other ids."""
    pairs = [f"'{id_}' as '{kept}'" for id_, kept in sorted(spellings.items())]
    more = f", and {len(pairs) - EXAMPLES:,} more" if len(pairs) > EXAMPLES else ""
    listed = ", ".join(pairs[:EXAMPLES])
    return [f"Ids that are spelt in two ways are read as one: {listed}{more}."] if pairs else []


def _same_or_different(doubtful: pl.DataFrame) -> InputError:
    named = pl.format("'{}' in {}", "id", "source")
    groups = doubtful.group_by("folded", maintain_order=True).agg(named.str.join(" and "))["id"]
    more = f"; and {len(groups) - EXAMPLES:,} more" if len(groups) > EXAMPLES else ""
    return InputError(
        "Some ids differ only in letter case or leading zeros: "
        f"{'; '.join(groups.head(EXAMPLES))}{more}.",
        'Put similar_ids = "same" at the top of a column map if they are the same patients, or '
        '"different" if they are not.',
        setting=Setting.SIMILAR_IDS,
        choices=("same", "different"),
    )
