"""The data half of a study: its records, classes and features.

It lives in the warehouse so that pages can describe a cohort before anything is trained, and so
that training, scoring and the calculators all read features that one piece of code made.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.schema.derived import DerivedTable, Source
from warehouse.schema.inputs import Column, Number, YesNo

RECORD_COLUMNS = {
    "record_id": "The record's natural key as text. It survives reloads.",
    "patient_id": "Whose record it is.",
    "date": "The record's day, if known.",
    "site": "The record's site, or else the patient's.",
    "sex": "`female` or `male`, if known.",
    "age": "Age in years on the record's day, if known.",
    "label": "The recorded class, if known.",
    "exclusion": "Why the record is not trained or evaluated on. Null if it is.",
    "scored": "Whether the record gets a prediction.",
    "load_id": "The load that brought the record's source row.",
    "line": "That row's line in its file.",
    "is_latest": "Whether it is of the patient's last day with a record. Two eyes may both be.",
}
MAX_MISSING_SHARE = 0.5
"""The largest share of a model's inputs that may be missing in a record that gets a prediction."""
SITE_AND_LATEST = """
    SELECT source.* REPLACE (coalesce(source.site, own.site) AS site),
           date IS NOT DISTINCT FROM max(date) OVER (PARTITION BY patient_id) AS is_latest
    FROM source LEFT JOIN (FROM patient_details WHERE cohort = $cohort) own USING (patient_id)
    ORDER BY patient_id, date, record_id"""


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    group: str
    unit: str = ""
    levels: tuple[str, ...] = ()
    """The words for a coded feature's values 0, 1, and so on."""
    meaning: str = ""
    is_filled_in: bool = False
    """Whether the records fill its blanks from other columns, for the models."""

    @classmethod
    def of(cls, column: Column, group: str, *, is_filled_in: bool = False) -> "Feature":
        """The feature that has an input column's name, unit and words."""
        unit = column.kind.unit if isinstance(column.kind, Number) else ""
        levels = column.kind.words if isinstance(column.kind, YesNo) else ()
        return cls(column.name, column.label, group, unit, levels, column.meaning, is_filled_in)

    @property
    def recorded_column(self) -> str:
        """The records' column with the value as it was recorded, which descriptions read."""
        return f"recorded_{self.name}" if self.is_filled_in else self.name

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def show(self, value: float | None) -> str:
        """The value in a clinician's words."""
        if value is None or math.isnan(value):
            return "unknown"
        if self.levels:
            return self.levels[int(value)] if float(value).is_integer() else "midway"
        number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{number} {self.unit}".strip()


@dataclass(frozen=True)
class Origin:
    """The input row that a feature's value is read from, where that is not the record's own."""

    feature: str
    table: str
    condition: str = "true"
    """SQL over `origin`, one of the patient's rows up to the day of `record`. The latest row that
    meets the condition is the source."""


@dataclass(frozen=True)
class RecordSet:
    study: str
    title: str
    question: str
    record: str
    """What one record is called: "visit"."""
    classes: tuple[str, ...]
    """The possible labels. If there are two, the second is the positive class."""
    probability_of: str
    """What a prediction's probability is called on pages: "Risk of conversion"."""
    features: tuple[Feature, ...]
    needs: tuple[str, ...]
    """The tables that the source reads, beginning with the one whose rows become records."""
    source: Source
    """The source of the records. It gives a numeric or boolean column for each feature and its
    `recorded_column`, and `RECORD_COLUMNS` except `is_latest`. Its `site` is the row's own."""
    caveat: str = ""
    """A warning that is shown with each of the study's predictions."""
    looks_ahead: bool = False
    """Whether the label is a later event with no fixed `horizon`, so that a risk is given with
    the training patients' follow-up."""
    horizon: str = ""
    """The fixed time that a forecast's risk covers: "within two years"."""
    counted_groups: tuple[str, ...] = ()
    """The feature groups that count toward `MAX_MISSING_SHARE`. By default, every group counts."""
    required_group: str = ""
    """A feature group of which a record needs at least one value, if the model uses that group."""
    settings: tuple[str, ...] = ()
    """The names of the files in the home's settings that the source reads."""
    label_column: str = ""
    """The column that states the label, in the table whose rows become records."""
    origins: tuple[Origin, ...] = ()
    definitions_version: int = 1
    """The version of the features' and the label's meanings. Raise it when a meaning changes, so
    that a model which another registry trained on the old meaning is refused. Adding a feature
    needs no new version."""
    simulated_by: str = ""
    """Another study whose simulated patients have this study's records too."""

    @property
    def simulator(self) -> str:
        """The study whose simulator, and whose cohort in the demo, this study uses."""
        return self.simulated_by or self.study

    @property
    def is_forecast(self) -> bool:
        """Whether the answer is a risk, which no single outcome shows to be right or wrong."""
        return bool(self.horizon)

    @property
    def table(self) -> str:
        return f"{self.study}_records"

    @property
    def derived(self) -> DerivedTable:
        one_row_is = f"one {self.record} of the `{self.study}` study, with its label and features."
        needs = (*self.needs, "patient_details")
        return DerivedTable(
            self.table, one_row_is, needs, self.source, SITE_AND_LATEST, settings=self.settings
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    def feature(self, name: str) -> Feature:
        """The feature with this name, or a stand-in if only an earlier release had that feature."""
        return next((f for f in self.features if f.name == name), Feature(name, name, "other"))

    def in_groups(self, *groups: str) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features if feature.group in groups)

    def why_too_few_inputs(self, inputs: Sequence[str]) -> pl.Expr:
        """An expression for the reason that a record has too few of these inputs, or else null."""
        counted = [name for name in inputs if name in self.in_groups(*self.counted_groups)]
        missing = pl.mean_horizontal(pl.col(counted or inputs).is_null())
        reason = pl.when(missing > MAX_MISSING_SHARE).then(
            pl.lit("Most of the model's inputs are unknown")
        )
        if required := [name for name in inputs if name in self.in_groups(self.required_group)]:
            lacks_all = pl.all_horizontal(pl.col(required).is_null())
            return reason.when(lacks_all).then(pl.lit(f"No {self.required_group} finding is known"))
        return reason
