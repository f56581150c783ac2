"""A study's records described: their features, gaps and exclusions."""

import polars as pl

from warehouse.database import literal, quoted
from warehouse.read.asking import ask
from warehouse.read.describing.characteristics import Characteristic, Subject
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.population import Scope
from warehouse.schema.records import Feature

INCLUDED = "Trained and evaluated on"
STEP = Characteristic("step", "In the study", (INCLUDED,))
"""Whether a patient is in the study. They are if any record is, and otherwise their latest record
gives the reason."""


def label_counts(scope: Scope) -> dict[str | None, int]:
    """The number of records with each label."""
    sql = f"SELECT label, count(*) FROM {scope.records.table} GROUP BY 1 ORDER BY 1 NULLS LAST"
    return dict(ask(scope, sql).rows())


def study_subject(scope: Scope) -> Subject:
    """The study's features as Table 1 describes them.

    Each patient is taken at their latest record, so that frequent attenders do not count for more.
    """
    records = scope.records
    return Subject(
        tuple(Characteristic(f.name, f.title, f.levels) for f in records.features),
        f"""SELECT patient_id, {", ".join(map(_latest_value, records.features))},
                   if(bool_or(exclusion IS NULL), '{INCLUDED}',
                      'Excluded: ' || min(exclusion) FILTER (is_latest)) AS {STEP.name}
            FROM {records.table} own GROUP BY patient_id""",
        f"Each patient is described at their latest {records.record}.",
    )


def _latest_value(feature: Feature) -> str:
    """SQL for a feature's value at a patient's latest record. Two eyes give their mean, which may
    lie between two levels."""
    name = quoted(feature.name)
    mean = f"avg(own.{quoted(feature.recorded_column)}::DOUBLE) FILTER (is_latest)"
    if not feature.levels:
        return f"{mean} AS {name}"
    words = map(literal, feature.levels)
    cases = " ".join(f"WHEN {mean} = {code} THEN {word}" for code, word in enumerate(words))
    return f"CASE {cases} WHEN {mean} IS NOT NULL THEN 'midway' END AS {name}"


def missingness(comparison: GroupComparison, scope: Scope) -> pl.DataFrame:
    """`grp`, `label` and `value`: the share of records that lack each feature, worst first."""
    shares = (
        f"1 - count({quoted(feature.recorded_column)}) / count(*) AS {quoted(feature.title)}"
        for feature in scope.records.features
    )
    wide = comparison.query(
        f"""SELECT grp, {", ".join(shares)}
            FROM {scope.records.table} JOIN chosen USING (patient_id) GROUP BY grp"""
    )
    long = wide.unpivot(index="grp", variable_name="label")
    return long.sort(pl.max("value").over("label"), descending=True, maintain_order=True)


def exclusion_flow(comparison: GroupComparison, scope: Scope) -> pl.DataFrame:
    """`grp`, `step`, `records` and `patients`: everything, each exclusion, and what is left."""
    return comparison.query(
        f"""SELECT grp, CASE WHEN grouping(exclusion) = 1 THEN 'In the cohort'
                             WHEN exclusion IS NULL THEN '{INCLUDED}'
                             ELSE 'Excluded: ' || exclusion END AS step,
                   count(*) AS records, count(DISTINCT patient_id) AS patients
            FROM {scope.records.table} JOIN chosen USING (patient_id)
            GROUP BY grp, ROLLUP (exclusion)
            ORDER BY grouping(exclusion) DESC, exclusion IS NULL, records DESC, step"""
    )


def source_files(scope: Scope) -> pl.DataFrame:
    """`file`, `loaded_at` and the rows `set_aside`, for each load that the patients come from."""
    return ask(
        scope,
        f"""SELECT file, loaded_at, set_aside FROM loads
            WHERE load_id IN (SELECT load_id FROM {scope.records.table}) ORDER BY load_id""",
    )
