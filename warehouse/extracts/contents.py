"""The files of an extract: its tables, and the documents that explain them."""

import hashlib
import json
import textwrap
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import polars as pl

from warehouse.database import now
from warehouse.export import to_csv
from warehouse.extracts.date_shifting import DerivedDays, recorded_days
from warehouse.extracts.flow import flow
from warehouse.extracts.formats import FileFormat
from warehouse.extracts.inputs import FEWEST_PATIENTS_FOR_A_TERM, Inputs
from warehouse.extracts.outcome_columns import OUTCOMES
from warehouse.extracts.outcomes import Outcomes, outcome_query
from warehouse.extracts.tables import Table
from warehouse.read.asking import ask
from warehouse.read.cohorts import undated_axis
from warehouse.read.population import Population
from warehouse.read.releases import provenance
from warehouse.store.decisions.extracts import Project
from warehouse.tables import input_tables

README = Path(__file__).with_name("readme.txt")
DATED = """\
- All of a patient's dates are moved by one secret offset of up to six months, forward or back. So
  intervals within a patient are kept, but seasons and calendar years are not.
- A date that was recorded to the month moves by the nearest number of whole months, and one that
  was recorded to the year does not move. Its _precision column says so. Intervals to such a date
  are approximate, and it may seem to be out of order.
- Outcomes are the registry's own, on the moved dates. Where a site's first or last day of recording
  or the day of the export would appear, the patient's nearest recorded date takes its place. So it
  does for an assumed end of treatment, if any of their treatment dates is a month or a year.
- Birth is given by year, and ages in whole years."""
UNDATED = """\
- The cohort has no dates, so nothing was moved. Each date column is empty, and its age or study day
  is in time_of_<column>."""
SHARED_DAYS = """SELECT extract_date FROM extract_dates
                 UNION SELECT unnest([from_date, to_date]) FROM site_recording"""


def patients_of(population: Population, project: Project) -> pl.DataFrame:
    people = ask(population, "SELECT patient_id, calendar_year(birth_date) AS born FROM patients")
    ids = people["patient_id"].to_list()
    return people.with_row_index("number").with_columns(
        pseudonym=pl.Series(map(project.pseudonym, ids), dtype=pl.String),
        offset=pl.Series(map(project.offset, ids), dtype=pl.Int64),
    )


def files_of(
    population: Population, project: Project, people: pl.DataFrame, form: FileFormat
) -> dict[str, bytes]:
    tables = {f"{t.name}.{form.suffix}": t for t in _tables(population, project, people)}
    about = {
        "project": project.name,
        "cohort": population.cohort,
        "simulated": population.simulated,
        "patients": people.height,
        "made_on": now().date().isoformat(),
        "ranvier": version("ranvier"),
    }
    files = {name: form.write(table) for name, table in tables.items()} | {
        "codebook.csv": to_csv(_codebook(tables, form)).encode(),
        "flow.csv": to_csv(flow(population, project)).encode(),
        "README.txt": _readme(population, tables, about).encode(),
    }
    manifest = about | {
        "rows": {table.name: len(table.variables[0].values) for table in tables.values()},
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    return files | {"manifest.json": json.dumps(manifest, indent=2).encode()}


def _tables(population: Population, project: Project, people: pl.DataFrame) -> Iterator[Table]:
    """The extract's tables. A table is included if the whole cohort has rows in it, so that every
    group gets the same files."""

    def rows_of(sql: str) -> pl.DataFrame:
        return ask(population, sql).join(people, on="patient_id")

    def has_rows(name: str) -> bool:
        return ask(population.unfiltered(), f"SELECT EXISTS (FROM {name})").item()

    axis, recorded = undated_axis(population), []
    for name in filter(has_rows, input_tables()):
        declared, rows = input_tables()[name], rows_of(f"FROM {name}")
        yield Inputs(population, project, axis).table(declared, rows)
        recorded += [
            recorded_days(rows, column, are_counted_from=name == "treatments")
            for column in declared.date_names
            if column != "birth_date"
        ]
    outcomes = Outcomes(DerivedDays(recorded, ask(population, SHARED_DAYS).to_series()), axis)
    for name in filter(has_rows, OUTCOMES):
        yield outcomes.table(name, rows_of(outcome_query(name)))


def _codebook(tables: dict[str, Table], form: FileFormat) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "table": table.name,
            "column": form.column_name(variable.values.name),
            "label": variable.label,
            "type": _type_of(variable.values.dtype),
            "values": variable.accepted,
            "meaning": variable.meaning,
            "missing": variable.values.null_count(),
        }
        for table in tables.values()
        for variable in table.variables
    )


def _type_of(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "number"
    return "date" if dtype == pl.Date else "yes/no" if dtype == pl.Boolean else "text"


def _readme(population: Population, tables: dict[str, Table], about: dict[str, object]) -> str:
    entries = (f"{file}: One row is {table.one_row_is}" for file, table in tables.items())
    whose = "SIMULATED patients" if population.simulated else "Patients"
    return README.read_text("utf-8").format(
        **about,
        whose=f'{whose} of the cohort "{population.cohort}"',
        provenance=textwrap.fill(provenance(population), 100),
        tables="\n".join(textwrap.fill(each, 100, subsequent_indent="  ") for each in entries),
        fewest=FEWEST_PATIENTS_FOR_A_TERM,
        times=UNDATED if undated_axis(population) else DATED,
    )
