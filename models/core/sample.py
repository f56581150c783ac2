"""Records as a model sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warehouse.database import Database
from warehouse.schema.records import RecordSet
from warehouse.store.erasing.summaries import FEWEST_PATIENTS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

UNLABELLED = -1


@dataclass(frozen=True)
class Sample:
    x: Floats
    """One row per record and one column per feature; NaN where missing."""
    features: tuple[str, ...]
    y: Ints
    """The position of each record's label among the study's classes."""
    patients: Ints
    """A number for each record's patient. A patient's records are adjacent and in date order."""

    @classmethod
    def of(cls, records: pl.DataFrame, features: Sequence[str], classes: Sequence[str]) -> "Sample":
        positions = {name: position for position, name in enumerate(classes)}
        labels = records["label"].replace_strict(positions, default=UNLABELLED)
        x = records.select(features).cast(pl.Float64).to_numpy(order="c", writable=True)
        return cls(
            x=x.reshape(records.height, len(features)),
            features=tuple(features),
            y=labels.cast(pl.Int64).to_numpy(),
            patients=records["patient_id"].rank("dense").cast(pl.Int64).to_numpy() - 1,
        )

    def __len__(self) -> int:
        return len(self.x)

    def rows(self, chosen: NDArray[Any] | slice) -> "Sample":
        return Sample(self.x[chosen], self.features, self.y[chosen], self.patients[chosen])

    def columns(self, names: Sequence[str]) -> "Sample":
        if tuple(names) == self.features:
            return self
        positions = [self.features.index(name) for name in names]
        return replace(self, x=self.x[:, positions], features=tuple(names))

    def as_score(self, scores: Floats) -> "Sample":
        """The same records, with a score as their only feature."""
        return replace(self, x=scores[:, None], features=("score",))

    def column(self, name: str) -> Floats:
        return self.x[:, self.features.index(name)]


def read_records(db: Database, records: RecordSet, cohort: str) -> pl.DataFrame:
    """A cohort's records, in an order that does not depend on its files'."""
    return db.frame(
        f"FROM {records.table} WHERE cohort = $cohort ORDER BY patient_id, date, record_id",
        cohort=cohort,
    )


def trainable(records: pl.DataFrame) -> pl.DataFrame:
    return records.filter(pl.col("exclusion").is_null())


def answerable(records: pl.DataFrame, declared: RecordSet, inputs: Sequence[str]) -> pl.DataFrame:
    """The records that get a number from a model with these inputs."""
    return records.filter("scored", declared.why_too_few_inputs(inputs).is_null())


def recorded_features(records: pl.DataFrame, features: Sequence[str]) -> tuple[str, ...]:
    """The features that are recorded for enough patients to train on.

    A model holds each feature's median and mean, which for fewer patients give their values away.
    """
    patients = records.select(
        pl.col("patient_id").filter(pl.col(name).is_not_null()).n_unique().alias(name)
        for name in features
    )
    return tuple(name for name in features if patients[name].item() >= FEWEST_PATIENTS)
