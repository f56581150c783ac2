"""What an extract holds of an input table. The kind of each declared column decides, so a new
table or column is taken in with no code here, and its free text is left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from warehouse.axes import Axis
from warehouse.dictionary import accepted_values
from warehouse.extracts.date_shifting import moved
from warehouse.extracts.tables import Table, Variable, precision, pseudonyms, undated
from warehouse.outcomes.drugs import classify
from warehouse.read.asking import ask
from warehouse.read.cohorts import values_of
from warehouse.read.population import Population
from warehouse.schema.inputs import Choice, Column, Date, InputTable, Number, Text, YesNo
from warehouse.store.decisions.extracts import Project
from warehouse.store.erasing.identity import masked
from warehouse.tables.assessments import LYMPHOCYTE_PERCENTAGE, SCALES

OTHER = "other"
FEWEST_PATIENTS_FOR_A_TERM = 5
"""Free text goes into an extract only if this many patients have it. It is then taken for a term,
such as a test's name, and not a personal note. The limit is ours."""
FEWEST_LETTERS_IN_A_NAME = 3
"""Shorter site names are not masked in text, since the B of "hepatitis B" is not a site."""
OWN_TERMS = {LYMPHOCYTE_PERCENTAGE, "%", *(u for scale in SCALES.values() for u in scale.units)}
"""Units and names that Ranvier itself knows. They go into an extract however few patients have
them."""
AN_AGE = re.compile(r"(^|_)age(_|$)")


@dataclass(frozen=True)
class Inputs:
    population: Population
    project: Project
    axis: Axis | None

    def table(self, declared: InputTable, rows: pl.DataFrame) -> Table:
        """An input table as the extract holds it. `rows` are the stored rows, with each patient's
        `pseudonym`, `offset` and `born`."""
        variables = (v for c in declared.columns for v in self._variables(declared, c, rows))
        return Table(declared.name, declared.one_row_is, list(variables))

    def _variables(
        self, table: InputTable, column: Column, rows: pl.DataFrame
    ) -> Iterator[Variable]:
        name, values = column.name, rows[column.name]
        stored = Variable(values, column.label, column.meaning, accepted_values(column))
        match column.kind:
            case Text() if name == "patient_id":
                yield pseudonyms(rows)
            case Text() if name == "site":
                codes = {
                    site: self.project.site_code(site) for site in values.drop_nulls().unique()
                }
                yield Variable(values.replace(codes), "Site", "This project's code for the site.")
            case Text() if name == "drug":
                meaning = f"The generic name, or `{OTHER}` for a drug that Ranvier does not know."
                yield Variable(_generic_names(values), column.label, meaning)
            case Date() if self.axis:
                yield from undated(values, self.axis, column.label, column.meaning)
                yield precision(rows[f"{name}_precision"], column.label)
            case Date() if name == "birth_date":
                yield Variable(rows["born"].alias("birth_year"), "Year of birth", "Not moved.")
            case Date():
                yield replace(stored, values=rows.select(moved(name)).to_series())
                yield precision(rows[f"{name}_precision"], column.label)
            case Number() if AN_AGE.search(name) and not self.axis:
                yield _whole_years(stored, rows)
            case Number() | YesNo():
                yield stored
                if (band := f"{name}_band") in column.stored_as:
                    meaning = "The band that was recorded, whose lowest count is the value."
                    yield Variable(rows[band], f"{column.label}: band", meaning)
                if (sign := f"{name}_sign") in column.stored_as:
                    meaning = "The sign of a result that was written as a limit, such as <0.5."
                    yield Variable(rows[sign], f"{column.label}: sign", meaning)
            case Choice(open=False) as choice:
                yield replace(stored, fixed_values=tuple(choice.spellings))
            case Choice() | Text() if name in (*table.key, "unit"):
                # A row is meaningless without its key and unit, so their common terms are kept.
                yield _only(stored, self._terms(table, name) | _listed(column))
            case Choice():
                yield _only(stored, _listed(column))

    def _terms(self, table: InputTable, name: str) -> dict[str, str]:
        """Maps each text that enough patients have to the same text with sites' names replaced by
        their codes."""
        everyone = self.population.unfiltered()
        terms = ask(
            everyone,
            f"""SELECT "{name}" FROM {table.name} WHERE "{name}" IS NOT NULL
                GROUP BY ALL HAVING count(DISTINCT patient_id) >= $fewest""",
            fewest=FEWEST_PATIENTS_FOR_A_TERM,
        )
        shared = {term: term for term in terms[name]}
        for site in sorted(values_of(everyone, "site"), key=len, reverse=True):
            if sum(map(str.isalpha, site)) >= FEWEST_LETTERS_IN_A_NAME:
                code = self.project.site_code(site)
                shared = {term: masked(text, [site], code) for term, text in shared.items()}
        return shared | {term: term for term in OWN_TERMS}


def _generic_names(drugs: pl.Series) -> pl.Series:
    """Each drug's generic name. An unknown drug becomes `OTHER`, because its name is free text."""
    known = classify(drugs.drop_nulls().unique()).filter("recognised")
    return _or_other(drugs, dict(known.select("drug", "generic_name").rows()))


def only_listed(values: pl.Series, listed: list[str]) -> pl.Series:
    return _or_other(values, {value: value for value in listed})


def _or_other(values: pl.Series, known: dict[str, str]) -> pl.Series:
    return values.replace({text: known.get(text, OTHER) for text in values.drop_nulls().unique()})


def _listed(column: Column) -> dict[str, str]:
    listed = column.kind.spellings if isinstance(column.kind, Choice) else ()
    return {value: value for value in listed}


def _only(stored: Variable, shared: dict[str, str]) -> Variable:
    values = _or_other(stored.values, shared)
    return replace(
        stored,
        values=values,
        meaning=f"{stored.meaning} `{OTHER}` stands for text that was left out.".strip(),
        accepted=", ".join(values.drop_nulls().unique().sort()),
    )


def _whole_years(stored: Variable, rows: pl.DataFrame) -> Variable:
    """An age column in whole years.

    An exact age beside a date would give the day of birth, and so narrow down the offset.
    """
    age, meaning = pl.col(stored.values.name), "In whole years."
    years = age.floor()
    if stored.values.name == "age" and "date" in rows.columns:
        from_birth_year = moved("date").dt.year() - pl.col("born")
        years = pl.when(age.is_not_null()).then(pl.coalesce(from_birth_year, years))
        meaning = "The date's year less the year of birth, or else the stated age in whole years."
    values = rows.select(years.alias(stored.values.name)).to_series()
    return replace(stored, values=values, meaning=meaning)
