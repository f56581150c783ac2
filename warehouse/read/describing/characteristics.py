"""What Table 1 describes, and its summaries on each side of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from warehouse.database import quoted
from warehouse.read.describing.comparison import GroupComparison
from warehouse.selection.fields import COURSE_ORDER

HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class Characteristic:
    name: str
    title: str
    levels: tuple[str, ...] = ()
    """A category's levels in order. If there are two, Table 1 shows only the second."""


@dataclass(frozen=True)
class Subject:
    """A set of characteristics, and the SQL that gives them in one row for each `patient_id`."""

    characteristics: tuple[Characteristic, ...]
    sql: str
    when: str
    """A sentence that says at what time the characteristics are taken."""

    def without(self, name: str | None) -> Self:
        kept = tuple(each for each in self.characteristics if each.name != name)
        return replace(self, characteristics=kept)


@dataclass(frozen=True)
class Summary:
    """The summary of one characteristic on one side. A category has `counts`, and a number has the
    rest."""

    known: int
    counts: Mapping[str, int]
    mean: float = 0
    sd: float | None = None
    quartiles: tuple[float, ...] = ()
    observed_quartiles: tuple[float, ...] = ()
    """The quartiles without interpolation between two patients' values."""
    skewness: float | None = None
    distinct: int = 0


@dataclass(frozen=True)
class SideSummary:
    side: str
    patients: int
    summaries: Mapping[str, Summary]


PATIENTS = Subject(
    (
        Characteristic("age", "Age (years)"),
        Characteristic("sex", "Sex", ("male", "female")),
        Characteristic("age_at_onset", "Age at onset (years)"),
        Characteristic("duration", "Disease duration (years)"),
        Characteristic("course", "Course", COURSE_ORDER),
        Characteristic("edss", "EDSS"),
        Characteristic("relapses", "Relapses in 2 years", ("none", "1", "2 or more")),
        Characteristic("ever_treated", "Ever treated", ("no", "yes")),
        Characteristic(
            "treatment", "Treatment now", ("none", "moderate efficacy", "high efficacy")
        ),
        Characteristic("active", "Active", ("no", "yes")),
        Characteristic("follow_up", "Follow-up (years)"),
        Characteristic("visits", "Visits"),
    ),
    """SELECT
           patient_id, person.sex, age_at_onset, person.course, edss, followed.visits,
           coalesce(years_between(birth_date, least(last_contact, as_of)), stated_age) AS age,
           years_between(onset_date, least(last_contact, as_of)) AS duration,
           CASE WHEN has_ms(person.course) AND relapse.from_date <= relapse.to_date - 730
                     AND site_recorded_until(relapse.site_to_date, last_visit)
                THEN ['none', '1', '2 or more'][least(coalesce(recent, 0), 2) + 1] END AS relapses,
           CASE WHEN has_ms(person.course)
                THEN ['no', 'yes'][1 + person.ever_treated::INT] END AS ever_treated,
           CASE WHEN NOT has_ms(person.course) OR drug.kind IS NULL OR active IS false
                     OR drug.site_to_date < as_of
                THEN NULL
                WHEN efficacy IS NOT NULL THEN efficacy || ' efficacy'
                WHEN treatment <> 'none' THEN 'other' ELSE treatment END AS treatment,
           CASE WHEN EXISTS (FROM follow_up) AND has_ms(person.course) AND active IS NOT NULL
                THEN if(active, 'yes', 'no') END AS active,
           person_years AS follow_up
       FROM store.people person
       JOIN patient_details USING (patient_id)
       LEFT JOIN patients USING (patient_id)
       LEFT JOIN follow_up followed USING (patient_id)
       LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (patient_id)
       LEFT JOIN (FROM observation WHERE kind = 'treatments') drug USING (patient_id)
       LEFT JOIN (
           SELECT patient_id, count(*) AS recent
           FROM counted_relapses JOIN observation USING (patient_id)
           WHERE kind = 'relapses' AND observed AND date > to_date - 730
           GROUP BY patient_id
       ) USING (patient_id)""",
    "Each patient is described at their last contact. Treatment means a disease-modifying drug. "
    "The current treatment is known only for active patients, and relapses only for patients who "
    "were followed for the two years up to their last visit.",
)


def summarise(comparison: GroupComparison, subject: Subject) -> list[SideSummary]:
    """The summaries of every characteristic, for each side that has patients."""
    names = [characteristic.name for characteristic in subject.characteristics]
    sides = comparison.query(
        f"""SELECT grp, count(*), {", ".join(map(_summary_sql, subject.characteristics))}
            FROM ({subject.sql}) JOIN chosen USING (patient_id) GROUP BY grp"""
    )
    return [
        SideSummary(side, patients, dict(zip(names, (_summary(**s) for s in found), strict=True)))
        for side, patients, *found in sides.rows()
    ]


def _summary_sql(characteristic: Characteristic) -> str:
    value = quoted(characteristic.name)
    if characteristic.levels:
        parts = f"counts: map_entries(histogram({value}))"
    else:
        parts = f"""mean: avg({value}), sd: stddev_samp({value}), skewness: skewness({value}),
                    quartiles: quantile_cont({value}::DOUBLE, [0.25, 0.5, 0.75]),
                    observed_quartiles: quantile_disc({value}::DOUBLE, [0.25, 0.5, 0.75]),
                    "distinct": count(DISTINCT {value})"""
    return f"{{known: count({value}), {parts}}} AS {quoted(f'{characteristic.name} summary')}"


def _summary(known: int, **parts: Any) -> Summary:
    if not known:
        return Summary(0, {})
    counts = {entry["key"]: entry["value"] for entry in parts.pop("counts", [])}
    quartiles: dict[str, Any] = {
        name: tuple(parts.pop(name, [])) for name in ("quartiles", "observed_quartiles")
    }
    return Summary(known, counts, **quartiles, **parts)


def histogram(
    comparison: GroupComparison, subject: Subject, characteristic: Characteristic
) -> pl.DataFrame:
    """A characteristic's histogram on each side, as `group`, `bin`, `patients` and `share`.

    The lowest and highest 1% of values are counted in the end bins.
    """
    known = comparison.query(
        f"""SELECT grp, {quoted(characteristic.name)} AS bin
            FROM ({subject.sql}) JOIN chosen USING (patient_id) WHERE bin IS NOT NULL"""
    ).rename({"grp": "group"})
    if not characteristic.levels and known["bin"].n_unique() > HISTOGRAM_BINS:
        low, high = pl.col("bin").quantile(0.01), pl.col("bin").quantile(0.99)
        width = (high - low) / HISTOGRAM_BINS
        position = ((pl.col("bin") - low) / width).floor().clip(0, HISTOGRAM_BINS - 1)
        middle = pl.when(width > 0).then(low + width * (position + 0.5)).otherwise("bin")
        known = known.with_columns(bin=middle)
    grid = known.select("group").unique().join(known.select("bin").unique(), how="cross")
    counts = known.group_by("group", "bin").len("patients")
    bins = grid.join(counts, on=["group", "bin"], how="left").fill_null(0).sort("group", "bin")
    return bins.with_columns(share=pl.col("patients") / pl.sum("patients").over("group"))
