"""Predictions for someone who is not in the warehouse. Nothing here is stored."""

from collections.abc import Mapping, Sequence

import polars as pl

from models.core.champion import NO_FOLDS, Champion
from models.core.guards import missing_share
from models.core.sample import read_records
from warehouse.errors import UserError
from warehouse.schema.records import MAX_MISSING_SHARE, RecordSet
from warehouse.store.scratch import SCRATCH_COHORT, scratch


def warm_up() -> None:
    """Create the in-memory warehouse now, which would otherwise delay the first calculation."""
    with scratch({}):
        pass


def derive_records(declared: RecordSet, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The records that these input rows would give if they were loaded."""
    with scratch(tables, declared.table) as db:
        return read_records(db, declared, SCRATCH_COHORT)


def calculate(
    champion: Champion, records: pl.DataFrame, essential: tuple[str, ...] | None = None
) -> pl.DataFrame:
    """Rows like those of `store.current_predictions`, from the model fitted on everyone.

    Most of the `essential` features, by default all of the model's, must be known.
    """
    require_most_inputs(records, essential or champion.features)
    rows = champion.apply(records, NO_FOLDS, lambda done, total: None)
    return rows.with_columns(classes=list(champion.classes), features=list(champion.features))


def require_most_inputs(records: pl.DataFrame, features: Sequence[str]) -> None:
    if missing_share(records, features) > MAX_MISSING_SHARE:
        raise UserError(
            f"There is no estimate yet, because most of the {len(features)} values that the model "
            "uses are unknown. Fill in at least half."
        )
