"""The slices of a cohort that are watched, each with one record per patient."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from models.core.sample import Floats, Ints, Sample
from warehouse.database import Database
from warehouse.schema.records import RecordSet

PREDICTION = "prediction"


@dataclass(frozen=True)
class Predictions:
    """A run's predictions for a cohort, in an arbitrary but repeatable order."""

    places: pl.DataFrame
    """`row`, `patient_id`, `site` and `year`."""
    sample: Sample
    """Its `y` is set only for records that may be evaluated on."""
    classes: tuple[str, ...]
    predicted: Ints
    probability: Floats
    probabilities: Floats
    p_values: Floats

    @classmethod
    def read(
        cls, db: Database, records: RecordSet, run_id: int, cohort: str, *, as_trained: bool = False
    ) -> "Predictions":
        features, classes = db.frame(
            "SELECT features, classes FROM runs WHERE run_id = $run", run=run_id
        ).row(0)
        # Shuffling by a hash makes each patient's first record a random one. Their latest would
        # always be from late in their disease.
        stored = db.frame(
            f"""SELECT patient_id, site, calendar_year(p.date) AS year, inputs,
                       probability, probabilities, p_values,
                       if(p.exclusion IS NULL, p.label, NULL) AS label,
                       list_position($classes, predicted) - 1 AS predicted
                FROM store.predictions p
                LEFT JOIN {records.table} USING (cohort, patient_id, record_id)
                WHERE run_id = $run AND cohort = $cohort AND scale IS NOT NULL
                  AND {"split = 'cv'" if as_trained else "NOT superseded"}
                ORDER BY md5_number(record_id)""",
            run=run_id,
            cohort=cohort,
            classes=classes,
        )

        def matrix(column: str, width: int) -> Floats:
            return stored[column].list.to_array(width).to_numpy().reshape(-1, width)

        labels = Sample.of(stored, (), classes)
        return cls(
            stored.select("patient_id", "site", "year").with_row_index("row"),
            Sample(matrix("inputs", len(features)), tuple(features), labels.y, labels.patients),
            tuple(classes),
            stored["predicted"].to_numpy(),
            stored["probability"].to_numpy(),
            matrix("probabilities", len(classes)),
            matrix("p_values", len(classes)),
        )

    def one_per_patient(self) -> Ints:
        return _rows(_first_of_each(self.places))

    def at(self, rows: Ints) -> dict[str, Floats]:
        """Each feature's values in these rows, and the predicted probabilities."""
        columns = np.ascontiguousarray(self.sample.x[rows].T)
        by_class = {
            f"{PREDICTION} {name}": self.probabilities[rows, position]
            for position, name in enumerate(self.classes)
        }
        predictions = by_class if len(by_class) > 2 else {PREDICTION: self.probability[rows]}
        return dict(zip(self.sample.features, columns, strict=True)) | predictions


@dataclass(frozen=True)
class Window:
    site: str | None
    period: str | None
    rows: Ints
    reference: Ints | None


def windows(predictions: Predictions) -> Iterator[Window]:
    """Each year is held against the one before, and each site against the others at that time.

    A fixed reference would alert for ever as a registry ages and treatments change.
    """
    everyone = _first_of_each(predictions.places)
    yield Window(None, None, _rows(everyone), None)
    yield from _site_windows(everyone, None)
    by_year = predictions.places.drop_nulls("year").partition_by("year")
    years = {part["year"][0]: _first_of_each(part) for part in by_year}
    for year, places in sorted(years.items()):
        before = _rows(years.get(year - 1, places.clear())) if year > min(years) else None
        yield Window(None, str(year), _rows(places), before)
        yield from _site_windows(places, str(year))


def _site_windows(places: pl.DataFrame, period: str | None) -> Iterator[Window]:
    sites = places["site"].drop_nulls().unique().sort()
    for site in sites if len(sites) > 1 else ():
        here = pl.col("site") == site
        yield Window(site, period, _rows(places.filter(here)), _rows(places.filter(~here)))


def _first_of_each(places: pl.DataFrame) -> pl.DataFrame:
    return places.filter(pl.col("patient_id").is_first_distinct())


def _rows(places: pl.DataFrame) -> Ints:
    return places["row"].cast(pl.Int64).to_numpy()
