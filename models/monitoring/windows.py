"""The sites and years of a cohort that are monitored, each with one record per patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models.core.folds import EVERYONE
from models.core.sample import Floats, Ints, Sample
from models.monitoring.drift import PREDICTION, Series, series_of
from warehouse.database import Database, literal
from warehouse.schema.records import RecordSet
from warehouse.store.cohorts import source_of

STORED = "store.predictions"


@dataclass(frozen=True)
class Predictions:
    """A run's predictions for a cohort, in an arbitrary but repeatable order."""

    places: pl.DataFrame
    """Each record's `row`, `patient_id`, `site`, `year` and `is_new`."""
    sample: Sample
    """The records' features and labels. `y` is set only for records that may be evaluated."""
    classes: tuple[str, ...]
    predicted: Ints
    probability: Floats
    probabilities: Floats
    p_values: Floats

    @classmethod
    def of(cls, stored: pl.DataFrame, features: list[str], classes: list[str]) -> "Predictions":
        def matrix(column: str, width: int) -> Floats:
            return stored[column].list.to_array(width).to_numpy().reshape(-1, width)

        labels = Sample.of(stored, (), classes)
        return cls(
            stored.select("patient_id", "site", "year", "is_new").with_row_index("row"),
            Sample(matrix("inputs", len(features)), tuple(features), labels.y, labels.patients),
            tuple(classes),
            stored["predicted"].to_numpy(),
            stored["probability"].to_numpy(),
            matrix("probabilities", len(classes)),
            matrix("p_values", len(classes)),
        )

    @cached_property
    def series(self) -> dict[Series, Floats]:
        """Each feature's values and missingness, and the predicted probabilities."""
        columns = np.ascontiguousarray(self.sample.x.T)
        by_class = {
            f"{PREDICTION} {name}": self.probabilities[:, position]
            for position, name in enumerate(self.classes)
        }
        predictions = by_class if len(by_class) > 2 else {PREDICTION: self.probability}
        return series_of(dict(zip(self.sample.features, columns, strict=True)) | predictions)


@dataclass(frozen=True)
class RunPredictions:
    """Every explained prediction of a run for a cohort, the superseded ones too."""

    rows: pl.DataFrame
    features: list[str]
    classes: list[str]

    @classmethod
    def read(
        cls, db: Database, records: RecordSet, run_id: int, cohort: str, predictions: str = STORED
    ) -> "RunPredictions":
        features, classes, trained_on = db.frame(
            "SELECT features, classes, trained_on FROM runs WHERE run_id = $run", run=run_id
        ).row(0)
        # A model that is imported into its own cohort predicts the patients that it learned from.
        # Their labels would flatter it, so they are left out.
        is_in_sample = f"""$has_the_same_patients AND patient_id IN (
            SELECT patient_id FROM store.folds WHERE run_id = $run AND fold = {EVERYONE})"""
        rows = db.frame(
            f"""SELECT patient_id, site, p.year, is_new, inputs, probability, probabilities,
                       p_values,
                       if(p.exclusion IS NOT NULL OR ({is_in_sample}), NULL, p.label) AS label,
                       list_position($classes, predicted) - 1 AS predicted,
                       superseded, split, at_training
                FROM store.watched_among({literal(predictions)}) p
                LEFT JOIN {records.table} USING (cohort, patient_id, record_id)
                WHERE run_id = $run AND cohort = $cohort
                ORDER BY draw""",
            run=run_id,
            cohort=cohort,
            classes=classes,
            has_the_same_patients=source_of(db, trained_on) == source_of(db, cohort),
        )
        return cls(rows, features, classes)

    @cached_property
    def current(self) -> Predictions:
        return self._where(~pl.col("superseded"))

    @property
    def trained_on(self) -> Predictions:
        return self._where(pl.col("split") == "cv")

    @property
    def known_at_training(self) -> Predictions:
        return self._where(pl.col("at_training"))

    def _where(self, condition: pl.Expr) -> Predictions:
        return Predictions.of(self.rows.filter(condition), self.features, self.classes)


@dataclass(frozen=True)
class Window:
    site: str | None
    year: int | None
    rows: Ints
    reference: Ints | None


def windows(places: pl.DataFrame) -> Iterator[Window]:
    """The windows to monitor. Each year is compared with the year before, and each site with the
    other sites in the same period."""
    everyone = first_record_per_patient(places)
    yield Window(None, None, rows_of(everyone), None)
    yield from _site_windows(everyone, None)
    by_year = places.drop_nulls("year").partition_by("year")
    years = {part["year"][0]: first_record_per_patient(part) for part in by_year}
    for year, seen in sorted(years.items()):
        yield Window(None, year, rows_of(seen), rows_of(years.get(year - 1, seen.clear())))
        yield from _site_windows(seen, year)


def _site_windows(places: pl.DataFrame, year: int | None) -> Iterator[Window]:
    at_a_site = places.drop_nulls("site")
    rows = rows_of(at_a_site)
    names, site_of = at_a_site["site"].unique().sort(), at_a_site["site"].rank("dense").to_numpy()
    for rank, site in enumerate(names if len(names) > 1 else (), 1):
        yield Window(site, year, rows[site_of == rank], rows[site_of != rank])


def first_record_per_patient(places: pl.DataFrame) -> pl.DataFrame:
    return places.filter(pl.col("patient_id").is_first_distinct())


def rows_of(places: pl.DataFrame) -> Ints:
    return places["row"].cast(pl.Int64).to_numpy()
